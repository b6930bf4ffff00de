import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quoteName, quoteText } from '../../../base/index.ts';
import type { Filter } from '../../../connectors/contracts/filter.ts';
import type { Harness } from '../harness.ts';

/** The smallest row group that the kernel writes. */
export const GROUP_ROWS = 2048;

export async function writeParquet(harness: Harness, name: string, select: string, groupRows = GROUP_ROWS) {
  const path = join(harness.directory, name);
  mkdirSync(dirname(path), { recursive: true });
  await harness.kernel.run(`COPY (${select}) TO ${quoteText(path)} (FORMAT parquet, ROW_GROUP_SIZE ${groupRows})`);
  return path;
}

export function filterSql(filter: Filter): string {
  if ('filters' in filter) return `(${filter.filters.map(filterSql).join(` ${filter.kind} `)})`;
  const column = filter.column.map(quoteName).join('.');
  const constant = ({ type, text }) => `CAST(${quoteText(text)} AS ${type})`;
  if (filter.kind === 'compare') return `${column} ${filter.op} ${constant(filter.value)}`;
  if ('values' in filter) return `${column} ${filter.kind === 'in' ? 'IN' : 'NOT IN'} (${filter.values.map(constant)})`;
  return `${column} IS ${filter.kind === 'isNull' ? '' : 'NOT '}NULL`;
}

export function compare(column: string, op, type: string, text: string): Filter {
  return { kind: 'compare', column: column.split('.') as [string], op, value: { type, text } };
}
