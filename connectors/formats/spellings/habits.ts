import { type DateOrder, isDateKind, provenOrders } from './date-column.ts';
import { type Evidence, valueKinds } from './evidence.ts';
import { type DecimalMark, isNumberKind, provenMarks } from './number-column.ts';

/** What other columns of a file, or other files of a table, show of the way in which it was written. */
export interface Habits {
  readonly mark?: DecimalMark | undefined;
  readonly order?: DateOrder | undefined;
  /** Some numbers have a decimal point, and others a comma. */
  readonly hasBothMarks?: boolean | undefined;
  /** Points set thousands apart. A decimal comma alone does not prove that: coordinates keep their points. */
  readonly groupsWithPoints?: boolean | undefined;
}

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
