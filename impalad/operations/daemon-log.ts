import { toSpringbokError } from '../../base/index.ts';
import { sumOfBytes } from '../../connectors/index.ts';
import type { QueryReport, TaskRun } from '../protocol.ts';
import type { Log } from './log.ts';

/** Logs only a failure's code: a daemon cannot tell which parts of the kernel's message are secret. */
export function logTaskEnd(log: Log, query: string | undefined, run: TaskRun, failure: unknown): void {
  const { fragment, partition, outcome, rows } = run;
  const fields = { query, fragment, partition, outcome, rows, elapsedMs: Math.round(run.elapsedMs) };
  if (outcome !== 'failed') log('Task ended', { event: 'task_ended', level: 'debug', ...fields });
  else log('Task failed', { event: 'task_failed', level: 'warn', ...fields, code: toSpringbokError(failure).code });
}

export function logQueryEnd(log: Log, query: string | undefined, report: QueryReport): void {
  const { runs, scan, cpuMs, bytesReceived } = report;
  const costs = { cpuMs: Math.round(cpuMs), rowsScanned: scan.rowsScanned, bytesRead: sumOfBytes(scan), bytesReceived };
  log('Query released', { event: 'query_released', query, tasks: runs.length, ...costs });
}
