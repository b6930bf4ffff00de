import { throwIfCancelled } from '../../../base/errors.ts';
import { hasCode } from '../../../base/index.ts';
import { checkRange } from '../failures.ts';
import { cutInto } from '../ranges.ts';
import { countBytes } from '../scan-metrics.ts';
import type { ByteRange } from '../storage.ts';
import { type BlockRead, blocksOf, type RoutedBlock } from './blocks.ts';
import { MAX_EXCESS_BYTES } from './chunk-checksums.ts';
import { readLocalBlock } from './local-blocks.ts';
import { checkUnchanged } from './namespace.ts';
import { type Route, rankRoutes } from './routes.ts';
import { transferBlock } from './transfer.ts';
import { type FileRead, readFromWeb } from './web-read.ts';

const MAX_UNCONFIRMED_BYTES = 8 << 20;

async function readById(read: BlockRead, routes: readonly Route[], fileRead: FileRead): Promise<Buffer | undefined> {
  const { target, context } = fileRead;
  const fromDisk = await readLocalBlock(read);
  if (fromDisk) {
    countBytes(context.metrics, 'hdfs', 'local', fromDisk.length);
    return fromDisk;
  }
  const [route] = await rankRoutes(routes, context);
  // The transfer port has no TLS.
  if (!route || target.protocol === 'https') return undefined;
  const bytes = await transferBlock(route, read, context.signal);
  if (bytes) countBytes(context.metrics, 'hdfs', route.isPaired ? 'local' : 'remote', bytes.length);
  return bytes;
}

/** The cheapest way first: this machine's disks, a DataNode's transfer port, and then WebHDFS, which always applies. */
async function* readWithin(block: RoutedBlock, range: ByteRange, fileRead: FileRead): AsyncIterable<Buffer> {
  const { start, replica, routes } = block;
  if (!replica) return yield await readFromWeb(fileRead, range);
  const room = fileRead.context.room ?? Buffer.allocUnsafeSlow(range.end - range.start + MAX_EXCESS_BYTES);
  for (const part of cutInto(range, room.length - MAX_EXCESS_BYTES)) {
    const read = { replica, room, range: { start: part.start - start, end: part.end - start } };
    const bytes = await readById(read, routes, fileRead);
    if (!bytes) return yield await readFromWeb(fileRead, { ...range, start: part.start });
    yield bytes;
  }
}

async function* readUnconfirmed(fileRead: FileRead, range: ByteRange): AsyncIterable<Buffer> {
  const { target, file, context } = fileRead;
  for (const block of await blocksOf(target, file)) {
    throwIfCancelled(context.signal);
    const wanted = { start: Math.max(block.start, range.start), end: Math.min(block.end, range.end) };
    if (wanted.start < wanted.end) yield* readWithin(block, wanted, fileRead);
  }
}

/**
 * WebHDFS opens files by path, and a transfer port serves a block's newest generation. So no byte is relied on until the
 * NameNode has confirmed that the file is the same.
 */
export async function* readRange(fileRead: FileRead, range: ByteRange): AsyncIterable<Uint8Array> {
  const { target, file, context } = fileRead;
  checkRange(file, range);
  try {
    for (const part of cutInto(range, MAX_UNCONFIRMED_BYTES)) {
      const held: Buffer[] = [];
      for await (const bytes of readUnconfirmed(fileRead, part)) {
        if (context.room) yield bytes;
        else held.push(bytes);
      }
      if (!context.room) await checkUnchanged(target, file);
      yield* held;
    }
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) await checkUnchanged(target, file);
    throw error;
  }
}
