import type { WriteStream } from 'node:tty';
import { type Pager, PagerClosed } from '../output/destination.ts';
import { print } from '../output/standard-output.ts';
import type { Keyboard } from '../terminal/keyboard.ts';
import { colorsFor, sizeOf } from '../terminal/terminal.ts';
import { cut, widthOf } from '../terminal/width.ts';

const QUESTION = ' More: Space for a page, Enter for a row, a for all, q to stop ';
/** At its widest. */
const TAB = ' '.repeat(8);

/** Pauses when the screen is full. All that it has shown stays in the terminal's own scrollback. */
export class KeyPager implements Pager {
  readingMs = 0;
  readonly #keyboard: Keyboard;
  readonly #signal: AbortSignal;
  readonly #output: WriteStream = process.stdout;
  #rowsLeft = this.#pageRows;
  #lineWidth = 0;
  /** Keys from before the first pause are for the next prompt. */
  #typedAhead: number | undefined;

  constructor(keyboard: Keyboard, signal: AbortSignal) {
    this.#keyboard = keyboard;
    this.#signal = signal;
  }

  async write(text: string): Promise<void> {
    let page = '';
    for (const line of this.#rowsLeft === Infinity ? [text] : text.split(/(?<=\n)/)) {
      if (this.#rowsLeft <= 0) {
        await print([page], this.#signal);
        page = '';
        this.#rowsLeft = await this.#ask();
      }
      page += line;
      if (this.#rowsLeft !== Infinity) this.#count(line);
    }
    await print([page], this.#signal);
  }

  async end(): Promise<void> {
    this.#rowsLeft = this.#pageRows;
    this.#typedAhead = undefined;
  }

  /** Only a line's end counts, so that the question never follows half a line. */
  #count(text: string): void {
    this.#lineWidth += widthOf(text.replace(/\n$/, '').replaceAll('\t', TAB));
    if (!text.endsWith('\n')) return;
    this.#rowsLeft -= Math.max(1, Math.ceil(this.#lineWidth / sizeOf(this.#output).columns));
    this.#lineWidth = 0;
  }

  get #pageRows(): number {
    return Math.max(1, sizeOf(this.#output).rows - 1);
  }

  /** Gives the number of rows to go on with. */
  async #ask(): Promise<number> {
    const startedAt = performance.now();
    this.#typedAhead ??= this.#keyboard.waitingCount;
    this.#output.write(colorsFor(this.#output).inverse(cut(QUESTION, sizeOf(this.#output).columns - 1)));
    const key = await this.#keyboard.next(this.#typedAhead, this.#signal);
    this.#output.write('\r\x1b[K');
    this.readingMs += performance.now() - startedAt;
    this.#signal.throwIfAborted();
    if (key?.text === ' ' || key?.name === 'pagedown') return this.#pageRows;
    if (key?.name === 'return' || key?.name === 'down') return 1;
    if (key?.text === 'a') return Infinity;
    // Whoever starts on the next statement has seen enough, and loses no letter of it.
    if (key?.text && key.text !== 'q') this.#keyboard.putBack(key, this.#typedAhead);
    throw new PagerClosed();
  }
}
