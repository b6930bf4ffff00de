import { type Column, quoteName } from '../../../base/index.ts';
import type { PartitionFilter } from '../../../connectors/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import type { PartitionConditions } from '../../sql/parser/statement.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import { type QueryPart, SplicedQuery } from '../../sql/spliced-query.ts';
import type { DdlContext } from '../context.ts';
import { collectRows } from '../subqueries.ts';

const PARTITIONS = 'springbok_partitions';

/** Picks the partitions that meet all conditions of one clause. Each partition is judged once, whatever is asked again. */
export function filterOf(
  { sql, clauses }: PartitionConditions,
  columns: readonly Column[],
  ddl: DdlContext,
): PartitionFilter {
  const parts = clauses.flatMap((conditions, index): QueryPart[] => [
    index > 0 ? ' OR true' : 'true',
    ...conditions.flatMap((tokens) => [' AND (', tokens, ')']),
  ]);
  const query = new SplicedQuery(sql, [`SELECT springbok_key FROM ${PARTITIONS} WHERE `, ...parts]);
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
      const bind: QuerySpec['bind'] = (context) =>
        bindUserQuery(query.sql, ddl.settings.dialect, { ...ddl.queryEnvironment(context), given }).catch(
          query.rethrow,
        );
      const met = await collectRows({ output: 'arrow', bind }, ddl.executor);
      for (const key of unknown) verdicts.set(key, false);
      for (const { springbok_key: key } of met) verdicts.set(String(key), true);
    }
    return partitions.filter((_, index) => verdicts.get(keys[index] as string));
  };
}
