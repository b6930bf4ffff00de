import { getOrCreate, wordSet } from '../../../../base/index.ts';
import type { Dialect } from '../../../settings.ts';
import type { Form } from '../rule.ts';
import { AGGREGATES } from './aggregates.ts';
import { BITS } from './bits.ts';
import { COLLECTIONS } from './collections.ts';
import { CONDITIONS } from './conditions.ts';
import { DATE_PARTS } from './date-parts.ts';
import { DATES } from './dates.ts';
import { HASHES } from './hashes.ts';
import { formsInView, type ViewWriter } from './in-views.ts';
import { NUMBERS } from './numbers.ts';
import { SEARCHES } from './searches.ts';
import { STRINGS } from './strings.ts';

/** The kernel has functions of these names too. In the standard dialect a call that it accepts keeps its meaning. */
export const SHARED_NAMES = wordSet(
  `abs avg ceil ceiling chr concat concat_ws corr count covar_pop covar_samp current_timestamp date_add date_part date_sub date_trunc datediff
   day dayname dayofmonth dayofweek dayofyear decode extract factorial floor fmod greatest group_concat hex hour instr
   jaro_similarity jaro_winkler_similarity last_day least left length log lpad ltrim map millisecond min minute mod month
   monthname now nullif quarter regexp_escape regexp_extract regexp_replace regr_count regr_intercept regr_r2
   regr_slope right round rpad rtrim second sign split
   split_part substr substring sum to_timestamp trim trunc typeof unhex uuid week weekofyear year`,
);

/** Impala or Hive has these names for something else than the kernel does. */
export const REFUSED_IN_IMPALA: ReadonlyMap<string, string> = new Map([
  ['hash', "Hive's hash values are not reproduced"],
  ['histogram', 'Use width_bucket with GROUP BY'],
  ['damerau_levenshtein', 'Use levenshtein'],
]);

const ALL = [CONDITIONS, NUMBERS, BITS, HASHES, STRINGS, SEARCHES, DATES, DATE_PARTS, COLLECTIONS, AGGREGATES].flat();

export const FORMS = new Map<string, Form[]>();
for (const form of ALL) {
  for (const name of form.names) getOrCreate(FORMS, name, () => []).push(form);
}

/** The functions that both dialects have beyond the kernel's own. */
export const ADDED_FUNCTIONS: readonly string[] = [...FORMS.keys(), 'kvgen', 'effective_user', 'logged_in_user']
  .filter((name) => !SHARED_NAMES.has(name))
  .sort();

export interface FoundFunction {
  readonly forms: readonly Form[];
  readonly isKernelFirst: boolean;
}

/** A string says why the function is refused. Without either, the name is the kernel's alone. */
export function findFunction(name: string, dialect: Dialect, writer?: ViewWriter): FoundFunction | string | undefined {
  const own = writer && formsInView(name, writer);
  if (own) return typeof own === 'string' ? own : { forms: own, isKernelFirst: false };
  const forms = FORMS.get(name);
  if (forms) return { forms, isKernelFirst: dialect === 'standard' && SHARED_NAMES.has(name) };
  return dialect === 'impala' ? REFUSED_IN_IMPALA.get(name) : undefined;
}
