import { setTimeout as sleep } from 'node:timers/promises';
import { sumBy } from '../../../base/index.ts';
import { type ScanProgress, wallClock } from '../../../impalad/index.ts';
import type { Progress, QueryTrace } from '../../query-trace.ts';
import type { QueryScope } from '../query-scope.ts';
import { planGraphOf } from './plan-graph.ts';
import { timelineOf } from './timeline.ts';

const PROGRESS_INTERVAL_MS = 200;

/** The attempts that one statement has made, for those who watch it. */
export class Activity {
  readonly startedAt = wallClock();
  readonly #scopes: QueryScope[] = [];
  #progress: Progress = { splitsDone: 0, splitsTotal: 0, rowsScanned: 0, bytesRead: 0 };

  add(scope: QueryScope): void {
    this.#scopes.push(scope);
  }

  /** As of the last `refresh`. No count goes back, though a lost daemon takes its work with it. */
  get progress(): Progress {
    const now = { splitsDone: 0, splitsTotal: 0, rowsScanned: 0, bytesRead: 0 };
    for (const { placement, reports, closedAt } of this.#scopes) {
      const total = (key: keyof ScanProgress): number => sumBy(reports, ({ report }) => report.progress[key]);
      now.rowsScanned += total('rowsScanned');
      now.bytesRead += total('bytesRead');
      now.splitsTotal += placement.splitCount;
      now.splitsDone += closedAt ? placement.splitCount : Math.min(total('splitsDone'), placement.splitCount);
    }
    for (const key of Object.keys(now) as Array<keyof Progress>) now[key] = Math.max(now[key], this.#progress[key]);
    this.#progress = now;
    return now;
  }

  /** Asks the daemons what they have done. */
  async refresh(withRuns: boolean): Promise<void> {
    await Promise.all(this.#scopes.map((scope) => scope.peek(withRuns)));
  }

  /** Until the signal is aborted. A statement that ends before the first report costs only a timer. */
  async reportProgress(signal: AbortSignal, report: (progress: Progress) => void): Promise<void> {
    while (await sleep(PROGRESS_INTERVAL_MS, true, { signal }).catch(() => false)) {
      await this.refresh(false);
      report(this.progress);
    }
  }

  /** Of a scope, or else of the last one that was planned, with the failed attempts before it. */
  trace(scope = this.#scopes.findLast(({ fragments }) => fragments.length > 0)): QueryTrace {
    if (!scope) return { graph: [], timeline: [] };
    const earlier = this.#scopes.filter(({ closedAt = Infinity }) => closedAt <= scope.openedAt);
    return { graph: planGraphOf(scope.fragments, scope.reports), timeline: timelineOf(earlier, scope, this.startedAt) };
  }
}
