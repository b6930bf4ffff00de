import { readdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { ReadContext } from '../../connectors/context.ts';
import { SpringbokError, throwIfCancelled } from '../../kernel/index.ts';
import { abortScope } from '../concurrency.ts';

const MAX_PARTITIONS = 10_000;
const COUNT_PARTITIONS_EVERY_MS = 1000;

function tooManyPartitions(): SpringbokError {
  const advice = 'Partition by coarser values, or write a part of them at a time';
  return new SpringbokError('LIMIT_EXCEEDED', `A statement can write at most ${MAX_PARTITIONS} partitions. ${advice}`);
}

export function checkPartitionCount(count: number): void {
  if (count > MAX_PARTITIONS) throw tooManyPartitions();
}

/** Stops the kernel before a key with endless values has filled the disk with folders. */
export async function withinLimit<T>(
  folder: string,
  context: ReadContext,
  work: (context: ReadContext) => Promise<T>,
): Promise<T> {
  const scope = abortScope(context.signal);
  let isCounting = false;
  const timer = setInterval(async () => {
    if (isCounting) return;
    isCounting = true;
    const entries = await readdir(folder, { recursive: true }).catch(() => []);
    const files = entries.filter((path) => /data_\d+\.[\w.]+$/.test(path));
    if (new Set(files.map(dirname)).size > MAX_PARTITIONS) scope.abort(tooManyPartitions());
    isCounting = false;
  }, COUNT_PARTITIONS_EVERY_MS);
  try {
    return await work({ ...context, statement: { ...context.statement, signal: scope.signal } });
  } catch (error) {
    throwIfCancelled(scope.signal);
    throw error;
  } finally {
    clearInterval(timer);
    scope.detach();
  }
}
