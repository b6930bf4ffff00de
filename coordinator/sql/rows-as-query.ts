import { type Column, quoteText } from '../../base/index.ts';

/** A query that gives these rows, with NULL for a missing value. One JSON text parses much faster than a long VALUES list. */
export function rowsAsQuery(columns: readonly Column[], rows: ReadonlyArray<readonly unknown[]>): string {
  const records = rows.map((row) => Object.fromEntries(columns.map(({ name }, index) => [name, row[index] ?? null])));
  const shape = [Object.fromEntries(columns.map(({ name, type }) => [name, type]))];
  return `SELECT unnest(from_json_strict(${quoteText(JSON.stringify(records))}, ${quoteText(JSON.stringify(shape))}), recursive := true)`;
}

export const textColumns = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'VARCHAR' }));
