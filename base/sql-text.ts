import { type Group, groupBy } from './collections.ts';

/** A column and its kernel type as SQL text, such as `DECIMAL(15,2)` or `STRUCT(city VARCHAR)[]`. */
export interface Column {
  readonly name: string;
  readonly type: string;
}

/** A column of a query, with the SQL that stands for its value. */
export interface Selected extends Column {
  readonly sql: string;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The kernel matches names whatever the case of their ASCII letters. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** By folded name, in order of first appearance. */
export function groupByName<T extends { readonly name: string }>(items: readonly T[]): Map<string, Group<T>> {
  return groupBy(items, ({ name }) => foldName(name));
}

/** Whether two names are equal in any letter case, beyond ASCII too. */
export const sameLetters = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export function quoteText(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  // The parser stops at a raw NUL.
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

/** A SELECT with these columns and no rows. */
export function emptySelect(columns: readonly Column[]): string {
  const list = columns.map(({ name, type }) => `CAST(NULL AS ${type}) AS ${quoteName(name)}`);
  return `SELECT ${list.join(', ') || 'NULL'} WHERE false`;
}
