import { NULL_KEYED_AGGREGATES } from '../../../planner/functions.ts';
import { decimalQuotient, fitted } from '../arithmetic.ts';
import { once } from '../once.ts';
import { cast, fragment, infix, type Sql, separated, sql } from '../sql.ts';
import { decimalOf, decimalType, isDecimal, isInteger, MAX_PRECISION, type Operand } from '../types.ts';
import { type Aggregate, aggregate, type Form } from './rule.ts';

const MIN_AVERAGE_SCALE = 6;
const GUARD_DIGITS = 8;

/** The average of decimals is a DECIMAL. */
function average(call: Aggregate, value: Operand): Sql | undefined {
  if (!isDecimal(value.type)) return undefined;
  const { precision, scale } = decimalOf(value);
  const result = fitted(precision - scale, Math.max(scale, MIN_AVERAGE_SCALE));
  if (!Number.isFinite(value.weight)) {
    // This reads its operand once. It is slower, and rounds a tie to even, which the further digits keep out of sight.
    const wide = decimalType(fitted(precision - scale, result.scale + GUARD_DIGITS));
    return cast(call('decimal_average', cast(value, wide)), decimalType(result));
  }
  const sum = { ...call('sum', value), type: decimalType({ precision: MAX_PRECISION, scale }) };
  return decimalQuotient(sum, { ...call('count', value), type: 'BIGINT' }, result);
}

/** A row with a NULL in it is not counted. */
function countOfRows(call: Aggregate, ...values: Operand[]): Sql {
  const row = once(values, (...fields) => {
    const present = infix(
      fields.map((field) => sql`${field} IS NOT NULL`),
      'AND',
    );
    return sql`CASE WHEN ${present} THEN struct_pack(${separated(fields.map((field, index) => fragment`field${index} := ${field}`))}) END`;
  });
  return call('count', row);
}

const withoutNulls = (list: Sql): Sql => sql`coalesce(list_filter(${list}, lambda _item: _item IS NOT NULL), [])`;

export const AGGREGATES: readonly Form[] = [
  aggregate('count(any?)', () => undefined),
  aggregate('count(any, any...)', countOfRows),
  aggregate('sum(value)', (call, value) =>
    isInteger(value.type) && !value.type.endsWith('HUGEINT') ? cast(call('sum', value), 'BIGINT') : undefined,
  ),
  aggregate('avg(value)', average),
  aggregate('ndv(any, integer?)', (call, value) => call('approx_count_distinct', value)),
  // A negative fraction counts from the top, which gives the upper of two middle values.
  aggregate('appx_median(any)', (call, value) => call('quantile_disc', value, '-0.5')),
  aggregate('group_concat(any, any?)', (call, value, separator) => call('string_agg', value, separator ?? "', '")),
  aggregate('variance_pop(any)', (call, value) => call('var_pop', value)),
  aggregate('variance_samp(any)', (call, value) => call('var_samp', value)),
  aggregate('corr(any, any)', (call, y, x) =>
    once([call('corr', y, x)], (value) => sql`CASE WHEN NOT isnan(${value}) THEN ${value} END`),
  ),
  ...[...NULL_KEYED_AGGREGATES].map(([name, order]) =>
    aggregate(`${name}(any, any, any?)`, (call, value, key, count) =>
      count ? undefined : call('arg_min_null', value, sql`create_sort_key(${key}, ${order})`),
    ),
  ),
  aggregate('collect_list(any)', (call, value) => withoutNulls(call('list', value))),
  aggregate('collect_set(any)', (call, value) => sql`coalesce(list_distinct(${call('list', value)}), [])`),
  aggregate('percentile percentile_approx(number, any, integer?)', (call, value, fraction) =>
    call('quantile_cont', cast(value, 'DOUBLE'), fraction),
  ),
];
