import type { RecordBatch } from 'apache-arrow';
import type { FileInfo, Inspection } from '../connectors/index.ts';
import { type Peer, postForFrames, postForJson } from './http/client.ts';
import {
  type DaemonAddress,
  type DaemonStatus,
  type HotOrder,
  type HotReply,
  type QueryHeader,
  type QueryReport,
  type StoredOutput,
  type Task,
  type Worker,
  wallClock,
} from './protocol.ts';
import type { InspectRequest, KeepRequest, TaskRequest } from './worker-routes.ts';

export class RemoteWorker implements Worker {
  readonly #peer: Peer;

  constructor({ name, url, token, isSameUser }: DaemonAddress) {
    this.#peer = { description: `daemon ${name}`, url, token, isSameUser };
  }

  store(query: QueryHeader, task: Task, signal: AbortSignal): Promise<StoredOutput> {
    return postForJson(this.#peer, '/worker/store', { query, task } satisfies TaskRequest, signal);
  }

  async *stream(
    query: QueryHeader,
    task: Task,
    lossless: boolean,
    signal: AbortSignal,
    onReleased?: (report: QueryReport) => void,
  ): AsyncGenerator<RecordBatch> {
    const request: TaskRequest = { query, task, lossless, releases: onReleased !== undefined };
    const sentAt = wallClock();
    for await (const item of postForFrames<QueryReport>(this.#peer, '/worker/stream', request, signal)) {
      if ('batch' in item) yield item.batch;
      else onReleased?.(byOurClock(item.message, sentAt));
    }
  }

  inspect(query: QueryHeader, inspections: readonly Inspection[], signal: AbortSignal): Promise<unknown[]> {
    return postForJson(this.#peer, '/worker/inspect', { query, inspections } satisfies InspectRequest, signal);
  }

  keep(query: QueryHeader, order: HotOrder, signal: AbortSignal): Promise<HotReply> {
    return postForJson(this.#peer, '/worker/keep', { query, order } satisfies KeepRequest, signal);
  }

  sees(files: readonly FileInfo[], signal: AbortSignal): Promise<boolean> {
    return postForJson(this.#peer, '/worker/sees', files, signal);
  }

  release(id: string, signal?: AbortSignal): Promise<QueryReport> {
    return this.#report('/worker/release', { id }, signal);
  }

  peek(id: string, withRuns: boolean, signal?: AbortSignal): Promise<QueryReport> {
    return this.#report('/worker/peek', { id, withRuns }, signal);
  }

  status(signal?: AbortSignal): Promise<DaemonStatus> {
    return postForJson(this.#peer, '/worker/status', {}, signal);
  }

  async #report(path: string, request: unknown, signal: AbortSignal | undefined): Promise<QueryReport> {
    const sentAt = wallClock();
    return byOurClock(await postForJson<QueryReport>(this.#peer, path, request, signal), sentAt);
  }
}

/** A report is made between the request and the reply, which shows how far the daemon's clock is off at least. */
function byOurClock(report: QueryReport, sentAt: number): QueryReport {
  const madeAt = Math.min(wallClock(), Math.max(sentAt, report.madeAt));
  const runs = report.runs.map((run) => ({ ...run, startedAt: run.startedAt + madeAt - report.madeAt }));
  return { ...report, runs, madeAt };
}
