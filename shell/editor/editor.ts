import type { WriteStream } from 'node:tty';
import { type Colors, colorsFor } from '../terminal/colors.ts';
import type { Key, Keyboard } from '../terminal/keyboard.ts';
import { cut } from '../terminal/width.ts';
import { type Completion, CompletionMenu } from './completion-menu.ts';
import { CUTS, DELETIONS, MOVES } from './editing-keys.ts';
import { HistorySearch } from './history-search.ts';
import { layOut, type Prompts, placeOf, positionAt, type Row, type Styles } from './layout.ts';
import type { Overlay } from './overlay.ts';
import { Screen } from './screen.ts';
import { TextBuffer } from './text-buffer.ts';

/** All that the editor knows of SQL, and of the world around it. */
export interface EditorHost {
  readonly history: readonly string[];
  prompts(colors: Colors): Prompts;
  isComplete(text: string): boolean;
  /** Without a cursor, the text is being left. */
  highlight(text: string, cursor: number | undefined, colors: Colors): Styles;
  complete(text: string, cursor: number, signal: AbortSignal): Promise<Completion>;
  editElsewhere(text: string): Promise<string>;
  suspend(): Promise<void>;
}

const ENDING_HINT = 'End the statement with ; to run it, or drop it with Ctrl-C';
const WAITING_HINT = 'Looking up names. Go on typing to skip that';
/** A slow source or a large file holds typed keys back for no longer. */
const PATIENCE_MS = 1000;

/** Reads entries of any number of lines. */
export class Editor {
  readonly #keyboard: Keyboard;
  readonly #output: WriteStream;
  readonly #host: EditorHost;
  readonly #screen: Screen;
  readonly #colors: Colors;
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
    this.#screen = new Screen(output);
    this.#colors = colorsFor(output);
  }

  /** Undefined at the end of the input. */
  async read(initial = ''): Promise<string | undefined> {
    this.#restart(initial);
    const draw = (): void => this.#draw();
    for (;;) {
      if (this.#keyboard.waitingCount === 0) draw();
      this.#output.on('resize', draw);
      const key = await this.#keyboard.next();
      this.#output.off('resize', draw);
      const outcome = key ? await this.#take(key) : 'ended';
      this.#lastKey = key?.name ?? '';
      if (!outcome) continue;
      this.#leave();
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
    else if (name === 'ctrl-r') this.#overlay = new HistorySearch(buffer, this.#host.history, this.#colors);
    else if (name === 'ctrl-y') buffer.insert(this.#cut);
    else if (name === 'ctrl-_') buffer.undo();
    else if (name === 'ctrl-l') this.#screen.clear();
    else if (name === 'ctrl-c') {
      this.#leave('^C');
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
    const rows = this.#rows([]);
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
    this.#goalColumn = placeOf(this.#rows([]), this.#buffer.cursor).column;
  }

  /** Text that is pasted without marks has more keys right behind its tabs. */
  async #tab(): Promise<void> {
    const buffer = this.#buffer;
    const indents = buffer.lineStart > 0 && buffer.text.slice(buffer.lineStart, buffer.cursor).trim() === '';
    if (indents || this.#keyboard.waitingCount > 0) return buffer.insert('\t');
    this.#draw();
    const waiting = new AbortController();
    const timer = setInterval(
      () => (this.#keyboard.waitingCount > 0 ? waiting.abort() : this.#draw(WAITING_HINT)),
      PATIENCE_MS,
    );
    const completion = await this.#host
      .complete(buffer.text, buffer.cursor, waiting.signal)
      .finally(() => clearInterval(timer));
    this.#overlay = CompletionMenu.open(buffer, completion, this.#colors);
  }

  async #stepOut(key: string): Promise<void> {
    this.#leave();
    if (key === 'ctrl-z') await this.#host.suspend();
    else this.#buffer.replaceAll(await this.#host.editElsewhere(this.#buffer.text));
  }

  #rows(styles: Styles): Row[] {
    return layOut(this.#buffer.text, styles, this.#host.prompts(this.#colors), this.#screen.size.columns);
  }

  #draw(givenHint?: string): void {
    const { text, cursor } = this.#buffer;
    const { size } = this.#screen;
    const styles = this.#host.highlight(text, cursor, this.#colors);
    this.#overlay?.mark?.(styles);
    const rows = this.#rows(styles);
    const isWaiting = this.#lastKey === 'return' && text.endsWith('\n\n') && cursor === text.length;
    const hint = givenHint ?? (isWaiting ? ENDING_HINT : undefined);
    const footer = this.#overlay?.footer(size) ?? (hint ? [this.#colors.dim(cut(hint, size.columns - 1))] : []);
    this.#screen.draw(rows, placeOf(rows, cursor), footer.slice(0, size.rows - 1));
  }

  #leave(ending?: string): void {
    this.#screen.leave(this.#rows(this.#host.highlight(this.#buffer.text, undefined, this.#colors)), ending);
  }
}
