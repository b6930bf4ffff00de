import type { SubtotalWatch } from '../finder/subtotal-watch.ts';
import { amountOf } from '../finder/sums.ts';
import { OPEN_KEY, TOTAL_START } from '../finder/words.ts';
import type { DecimalMark } from '../spellings/evidence.ts';
import type { ColumnObserver } from '../spellings/observer.ts';
import { KnownLines } from '../text/known-lines.ts';
import { MARK } from '../text/nfa.ts';
import { hasLongDoubles } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { CompileSchedule } from '../text/scanner.ts';
import type { TextWindow } from '../text/windows.ts';
import type { Dialect } from './dialect.ts';
import { BLANKS } from './records.ts';

// A row whose values are all of kinds that their columns have shown tells nothing new. Patterns find such rows without
// splitting them into fields.

/** A value that has a row to itself may be a note, unless the table has so many. */
const USUAL_LONE_ROWS = 1000;
const HEADER_PREFIX = 40;
const LINE_END = '\\r?\\n';
const [LF, CR, DOLLAR, COMMA, MINUS, POINT, ZERO] = [10, 13, 36, 44, 45, 46, 48];

/** For each field of a tidy record, a pattern of the values that would add nothing. */
function knownFields(columns: readonly ColumnObserver[], dialect: Dialect): string[] {
  const { delimiter, quote, width } = dialect;
  const [q, e] = [literal(quote), literal(dialect.escape)];
  const inner = `[^${q}${e}\\r\\n\\x00]*`;
  const text = [
    `[^${literal(delimiter)}${q}\\r\\n\\x00]*`,
    ...(quote && [`${q}${inner}(?:${e}[${q}${e}]${inner})*${q}`]),
  ];
  return Array.from({ length: width }, (_, index) => {
    const column = columns[index];
    if (!column) return '';
    if (column.isText) return anyOf(text);
    // Without quotes, a spelling that holds the delimiter would be two fields.
    const bare = column.knownPattern({ without: delimiter });
    const inQuotes = column.knownPattern({ nulls: dialect.quotedNulls || 'null' in column.evidence.kinds });
    return quote ? anyOf([bare, `${q}${inQuotes}${q}`]) : bare;
  });
}

/** As `amountOf`, for the field of a known row that starts here. The usual spellings need no string of their own. */
function amountAt(text: string, start: number, mark: DecimalMark, delimiter: number, quote: number): number {
  const isQuoted = text.charCodeAt(start) === quote;
  const stop = isQuoted ? quote : delimiter;
  const point = mark === '.' ? POINT : COMMA;
  const first = isQuoted ? start + 1 : start;
  let digits = 0;
  let divisor = 0;
  let sign = 1;
  let isUsual = true;
  for (let at = first; ; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) {
      digits = 10 * digits + (code - ZERO);
      divisor *= 10;
    } else if (code === stop || code === LF || code === CR) {
      return isUsual ? (sign * digits) / (divisor || 1) : amountOf(text.slice(first, at).trim(), mark);
    } else if (code === point) divisor = 1;
    else if (code === MINUS) sign = -1;
    else if (code !== COMMA && code !== POINT && code !== DOLLAR) isUsual = false;
  }
}

/** Finds runs of known rows. A blank row, a lone value, a total and the header are never known. */
export class KnownRows {
  /** How many rows of data have had only one value. */
  loneRows = 0;
  readonly #columns: readonly ColumnObserver[];
  readonly #dialect: Dialect;
  readonly #header: string | undefined;
  readonly #watches: readonly SubtotalWatch[];
  readonly #schedule = new CompileSchedule();
  readonly #lines = new KnownLines();

  constructor(
    columns: readonly ColumnObserver[],
    dialect: Dialect,
    header: string | undefined,
    watches: readonly SubtotalWatch[],
  ) {
    this.#columns = columns;
    this.#dialect = dialect;
    this.#header = header;
    this.#watches = watches.filter(({ column }) => column < dialect.width);
  }

  /**
   * Passes the known rows from `start` on, but for the last, which the finder compares with the row that follows it.
   * Gives where they end. `onRun` is called before the watches are given the amounts.
   */
  pass(window: TextWindow, start: number, onRun: (count: number) => void): number {
    if (this.#schedule.isDue()) this.#compile();
    const { first, count } = this.#lines.runAt(window, start);
    if (count < 2) return start;
    this.#schedule.noteMatch();
    const last = first + count - 1;
    onRun(count - 1);
    let marks = 0;
    for (const watch of this.#watches) this.#addAmounts(window.text, first, last, watch, watch.column ? marks++ : -1);
    window.passLines(start, this.#lines.startOf(last), count - 1);
    return this.#lines.startOf(last);
  }

  /** The first field needs no mark, and has the index -1. */
  #addAmounts(text: string, first: number, end: number, watch: SubtotalWatch, markIndex: number): void {
    const lines = this.#lines;
    const delimiter = this.#dialect.delimiter.charCodeAt(0);
    const quote = this.#dialect.quote.charCodeAt(0) || -1;
    for (let line = first; line < end; line++) {
      const start = markIndex < 0 ? lines.startOf(line) : lines.markOf(line, markIndex);
      watch.addAmount(amountAt(text, start, watch.mark, delimiter, quote), lines.isTagged(line));
    }
  }

  /** Matches the start of a line that the finder must see. */
  #suspects(): string {
    const [{ delimiter, quote, width }, header] = [this.#dialect, this.#header];
    const d = literal(delimiter);
    return anyOf([
      `[${literal(delimiter + quote + BLANKS)}]*${LINE_END}|\ufeff`,
      `(?:[^${d}\\n]*${d})?"?${TOTAL_START}[^a-z]`,
      ...(width > 1 && this.loneRows < USUAL_LONE_ROWS ? [`[^${d}\\n]*${d}+${LINE_END}`] : []),
      ...(header ? [literal(header.slice(0, HEADER_PREFIX)) + (header.length > HEADER_PREFIX ? '' : LINE_END)] : []),
    ]);
  }

  #openKeys(): string {
    const [d, q] = [literal(this.#dialect.delimiter), literal(this.#dialect.quote)];
    const field = `(?:[^${d}${q}]${q && `|${q}[^${q}]*${q}`})*${d}`;
    const keys = this.#watches[0]?.keys ?? [];
    return anyOf(keys.map((at) => `(?:${field}){${at}}[ ${q}]*${OPEN_KEY}[ ${q}]*${d}`));
  }

  #compile(): void {
    const { delimiter, lineEnd } = this.#dialect;
    const isMarked = (at: number): boolean => at > 0 && this.#watches.some(({ column }) => column === at);
    const fields = knownFields(this.#columns, this.#dialect).map((field, at) => (isMarked(at) ? MARK : '') + field);
    this.#lines.use(
      { known: fields.join(literal(delimiter)) + literal(lineEnd), except: this.#suspects(), tagged: this.#openKeys() },
      this.#columns.some(({ evidence }) => hasLongDoubles(evidence.range)),
    );
  }
}
