import { isDateKind, provenOrders } from './date-column.ts';
import { type Evidence, valueKinds } from './evidence.ts';
import type { Habits } from './interpretation.ts';
import { isNumberKind, provenMarks } from './number-column.ts';

/** The habits that these columns prove. Columns of text prove nothing. */
export function habitsOf(evidence: readonly Evidence[], otherwise: Habits = {}): Habits {
  const columns = evidence.map(valueKinds);
  const numbers = columns.filter((kinds) => kinds.every(isNumberKind));
  const marks = provenMarks(numbers.flat());
  const orders = provenOrders(columns.filter((kinds) => kinds.every(isDateKind)).flat());
  const only = <T>(found: T[], fallback: T | undefined): T | undefined =>
    found.length > 1 ? undefined : (found[0] ?? fallback);
  const groups = (kinds: readonly string[]): boolean =>
    kinds.includes('1.234,5') ||
    (kinds.includes('1.234') && kinds.some((kind) => ['integer', '1,5', '1.234.567'].includes(kind)));
  return {
    mark: only(marks, otherwise.mark),
    order: only(orders, otherwise.order),
    hasBothMarks: marks.length > 1,
    groupsWithPoints: otherwise.groupsWithPoints || numbers.some(groups),
  };
}
