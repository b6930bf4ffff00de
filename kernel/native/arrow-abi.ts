import koffi from 'koffi';
import type { Pointer } from './library.ts';

/** The Arrow C data interface's structs are runs of 64-bit words. These are the words' positions. */
export const SCHEMA = {
  format: 0,
  name: 1,
  metadata: 2,
  flags: 3,
  childCount: 4,
  children: 5,
  dictionary: 6,
  release: 7,
  words: 9,
} as const;

export const ARRAY = {
  length: 0,
  nullCount: 1,
  offset: 2,
  bufferCount: 3,
  childCount: 4,
  buffers: 5,
  children: 6,
  dictionary: 7,
  release: 8,
  privateData: 9,
  words: 10,
} as const;

export const NULLABLE_FLAG = 2n;

export const RELEASE = koffi.proto('void', ['void *']);

export function wordAt(struct: Pointer, index: number): bigint {
  return BigInt(koffi.decode.int64(struct + BigInt(index * 8)));
}

export function pointersAt(struct: Pointer, listIndex: number, countIndex: number): Pointer[] {
  const list = wordAt(struct, listIndex);
  return Array.from({ length: Number(wordAt(struct, countIndex)) }, (_, index) => wordAt(list, index));
}

export function copyBytes(source: Pointer, length: number): Uint8Array<ArrayBuffer> {
  const copy = Buffer.allocUnsafeSlow(length);
  if (length > 0) copy.set(new Uint8Array(koffi.view(source, length)));
  return new Uint8Array(copy.buffer, 0, length);
}

/** Has the kernel fill a struct, reads it, and releases it. Gives undefined if the kernel left it empty. */
export async function withExported<T>(
  layout: typeof SCHEMA | typeof ARRAY,
  fill: (struct: Pointer) => Promise<void> | void,
  read: (struct: Pointer) => T,
): Promise<T | undefined> {
  const struct: Pointer = koffi.alloc('uint64_t', layout.words);
  try {
    await fill(struct);
    return wordAt(struct, layout.release) === 0n ? undefined : read(struct);
  } finally {
    const release = wordAt(struct, layout.release);
    if (release !== 0n) koffi.call(release, RELEASE, struct);
    koffi.free(struct);
  }
}
