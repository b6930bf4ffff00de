import { MAX_RECORD_MEGABYTES, pastLimit } from './errors.ts';
import { countLineBreaks, readText, type TextFile } from './text-file.ts';

/** A place between two records. */
export interface Position {
  readonly offset: number;
  readonly line: number;
  /** Characters after `offset` to pass over, in a file that cannot be entered in the middle. */
  readonly skip?: number | undefined;
}

/** Text that starts with a record, and may end in the middle of one unless it is the `last`. */
export class TextWindow {
  readonly text: string;
  readonly last: boolean;
  /** False if that is not known. */
  readonly isAscii: boolean;
  /** The reader sets this to the end of its last whole record. The rest comes again in the next window. */
  used = 0;
  readonly #firstLine: number;
  #counted = { index: 0, breaks: 0 };

  constructor(text: string, last: boolean, firstLine: number, isAscii = false) {
    this.isAscii = isAscii;
    this.text = text;
    this.last = last;
    this.#firstLine = firstLine;
  }

  /** Spares counting the line breaks of a part, whose reader knows them. */
  passLines(start: number, end: number, breaks: number): void {
    this.#counted = { index: end, breaks: this.lineAt(start) - this.#firstLine + breaks };
  }

  lineAt(index: number): number {
    const from = index < this.#counted.index ? { index: 0, breaks: 0 } : this.#counted;
    this.#counted = { index, breaks: from.breaks + countLineBreaks(this.text, from.index, index) };
    return this.#firstLine + this.#counted.breaks;
  }
}

const MAX_RECORD_LENGTH = MAX_RECORD_MEGABYTES << 20;

export async function* readWindows(
  file: TextFile,
  from: Position,
  end: number,
  chunkBytes?: number,
): AsyncGenerator<TextWindow> {
  let { line, skip = 0 } = from;
  let text = '';
  let wanted = 1;
  let areAscii = true;
  for await (const { text: chunk, isAscii } of readText(file, { start: from.offset, end }, chunkBytes)) {
    text += chunk.slice(skip);
    areAscii &&= isAscii;
    skip = Math.max(0, skip - chunk.length);
    if (text.length < wanted) continue;
    const window = new TextWindow(text, false, line, areAscii);
    yield window;
    line = window.lineAt(window.used);
    text = text.slice(window.used);
    areAscii ||= Buffer.byteLength(text) === text.length;
    if (text.length > MAX_RECORD_LENGTH) {
      const problem = `the record is longer than the limit of ${MAX_RECORD_MEGABYTES} MB, or a quote is never closed`;
      throw pastLimit(file.location, line, problem);
    }
    // An unfinished record is parsed again from its start, so the text must double to keep the work linear.
    wanted = Math.min(2 * text.length, MAX_RECORD_LENGTH) + 1;
  }
  yield new TextWindow(text, true, line);
}
