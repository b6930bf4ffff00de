import type { GridRow } from '../finder/grid.ts';
import { classOf, type ValueClass } from '../spellings/observer.ts';
import { TextWindow } from '../text/windows.ts';
import type { CsvOptions } from './options.ts';
import { type CsvRecord, isEmptyRecord, RecordReader, type Syntax } from './records.ts';

export interface Head {
  readonly text: string;
  /** Whether it is all of the file. */
  readonly complete: boolean;
}

/** A record as the table finder sees it. Most are never looked at closely, so nothing is worked out beforehand. */
export class CsvRow implements GridRow {
  readonly record: CsvRecord;
  readonly line: number;
  readonly followsGap: boolean;
  readonly #options: CsvOptions;
  #filled: number[] | undefined;
  #classes: ValueClass[] | undefined;

  constructor(record: CsvRecord, line: number, followsGap: boolean, options: CsvOptions) {
    this.record = record;
    this.line = line;
    this.followsGap = followsGap;
    this.#options = options;
  }

  get fieldCount(): number {
    return this.record.fields.length;
  }

  get filled(): readonly number[] {
    if (this.#filled) return this.#filled;
    this.#filled = [];
    for (let column = 0; column < this.fieldCount; column++) if (this.text(column) !== '') this.#filled.push(column);
    return this.#filled;
  }

  text(column: number): string {
    return this.record.fields[column]?.trim() ?? '';
  }

  classOf(column: number): ValueClass {
    const text = this.text(column);
    this.#classes ??= [];
    this.#classes[column] ??= this.#options.nulls.includes(text) ? 'missing' : classOf(text, this.#options);
    return this.#classes[column];
  }
}

/** Whether each delimiter is followed by a space, as a comma is in a sentence. */
export const isSpaced = ({ fields, quoted }: CsvRecord): boolean =>
  fields.length > 1 && quoted.length === 0 && fields.slice(1).every((field) => /^ \S/.test(field));

/** The first records that are not empty. A title with commas above rows that have no spaces after theirs is one cell. */
export function sampleRows(head: Head, start: number, syntax: Syntax, limit: number, options: CsvOptions): CsvRow[] {
  const [reader, lines] = [new RecordReader(head.text, head.complete, syntax), new TextWindow(head.text, true, 1)];
  reader.position = start;
  const rows: CsvRow[] = [];
  let followsGap = false;
  for (let record = reader.next(); record && rows.length < limit; record = reader.next()) {
    const isEmpty = isEmptyRecord(record);
    if (!isEmpty) rows.push(new CsvRow(record, lines.lineAt(record.start), followsGap, options));
    followsGap = isEmpty;
  }
  const tight = rows.findIndex(({ record }) => record.fields.length > 1 && !isSpaced(record));
  return rows.map((row, index) => {
    const { record, line } = row;
    const isProse =
      index < tight &&
      isSpaced(record) &&
      (rows[tight]?.followsGap || record.fields.length !== rows[tight]?.fieldCount);
    return isProse && options.skip === undefined
      ? new CsvRow({ ...record, fields: [record.fields.join(syntax.delimiter)] }, line, row.followsGap, options)
      : row;
  });
}
