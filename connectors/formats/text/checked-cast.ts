import { quoteText } from '../../../base/index.ts';
import type { Example } from './errors.ts';

export interface CastSite {
  readonly location: string;
  readonly column: string;
  /** Values whose lines are known. */
  readonly examples?: readonly Example[];
}

const FRACTION_DIGITS: Readonly<Record<string, number>> = { TIMESTAMP_S: 0, TIMESTAMP_MS: 3, TIMESTAMP_NS: 9 };

/** A condition that the kernel's cast, which rounds and cuts freely, has kept the value. */
function isUnchanged(text: string, type: string): string {
  const cast = `TRY_CAST(${text} AS ${type})`;
  const asDouble = `TRY_CAST(${text} AS DOUBLE)`;
  const endsWithin = (digits: number): string => `NOT regexp_matches(${text}, '\\.\\d{${digits}}\\d*[1-9]')`;
  const printsAlike = `TRY_CAST(CAST(${cast} AS VARCHAR) AS DOUBLE) = ${asDouble}`;
  if (/INT$|INTEGER$|^DECIMAL/.test(type)) {
    const scale = Number(/,(\d+)/.exec(type)?.[1] ?? 0);
    return `CASE WHEN regexp_matches(${text}, '[eE]') THEN ${printsAlike} ELSE ${endsWithin(scale)} END`;
  }
  if (type === 'FLOAT') return printsAlike;
  if (type === 'DOUBLE') {
    const wholeIsKept = `TRY_CAST(${cast} AS HUGEINT) = TRY_CAST(${text} AS HUGEINT)`;
    return `CASE WHEN regexp_full_match(${text}, '-?\\d{16,38}') THEN ${wholeIsKept}
      ELSE isfinite(${cast}) OR NOT regexp_matches(${text}, '\\d') END`;
  }
  if (type === 'DATE') return `${cast} = TRY_CAST(${text} AS TIMESTAMP)`;
  if (!type.startsWith('TIME')) return 'true';
  const conditions = [endsWithin(FRACTION_DIGITS[type] ?? 6)];
  if (!type.endsWith('ZONE')) conditions.push(`NOT regexp_matches(${text}, ':[\\d.]+ ?[+-][0:]*[1-9]')`);
  if (type === 'TIME') conditions.push(`NOT regexp_matches(${text}, '\\d-\\d+-\\d')`);
  return conditions.join(' AND ');
}

/** A condition that the type holds the value which the text spells. */
export function fitsType(text: string, type: string): string {
  return `TRY_CAST(${text} AS ${type}) IS NOT NULL AND ${isUnchanged(text, type)}`;
}

export function misfitError(original: string, type: string, { location, column, examples = [] }: CastSite): string {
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

/** Respells text that fits one of the `strptime` formats as the kernel spells it, and leaves other text as it is. */
export function respellDate(text: string, formats: readonly string[]): string {
  const parsed = formats.map((format) => `CAST(try_strptime(${text}, ${quoteText(format)}) AS VARCHAR)`);
  return formats.length === 0 ? text : `coalesce(${parsed.join(', ')}, ${text})`;
}
