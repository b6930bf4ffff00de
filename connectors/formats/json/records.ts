import { badLine, pastLimit } from '../text/errors.ts';
import { pause, type TextFile } from '../text/text-file.ts';
import type { TextWindow } from '../text/windows.ts';
import { type Folder, foldLarge, smallValue } from './fold.ts';
import { JsonFault, JsonParser } from './parser.ts';

export interface Framing {
  /** Whether the records are the items of outer arrays. */
  readonly inArrays: boolean;
  /** Whether to skip the line on which a broken record starts. */
  readonly ignoreErrors: boolean;
}

/** Between the records of a sequence: RS of RFC 7464, a byte order mark left by `cat`, and Ctrl-Z. */
const STRAYS = ',\x1e\ufeff\x1a';

/** Finds the records in a file's text, window by window. */
export class JsonRecords {
  /** Whether every record so far has had a line to itself. */
  oneALine: boolean;
  /** Where the record that is being read starts in its window. */
  start = 0;
  readonly #file: TextFile;
  readonly #framing: Framing;
  #place: 'outside' | 'before item' | 'after item' = 'outside';
  #arrays = 0;
  #lineHasRecord = false;

  constructor(file: TextFile, framing: Framing) {
    this.#file = file;
    this.#framing = framing;
    this.oneALine = !framing.inArrays;
  }

  /**
   * Passes on each whole record and sets the window's `used`. Tells whether the kernel can parse that text.
   * After each record, `passKnown` may move on to the end of a later one.
   */
  async read<Place, Result>(
    window: TextWindow,
    folder: Folder<Place, Result>,
    take: (record: Result, start: number) => void,
    passKnown?: (end: number) => number,
  ): Promise<boolean> {
    const { text, last } = window;
    const parser = new JsonParser(text);
    let lineEnd = -1;
    for (;;) {
      parser.peek();
      const start = parser.at;
      if (start > window.used) this.#passSpace(parser, window);
      try {
        if (start >= text.length && (!last || this.#place === 'outside')) break;
        if (!this.#passPunctuation(parser)) {
          this.start = start;
          const value = smallValue(parser);
          const record =
            value === undefined
              ? await foldLarge(parser, folder, () => pause(this.#file), folder.root, 1)
              : folder.small(value, folder.root);
          if (parser.at >= text.length && !last) break;
          if (lineEnd < start) lineEnd = (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
          if (this.#lineHasRecord || lineEnd < parser.at) this.oneALine = false;
          this.#lineHasRecord = true;
          if (this.#place !== 'outside') this.#place = 'after item';
          take(record, start);
          if (passKnown) parser.at = passKnown(parser.at);
        }
      } catch (fault) {
        if (!(fault instanceof JsonFault)) throw fault;
        if (fault.at >= text.length && !last) break;
        if (!this.#framing.ignoreErrors || this.#framing.inArrays) throw this.#refusal(fault, start, window);
        parser.at = text.indexOf('\n', start);
        parser.tidy = false;
        if (parser.at < 0 && !last) break;
        if (parser.at < 0) parser.at = text.length;
      }
      window.used = parser.at;
    }
    return parser.tidy;
  }

  #passSpace(parser: JsonParser, window: TextWindow): void {
    const space = window.text.slice(window.used, parser.at);
    const lineStart = space.lastIndexOf('\n') + 1;
    if (lineStart > 0) this.#lineHasRecord = false;
    if (/\r[^\n]/.test(space)) parser.tidy = false;
    // At the end of the window, a comment or a CRLF may be cut.
    if (parser.at < window.text.length || window.last) window.used = parser.at;
    else if (!/[/`]/.test(space)) window.used += lineStart;
  }

  /** Passes one sign that stands between records, if one is next. */
  #passPunctuation(parser: JsonParser): boolean {
    const sign = parser.text[parser.at] ?? '?';
    if (this.#place === 'outside') {
      if (STRAYS.includes(sign)) parser.tidy = false;
      else if (!this.#framing.inArrays) return false;
      else if (sign !== '[') throw parser.unexpected("'['");
      else {
        this.#place = 'before item';
        if (++this.#arrays > 1) parser.tidy = false;
      }
    } else if (sign === ']') {
      if (this.#place === 'before item') parser.tidy = false;
      this.#place = 'outside';
    } else if (this.#place === 'before item') return false;
    else if (sign === ',') this.#place = 'before item';
    else throw parser.unexpected("',' or ']'");
    parser.at++;
    return true;
  }

  #refusal(fault: JsonFault, start: number, window: TextWindow): Error {
    const [line, faultLine] = [window.lineAt(start), window.lineAt(Math.min(fault.at, window.text.length))];
    if (fault.isLimit) return pastLimit(this.#file.location, line, fault.message);
    // A cut-off line shows only in the lines after it, so the record's own line comes first.
    const where = faultLine === line || fault.at >= window.text.length ? '' : ` on line ${faultLine}`;
    const problem = `the record that starts here is not valid JSON: ${fault.message}${where}`;
    return badLine(this.#file.location, line, problem);
  }
}
