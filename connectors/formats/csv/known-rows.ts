import type { SubtotalSigns } from '../finder/subtotal-signs.ts';
import { OPEN_KEY, TOTAL_START } from '../finder/words.ts';
import type { ColumnObserver } from '../spellings/observer.ts';
import { hasLongDoubles, holdsOnlyDoubles } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { CompileSchedule, type KnownLines, MAX_MATCHED_LENGTH } from '../text/scanner.ts';
import type { Dialect } from './dialect.ts';
import { BLANKS } from './records.ts';

// A row whose values are all of kinds that their columns have shown tells nothing new. Patterns find such rows without
// splitting them into fields: in the kernel for a large plain file, and here for any other.

/** A pattern that fails tries each way to match its fields, so each has only a few. */
const FIELDS_PER_PATTERN = 6;
/** A value that has a row to itself may be a note, unless the table has so many. */
const USUAL_LONE_ROWS = 1000;
const HEADER_PREFIX = 40;

/** For each field of a tidy record, a pattern of the values that would add nothing. */
function knownFields(columns: readonly ColumnObserver[], dialect: Dialect, listsAll: boolean): string[] {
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
    const bare = column.knownPattern({ without: delimiter, listsAll });
    const inQuotes = column.knownPattern({ nulls: dialect.quotedNulls || 'null' in column.evidence.kinds, listsAll });
    return quote ? anyOf([bare, `${q}${inQuotes}${q}`]) : bare;
  });
}

const mayHoldLongDoubles = (columns: readonly ColumnObserver[]): boolean =>
  columns.some(({ evidence }) => hasLongDoubles(evidence.range));

/** Finds runs of known rows. A blank row, a lone value, a total and the header are never known. */
export class KnownRows {
  /** How many rows of data have had only one value. */
  loneRows = 0;
  signs: readonly SubtotalSigns[] = [];
  readonly #columns: readonly ColumnObserver[];
  readonly #dialect: Dialect;
  readonly #header: string | undefined;
  readonly #schedule = new CompileSchedule();
  #patterns: RegExp[] = [];
  #checksLongNumbers = false;

  constructor(columns: readonly ColumnObserver[], dialect: Dialect, header: string | undefined) {
    this.#columns = columns;
    this.#dialect = dialect;
    this.#header = header;
  }

  /** The same patterns, for the kernel. */
  get lines(): KnownLines {
    const { delimiter, lineEnd } = this.#dialect;
    const pattern = knownFields(this.#columns, this.#dialect, false).join(literal(delimiter));
    return { pattern, except: this.#suspects(), lineEnd, hasLongDoubles: mayHoldLongDoubles(this.#columns) };
  }

  /** The known rows from `start` on, but for the last, which the finder compares with the row that follows it. */
  runAt(text: string, start: number): { readonly count: number; readonly end: number } {
    if (this.#schedule.isDue()) this.#compile();
    const patterns = this.#patterns;
    if (patterns.length === 0 || text.length > MAX_MATCHED_LENGTH) return { count: 0, end: start };
    let [count, end] = [-1, start];
    for (let at = start; ; count++) {
      const next = endOfMatch(patterns, text, at);
      if (next < 0 || (this.#checksLongNumbers && !holdsOnlyDoubles(text.slice(at, next)))) break;
      end = at;
      at = next;
    }
    return { count: Math.max(count, 0), end };
  }

  /** Matches the start of a line that the finder must see. */
  #suspects(): string {
    const [{ delimiter, quote, width }, header] = [this.#dialect, this.#header];
    const [d, keys] = [literal(delimiter), new Set(this.signs.flatMap(({ watchedKeys }) => watchedKeys))];
    return anyOf([
      `[${literal(delimiter + quote + BLANKS)}]*$|\ufeff`,
      `(?:[^${d}\\n]*${d})?"?${TOTAL_START}(?:[^a-z]|$)`,
      ...[...keys].map((at) => `(?:[^${d}\\n]*${d}){${at}}"?${OPEN_KEY}"?${d}`),
      ...(width > 1 && this.loneRows < USUAL_LONE_ROWS ? [`[^${d}\\n]*${d}+$`] : []),
      ...(header ? [literal(header.slice(0, HEADER_PREFIX)) + (header.length > HEADER_PREFIX ? '' : '$')] : []),
    ]);
  }

  #compile(): void {
    const { delimiter, lineEnd, width } = this.#dialect;
    const [d, end] = [literal(delimiter), literal(lineEnd)];
    const fields = knownFields(this.#columns, this.#dialect, true).map(
      (field, at) => field + (at < width - 1 ? d : end),
    );
    this.#patterns = [new RegExp(`(?!${this.#suspects()})`, 'imy')];
    for (let at = 0; at < width; at += FIELDS_PER_PATTERN)
      this.#patterns.push(new RegExp(fields.slice(at, at + FIELDS_PER_PATTERN).join(''), 'y'));
    this.#checksLongNumbers = mayHoldLongDoubles(this.#columns);
  }
}

/** Where the patterns end if each matches after the one before it, or else -1. */
function endOfMatch(patterns: readonly RegExp[], text: string, start: number): number {
  let at = start;
  for (const pattern of patterns) {
    pattern.lastIndex = at;
    if (!pattern.test(text)) return -1;
    at = pattern.lastIndex;
  }
  return at;
}
