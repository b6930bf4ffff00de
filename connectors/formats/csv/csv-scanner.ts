import { badLine, excerpt } from '../text/errors.ts';
import { hasLongDoubles } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import type { KnownLines, Scanner, Segment } from '../text/scanner.ts';
import type { TextWindow } from '../text/windows.ts';
import { ColumnObserver } from './evidence.ts';
import { isSureNote, isSureTotal, looksLikeNote, looksLikeTotal } from './footer.ts';
import { type CsvOptions, declaredType } from './options.ts';
import { BLANKS, type CsvRecord, RecordReader } from './records.ts';
import { isRow, misfit } from './row-rules.ts';
import type { Dialect, TableStart } from './table-start.ts';

/** A record that is a footer if no row follows it. */
interface HeldRecord {
  readonly record: CsvRecord;
  readonly line: number;
  readonly segment: Segment;
  readonly isTotal: boolean;
}

const MAX_NOTES = 20;

/** Whether the kernel's reader can be told this dialect. */
export function kernelKnows({ delimiter, lineEnd, quote, escape: escaper, nulls }: Dialect): boolean {
  const clashes = nulls.some((text) => [delimiter, quote, escaper].some((sign) => sign !== '' && text.includes(sign)));
  return /^[^\w \\\u0080-\uffff]$/.test(delimiter) && lineEnd !== '\r' && !clashes && escaper !== delimiter;
}

export class CsvScanner implements Scanner {
  readonly columns: readonly ColumnObserver[];
  hasQuotedLineBreaks = false;
  readonly #location: string;
  readonly #table: TableStart;
  readonly #options: CsvOptions;
  readonly #held: HeldRecord[] = [];
  #followsGap = false;
  #rows = 0;
  #isTidy = true;

  constructor(location: string, table: TableStart, options: CsvOptions) {
    this.#location = location;
    this.#table = table;
    this.#options = options;
    this.columns = table.names.map((name, position) => {
      const hasSpellings = /INT$|INTEGER$|^(DECIMAL|DOUBLE|FLOAT|DATE|TIMESTAMP)/.test(
        declaredType(options, name, position) ?? '',
      );
      return new ColumnObserver(table.dialect.nulls, options, !hasSpellings);
    });
  }

  scan(window: TextWindow, segment: Segment): void {
    const { dialect } = this.#table;
    const { footer } = this.#options;
    const reader = new RecordReader(window.text, window.last, dialect);
    for (let record = reader.next(); record; record = reader.next()) {
      if (!record.tidy || (record.lineEnd !== dialect.lineEnd && record.lineEnd !== '')) segment.tidy = false;
      if (!isRow(record, dialect)) {
        // The kernel skips a blank line too, unless the table has one column.
        if (record.end - record.start > record.lineEnd.length || dialect.width === 1) segment.tidy = false;
        this.#followsGap = true;
        continue;
      }
      const isTotal = footer === undefined && looksLikeTotal(record, this.#options);
      if (footer || isTotal || (footer === undefined && looksLikeNote(record, dialect.width, this.#followsGap))) {
        if (isTotal) this.#release(0);
        this.#held.push({ record, line: window.lineAt(record.start), segment, isTotal });
        this.#release(footer ?? MAX_NOTES);
        continue;
      }
      this.passRows();
      this.#addRow(record, segment, window);
    }
    window.used = reader.position;
    this.#isTidy = segment.tidy;
    if (window.last) this.#dropFooter();
  }

  passRows(): void {
    this.#followsGap = false;
    if (this.#held.length > 0) this.#release(0);
  }

  knownLines(): KnownLines | undefined {
    const { dialect } = this.#table;
    const { delimiter, quote, escape: escaper, lineEnd, width, comment } = dialect;
    if (!this.#isTidy || dialect.trim || comment || this.#options.footer || !kernelKnows(dialect)) return undefined;
    // With no typed column left, a repeated header would pass for a row.
    if (dialect.repeatedHeader && this.columns.every(({ isText }) => isText)) return undefined;
    const [q, e] = [literal(quote), literal(escaper)];
    const text = [`[^${literal(delimiter)}${q}\\r\\x00]*`];
    if (quote) text.push(`${q}(?:[^${q}${e}\\r\\x00]|${e}[${q}${e}])*${q}`);
    const fields = Array.from({ length: width }, (_, index) => {
      const column = this.columns[index];
      if (!column) return '';
      if (column.isText) return anyOf(text);
      // Without quotes, a spelling that holds the delimiter would be two fields.
      const bare = column.knownPattern({ without: delimiter });
      const inQuotes = column.knownPattern({ nulls: dialect.quotedNulls || 'null' in column.evidence.kinds });
      return quote ? anyOf([bare, `${q}${inQuotes}${q}`]) : bare;
    });
    return {
      pattern: fields.join(literal(delimiter)),
      lineEnd,
      filler: `${delimiter}${quote}${BLANKS}`,
      hasLongDoubles: this.columns.some(({ evidence }) => hasLongDoubles(evidence.range)),
    };
  }

  #addRow(record: CsvRecord, segment: Segment, where: Pick<TextWindow, 'lineAt'>): void {
    const { dialect, namedFields } = this.#table;

    const problem = misfit(record, this.columns.length, namedFields, dialect);
    if (problem && !this.#options.ignoreErrors) throw badLine(this.#location, where.lineAt(record.start), problem);
    const { fields } = record;
    if (problem || fields.length !== dialect.width) segment.tidy = false;
    if (problem) return;
    for (let index = Math.min(fields.length, this.columns.length) - 1; index >= 0; index--) {
      const column = this.columns[index] as ColumnObserver;
      if (!column.isKnown(fields[index] as string)) column.add(fields[index] as string, where.lineAt(record.start));
    }
    for (const index of dialect.quotedNulls ? [] : record.quoted) {
      if (dialect.nulls.includes(fields[index] as string)) this.columns[index]?.addQuotedNull();
    }
    this.hasQuotedLineBreaks ||= record.spansLines;
    segment.rows++;
    this.#rows++;
  }

  #release(keep: number): void {
    while (this.#held.length > keep) {
      const { record, segment, line } = this.#held.shift() as HeldRecord;
      this.#addRow(record, segment, { lineAt: () => line });
    }
  }

  #dropFooter(): void {
    const [first, second] = this.#held;
    const isSum = first?.isTotal && isSureTotal(first.record, this.#table, this.#rows);
    // Further lines go with a note's first.
    const next = isSum ? second : first;
    if (next && !this.#options.footer && (next.isTotal || !isSureNote(next.record))) {
      const row = excerpt(next.record.fields.join(this.#table.dialect.delimiter));
      const problem = `${row} at the end may be a ${next.isTotal ? 'total' : 'note'}`;
      const advice = `Pass footer => ${this.#held.length} to drop it, or footer => 0 to read it as data`;
      throw badLine(this.#location, next.line, `${problem}. ${advice}`);
    }
    for (const { segment } of this.#held.splice(0)) segment.tidy = false;
  }
}
