import { Semaphore } from '../../base/index.ts';
import { callInBackground, library } from './library.ts';

// The kernel's library holds zstd and LZ4, which unlike Node's packages for them unpack into the caller's memory. They
// are no part of its C API, so they go by their C++ names.

/** The library for Windows exports neither. */
export const HAS_CODECS = process.platform !== 'win32';

/** Not the statements' semaphore, since the statements that hold it may be waiting for these bytes. */
const threads = new Semaphore(4);

interface Codec {
  (target: Buffer, args: unknown[]): Promise<number>;
  now(args: unknown[]): number;
}

/** From `backgroundBytes` on, unpacking a whole target takes longer than handing the work to a thread. */
function codec(name: string, result: string, parameters: string[], backgroundBytes: number): Codec {
  let declared: ReturnType<typeof library.func> | undefined;
  const foreign = (): ReturnType<typeof library.func> => {
    declared ??= library.func(name, result, parameters);
    return declared;
  };
  const now = (args: unknown[]): number => foreign()(...args);
  const anywhere = async (target: Buffer, args: unknown[]): Promise<number> =>
    target.length < backgroundBytes ? now(args) : threads.run(() => callInBackground(foreign(), args));
  return Object.assign(anywhere, { now });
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

/** As `unpackZstdFrames`, on the event loop. */
export function unpackZstdFramesSync(packed: Buffer, target: Buffer): number {
  return zstd.now([target, target.length, packed, packed.length]);
}

/** As `unpackZstdFramesSync`, for a block that stands alone. */
export function unpackLz4BlockSync(packed: Buffer, target: Buffer): number {
  return lz4.now([packed, target, packed.length, target.length, target, 0]);
}
