import { hashSql } from '../../../impalad/index.ts';
import { GROUPING_SAMPLE, hotShare } from '../cost/estimates.ts';
import { type ColumnId, column, columnsOf, type Expression } from '../expression.ts';
import { storedKey } from '../fragments/exchanges.ts';
import {
  costsOf,
  onTop,
  type Relation,
  type Runner,
  type StoredRelation,
  takesShortcuts,
} from '../fragments/relation.ts';
import { originalOf } from '../fragments/rescan.ts';
import { summarize } from '../fragments/stored-rows.ts';
import type { Assignment, Grouping } from '../plan.ts';
import { columnsOfCall, extend, narrow } from '../plan-tree.ts';
import type { Planning } from './planning.ts';

/** Whether, by the tables' statistics, a task has about as many groups as rows. */
export function mayHardlyReduce(planning: Planning, input: Relation, groups: readonly ColumnId[]): boolean {
  const { plan, rows, sites } = input;
  const taskRows = rows / sites.length;
  if (!takesShortcuts(planning.runner) || !costsOf(planning.runner).isWorthSampling(taskRows)) return false;
  // The arguments of DISTINCT aggregates are copied just here, under ids that have no statistics.
  const originals = groups.map((id) => originalOf(plan, id));
  return planning.groups.countMeasured(originals) >= taskRows;
}

/** Statistics do not show a few hot groups, or a group's rows lying together. The first rows of each task do. */
export async function hardlyReduces(
  runner: Runner,
  input: StoredRelation,
  groups: readonly ColumnId[],
): Promise<boolean> {
  const sampleRows = Math.ceil((GROUPING_SAMPLE.share * input.rows) / input.sites.length);
  const samples = await summarize<Record<'kept' | 'hottest', number>>(
    runner,
    input,
    ['count(*) OVER () / sum(count(*)) OVER () AS kept', 'count(*) / sum(count(*)) OVER () AS hottest'],
    `WHERE rowid < ${sampleRows} GROUP BY ${hashSql(storedKey(input, groups))} ORDER BY hottest DESC LIMIT 1`,
  );
  return samples.every(
    ({ kept, hottest }) => kept >= GROUPING_SAMPLE.leastKept && hottest < hotShare(runner.daemons.length),
  );
}

/** The rows with only what the grouping needs, its arguments computed, as those may be much smaller than their inputs. */
export function withArguments(
  { ids }: Planning,
  input: Relation,
  grouping: Grouping,
): { input: Relation; grouping: Grouping } {
  const computed: Assignment[] = [];
  const asColumn = (expression: Expression): Expression => {
    if (expression.kind === 'column' || columnsOf(expression).length === 0) return expression;
    const id = ids.create('argument');
    computed.push({ id, expression });
    return column(id);
  };
  // A state has no spelling in SQL, so it cannot be a column of its own.
  const calls = grouping.calls.map((call) =>
    call.name === 'combine_aggr'
      ? call
      : { ...call, args: call.args.map(asColumn), filter: call.filter && asColumn(call.filter) },
  );
  const plan = narrow(extend(input.plan, computed), [...grouping.groups, ...calls.flatMap(columnsOfCall)]);
  return { input: onTop(input, plan), grouping: { ...grouping, calls } };
}
