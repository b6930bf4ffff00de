import * as fs from 'node:fs';
import { statfs } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { TtlCache } from '../../base/caches.ts';

// A trip through Node's thread pool costs several times a system call that the page cache answers, and a table of
// thousands of small files needs a dozen calls for each. So such calls are made on the event loop while they prove quick.

/** Linux's numbers for ext4, XFS, Btrfs, ZFS, tmpfs and overlayfs. A call to a network's file system may hang. */
const DISK_TYPES = new Set([0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0x01021994, 0x794c7630]);
const SLOW_CALL_MS = 0.5;
const POOLED_AFTER_SLOW_CALL = 32;
const TURN_MS = 5;
const MAX_DIRECT_BYTES = 64 << 10;

const tableFolders = new TtlCache<Promise<boolean>>(10_000, 1000);
let pooledCallsLeft = 0;
let turn: { readonly start: number; readonly end: Promise<void> } | undefined;

const POOLED = {
  stat: (path: string) => fs.promises.stat(path, { bigint: true }),
  readdir: (path: string) => fs.promises.readdir(path, { withFileTypes: true }),
  open: (path: string) => promisify(fs.open)(path, 'r'),
  fstat: (file: number) => promisify(fs.fstat)(file, { bigint: true }),
  read: async (file: number, buffer: Buffer, position: number) =>
    (await promisify(fs.read)(file, buffer, 0, buffer.length, position)).bytesRead,
  close: (file: number) => promisify(fs.close)(file),
};

export type LocalCalls = typeof POOLED;

function whileQuick<Args extends unknown[], Result>(
  pooled: (...args: Args) => Promise<Result>,
  direct: (...args: Args) => Result,
): (...args: Args) => Promise<Result> {
  return async (...args) => {
    turn ??= { start: performance.now(), end: setImmediate().then(() => (turn = undefined)) };
    // Timers, heartbeats and other queries get their turn.
    if (performance.now() - turn.start > TURN_MS) await turn.end;
    if (pooledCallsLeft-- > 0) return pooled(...args);
    const start = performance.now();
    const result = direct(...args);
    // The disk is being read, which the pool can wait for many times at once.
    if (performance.now() - start > SLOW_CALL_MS) pooledCallsLeft = POOLED_AFTER_SLOW_CALL;
    return result;
  };
}

const readSmall = whileQuick(POOLED.read, (file, buffer, position) => fs.readSync(file, buffer, { position }));

const DIRECT: LocalCalls = {
  stat: whileQuick(POOLED.stat, (path) => fs.statSync(path, { bigint: true })),
  readdir: whileQuick(POOLED.readdir, (path) => fs.readdirSync(path, { withFileTypes: true })),
  // A pipe may have taken a file's place, and opening it would wait for a writer.
  open: whileQuick(POOLED.open, (path) => fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)),
  fstat: whileQuick(POOLED.fstat, (file) => fs.fstatSync(file, { bigint: true })),
  read: (file, buffer, position) =>
    (buffer.length > MAX_DIRECT_BYTES ? POOLED.read : readSmall)(file, buffer, position),
  close: whileQuick(POOLED.close, fs.closeSync),
};

/** The calls that read a folder and its files. A table's partitions and log are taken to be on the table's file system. */
export async function callsIn(folder: string): Promise<LocalCalls> {
  const root = folder.replace(/\/([^/=]+=|_springbok).*/s, '');
  const isOnDisk =
    tableFolders.get(root) ??
    statfs(root).then(
      ({ type }) => DISK_TYPES.has(type),
      () => false,
    );
  if (!tableFolders.has(root)) tableFolders.set(root, isOnDisk);
  return (await isOnDisk) ? DIRECT : POOLED;
}
