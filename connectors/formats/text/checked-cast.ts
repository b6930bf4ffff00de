import { quoteText } from '../../../base/index.ts';
import { fitsType } from '../../casts/fits-type.ts';
import type { Example } from './errors.ts';

export interface CastSite {
  readonly location: string;
  readonly column: string;
  /** Values whose lines are known. */
  readonly examples?: readonly Example[];
}

function misfitError(original: string, type: string, { location, column, examples = [] }: CastSite): string {
  const lines = examples.map(({ value, line }) => `WHEN ${quoteText(value)} THEN ', line ${line}'`);
  const parts = [
    quoteText(`Cannot read '${location}'`),
    lines.length > 0 ? `CASE trim(${original}) ${lines.join(' ')} ELSE '' END` : "''",
    `': "' || left(${original}, 60)`,
    quoteText(`" in column '${column}' does not fit the type ${type}`),
  ];
  return `error(${parts.join(' || ')})`;
}

/** Casts `text`, which is `original` in the kernel's spelling, and fails unless the type holds the value as it is. */
export function checkedCast(original: string, text: string, type: string, site: CastSite): string {
  if (type === 'VARCHAR') return original;
  return `CASE WHEN ${text} IS NULL THEN NULL
    WHEN ${fitsType(text, type)} THEN TRY_CAST(${text} AS ${type})
    ELSE ${misfitError(original, type, site)} END`;
}
