import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Kernel } from '../../kernel/index.ts';
import { emptyScanMetrics, type ScanMetrics } from '../storage/scan-metrics.ts';
import type { Access } from '../storage/storage.ts';
import type { FileCache, ReadContext } from './context.ts';

export interface ReadContextOptions {
  readonly kernel: Kernel;
  readonly cache: FileCache;
  /** Made on first use. */
  readonly scratchDirectory: string;
  readonly signal: AbortSignal;
  /** The kernel's settings for every statement, such as `TimeZone`. */
  readonly settings?: Readonly<Record<string, string>> | undefined;
  readonly dataNode?: string | undefined;
  readonly access: Access;
  readonly metrics?: ScanMetrics | undefined;
}

/** `cleanUp` runs every clean-up, the latest first, and then throws the first failure among them. */
export function createReadContext(options: ReadContextOptions): { context: ReadContext; cleanUp(): Promise<void> } {
  const { kernel, cache, scratchDirectory, signal, settings, dataNode, metrics = emptyScanMetrics() } = options;
  // Many parallel reads listen to one signal, which Node would report as a leak.
  setMaxListeners(0, signal);
  const actions: Array<() => void | Promise<void>> = [];
  let ended = false;

  async function cleanUp(): Promise<void> {
    ended = true;
    const failures: unknown[] = [];
    for (let action = actions.pop(); action; action = actions.pop()) {
      try {
        await action();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  function onCleanUp(action: () => void | Promise<void>): void {
    actions.push(action);
    // Work that outlives a failed sibling must not keep what it took.
    if (ended) cleanUp().catch(() => undefined);
  }

  const context: ReadContext = {
    kernel,
    cache,
    signal,
    metrics,
    dataNode,
    access: options.access,
    statement: { signal, settings },
    onCleanUp,
    fetchWhole: (file) => cache.fetch(file, undefined, context),
    createRowBuffer(columns) {
      const buffer = kernel.createRowBuffer(columns);
      onCleanUp(() => buffer.drop());
      return buffer;
    },
    createBatchStream(source) {
      const stream = kernel.createBatchStream(source);
      onCleanUp(() => stream.drop());
      return stream;
    },
    scratchPath() {
      mkdirSync(scratchDirectory, { recursive: true, mode: 0o700 });
      const path = join(scratchDirectory, randomUUID());
      onCleanUp(() => rm(path, { recursive: true, force: true }));
      return path;
    },
  };
  return { context, cleanUp };
}

/** Runs `work` with clean-ups of its own, so that what it pins or writes is freed as soon as it ends. */
export async function withOwnCleanUps<T>(parent: ReadContext, work: (context: ReadContext) => Promise<T>): Promise<T> {
  const { context, cleanUp } = createReadContext({ ...parent, scratchDirectory: '' });
  const scratchPath = (): string => {
    const path = parent.scratchPath();
    context.onCleanUp(() => rm(path, { recursive: true, force: true }));
    return path;
  };
  try {
    return await work({ ...context, statement: parent.statement, scratchPath });
  } finally {
    await cleanUp();
  }
}
