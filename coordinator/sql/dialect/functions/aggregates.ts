import { isMachineInteger, isOf, MAX_PRECISION } from '../../../../base/index.ts';
import { NULL_KEYED_AGGREGATES } from '../../kernel-functions.ts';
import { once } from '../once.ts';
import { type Aggregate, aggregate, type Form } from '../rule.ts';
import { cast, fragment, infix, type Operand, type Sql, separated, sql, text, typed } from '../sql.ts';
import { decimalOf, decimalType, isDecimal, isFloat } from '../types.ts';
import { fitted } from '../values/arithmetic.ts';
import { decimalQuotient } from '../values/decimal-division.ts';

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
    const present = fields.map((field) => sql`${field} IS NOT NULL`);
    const named = fields.map((field, index) => fragment`field${index} := ${field}`);
    return sql`CASE WHEN ${infix(present, 'AND')} THEN struct_pack(${separated(named)}) END`;
  });
  return call('count', row);
}

/** Each value but the first comes after the separator of its own row. A NULL separator is the usual one. */
function joined(call: Aggregate, value: Operand, separator?: Operand): Sql {
  const between = separator ? sql`coalesce(${separator}, ', ')` : text(', ');
  if (!separator || separator.isConstant) return call('string_agg', value, between);
  const rows = sql`list_filter(${call('list', sql`[${between}, ${cast(value, 'VARCHAR')}]`)}, lambda _row: _row[2] IS NOT NULL)`;
  const pieces = sql`list_transform(${rows}, lambda _row, _at: CASE WHEN _at > 1 THEN _row[1] ELSE '' END || _row[2])`;
  return sql`list_aggregate(${pieces}, 'string_agg', '')`;
}

/** One NaN makes Impala's minimum NaN, as it does the kernel's maximum. */
function least(call: Aggregate, value: Operand): Sql | undefined {
  if (!isFloat(value.type)) return undefined;
  const greatest = call('max', value);
  return typed(value.type, sql`CASE WHEN isnan(${greatest}) THEN ${greatest} ELSE ${call('min', value)} END`);
}

/** A statistic of two numbers, for which a TIMESTAMP is its seconds since 1970. */
function ofPairs(name: string, build: (call: Aggregate, y: Sql, x: Sql) => Sql): Form {
  const numberOf = (value: Operand): Sql => (isOf(value.type, 'timestamp') ? sql`epoch(${value})` : value);
  return aggregate(`${name}(value, value)`, (call, y, x) => build(call, numberOf(y), numberOf(x)));
}

const withoutNulls = (list: Sql): Sql => sql`coalesce(list_filter(${list}, lambda _item: _item IS NOT NULL), [])`;

export const AGGREGATES: readonly Form[] = [
  aggregate('count(any?)', () => undefined),
  aggregate('count(any, any...)', countOfRows),
  aggregate('sum(value)', (call, value) =>
    isMachineInteger(value.type) ? cast(call('sum', value), 'BIGINT') : undefined,
  ),
  aggregate('avg(value)', average),
  aggregate('ndv(any, integer?)', (call, value) => call('approx_count_distinct', value)),
  // A negative fraction counts from the top, which gives the upper of two middle values.
  aggregate('appx_median(any)', (call, value) => call('quantile_disc', value, '-0.5')),
  aggregate('group_concat(any, any?)', joined),
  aggregate('min(value, any?)', (call, value, count) => (count ? undefined : least(call, value))),
  aggregate('variance_pop(any)', (call, value) => call('var_pop', value)),
  aggregate('variance_samp(any)', (call, value) => call('var_samp', value)),
  ofPairs('corr', (call, y, x) =>
    once([call('corr', y, x)], (value) => sql`CASE WHEN NOT isnan(${value}) THEN ${value} END`),
  ),
  ofPairs(
    'regr_slope',
    (call, y, x) => sql`CASE WHEN ${call('regr_sxx', y, x)} > 0 THEN ${call('regr_slope', y, x)} END`,
  ),
  ofPairs('regr_count', (call, y, x) => cast(call('regr_count', y, x), 'BIGINT')),
  ...['covar_pop', 'covar_samp', 'regr_intercept', 'regr_r2'].map((name) =>
    ofPairs(name, (call, y, x) => call(name, y, x)),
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
