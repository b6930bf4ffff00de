import type { FileInfo, Inspection } from '../connectors/index.ts';
import type { Routes } from './http/routes.ts';
import type { HotOrder, QueryHeader, Task, Worker } from './protocol.ts';

export interface TaskRequest {
  readonly query: QueryHeader;
  readonly task: Task;
  readonly lossless?: boolean;
  /** The query's report follows the rows. */
  readonly releases?: boolean;
}

export interface InspectRequest {
  readonly query: QueryHeader;
  readonly inspections: readonly Inspection[];
}

export interface KeepRequest {
  readonly query: QueryHeader;
  readonly order: HotOrder;
}

/** A worker's methods over HTTP. `RemoteWorker` is the other end. */
export function workerRoutes(worker: Worker, token: string): Routes {
  return {
    'POST /worker/store': {
      token,
      handle: ({ query, task }: TaskRequest, signal) => worker.store(query, task, signal),
    },
    'POST /worker/stream': {
      token,
      async *handle({ query, task, lossless = true, releases }: TaskRequest, signal) {
        for await (const batch of worker.stream(query, task, lossless, signal)) yield { batch };
        // The reply may yet be lost, and the task be sent again.
        if (releases) yield { message: await worker.release(query.id, signal, true) };
      },
    },
    'POST /worker/inspect': {
      token,
      handle: ({ query, inspections }: InspectRequest, signal) => worker.inspect(query, inspections, signal),
    },
    'POST /worker/keep': {
      token,
      handle: ({ query, order }: KeepRequest, signal) => worker.keep(query, order, signal),
    },
    'POST /worker/sees': { token, handle: (files: FileInfo[], signal) => worker.sees(files, signal) },
    'POST /worker/peek': {
      token,
      handle: ({ id, withRuns }: { id: string; withRuns: boolean }) => worker.peek(id, withRuns),
    },
    'POST /worker/status': { token, handle: () => worker.status() },
    'POST /worker/release': { token, handle: ({ id }: { id: string }) => worker.release(id) },
  };
}
