import { wordSet } from '../../base/index.ts';
import { type ExpressionSyntax, type QuerySyntax, visitSyntax } from './syntax-tree.ts';

// Facts about the pinned kernel's functions. Asking the kernel takes too long at each start, so a test compares them.

export const AGGREGATE_FUNCTIONS = wordSet(`
  any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_max_null arg_max_nulls_last arg_min
  arg_min_null arg_min_nulls_last argmax argmin array_agg avg bit_and bit_or bit_xor bitstring_agg bool_and bool_or
  combine_aggr corr count count_if count_star countif covar_pop covar_samp decimal_average entropy favg first fsum
  group_concat histogram histogram_exact kahan_sum kurtosis kurtosis_pop last list listagg lttb mad max max_by mean
  median min min_by mode product quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept
  regr_r2 regr_slope regr_sxx regr_sxy regr_syy reservoir_quantile sem skewness stddev stddev_pop stddev_samp string_agg
  sum sum_no_overflow sumkahan var_pop var_samp variance variant_group_object`);

/** Aggregates whose result depends on the order in which rows arrive. */
export const ORDER_SENSITIVE_AGGREGATES = wordSet(`
  any_value arbitrary array_agg first group_concat last list listagg string_agg variant_group_object`);

/**
 * With two arguments, the kernel turns a NULL key of these into a value whenever it merges or exports their states.
 * `arg_min_null` over a sort key in the order given here picks the same row.
 */
export const NULL_KEYED_AGGREGATES: ReadonlyMap<string, string> = new Map([
  ['arg_min_nulls_last', "'ASC NULLS LAST'"],
  ['arg_max_nulls_last', "'DESC NULLS LAST'"],
]);

export const VOLATILE_FUNCTIONS = wordSet(`
  current_connection_id current_query current_query_id current_transaction_id currval error gen_random_uuid nextval
  random setseed setval sleep_ms stats uuid uuidv4 uuidv7 vector_type write_log`);

/** The pattern also matches inside a text constant. */
export const VOLATILE_CALL = new RegExp(`\\b(${[...VOLATILE_FUNCTIONS].join('|')})"?\\s*\\(`, 'i');

/** Binding puts the values of these functions into the plan. SQL lets some be written without brackets. */
export const FOLDED_FUNCTIONS = wordSet(`
  age ago current_catalog current_database current_date current_localtime current_localtimestamp current_schema
  current_schemas current_setting current_time current_timestamp get_current_time get_current_timestamp getvariable
  in_search_path localtime localtimestamp now pg_conf_load_time pg_postmaster_start_time today
  transaction_timestamp txid_current`);

/** Whether binding the query again gives the same plan: it holds no time, no state of the kernel and no sample's seed. */
export function bindsAlike(syntax: QuerySyntax): boolean {
  let isAlike = true;
  visitSyntax(syntax, (node) => {
    const { function_name: called, column_names: [word = '', field] = [] } = node as Partial<ExpressionSyntax>;
    const name = called ?? (field === undefined && /^(current_|localtime)/i.test(word) ? word : '');
    const isFolded = FOLDED_FUNCTIONS.has(name.toLowerCase()) || /^duckdb_/i.test(name);
    if (isFolded || node.sample !== undefined) isAlike = false;
  });
  return isAlike;
}
