import { classOf, type ValueClass } from './evidence.ts';
import type { CsvOptions } from './options.ts';
import { type CsvRecord, isEmptyRecord, RecordReader, type Syntax } from './records.ts';

export interface Head {
  readonly text: string;
  /** Whether it is all of the file. */
  readonly complete: boolean;
}

export interface SampleRow extends CsvRecord {
  readonly followsGap: boolean;
}

/** The first records that are not empty. */
export function sampleRows(head: Head, start: number, syntax: Syntax, limit: number): SampleRow[] {
  const reader = new RecordReader(head.text, head.complete, syntax);
  reader.position = start;
  const rows: SampleRow[] = [];
  let followsGap = false;
  for (let record = reader.next(); record && rows.length < limit; record = reader.next()) {
    const isEmpty = isEmptyRecord(record);
    if (!isEmpty) rows.push({ ...record, followsGap });
    followsGap = isEmpty;
  }
  return rows;
}

/** The most common value, and of those the earliest. */
export function mostCommon<T>(values: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** The usual number of fields among the rows that have several. A tie goes to the later rows, past any titles. */
export function usualWidth(rows: readonly CsvRecord[]): number {
  return (
    mostCommon(
      rows
        .map(({ fields }) => fields.length)
        .filter((width) => width > 1)
        .reverse(),
    ) ?? 1
  );
}

export function cellClass(value: string | undefined, options: CsvOptions): ValueClass {
  return value === undefined || options.nulls?.includes(value) ? 'missing' : classOf(value, options);
}

/** What most of a column's values are. */
export function columnClass(rows: readonly CsvRecord[], column: number, options: CsvOptions): ValueClass {
  const classes = rows.map(({ fields }) => cellClass(fields[column], options));
  return mostCommon(classes.filter((found) => found !== 'missing')) ?? 'missing';
}

export const isTyped = (found: ValueClass | undefined): boolean => found === 'number' || found === 'other';
