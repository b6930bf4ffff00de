import { holdsScalarSql, parseType, quoteText } from '../../../base/index.ts';
import type { Selected } from '../../planner/plan-query.ts';
import { isMisprinted } from '../../planner/result-types.ts';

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

/** The column, unless the text of an instant in it would be another instant. */
export function printable(column: Selected): string {
  return refusing(column, isMisprinted, "its text in this time zone is another instant. SET timezone = 'UTC' first");
}
