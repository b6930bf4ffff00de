import type { ColumnId } from '../expression.ts';
import { hashSql } from './exchanges.ts';
import { type Planning, type Relation, type Runner, type StoredRelation, takesShortcuts } from './relation.ts';
import { summarize } from './stored-rows.ts';

/** With fewer rows in a task, finding out costs about as much as it could save. */
const MIN_TASK_ROWS = 400_000;
const SAMPLE_ROWS = 30_000;
/** A partial aggregate that keeps more of its rows than this costs more than sending the others would. */
const MIN_KEPT_SHARE = 0.6;
/** A group with this much of a daemon's even share should be reduced before it travels. */
const HOT_SHARE = 0.2;

/** Whether, by the tables' statistics, a task has about as many groups as rows. */
export function mayHardlyReduce(
  planning: Planning,
  { plan, rows, sites }: Relation,
  groups: readonly ColumnId[],
): boolean {
  const taskRows = rows / sites.length;
  if (!takesShortcuts(planning.runner) || taskRows < MIN_TASK_ROWS) return false;
  // The arguments of DISTINCT aggregates are copied just here, under ids that have no statistics.
  const originals = groups.map((id) => {
    const copied = plan.kind === 'project' ? plan.computed.find((each) => each.id === id)?.expression : undefined;
    return copied?.kind === 'column' ? copied.id : id;
  });
  return planning.groups.countMeasured(originals) >= taskRows;
}

/** Statistics do not show a few hot groups, or a group's rows lying together. The first rows of each task do. */
export async function hardlyReduces(
  runner: Runner,
  input: StoredRelation,
  groups: readonly ColumnId[],
): Promise<boolean> {
  const samples = await summarize<Record<'kept' | 'hottest', number>>(
    runner,
    input,
    ['count(*) OVER () / sum(count(*)) OVER () AS kept', 'count(*) / sum(count(*)) OVER () AS hottest'],
    `WHERE rowid < ${SAMPLE_ROWS} GROUP BY ${hashSql(input, groups)} ORDER BY hottest DESC LIMIT 1`,
  );
  return samples.every(({ kept, hottest }) => kept >= MIN_KEPT_SHARE && hottest * runner.daemons.length < HOT_SHARE);
}
