import { isOf, scalarOf } from '../../base/index.ts';

/** A condition that the kernel's cast, which rounds and cuts freely, has kept the value. */
function isUnchanged(text: string, type: string): string {
  const cast = `TRY_CAST(${text} AS ${type})`;
  const asDouble = `TRY_CAST(${text} AS DOUBLE)`;
  const endsWithin = (digits: number): string => `NOT regexp_matches(${text}, '\\.\\d{${digits}}\\d*[1-9]')`;
  const printsAlike = `TRY_CAST(CAST(${cast} AS VARCHAR) AS DOUBLE) = ${asDouble}`;
  if (isOf(type, 'integer', 'decimal')) {
    const scale = scalarOf(type, 'decimal')?.scale ?? 0;
    return `CASE WHEN regexp_matches(${text}, '[eE]') THEN ${printsAlike} ELSE ${endsWithin(scale)} END`;
  }
  if (type === 'FLOAT') return printsAlike;
  if (type === 'DOUBLE') {
    const wholeIsKept = `TRY_CAST(${cast} AS HUGEINT) = TRY_CAST(${text} AS HUGEINT)`;
    return `CASE WHEN regexp_full_match(${text}, '-?\\d{16,38}') THEN ${wholeIsKept}
      ELSE isfinite(${cast}) OR NOT regexp_matches(${text}, '\\d') END`;
  }
  if (type === 'DATE') return `${cast} = TRY_CAST(${text} AS TIMESTAMP)`;
  const clock = scalarOf(type, 'time', 'timestamp');
  if (!clock) return 'true';
  const conditions = [endsWithin(clock.fractionDigits)];
  if (!clock.isZoned) conditions.push(`NOT regexp_matches(${text}, ':[\\d.]+ ?[+-][0:]*[1-9]')`);
  if (isOf(type, 'time')) conditions.push(`NOT regexp_matches(${text}, '\\d-\\d+-\\d')`);
  return conditions.join(' AND ');
}

/** A condition that a scalar type holds the value which the text spells. */
export function fitsType(text: string, type: string): string {
  return `TRY_CAST(${text} AS ${type}) IS NOT NULL AND ${isUnchanged(text, type)}`;
}

/** A whole number of units of `10 ** -scale`, as the kernel spells that decimal. */
export function scaledText(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return (units < 0n ? '-' : '') + (scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
}

export const uuidText = (hex: string): string => hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
