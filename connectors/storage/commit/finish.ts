import { posix } from 'node:path';
import { mapBounded } from '../../../base/index.ts';
import { checkMayWrite, isRestricted } from '../access/access.ts';
import { cannotRead } from '../failures.ts';
import { storageFor, writerFor } from '../index.ts';
import { childLocation, isLocal } from '../locations.ts';
import type { CommitContext } from '../storage.ts';
import { backOff } from '../timeouts.ts';
import { hasEnded, isAbandonedTemporary } from '../write-ids.ts';
import {
  type Head,
  isSameState,
  listLog,
  markDone,
  numberOf,
  PARALLEL_CHANGES,
  readHead,
  stagedFile,
  stagingOf,
} from './log.ts';
import type { CommitRecord } from './record.ts';
import { isRetiredFolder, removeFiles, sweep } from './retired.ts';
import { isAbandonedTurn } from './turn.ts';

/** After this wait, other processes finish the writer's commit. That is safe, since every step may be made twice. */
const WAIT_FOR_WRITER_MS = 2000;
const LONG_AGO_MS = 60_000;

export function lostFile(root: string, path: string): Error {
  const advice = 'To give that commit up, remove the folder _springbok, and the files that its last record adds';
  return cannotRead('BAD_DATA', root, `its last commit is unfinished, and its file ${path} is gone. ${advice}`);
}

/** The log once the writer of its last commit has finished, has ended, or has had its time. */
export async function awaitWriter(root: string, context: CommitContext, needsRecord = false): Promise<Head> {
  const deadline = performance.now() + WAIT_FOR_WRITER_MS;
  for (let round = -2; ; round++) {
    const head = await readHead(root, context, needsRecord);
    if (head.isDone || !head.record || hasEnded(head.record.write) || performance.now() > deadline) return head;
    if (head.entries.every(({ modified = Infinity }) => Date.now() - modified > LONG_AGO_MS)) return head;
    await backOff(Math.min(round, 1), context.signal);
  }
}

/** Whether a record counts. For a record with a leader, `head` is the leader's log. */
export function counts({ leader, write }: CommitRecord, head: Head): boolean {
  return !leader || (head.number === leader.number && head.record?.write === write);
}

function foldersAbove(paths: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) folders.add(folder);
  }
  return folders;
}

/** Tells whether files were kept for queries that are reading them. */
async function changeFiles(head: Head, record: CommitRecord, context: CommitContext): Promise<boolean> {
  const [{ root }, { write, add, remove }] = [head, record];
  const [storage, writer] = [await storageFor(root), await writerFor(root)];
  await mapBounded(add, PARALLEL_CHANGES, async (path) => {
    const target = childLocation(root, path);
    if (await writer.move(stagedFile(stagingOf(root, write), path), target, context)) return;
    if (!(await storage.stat(target, context))) throw lostFile(root, path);
  });
  const hasRetired = await removeFiles(head, record, context);
  if (record.keepsFolders) return hasRetired;
  const filled = foldersAbove(add);
  const emptied = [...foldersAbove(remove.map(({ path }) => path))].filter((folder) => !filled.has(folder));
  const depthOf = (folder: string): number => folder.split('/').length;
  for (const depth of [...new Set(emptied.map(depthOf))].sort((a, b) => b - a)) {
    const level = emptied.filter((folder) => depthOf(folder) === depth);
    await mapBounded(level, PARALLEL_CHANGES, (folder) =>
      writer.removeFolderIfEmpty(childLocation(root, folder), context).catch(() => undefined),
    );
  }
  return hasRetired;
}

/** What cannot be removed now is tried again by the next commit. */
async function tidy(head: Head, { write, discard }: CommitRecord, context: CommitContext): Promise<void> {
  const writer = await writerFor(head.root);
  const stagings = [write, ...discard].map((id) => writer.removeTree(stagingOf(head.root, id), context));
  await Promise.allSettled(stagings);
  await markDone(head, context);
  const spent = head.entries.filter(
    (entry) =>
      (numberOf(entry) ?? Infinity) < head.number || isAbandonedTemporary(entry.name) || isAbandonedTurn(entry.name),
  );
  await Promise.allSettled(spent.map(({ location }) => writer.removeFile(location, context)));
}

/** Whoever made the folder also made its log, so a mere reader follows no link out of the folder. */
async function asReaderOf(root: string, context: CommitContext): Promise<CommitContext> {
  await checkMayWrite(root, context.access);
  if (!isLocal(root)) return context;
  const rules = isRestricted(context.access) ? context.access : { deny: [] };
  return { ...context, access: { ...rules, allow: [root], allowWrite: [root] } };
}

/** Carries out a record that counts. Any number of processes may do so at once, and stop anywhere. */
export async function finish(head: Head, context: CommitContext, role: 'reader' | 'writer'): Promise<void> {
  const { root, record } = head;
  if (head.isDone || !record) return;
  const own = role === 'reader' ? await asReaderOf(root, context) : context;
  try {
    const hasRetired = await changeFiles(head, record, own);
    for (const follower of record.followers ?? []) {
      const led = await readHead(follower, context);
      if (led.record?.leader && led.record.write === record.write) await finish(led, context, role);
    }
    await tidy(head, record, own);
    if (hasRetired || head.entries.some(isRetiredFolder)) await sweep(root, own);
  } catch (error) {
    if (isSameState(head, await listLog(root, context))) throw error;
  }
}
