import { SpringbokError } from '../../base/index.ts';
import type { FormatOptions } from './format.ts';

/** The options that every format takes. Columns always match by name, so `union_by_name` changes nothing. */
const TABLE_OPTIONS = ['filename', 'hive_partitioning', 'union_by_name'];

/** The options that are the format's own. Any that neither it nor the table takes is refused. */
export function formatOptions(options: FormatOptions, format: string, known: readonly string[]): FormatOptions {
  const own = Object.entries(options).filter(([name]) => !TABLE_OPTIONS.includes(name));
  const unknown = own.find(([name]) => !known.includes(name));
  if (!unknown) return Object.fromEntries(own.sort(([a], [b]) => (a < b ? -1 : 1)));
  const choices = [...known, ...TABLE_OPTIONS].sort().join(', ');
  throw new SpringbokError('INVALID_QUERY', `read_${format} has no option ${unknown[0]}. Its options are ${choices}`);
}
