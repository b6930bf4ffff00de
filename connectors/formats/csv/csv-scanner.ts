import { isWide } from '../finder/grid.ts';
import type { SkippedRow } from '../finder/skipped.ts';
import { TableBody } from '../finder/table-body.ts';
import { hasSpellings } from '../spellings/column.ts';
import { ColumnObserver } from '../spellings/observer.ts';
import { badLine } from '../text/errors.ts';
import type { Scanner, Segment } from '../text/scanner.ts';
import type { TextWindow } from '../text/windows.ts';
import { HIVE_DELIMITER } from './delimiter.ts';
import { type Dialect, isRow, kernelKnows, misfit, QuotingError } from './dialect.ts';
import { KnownRows } from './known-rows.ts';
import { type CsvOptions, declaredTypeAt } from './options.ts';
import { type CsvRecord, RecordReader } from './records.ts';
import { CsvRow } from './sample.ts';
import type { CsvStart } from './table-start.ts';

class ScannedRow extends CsvRow {
  segment!: Segment;
}

/** How a scan learns which rows are not data: with the table finder, with or without sums, or from an earlier scan. */
export type Search = { readonly withSums: boolean; readonly skipped?: readonly SkippedRow[] };

/** How many of these ascending numbers are less than the limit. */
function countBelow(numbers: readonly number[], limit: number): number {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((numbers[middle] as number) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether each line of a record with line breaks in quotes has a row's fields. Between commas, two may by chance. */
function swallowsRows({ fields }: CsvRecord, { delimiter, width }: Dialect): boolean {
  const lines = fields.join(delimiter).split(/\r\n?|\n/);
  const isRare = delimiter === '\t' ? width > 1 : width > 2 && lines.length > 2;
  return isRare && lines.every((line) => line.split(delimiter).length === width);
}

export class CsvScanner implements Scanner {
  readonly columns: readonly ColumnObserver[];
  /** Unless the rows to skip are known. */
  readonly body: TableBody<ScannedRow> | undefined;
  hasQuotedLineBreaks = false;
  readonly #location: string;
  readonly #start: CsvStart;
  readonly #options: CsvOptions;
  /** In ascending order. */
  readonly #skipped: readonly number[];
  /** Unless the finder or the dialect needs each row to be looked at. */
  readonly #known: KnownRows | undefined;
  #followsGap = false;

  constructor(location: string, start: CsvStart, options: CsvOptions, { withSums, skipped }: Search) {
    this.#location = location;
    this.#start = start;
    this.#options = options;
    this.#skipped = skipped?.map(({ line }) => line) ?? [];
    const { dialect, names, table } = start;
    const mayBeText = names.map((name, position) => !hasSpellings(declaredTypeAt(options, name, position)));
    this.columns = mayBeText.map((mayBe) => new ColumnObserver(dialect.nulls, options, mayBe));
    const footer = options.footer ?? (dialect.delimiter === HIVE_DELIMITER ? 0 : undefined);
    if (!skipped) this.body = new TableBody(table, { ...options, footer, withSums }, (row) => this.#addRow(row));
    const seesAll = !skipped && (withSums || options.footer);
    const isRegular = !dialect.trim && !dialect.comment && kernelKnows(dialect);
    const watches = this.body?.totals.watches ?? [];
    this.#known = isRegular && !seesAll ? new KnownRows(this.columns, dialect, start.headerText, watches) : undefined;
  }

  scan(window: TextWindow, segment: Segment): void {
    const { dialect } = this.#start;
    const reader = new RecordReader(window.text, window.last, dialect);
    for (let record = reader.next(); record; record = reader.next()) {
      if (!record.tidy || (record.lineEnd !== dialect.lineEnd && record.lineEnd !== '')) segment.tidy = false;
      if (!isRow(record, dialect)) {
        // The kernel skips a blank line too, unless the table has one column.
        if (record.end - record.start > record.lineEnd.length || dialect.width === 1) segment.tidy = false;
        this.#followsGap = true;
        continue;
      }
      const row = new ScannedRow(record, window.lineAt(record.start), this.#followsGap, this.#options);
      row.segment = segment;
      this.#followsGap = false;
      if (this.body) this.body.add(row);
      else if (this.#countSkipped(row.line, 1) === 0) this.#addRow(row);
      // The row below a gap may be a header, which only the next row shows.
      if (row.followsGap || !this.#known) continue;
      reader.position = this.#known.pass(window, reader.position, (count) => {
        this.body?.pass(count);
        segment.rows += count - this.#countSkipped(window.lineAt(reader.position), count);
      });
    }
    window.used = reader.position;
  }

  #countSkipped(line: number, count: number): number {
    return this.#skipped.length === 0 ? 0 : countBelow(this.#skipped, line + count) - countBelow(this.#skipped, line);
  }

  #addRow(row: ScannedRow): void {
    const { record, segment, line } = row;
    const { dialect, namedFields } = this.#start;
    const problem = misfit(record, this.columns.length, namedFields, dialect);
    if (problem && !this.#options.ignoreErrors)
      throw record.fault ? new QuotingError(this.#location, line, problem) : badLine(this.#location, line, problem);
    if (record.spansLines && this.#options.quote === undefined && swallowsRows(record, dialect)) {
      const doubt = 'a quote here may be part of a value, as each line up to the next is a whole row';
      throw new QuotingError(this.#location, line, doubt);
    }
    const { fields } = record;
    if (problem || fields.length !== dialect.width) segment.tidy = false;
    if (problem) return;
    for (let index = Math.min(fields.length, this.columns.length) - 1; index >= 0; index--) {
      const column = this.columns[index] as ColumnObserver;
      if (!column.isKnown(fields[index] as string)) column.add(fields[index] as string, line);
    }
    for (const index of dialect.quotedNulls ? [] : record.quoted) {
      if (dialect.nulls.includes(fields[index] as string)) this.columns[index]?.addQuotedNull();
    }
    this.hasQuotedLineBreaks ||= record.spansLines;
    if (this.#known && !isWide(row)) this.#known.loneRows++;
    segment.rows++;
  }
}
