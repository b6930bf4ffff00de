import type { WriteStream } from 'node:tty';
import type { Key, Keyboard } from '../terminal/keyboard.ts';
import { type Completion, CompletionMenu } from './completion-menu.ts';
import { CUTS, DELETIONS, MOVES } from './editing-keys.ts';
import { HistorySearch } from './history-search.ts';
import { placeOf, positionAt } from './layout.ts';
import { TextBuffer } from './text-buffer.ts';
import { type Looks, type Overlay, View } from './view.ts';

/** All that the editor knows of SQL, and of the world around it. */
export interface EditorHost extends Looks {
  readonly history: readonly string[];
  isComplete(text: string): boolean;
  complete(text: string, cursor: number, signal: AbortSignal): Promise<Completion>;
  editElsewhere(text: string): Promise<string>;
  suspend(): Promise<void>;
}

const ENDING_HINT = 'End the statement with ; to run it, or drop it with Ctrl-C';
const WAITING_HINT = 'Looking up names. Go on typing to skip that';
/** A slow source or a large file holds typed keys back for no longer. */
const COMPLETION_WAIT_MS = 1000;

/** Reads entries of any number of lines. */
export class Editor {
  readonly #keyboard: Keyboard;
  readonly #output: WriteStream;
  readonly #host: EditorHost;
  readonly #view: View;
  #buffer = new TextBuffer();
  #overlay: Overlay | undefined;
  /** How far back in the history the text is from, and what has been made of each entry on the way. */
  #age = 0;
  readonly #drafts = new Map<number, string>();
  #cut = '';
  #lastKey = '';
  /** Where a run of moves up and down began, so that a short line does not pull the cursor left for good. */
  #goalColumn = 0;

  constructor(keyboard: Keyboard, output: WriteStream, host: EditorHost) {
    this.#keyboard = keyboard;
    this.#output = output;
    this.#host = host;
    this.#view = new View(output, host);
  }

  /** Undefined at the end of the input. */
  async read(initial = ''): Promise<string | undefined> {
    this.#restart(initial);
    const draw = (): void => {
      // A newcomer is told at the first Enter, and others at the second.
      const isStuck =
        this.#lastKey === 'return' && this.#buffer.text.endsWith(this.#host.history.length < 3 ? '\n' : '\n\n');
      this.#view.draw(this.#buffer, this.#overlay, isStuck ? ENDING_HINT : undefined);
    };
    for (;;) {
      if (this.#keyboard.waitingCount === 0) draw();
      this.#output.on('resize', draw);
      const key = await this.#keyboard.next();
      this.#output.off('resize', draw);
      const outcome = key ? await this.#take(key) : 'ended';
      this.#lastKey = key?.name ?? '';
      if (!outcome) continue;
      this.#view.leave(this.#buffer);
      return outcome === 'entered' ? this.#buffer.text : undefined;
    }
  }

  #restart(text: string): void {
    this.#buffer = new TextBuffer();
    this.#buffer.insert(text);
    this.#age = 0;
    this.#drafts.clear();
  }

  async #take(key: Key): Promise<'entered' | 'ended' | undefined> {
    const outcome = this.#overlay?.take(key) ?? 'passed';
    if (outcome !== 'taken') this.#overlay = undefined;
    if (outcome !== 'passed') return undefined;
    const { name } = key;
    const buffer = this.#buffer;
    if (name === 'return' && this.#host.isComplete(buffer.text)) return 'entered';
    if (name === 'ctrl-d' && buffer.text === '') return 'ended';
    if (name === 'ctrl-z' || (name === 'ctrl-e' && this.#lastKey === 'ctrl-x')) await this.#stepOut(name);
    else if (name === 'tab') await this.#tab();
    else this.#edit(key);
    return undefined;
  }

  #edit({ name, text }: Key): void {
    const buffer = this.#buffer;
    const [move, deletion, cutting] = [MOVES, DELETIONS, CUTS].map((targets) => targets.get(name)?.(buffer));
    if (move !== undefined) buffer.cursor = move;
    else if (deletion !== undefined) buffer.removeTo(deletion);
    else if (cutting !== undefined) this.#cutTo(cutting);
    else if (name === 'text' || name === 'paste') buffer.insert(text);
    else if (name === 'return' || name === 'alt-return') buffer.insert('\n');
    else if (name === 'up' || name === 'down') this.#moveByRow(name === 'up' ? -1 : 1);
    else if (name === 'ctrl-p' || name === 'pageup') this.#recall(this.#age + 1);
    else if (name === 'ctrl-n' || name === 'pagedown') this.#recall(this.#age - 1);
    else if (name === 'ctrl-r') this.#overlay = new HistorySearch(buffer, this.#host.history, this.#view.colors);
    else if (name === 'ctrl-y') buffer.insert(this.#cut);
    else if (name === 'ctrl-_') buffer.undo();
    else if (name === 'ctrl-l') this.#view.screen.clear();
    else if (name === 'ctrl-c') {
      this.#view.leave(buffer, '^C');
      this.#cut = buffer.text || this.#cut;
      this.#restart('');
    }
  }

  /** Cuts in a row are put back together. */
  #cutTo(position: number): void {
    const earlier = CUTS.has(this.#lastKey) ? this.#cut : '';
    const isBackwards = position < this.#buffer.cursor;
    const text = this.#buffer.removeTo(position);
    if (text) this.#cut = isBackwards ? text + earlier : earlier + text;
  }

  #moveByRow(step: -1 | 1): void {
    const rows = this.#view.rowsOf(this.#buffer);
    const { row, column } = placeOf(rows, this.#buffer.cursor);
    if (this.#lastKey !== 'up' && this.#lastKey !== 'down') this.#goalColumn = column;
    const position = positionAt(rows, { row: row + step, column: this.#goalColumn });
    if (position === undefined) this.#recall(this.#age - step);
    else this.#buffer.cursor = position;
  }

  #recall(age: number): void {
    const { history } = this.#host;
    if (age < 0 || age > history.length) return;
    this.#drafts.set(this.#age, this.#buffer.text);
    this.#age = age;
    this.#buffer.replaceAll(this.#drafts.get(age) ?? history.at(-age) ?? '');
    this.#goalColumn = placeOf(this.#view.rowsOf(this.#buffer), this.#buffer.cursor).column;
  }

  /** Text that is pasted without marks has more keys right behind its tabs. */
  async #tab(): Promise<void> {
    const buffer = this.#buffer;
    const indents = buffer.lineStart > 0 && buffer.text.slice(buffer.lineStart, buffer.cursor).trim() === '';
    if (indents || this.#keyboard.waitingCount > 0) return buffer.insert('\t');
    this.#view.draw(buffer, undefined);
    const waiting = new AbortController();
    const timer = setInterval(
      () => (this.#keyboard.waitingCount > 0 ? waiting.abort() : this.#view.draw(buffer, undefined, WAITING_HINT)),
      COMPLETION_WAIT_MS,
    );
    const completion = await this.#host
      .complete(buffer.text, buffer.cursor, waiting.signal)
      .finally(() => clearInterval(timer));
    this.#overlay = CompletionMenu.open(buffer, completion, this.#view.colors);
  }

  async #stepOut(key: string): Promise<void> {
    this.#view.leave(this.#buffer);
    if (key === 'ctrl-z') await this.#host.suspend();
    else this.#buffer.replaceAll(await this.#host.editElsewhere(this.#buffer.text));
  }
}
