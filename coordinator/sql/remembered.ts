import { sizedCache } from '../../base/caches.ts';
import { throwIfCancelled } from '../../base/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';

/** Binding puts the value of these into the plan: the time, the session's state, or the seed of a sample. */
export const BINDS_ANEW =
  /\bnow\b|\btoday\b|\b(get_)?current_|localtime|\bag[eo]\b|transaction_timestamp|txid|getvariable|in_search_path|_time\b"?\s*\(|\buser\b|duckdb_|sample/i;

/** Weighed by their length. */
const answers = sizedCache<string>(8 << 20);

/** What the binder said of the same text before. It is never a query's result, as the binder sees no rows. */
export async function remembered(
  question: 'parse' | 'describe',
  sql: string,
  options: StatementOptions,
  ask: () => Promise<string>,
): Promise<string> {
  if (question !== 'parse' && BINDS_ANEW.test(sql)) return ask();
  throwIfCancelled(options.signal);
  const key = `${question} ${JSON.stringify(options.settings)} ${sql}`;
  const answer = answers.get(key) ?? (await ask());
  const weight = key.length + answer.length;
  // One long statement would push all others out.
  if (weight < 1 << 20) answers.set(key, answer, { size: weight });
  return answer;
}
