import { quoteName, wordSet } from '../../base/index.ts';
import {
  type ColumnIds,
  call,
  cast,
  column,
  columnsOf,
  constant,
  type Expression,
  infix,
  operator,
  operatorOf,
  separated,
} from './expression.ts';
import type { AggregateCall } from './plan.ts';

/** An aggregate as phases. A merge gives the columns that it takes, so it may be repeated. */
export interface SplitAggregate {
  readonly partial: readonly AggregateCall[];
  readonly merge: readonly AggregateCall[];
  readonly result: Expression;
}

export const mergesOf = (splits: readonly SplitAggregate[]): AggregateCall[] => splits.flatMap(({ merge }) => merge);

const SELF_MERGING = wordSet('sum min max bool_and bool_or bit_and bit_or bit_xor product any_value');
const COUNTS = new Set(['count', 'count_star']);
const CONDITIONAL_COUNTS = new Set(['count_if', 'countif']);
const ROW_PICKERS = new Set(['first', 'last', 'arbitrary']);

/** Aggregates whose exported state is small and merges to exactly the plain result, by their number of arguments. */
const STATEFUL: Readonly<Record<number, ReadonlySet<string>>> = {
  1: wordSet(`avg mean favg fsum kahan_sum sumkahan stddev stddev_pop stddev_samp variance var_pop var_samp sem skewness
    kurtosis kurtosis_pop approx_count_distinct`),
  2: wordSet(`corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx
    regr_sxy regr_syy approx_quantile arg_min arg_max argmin argmax min_by max_by arg_min_null arg_max_null`),
};

/**
 * A state arrives from an exchange as a plain struct. It gets its type back from the same aggregate over NULLs of the
 * arguments' types, so an always-NULL witness of each argument travels with it.
 */
function splitByState(aggregate: AggregateCall, ids: ColumnIds): SplitAggregate {
  const state = ids.like(aggregate.id);
  const witnesses: AggregateCall[] = [];
  const nulls: Expression[] = [];
  const modelArguments = aggregate.args.map((argument, index) => {
    if (columnsOf(argument).length === 0) return argument;
    const id = ids.create('type');
    witnesses.push({ id, name: 'first', args: [argument], filter: constant('false') });
    nulls.push(operator('WITNESS', ', ', call('cast_to_type', constant('NULL'), column(id)), ` AS argument${index}`));
    return constant(`argument${index}`);
  });
  const model = operatorOf('MODEL', [
    `(SELECT ${quoteName(aggregate.name)}(`,
    ...separated(modelArguments, ', '),
    ') EXPORT_STATE FROM (SELECT true',
    ...nulls,
    '))',
  ]);
  return {
    partial: [{ ...aggregate, id: state, exportState: true }, ...witnesses],
    merge: [
      { id: state, name: 'combine_aggr', args: [operator('STATE', 'cast_to_type(', column(state), ', ', model, ')')] },
      ...witnesses.map(({ id }) => ({ id, name: 'first', args: [column(id)] })),
    ],
    result: call('finalize', column(state)),
  };
}

/** Undefined for an aggregate that needs all rows of a group in one place. DISTINCT is the caller's to handle. */
export function splitAggregate(aggregate: AggregateCall, ids: ColumnIds): SplitAggregate | undefined {
  const { name, args, filter, orderBy = [] } = aggregate;
  if (orderBy.length > 0) return undefined;
  if (STATEFUL[args.length]?.has(name)) return splitByState(aggregate, ids);
  if (args.length > 1) return undefined;
  const id = ids.like(aggregate.id);
  const partial = [{ ...aggregate, id }];
  const mergedBy = (merger: string): AggregateCall[] => [{ id, name: merger, args: [column(id)] }];
  if (SELF_MERGING.has(name)) return { partial, merge: mergedBy(name), result: column(id) };
  if (CONDITIONAL_COUNTS.has(name)) return { partial, merge: mergedBy('sum'), result: column(id) };
  const total = cast(operator('COALESCE', 'COALESCE(', column(id), ', 0)'), 'BIGINT');
  if (COUNTS.has(name)) return { partial, merge: mergedBy('sum'), result: total };
  if (!ROW_PICKERS.has(name)) return undefined;
  // A task with no rows gives NULL, which must not pass for a first row that is NULL.
  const rows = ids.create('rows');
  return {
    partial: [...partial, { id: rows, name: 'count_star', args: [], filter }],
    merge: [
      { id, name, args: [column(id)], filter: infix('>', [column(rows), constant(0)]) },
      { id: rows, name: 'sum', args: [column(rows)] },
    ],
    result: column(id),
  };
}
