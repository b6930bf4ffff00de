import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfCancelled } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { isRestricted } from '../../storage/access/access.ts';
import { cannotWrite } from '../../storage/failures.ts';
import { childLocation, displayLocation, readBytes, storageFor, writerFor } from '../../storage/index.ts';
import { lastPart, parentLocation } from '../../storage/locations.ts';
import { hasEnded, withWriteId } from '../../storage/write-ids.ts';

const POLL_MS = 100;
const TIMEOUT_MS = 60_000;
const MAX_ID_BYTES = 100;

/** Runs `work` while a hidden lock file keeps others from adding to a file. Of two appends at once, one would be lost. */
export function whileAppending<T>(location: string, query: PlanContext, work: () => Promise<T>): Promise<T> {
  const lock = childLocation(parentLocation(location), `.${lastPart(location)}.lock`);
  // A client may be allowed only the file itself. The lock is removed after a cancellation too.
  const access = isRestricted(query.access)
    ? { ...query.access, allow: [...query.access.allow, lock], allowWrite: [lock] }
    : query.access;
  const context = { ...query, access, signal: new AbortController().signal };
  return withWriteId(async (id) => {
    const writer = await writerFor(lock);
    const deadline = performance.now() + TIMEOUT_MS;
    while (!(await writer.put(lock, Buffer.from(id), 'create', context))) {
      if (await isAbandoned(lock, context)) await writer.removeFile(lock, context);
      if (performance.now() > deadline) {
        const advice = `If none is, delete '${displayLocation(lock)}'`;
        throw cannotWrite('UNAVAILABLE', location, `another statement is adding to it. ${advice}`);
      }
      await sleep(POLL_MS);
      throwIfCancelled(query.signal);
    }
    return work().finally(() => writer.removeFile(lock, context));
  });
}

async function isAbandoned(lock: string, context: PlanContext): Promise<boolean> {
  const storage = await storageFor(lock);
  const held = await storage.stat(lock, context);
  if (!held) return false;
  const holder = await readBytes(held, { start: 0, end: Math.min(held.size, MAX_ID_BYTES) }, context).catch(() => []);
  // A holder that has finished since the read is no longer running either, but its lock is gone or another's.
  return hasEnded(Buffer.from(holder).toString()) && (await storage.stat(lock, context))?.identity === held.identity;
}
