import { type Column, isOf, quoteName } from '../../../base/index.ts';
import type { PartitionFilter } from '../../../connectors/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import { isName, isWord, unquote } from '../../sql/lexer.ts';
import type { Tokens } from '../../sql/parser/row-changes.ts';
import type { PartitionConditions } from '../../sql/parser/statement.ts';
import { PlacedError } from '../../sql/placed-error.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import { type QueryPart, SplicedQuery } from '../../sql/spliced-query.ts';
import type { DdlContext } from '../context.ts';
import { collectRows } from '../subqueries.ts';
import { indexOfColumn } from './columns.ts';

const PARTITIONS = 'springbok_partitions';

/** `column = constant` names the same partitions here as it does alone: NULL is a value, and 1 is not the text '01'. */
function conditionOf(tokens: Tokens, columns: readonly Column[]): QueryPart[] {
  const [name, sign, value, more] = tokens;
  if (!isName(name) || sign?.text !== '=' || !value || more) return [tokens];
  if (isWord(value, 'NULL') || (value.kind === 'string' && unquote(value) === '')) return [[name], ' IS NULL'];
  const type = columns[indexOfColumn(columns, unquote(name))]?.type;
  return value.kind === 'number' && type && isOf(type, 'varchar') ? [[name], ` = '${value.text}'`] : [tokens];
}

/** Picks the partitions that meet all conditions of one clause. Each partition is judged once, whatever is asked again. */
export function filterOf(
  { sql, clauses }: PartitionConditions,
  columns: readonly Column[],
  ddl: DdlContext,
): PartitionFilter {
  const parts = clauses.flatMap((conditions, index): QueryPart[] => [
    index > 0 ? ' OR true' : 'true',
    ...conditions.flatMap((tokens) => [' AND (', ...conditionOf(tokens, columns), ')']),
  ]);
  const query = new SplicedQuery(sql, [`SELECT springbok_key FROM ${PARTITIONS} WHERE `, ...parts]);
  const all = clauses.flat();
  const items = all.flatMap((tokens, at) => [at > 0 ? ', (' : 'SELECT (', ...conditionOf(tokens, columns), ')']);
  const values = new SplicedQuery(sql, [...items, ` FROM ${PARTITIONS}`]);
  const verdicts = new Map<string, boolean>();
  return async (partitions) => {
    const keys = partitions.map(({ values }) => JSON.stringify(values));
    const unknown = [...new Set(keys)].filter((key) => !verdicts.has(key));
    if (unknown.length > 0 || verdicts.size === 0) {
      const texts = textColumns('springbok_key', ...columns.map((_, at) => `c${at}`));
      const rows = rowsAsQuery(
        texts,
        unknown.map((key) => [key, ...JSON.parse(key)]),
      );
      const typed = columns.map(({ name, type }, at) => `CAST(spelled.c${at} AS ${type}) AS ${quoteName(name)}`);
      const table = { query: `SELECT ${['springbok_key', ...typed].join(', ')} FROM (${rows}) AS spelled` };
      const given = new Map([[PARTITIONS, () => table]]);
      const bind: QuerySpec['bind'] = async (context) => {
        const environment = { ...ddl.queryEnvironment(context), given };
        const bindOne = (one: SplicedQuery): ReturnType<typeof bindUserQuery> =>
          bindUserQuery(one.sql, ddl.settings.dialect, environment).catch(one.rethrow);
        // The kernel takes any number but 0 as true, so PARTITION (2020) would drop them all.
        const other = all[(await bindOne(values)).columns.findIndex(({ type }) => type !== 'BOOLEAN')]?.[0];
        if (!other) return bindOne(query);
        const problem = 'This is no condition. Compare a partition column, as in year = 2020';
        throw new PlacedError(sql, { code: 'INVALID_QUERY', problem, position: other.start });
      };
      const met = await collectRows({ output: 'arrow', bind }, ddl.executor);
      for (const key of unknown) verdicts.set(key, false);
      for (const { springbok_key: key } of met) verdicts.set(String(key), true);
    }
    return partitions.filter((_, index) => verdicts.get(keys[index] as string));
  };
}
