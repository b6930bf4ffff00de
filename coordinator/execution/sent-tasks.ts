import { type Task, type TaskRun, wallClock } from '../../impalad/index.ts';
import type { TimelineSpan } from '../query-trace.ts';
import type { Member } from './cluster.ts';

export type NamedRun = Omit<TaskRun, 'outcome' | 'inputs'> & Pick<TimelineSpan, 'daemon' | 'outcome'>;

/** One request to a daemon: its task, and those that the task pulls its rows from. */
export class TaskRequest {
  readonly tasks: Array<{ readonly host: Member; readonly fragment: number; readonly partition: number }> = [];
  startedAt = wallClock();
  /** Of the first task. */
  rows = 0;
  ended: { readonly at: number; readonly isDone: boolean } | undefined;

  add(host: Member, { fragment, partition, readsOutput }: Task): void {
    if (!readsOutput) this.tasks.push({ host, fragment, partition });
  }

  /** Only the first call counts. */
  end(isDone: boolean): void {
    this.ended ??= { at: wallClock(), isDone };
  }
}

export function runsOnLostDaemons(requests: readonly TaskRequest[]): NamedRun[] {
  return requests.flatMap(({ tasks, startedAt, rows, ended }) =>
    tasks.flatMap(({ host, fragment, partition }, index): NamedRun[] => {
      if (!host.lost.aborted) return [];
      const run = { fragment, partition, startedAt, elapsedMs: (ended?.at ?? wallClock()) - startedAt };
      const outcome = ended?.isDone ? 'done' : 'lost';
      return [{ ...run, daemon: host.address.name, rows: index === 0 ? rows : 0, outcome }];
    }),
  );
}
