import { holdsScalarSql, isZonedTimestamp, parseType, quoteText, type Selected } from '../../base/index.ts';

const SHOWN_CHARACTERS = 60;

/** SQL that fails the statement over a value. */
export function refusal(value: string, column: string, problem: string): string {
  const shown = `left(CAST(${value} AS VARCHAR), ${SHOWN_CHARACTERS})`;
  return `error('Cannot write "' || ${shown} || ${quoteText(`" to column '${column}': ${problem}`)})`;
}

/** The value itself, unless one of the scalars in it meets the condition that `isBad` gives for its type. */
export function refusing(
  { sql, name, type }: Selected,
  isBad: (value: string, type: string) => string | undefined,
  problem: string,
): string {
  const condition = holdsScalarSql(sql, parseType(type), (value, scalar) => isBad(value, scalar.name));
  return condition ? `CASE WHEN ${condition} THEN ${refusal(sql, name, problem)} ELSE ${sql} END` : sql;
}

const END_OF_ODD_OFFSETS = '1980-01-01';

/** Zones once had offsets with seconds, which the kernel leaves out of an instant's text. Undefined for other types. */
export function isMisprinted(value: string, type: string): string | undefined {
  if (!isZonedTimestamp(type)) return undefined;
  return `CASE WHEN ${value} < CAST('${END_OF_ODD_OFFSETS}' AS ${type}) THEN CAST(CAST(${value} AS VARCHAR) AS ${type}) <> ${value} END`;
}

/** The column, unless the text of an instant in it would be another instant. */
export function printable(column: Selected): string {
  return refusing(column, isMisprinted, "its text in this time zone is another instant. SET timezone = 'UTC' first");
}
