import { uniqueNames } from '../../text/names.ts';
import type { Row } from './grid.ts';
import type { Layout } from './layout.ts';

function label(row: Row | undefined, column: number | undefined): string {
  return row && column !== undefined ? row.text(column).replace(/\s+/g, ' ').normalize() : '';
}

function headerNames({ groups, header }: Layout, columns: readonly number[]): string[] {
  // A lone text above the header is a title.
  const above = groups && groups.filled.length > 1 ? groups : undefined;
  const names = columns.map((column) => label(header, column) || label(above, column));
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  let group = '';
  return names.map((name, index) => {
    group = label(above, columns[index]) || group;
    return name && group && counts.get(name) !== 1 ? `${group} ${name}` : name;
  });
}

/** Unique names: a repeated one takes its group's name or else a number, and a missing one its position. */
export function columnNames(layout: Layout, columns: readonly number[]): string[] {
  return uniqueNames(headerNames(layout, columns));
}
