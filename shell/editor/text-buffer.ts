import { graphemesOf } from '../terminal/width.ts';

/** No character that people write is longer. */
const NEAR = 64;
const MOST_UNDONE = 200;

/** The text being edited. The cursor is an index into it, and is never within a character. */
export class TextBuffer {
  text = '';
  cursor = 0;
  readonly #earlier: Array<{ readonly text: string; readonly cursor: number }> = [];
  /** Where the last letter was typed. A word is undone whole. */
  #typedUpTo = -1;

  get previous(): number {
    return (
      this.cursor - (graphemesOf(this.text.slice(Math.max(0, this.cursor - NEAR), this.cursor)).at(-1)?.length ?? 0)
    );
  }

  get next(): number {
    return this.cursor + (graphemesOf(this.text.slice(this.cursor, this.cursor + NEAR))[0]?.length ?? 0);
  }

  get lineStart(): number {
    return this.text.slice(0, this.cursor).lastIndexOf('\n') + 1;
  }

  get lineEnd(): number {
    const end = this.text.indexOf('\n', this.cursor);
    return end < 0 ? this.text.length : end;
  }

  get wordStart(): number {
    return this.#backOver(/(?<=([\p{L}\p{M}\p{N}_]*[^\p{L}\p{M}\p{N}_]*))/uy);
  }

  /** As `wordStart`, for words that only white space ends. */
  get spacedWordStart(): number {
    return this.#backOver(/(?<=(\S*\s*))/uy);
  }

  get wordEnd(): number {
    return (
      this.cursor + (/^[^\p{L}\p{M}\p{N}_]*[\p{L}\p{M}\p{N}_]*/u.exec(this.text.slice(this.cursor))?.[0].length ?? 0)
    );
  }

  /** Leaves the cursor after the new text, and gives the old. */
  replace(start: number, end: number, text: string): string {
    const isLetter = start === end && /^\S$/u.test(text);
    if (start === end && text === '') return '';
    if (!isLetter || start !== this.#typedUpTo) this.#earlier.push({ text: this.text, cursor: this.cursor });
    if (this.#earlier.length > MOST_UNDONE) this.#earlier.shift();
    const old = this.text.slice(start, end);
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
    this.cursor = start + text.length;
    this.#typedUpTo = isLetter ? this.cursor : -1;
    return old;
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  /** Removes all between the cursor and `position`, and gives it. */
  removeTo(position: number): string {
    return this.replace(Math.min(this.cursor, position), Math.max(this.cursor, position), '');
  }

  replaceAll(text: string): void {
    this.replace(0, this.text.length, text);
  }

  undo(): void {
    Object.assign(this, this.#earlier.pop());
    this.#typedUpTo = -1;
  }

  #backOver(behind: RegExp): number {
    behind.lastIndex = this.cursor;
    return this.cursor - (behind.exec(this.text)?.[1]?.length ?? 0);
  }
}
