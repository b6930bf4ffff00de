import { writerFor } from '../index.ts';
import type { StorageContext } from '../storage.ts';
import { cleanUpSignal } from '../timeouts.ts';
import { hasEnded, isWriteId, startOf } from '../write-ids.ts';
import { type Head, logOf } from './log.ts';

// A slow write would lose to quick ones for ever. So a write that has lost leaves a claim in the log, and other writes
// hold their commits back. No result depends on a claim.

const ENDING = '.turn';
/** A frozen process holds nobody up for longer. */
const LONGEST_TURN_MS = 60_000;

function claimantOf(name: string): string | undefined {
  const id = name.slice(0, -ENDING.length);
  return name.endsWith(ENDING) && isWriteId(id) ? id : undefined;
}

/** Gives the function that ends the turn. */
export async function claimTurn(root: string, id: string, context: StorageContext): Promise<() => Promise<void>> {
  const [writer, location] = [await writerFor(root), `${logOf(root)}/${id}${ENDING}`];
  await writer.put(location, new Uint8Array(), 'direct', context).catch(() => undefined);
  return () => writer.removeFile(location, { ...context, signal: cleanUpSignal() }).catch(() => undefined);
}

/** The oldest claim comes first. Another host's clock may be ahead, so the time counts from `waitingSince` at the latest. */
export function isOthersTurn({ entries }: Head, own: string | undefined, waitingSince: number): boolean {
  return entries.some(({ name }) => {
    const id = claimantOf(name);
    if (id === undefined || (own !== undefined && own <= id) || hasEnded(id)) return false;
    return Date.now() - Math.min(startOf(id), waitingSince) < LONGEST_TURN_MS;
  });
}

export function isAbandonedTurn(name: string): boolean {
  return hasEnded(claimantOf(name) ?? '');
}
