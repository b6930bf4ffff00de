import { quoteName, sum, sumBy } from '../../../base/index.ts';
import { fragmentName } from '../../query-trace.ts';
import type { ColumnId } from '../expression.ts';
import type { Input, Stored } from '../plan.ts';
import { outputsOf } from '../plan-tree.ts';
import { pullOfStored, selectStored, storedColumn } from '../render-inputs.ts';
import { renderTasks } from '../render-sql.ts';
import type { Fragment, Relation, Runner, StoredRelation, StoreNeed } from './relation.ts';

/** Ends a relation's fragment, with `items` as its select list. */
export function closeFragment(runner: Runner, { plan, sites }: Relation, items: readonly string[]): Fragment {
  return runner.addFragment({ plan, sites, selects: renderTasks(plan, items, sites.length) });
}

/** The rows of a small query over each partition that has rows. `clauses` is what follows its FROM. */
export function summarize<Row>(
  runner: Runner,
  { sites, stored }: StoredRelation,
  items: readonly string[],
  clauses = '',
): Promise<Row[]> {
  const pulls = sites.map((site, partition) =>
    pullOfStored(stored, site, partition, selectStored(stored, partition, items, clauses)),
  );
  return runner.fetchRows<Row>(pulls.filter(({ task }) => stored.partitionRows[task.partition] !== 0));
}

/** Each task reads what it stored itself. `extra` adds one more column, whose SQL may differ by partition. */
export function readStored(
  stored: Stored,
  outputs: readonly ColumnId[],
  extra?: { readonly id: ColumnId; sql(partition: number): string },
): Input {
  const items = outputs.map((id) => storedColumn(stored, id).sql);
  return {
    kind: 'input',
    outputs: extra ? [...outputs, extra.id] : outputs,
    selects: stored.partitionRows.map((_, partition) =>
      selectStored(stored, partition, extra ? [...items, extra.sql(partition)] : items),
    ),
    lines: [`READ ${fragmentName(stored.fragment)} in place`],
  };
}

/** How many rows the partitions before this one hold. */
export const rowsBefore = ({ partitionRows }: Stored, partition: number): number =>
  sum(partitionRows.slice(0, partition));

/** How to work out the consumer of each row as it is stored. */
interface Routing {
  readonly keys: readonly ColumnId[];
  readonly sql: string;
  readonly isSorted: boolean;
}

/** Every id has a number, so no other column has this name. */
const CONSUMER = 'consumer';

/** Runs a relation into tables that stay on its daemons, where they spill if they must. Its size is then known. */
export async function store(
  runner: Runner,
  relation: Relation,
  needs?: StoreNeed,
  routing?: Routing,
): Promise<StoredRelation> {
  if (relation.stored && !(relation.stored.isEstimated && needs === 'counts')) return relation as StoredRelation;
  const outputs = outputsOf(relation.plan);
  const { plan, sites } = relation;
  const items = [...outputs.map(quoteName), ...(routing ? [`${routing.sql} AS ${CONSUMER}`] : [])];
  const selects = renderTasks(plan, items, sites.length).map((sql) =>
    routing?.isSorted ? ['FROM (', ...sql, `) ORDER BY ${CONSUMER}`] : sql,
  );
  const fragment = runner.addFragment({ plan, sites, selects, storedColumns: routing && [...outputs, CONSUMER] });
  const results = await runner.store(fragment, relation.rows, needs);
  const partitionRows =
    results?.map(({ rows }) => rows) ?? relation.sites.map(() => relation.rows / relation.sites.length);
  const rows = sum(partitionRows);
  const measured = results?.filter(({ bytes }) => bytes > 0) ?? [];
  const bytes = sumBy(measured, (result) => result.bytes);
  const measuredRows = sumBy(measured, (result) => result.rows);
  const stored: Stored = {
    fragment: fragment.id,
    partitionRows,
    isEstimated: results?.some(({ isEstimated }) => isEstimated) ?? false,
    bytesPerValue: bytes / Math.max(1, measuredRows * Math.max(1, items.length)),
    routed: routing && { column: CONSUMER, keys: routing.keys },
    columns: new Map(outputs.map((id, index) => [id, { name: id, type: results?.[0]?.types[index] ?? '' }])),
  };
  return { ...relation, plan: readStored(stored, outputs), rows, stored };
}
