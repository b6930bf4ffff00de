import { once } from '../once.ts';
import { bracketed, cast, type Operand, type Sql, sql, typed } from '../sql.ts';
import { isFloat, isText, isTime } from '../types.ts';
import { textToTimestamp } from './date-arithmetic.ts';
import { paddedComparison } from './padding.ts';
import { fromFirstYear } from './time-range.ts';

export const isComparison = (operator: string): boolean =>
  ['=', '==', '!=', '<>', '<', '<=', '>', '>=', 'BETWEEN'].includes(operator);

const mayBeNan = ({ type, literal }: Operand): boolean => isFloat(type) && !literal;

/** For a place where NULL matches nothing, as NaN does not in Impala. */
export function nullIfNan(value: Operand): Sql {
  return mayBeNan(value) ? bracketed(once([value], (one) => sql`CASE WHEN NOT isnan(${one}) THEN ${one} END`)) : value;
}

/** Impala's `<=>`, to which NULL equals NULL but NaN does not equal NaN. */
export function nullSafeEqual(left: Operand, right: Operand): Sql {
  if (!mayBeNan(left) || !mayBeNan(right)) return sql`${left} IS NOT DISTINCT FROM ${right}`;
  return once([left, right], (a, b) => sql`(${a} IS NOT DISTINCT FROM ${b}) AND (isnan(${a}) IS NOT TRUE)`);
}

/** NaN is in no list. */
export function inWithoutNan(subject: Operand, list: Sql): Sql | undefined {
  if (!mayBeNan(subject)) return undefined;
  const test = (value: Sql): Sql => sql`${value} IN ${list} AND (isnan(${value}) IS NOT TRUE)`;
  // A subquery cannot stand in a lambda.
  return Number.isFinite(list.weight) ? once([subject], test) : test(subject);
}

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
  const isOfDates = isImpala && written.every(({ type }) => type === 'DATE' || !isTime(type));
  const converted = (value: Operand): Operand =>
    isOfDates ? cast(value, 'DATE') : textToTimestamp(isImpala ? fromFirstYear(value) : value);
  const operands = written.map((one) => (hasTime && isText(one.type) && !one.literal ? converted(one) : one));
  const isConverted = operands.some((one, index) => one !== written[index]);
  const [first, second, third] = operands as [Operand, Operand, Operand?];
  if (!third) {
    const padded = paddedComparison(operator, first, second);
    if (padded) return padded;
    if (isConverted) return typed('BOOLEAN', sql`${first} ${operator} ${second}`);
    return isImpala ? withoutNan(operator, first, second) : undefined;
  }
  if (isConverted) return typed('BOOLEAN', sql`${first} BETWEEN ${second} AND ${third}`);
  const [isAbove, isBelow] = [paddedComparison('>=', first, second), paddedComparison('<=', first, third)];
  if (isAbove || isBelow)
    return sql`${isAbove ?? sql`${first} >= ${second}`} AND ${isBelow ?? sql`${first} <= ${third}`}`;
  if (!isImpala || !mayBeNan(third)) return undefined;
  return once(
    [first, second, third],
    (value, low, high) => sql`${value} BETWEEN ${low} AND ${high} AND NOT (isnan(${high}) AND ${value} IS NOT NULL)`,
  );
}
