import { textToTimestamp } from './date-arithmetic.ts';
import { once } from './once.ts';
import { type Sql, sql, typed } from './sql.ts';
import { isFloat, isText, isTime, type Operand } from './types.ts';

export const isComparison = (operator: string): boolean =>
  ['=', '==', '!=', '<>', '<', '<=', '>', '>=', 'BETWEEN'].includes(operator);

const mayBeNan = ({ type, literal }: Operand): boolean => isFloat(type) && !literal;

/** To the kernel NaN is the greatest number, and equals itself. To Impala it is unequal to all, and in no order. */
function withoutNan(operator: string, left: Operand, right: Operand): Sql | undefined {
  const [greater, other] = operator.startsWith('<') ? [right, left] : [left, right];
  const isOrder = /^[<>]=?$/.test(operator);
  if (!mayBeNan(greater) || !(isOrder || mayBeNan(other))) return undefined;
  // The comparison stays a condition of its own, for joins and sources to use.
  return once([left, right], (a, b) => {
    const [suspect, rest] = greater === left ? [a, b] : [b, a];
    const isNumber =
      rest.literal?.kind === 'number'
        ? sql`NOT isnan(${suspect})`
        : sql`NOT (isnan(${suspect}) AND ${rest} IS NOT NULL)`;
    return ['!=', '<>'].includes(operator)
      ? sql`${a} <> ${b} OR NOT ${isNumber}`
      : sql`${a} ${operator} ${b} AND ${isNumber}`;
  });
}

/** A comparison in Impala's way, where that is not the kernel's. BETWEEN has three operands. */
export function comparison(operator: string, written: readonly Operand[], isImpala: boolean): Sql | undefined {
  const hasTime = written.some(({ type }) => isTime(type));
  // The kernel converts a string literal itself, which keeps a partition filter plain.
  const operands = written.map((one) => (hasTime && isText(one.type) && !one.literal ? textToTimestamp(one) : one));
  const isConverted = operands.some((one, index) => one !== written[index]);
  const [first, second, third] = operands as [Operand, Operand, Operand?];
  if (!third) {
    if (first.isPadded && second.isPadded)
      return typed('BOOLEAN', sql`rtrim(${first}, ' ') ${operator} rtrim(${second}, ' ')`);
    if (isConverted) return typed('BOOLEAN', sql`${first} ${operator} ${second}`);
    return isImpala ? withoutNan(operator, first, second) : undefined;
  }
  if (isConverted) return typed('BOOLEAN', sql`${first} BETWEEN ${second} AND ${third}`);
  if (!isImpala || !mayBeNan(third)) return undefined;
  return once(
    [first, second, third],
    (value, low, high) => sql`${value} BETWEEN ${low} AND ${high} AND NOT (isnan(${high}) AND ${value} IS NOT NULL)`,
  );
}
