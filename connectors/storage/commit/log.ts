import { SpringbokError } from '../../../base/errors.ts';
import { hasCode, messageOf } from '../../../base/index.ts';
import { readBytes, storageFor, writerFor } from '../index.ts';
import { childLocation, displayLocation, lastPart } from '../locations.ts';
import type { Entry, StorageContext } from '../storage.ts';
import { hasEnded, isWriteId, LOG_FOLDER } from '../write-ids.ts';
import { type CommitRecord, parseRecord, RECORD_FORMAT } from './record.ts';

export const PARALLEL_CHANGES = 16;

const NUMBERED = /^(\d{10})\.(commit|done)$/;
const READ_ATTEMPTS = 5;
const REMEMBERED_WRITES = 64;

/**
 * Where a folder's log stands. A commit takes the next number, once the one before it is done, by creating its record.
 * Only the highest number counts, and its record is never removed.
 */
export interface Head {
  readonly root: string;
  /** 0 before the first commit. */
  readonly number: number;
  readonly isDone: boolean;
  readonly entries: readonly Entry[];
  /** Present unless the commit is done, and then only if the record was asked for. */
  readonly record?: CommitRecord | undefined;
}

export const logOf = (root: string): string => childLocation(root, LOG_FOLDER);
export const stagingOf = (root: string, writeId: string): string => `${logOf(root)}/${writeId}`;
/** The ending keeps a staged file from a pattern such as `**.parquet`. */
export const stagedFile = (staging: string, path: string): string => `${staging}/${lastPart(path)}.staged`;
export const numberOf = ({ name }: Entry): number | undefined => Number(NUMBERED.exec(name)?.[1]) || undefined;

export const nameOf = (number: number, ending: string): string => `${String(number).padStart(10, '0')}.${ending}`;

export function orNothing(error: unknown): never[] {
  if (hasCode(error, 'NOT_FOUND')) return [];
  throw error;
}

export async function listLog(root: string, context: StorageContext): Promise<Head> {
  const entries = await (await storageFor(root)).list(logOf(root), context).catch(orNothing);
  const number = entries.reduce((highest, entry) => Math.max(highest, numberOf(entry) ?? 0), 0);
  return { root, number, entries, isDone: number === 0 || entries.some(({ name }) => name === nameOf(number, 'done')) };
}

function closedRecord(root: string, cause: unknown): SpringbokError {
  const problem = `The record of the last write to '${displayLocation(root)}' is closed to you, as a strict umask leaves it`;
  const advice = `Its owner must let you read the files in ${LOG_FOLDER}. A default ACL there does so for later writes too`;
  return new SpringbokError('ACCESS_DENIED', `${problem}. ${advice}. ${messageOf(cause)}`);
}

export async function readHead(root: string, context: StorageContext, needsRecord = false): Promise<Head> {
  for (let attempt = 1; ; attempt++) {
    const head = await listLog(root, context);
    const file = head.entries.find(({ name }) => name === nameOf(head.number, 'commit'));
    if (!file || (head.isDone && !needsRecord)) return head;
    try {
      const bytes = await readBytes(file, { start: 0, end: file.size }, context);
      return { ...head, record: parseRecord(bytes, file.location, head.number) };
    } catch (error) {
      if (hasCode(error, 'ACCESS_DENIED')) throw closedRecord(root, error);
      // A later commit may have removed the record since it was listed.
      if (!hasCode(error, 'NOT_FOUND', 'BAD_DATA') || attempt === READ_ATTEMPTS) throw error;
    }
  }
}

export function isSameState(one: Head, other: Head): boolean {
  return one.number === other.number && one.isDone === other.isDone;
}

/** Whether a write has its staging here, and so may yet commit. */
export function hasWriters({ entries }: Head): boolean {
  return entries.some(({ name }) => isWriteId(name) && !hasEnded(name));
}

export type RecordDraft = Pick<CommitRecord, 'write'> & Partial<Omit<CommitRecord, 'format' | 'earlier'>>;

/** Tries to take the next number. Only a later look at the log tells whether that counts. */
export async function append(
  { root, number, record }: Head,
  draft: RecordDraft,
  context: StorageContext,
): Promise<void> {
  const earlier = record ? [record.write, ...record.earlier].slice(0, REMEMBERED_WRITES) : [];
  const inherited = { earlier, lastRewrite: record?.lastRewrite ?? number, definedBy: record?.definedBy };
  const next: CommitRecord = { format: RECORD_FORMAT, ...inherited, add: [], remove: [], discard: [], ...draft };
  const location = `${logOf(root)}/${nameOf(number + 1, 'commit')}`;
  await (await writerFor(root)).put(location, Buffer.from(JSON.stringify(next)), 'create', context);
}

export async function markDone({ root, number }: Head, context: StorageContext): Promise<void> {
  const writer = await writerFor(root);
  await writer.put(`${logOf(root)}/${nameOf(number, 'done')}`, new Uint8Array(), 'direct', context);
}
