import { loadOnce, Semaphore } from '../../base/index.ts';
import { callInBackground, library } from './library.ts';

// The kernel's library holds zstd and LZ4, which unlike Node's packages for them unpack into the caller's memory. They
// are no part of its C API, so they go by their C++ names.

/** The library for Windows exports neither. */
export const HAS_CODECS = process.platform !== 'win32';

/** Not the statements' semaphore, since the statements that hold it may be waiting for these bytes. */
const threads = new Semaphore(4);

type Codec = (target: Buffer, args: unknown[]) => Promise<number>;

/** From `backgroundBytes` on, unpacking a whole target takes longer than handing the work to a thread. */
function codec(name: string, result: string, parameters: string[], backgroundBytes: number): Codec {
  const foreign = loadOnce(async () => library.func(name, result, parameters));
  return async (target, args) => {
    const unpack = await foreign();
    return target.length < backgroundBytes ? unpack(...args) : threads.run(() => callInBackground(unpack, args));
  };
}

const [POINTER, SIZE, INT] = ['void *', 'size_t', 'int'];
const zstd = codec('_ZN11duckdb_zstd15ZSTD_decompressEPvmPKvm', 'intptr_t', [POINTER, SIZE, POINTER, SIZE], 32 << 10);
const lz4 = codec(
  '_ZN10duckdb_lz429LZ4_decompress_safe_usingDictEPKcPciiS1_i',
  INT,
  [POINTER, POINTER, INT, INT, POINTER, INT],
  1 << 20,
);

/** Gives how many bytes it wrote, or a negative number if the frames are damaged or do not fit. */
export function unpackZstdFrames(packed: Buffer, target: Buffer): Promise<number> {
  return zstd(target, [target, target.length, packed, packed.length]);
}

/** As `unpackZstdFrames`, for a block that goes after the first `filled` bytes of the target and may refer to them. */
export function unpackLz4Block(packed: Buffer, target: Buffer, filled: number): Promise<number> {
  return lz4(target, [packed, target.subarray(filled), packed.length, target.length - filled, target, filled]);
}
