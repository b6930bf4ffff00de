import { readBytes } from './index.ts';
import type { FileInfo, StorageContext } from './storage.ts';

/** Gives what reads exact ranges of a file. Small reads that follow each other share a request. */
export function windowOn(
  file: FileInfo,
  windowBytes: number,
  context: StorageContext,
): (start: number, length: number) => Promise<Buffer> {
  let [start, bytes] = [0, Buffer.alloc(0)];
  return async (at, length) => {
    if (at < 0 || at + length > file.size) throw new Error('unexpected end');
    if (at < start || at + length > start + bytes.length) {
      const range = { start: at, end: Math.min(file.size, at + Math.max(length, windowBytes)) };
      [start, bytes] = [at, Buffer.from(await readBytes(file, range, context))];
    }
    return bytes.subarray(at - start, at - start + length);
  };
}
