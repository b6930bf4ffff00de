import { type Column, quoteText } from '../../base/index.ts';

/** A text that was cut short may end in half a character, which the kernel's JSON reader refuses. */
const wellFormed = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? Buffer.from(value).toString() : value;

/** A query that gives these rows, with NULL for a missing value. One JSON text parses much faster than a long VALUES list. */
export function rowsAsQuery(columns: readonly Column[], rows: ReadonlyArray<readonly unknown[]>): string {
  const records = rows.map((row) => Object.fromEntries(columns.map(({ name }, index) => [name, row[index] ?? null])));
  const shape = [Object.fromEntries(columns.map(({ name, type }) => [name, type]))];
  return `SELECT unnest(from_json_strict(${quoteText(JSON.stringify(records, wellFormed))}, ${quoteText(JSON.stringify(shape))}), recursive := true)`;
}

export const textColumns = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'VARCHAR' }));
