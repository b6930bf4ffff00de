import { quoteName } from '../../base/index.ts';
import type { Destination } from '../../connectors/index.ts';
import type { Pull, Task } from '../../impalad/index.ts';
import type { BoundQuery } from '../sql/bound-query.ts';
import { IN_ORDER, NO_DEMAND } from './distribute/planning.ts';
import { bringTogether, gather, pullsOf } from './fragments/exchanges.ts';
import type { Runner } from './fragments/relation.ts';
import { closeFragment } from './fragments/stored-rows.ts';
import type { Site } from './plan.ts';
import { placeQuery } from './plan-query.ts';

async function writersOf({ writers }: Destination, runner: Runner): Promise<readonly Site[]> {
  if (writers === 'any') return runner.daemons;
  if (writers === 'coordinator') return [runner.coordinator];
  const split = { part: undefined, label: '', bytes: 1, cacheBytes: 0, localFile: writers };
  const splits = runner.daemons.map(() => split);
  const tasks = await runner.placeSplits({ connector: '', scan: undefined, splits, notes: [] }, false);
  return tasks.map(({ site }) => site);
}

/** As `planQuery`. Each task of the last fragment writes its rows where it has them, if it can. */
export async function planWrite(query: BoundQuery, destination: Destination, runner: Runner): Promise<Pull[]> {
  const writers = await writersOf(destination, runner);
  const isOneTask = destination.writers === 'coordinator';
  // To keep the order of unsorted rows, a scan needs many tasks, and each would leave a file.
  const { relation: placed, columns } = await placeQuery(query, isOneTask ? IN_ORDER : NO_DEMAND, runner);
  const group = isOneTask || placed.sites.length === 1 ? undefined : columns[destination.groupsBy ?? -1];
  const relation = group === undefined ? placed : await bringTogether(runner, placed, [group], true);
  const mayStay = !isOneTask && relation.sites.every((site) => site === runner.coordinator || writers.includes(site));
  const rows = mayStay ? relation : gather(runner, relation, { to: writers[0] as Site });
  const selected = query.columns.map((column, index) => ({ ...column, sql: quoteName(columns[index] as string) }));
  const fragment = closeFragment(runner, rows, destination.select(selected));
  const withSink = (task: Task): Task => ({ ...task, sink: destination.sinkOf(task.partition) });
  return pullsOf(fragment).map(({ from, task }) => ({ from, task: withSink(task) }));
}
