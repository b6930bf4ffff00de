import { promisify } from 'node:util';
import { Semaphore } from '../../base/index.ts';
import { library } from './library.ts';

// The kernel's library holds zstd and LZ4, which unlike Node's packages for them unpack into the caller's memory. They
// are no part of its C API, so they go by their C++ names.

/** The library for Windows exports neither. */
export const HAS_CODECS = process.platform !== 'win32';

/** Not the statements' semaphore, since the statements that hold it may be waiting for these bytes. */
const threads = new Semaphore(4);

type Codec = (isInBackground: boolean, ...args: Array<Buffer | number>) => number | Promise<number>;

function codec(name: string, result: string, parameters: string[]): Codec {
  if (!HAS_CODECS) return () => -1;
  const foreign = library.func(name, result, parameters);
  const inBackground = promisify(foreign.async) as (...args: unknown[]) => Promise<number>;
  return (isInBackground, ...args) => (isInBackground ? threads.run(() => inBackground(...args)) : foreign(...args));
}

const zstd = codec('_ZN11duckdb_zstd15ZSTD_decompressEPvmPKvm', 'intptr_t', ['void *', 'size_t', 'void *', 'size_t']);
const lz4 = codec('_ZN10duckdb_lz429LZ4_decompress_safe_usingDictEPKcPciiS1_i', 'int', [
  ...['void *', 'void *', 'int', 'int', 'void *', 'int'],
]);

/** From these sizes of the whole target on, the work takes longer than handing it to a thread. */
const BACKGROUND_BYTES = { zstd: 32 << 10, lz4: 1 << 20 };

/** Gives how many bytes it wrote, or a negative number if the frames are damaged or do not fit. */
export async function unpackZstdFrames(packed: Buffer, target: Buffer): Promise<number> {
  return zstd(target.length >= BACKGROUND_BYTES.zstd, target, target.length, packed, packed.length);
}

/** As `unpackZstdFrames`, for a block that goes after the first `filled` bytes of the target and may refer to them. */
export async function unpackLz4Block(packed: Buffer, target: Buffer, filled: number): Promise<number> {
  const room = target.subarray(filled);
  return lz4(target.length >= BACKGROUND_BYTES.lz4, packed, room, packed.length, room.length, target, filled);
}
