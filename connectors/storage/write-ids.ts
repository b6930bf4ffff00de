import { createHash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { isRunning } from '../../base/is-running.ts';

/** When the write began, the host, the process, and a random part. */
const WRITE_ID = /^(\d{13})-([0-9a-f]{8})-(\d{1,10})-[0-9a-f]{12}$/;
const HOST = createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
/** The processes of other hosts cannot be seen from here. */
const LONGEST_WRITE_MS = 24 * 3600 * 1000;

/** Holds a folder's commit log. Hive, Spark and Impala pass over a name that starts with an underscore. */
export const LOG_FOLDER = '_springbok';
export const TEMPORARY_PREFIX = '.springbok-';

const ownWrites = new Set<string>();

/** A name for what this process leaves on a storage, by which others can tell whether it is still needed. */
export function openWriteId(): { readonly id: string; end(): void } {
  const id = `${Date.now()}-${HOST}-${process.pid}-${randomBytes(6).toString('hex')}`;
  ownWrites.add(id);
  return { id, end: () => void ownWrites.delete(id) };
}

export async function withWriteId<T>(work: (id: string) => Promise<T>): Promise<T> {
  const { id, end } = openWriteId();
  return work(id).finally(end);
}

/** In milliseconds since 1970, by the clock of the host that made the id. */
export const startOf = (id: string): number => Number.parseInt(id, 10);

export function isWriteId(text: string): boolean {
  return WRITE_ID.test(text);
}

/** A write that is wrongly taken for ended loses what it has staged, and then fails with nothing changed. */
export function hasEnded(id: string): boolean {
  const [, startedAt, host, pid] = WRITE_ID.exec(id) ?? [];
  if (startedAt === undefined || ownWrites.has(id)) return false;
  if (Date.now() - Number(startedAt) > LONGEST_WRITE_MS) return true;
  return host === HOST && (Number(pid) === process.pid || !isRunning(Number(pid)));
}

export function isAbandonedTemporary(name: string): boolean {
  return name.startsWith(TEMPORARY_PREFIX) && hasEnded(name.slice(TEMPORARY_PREFIX.length));
}
