import type { ScalarType } from '../../../base/index.ts';
import { scalarType } from '../lake/fields.ts';
import { AFTER_ANY_TEXT } from '../lake/pruning.ts';
import { boundOf, ticksInDay, toTwosComplement, type Value } from './values.ts';

export type Transform =
  | { readonly name: 'identity' | 'void' | 'year' | 'month' | 'day' | 'hour' }
  | { readonly name: 'bucket' | 'truncate'; readonly size: number };

/** Murmur3's constants. */
export const MURMUR = { block1: 0xcc9e2d51, block2: 0x1b873593, step: 0xe6546b64, mix1: 0x85ebca6b, mix2: 0xc2b2ae35 };

/** Undefined for a transform that is not known, whose values say nothing of the rows. */
export function parseTransform(text: string): Transform | undefined {
  const [, plain, sized, size] =
    /^(?:(identity|void|year|month|day|hour)|(bucket|truncate)\[\s*([1-9]\d{0,9})\s*\])$/.exec(text) ?? [];
  return plain || sized ? ({ name: plain ?? sized, ...(sized && { size: Number(size) }) } as Transform) : undefined;
}

export function resultTypeOf({ name }: Transform, source: ScalarType): ScalarType {
  if (name === 'identity' || name === 'truncate' || name === 'void') return source;
  return scalarType(name === 'day' ? 'DATE' : 'INTEGER');
}

function murmur3(bytes: Buffer): number {
  const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));
  const scramble = (word: number): number => Math.imul(rotate(Math.imul(word, MURMUR.block1), 15), MURMUR.block2);
  const tail = bytes.length % 4;
  let hash = 0;
  for (let at = 0; at < bytes.length - tail; at += 4)
    hash = (Math.imul(rotate(hash ^ scramble(bytes.readInt32LE(at)), 13), 5) + MURMUR.step) | 0;
  if (tail > 0) hash ^= scramble(bytes.readUIntLE(bytes.length - tail, tail));
  hash ^= bytes.length;
  hash = Math.imul(hash ^ (hash >>> 16), MURMUR.mix1);
  hash = Math.imul(hash ^ (hash >>> 13), MURMUR.mix2);
  return hash ^ (hash >>> 16);
}

/** Undefined for a value that its type cannot hold. */
export function bucketOf(value: bigint | Buffer, type: ScalarType, count: number): number | undefined {
  let bytes = Buffer.isBuffer(value) ? value : toTwosComplement(value);
  if (typeof value === 'bigint' && type.family !== 'decimal') {
    if (bytes.length > 8) return undefined;
    const isInNanoseconds = type.family === 'timestamp' && type.fractionDigits === 9;
    bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(isInNanoseconds ? (value - (((value % 1000n) + 1000n) % 1000n)) / 1000n : value);
  }
  return (murmur3(bytes) & 0x7fffffff) % count;
}

/** The first value of a period, in its source's unit. Undefined beyond the years that `Date` has. */
function startOf(period: bigint, name: 'year' | 'month' | 'day' | 'hour', source: ScalarType): bigint | undefined {
  if (name === 'hour') return period * (ticksInDay(source) / 24n);
  const days =
    name === 'day' ? Number(period) : Date.UTC(1970, Number(period) * (name === 'year' ? 12 : 1)) / 86_400_000;
  return Number.isNaN(days) ? undefined : BigInt(days) * ticksInDay(source);
}

/** Bounds of the source's values in all partitions from `low` to `high`, if there are any. */
export function sourceBounds(
  transform: Transform,
  low: Value,
  high: Value,
  source: ScalarType,
): { min?: string; max?: string } {
  if (transform.name === 'identity') return { min: boundOf(low), max: boundOf(high) };
  if (transform.name === 'truncate' && Buffer.isBuffer(high))
    return { min: boundOf(low), max: boundOf(high) + AFTER_ANY_TEXT };
  if (transform.name === 'bucket' || transform.name === 'void' || typeof low !== 'bigint' || typeof high !== 'bigint')
    return {};
  if (transform.name === 'truncate') {
    const width = BigInt(transform.size);
    // In Java, truncating the least integers overflows, so they lie in a partition among the greatest.
    const holdsLeast = [32, 64].some((bits) => {
      const least = -(1n << BigInt(bits - 1));
      const partition = BigInt.asIntN(bits, least - (((least % width) + width) % width));
      return source.family === 'integer' && partition > 0n && low <= partition && partition <= high;
    });
    const isExact = !holdsLeast && low % width === 0n && high % width === 0n;
    return isExact ? { min: String(low), max: String(high + width - 1n) } : {};
  }
  // Until version 0.11, Java put a time before 1970 into the period after its own.
  const [start, end] = [
    startOf(low > 0n ? low : low - 1n, transform.name, source),
    startOf(high + 1n, transform.name, source),
  ];
  return start === undefined || end === undefined ? {} : { min: String(start), max: String(end - 1n) };
}
