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

/** Runs `work` while a hidden file beside a file keeps others from adding to it. Of two at once, one's part would be lost. */
export function whileAppending<T>(location: string, query: PlanContext, work: () => Promise<T>): Promise<T> {
  const lock = childLocation(parentLocation(location), `.${lastPart(location)}.lock`);
  // A client may be allowed only the file itself. The lock is removed after a cancellation too.
  const access = isRestricted(query.access)
    ? { ...query.access, allow: [...query.access.allow, lock], allowWrite: [lock] }
    : query.access;
  const context = { ...query, access, signal: new AbortController().signal };
  return withWriteId(async (id) => {
    const [storage, writer] = [await storageFor(lock), await writerFor(lock)];
    const deadline = performance.now() + TIMEOUT_MS;
    while (!(await writer.put(lock, Buffer.from(id), 'create', context))) {
      const held = await storage.stat(lock, context);
      const holder =
        held &&
        (await readBytes(held, { start: 0, end: Math.min(held.size, MAX_ID_BYTES) }, context).catch(() => undefined));
      // A holder that has finished since the read is no longer running either, but its lock is gone or another's.
      if (
        holder &&
        hasEnded(Buffer.from(holder).toString()) &&
        (await storage.stat(lock, context))?.identity === held.identity
      ) {
        await writer.removeFile(lock, context);
      }
      if (performance.now() > deadline) {
        throw cannotWrite(
          'UNAVAILABLE',
          location,
          `another statement is adding to it. If none is, delete '${displayLocation(lock)}'`,
        );
      }
      await sleep(POLL_MS);
      throwIfCancelled(query.signal);
    }
    return work().finally(() => writer.removeFile(lock, context));
  });
}
