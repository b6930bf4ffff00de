import type { Parts } from '../arrow-data.ts';
import { julianShift } from '../julian.ts';
import { type Batch, packFlags, type Rows, spreadBytes, spreadWords } from './batch.ts';
import { Booleans, Bytes } from './byte-runs.ts';
import { Decimals } from './decimals.ts';
import { type Integers, outOfRange } from './integers.ts';
import type { Writer } from './statistics.ts';
import type { Stream } from './stream.ts';
import { dictionaryReader, readStrings } from './strings.ts';
import type { StreamKind } from './stripe-footer.ts';
import { type Clock, joinTimestamps } from './timestamps.ts';
import type { OrcType } from './types.ts';
import { offsetsOf } from './zone-offsets.ts';

/** One type's streams in a stripe. */
export interface ColumnSource {
  /** The name of the table's column that holds it. */
  readonly column: string;
  readonly dictionarySize: number | undefined;
  readonly writer: Writer;
  readonly writerZone: string | undefined;
  readonly dropsNanoseconds: boolean;
  stream(kind: StreamKind): Stream;
  integers(kind: StreamKind, isSigned?: boolean): Integers;
}

/** Gives the buffers of the next rows, checked so that the kernel may be lent them. */
export type PartsReader = (rows: Rows, batch: Batch) => Parts;

/** The kernel takes the ends of the range for infinity. */
const MAX_DAY = 2 ** 31 - 100_000;
const DAY_MICROS = 86_400e6;

/** For values of so many words. `read` fills the words that it gets. */
function fixed(width: number, read: (words: Int32Array, count: number, batch: Batch) => void): PartsReader {
  return (rows, batch) => {
    const words = batch.words(width * rows.length);
    read(words.subarray(0, width * rows.valueCount), rows.valueCount, batch);
    return { values: spreadWords(words, width, rows) };
  };
}

function checkRange(values: Int32Array, min: number, max: number): void {
  for (let at = 0; at < values.length; at++) {
    if ((values[at] as number) < min || (values[at] as number) > max) throw outOfRange();
  }
}

export function readByteValues(bytes: Bytes, rows: Rows, batch: Batch): Uint8Array {
  const values = batch.bytes(rows.length);
  bytes.read(values.subarray(0, rows.valueCount));
  return spreadBytes(values, rows);
}

function integerReader({ kind }: OrcType, source: ColumnSource): PartsReader {
  const data = source.integers('data', true);
  if (kind === 'int') return fixed(1, (words, count) => data.read32(words, count));
  if (kind === 'long') return fixed(2, (words, count) => data.read64(words, count));
  if (kind === 'date') {
    return fixed(1, (days, count) => {
      data.read32(days, count);
      checkRange(days, -MAX_DAY, MAX_DAY);
      if (source.writer.isJulian)
        for (let at = 0; at < count; at++) (days[at] as number) -= julianShift(days[at] as number);
    });
  }
  if (kind === 'short') {
    return (rows, batch) => {
      const words = batch.words(rows.length);
      data.read32(words, rows.valueCount);
      checkRange(spreadWords(words, 1, rows), -(2 ** 15), 2 ** 15 - 1);
      const { buffer, byteOffset } = batch.bytes(2 * rows.length);
      const values = new Int16Array(buffer, byteOffset, rows.length);
      values.set(words);
      return { values };
    };
  }
  const [min, max] = kind === 'time' ? [0, DAY_MICROS] : [-9.2e18, 9.2e18];
  return fixed(2, (words, count) => {
    data.read64(words, count);
    for (let at = 0; at < words.length; at += 2) {
      const micros = (words[at + 1] as number) * 2 ** 32 + ((words[at] as number) >>> 0);
      if (micros < min || micros > max) throw outOfRange();
    }
  });
}

function timestampReader({ kind, isPrecise }: OrcType, source: ColumnSource): PartsReader {
  const { column, writer, writerZone = 'UTC' } = source;
  const [seconds, nanos] = [source.integers('data', true), source.integers('secondary')];
  const clock: Clock = {
    column,
    offsetAt: offsetsOf(kind === 'instant' ? 'UTC' : writerZone, writer.isJava),
    isJulian: writer.isJulian,
    nanoseconds: isPrecise ? 'keep' : source.dropsNanoseconds ? 'drop' : 'refuse',
  };
  return fixed(2, (words, count, batch) => {
    const fractions = batch.words(2 * count);
    seconds.read64(words, count);
    nanos.read64(fractions, count);
    joinTimestamps(words, fractions, clock);
  });
}

function stringReader({ kind }: OrcType, source: ColumnSource): PartsReader {
  const { column, dictionarySize } = source;
  const bytes = source.stream(dictionarySize === undefined ? 'data' : 'dictionary');
  const streams = { column, kind, bytes, lengths: source.integers('length') };
  if (dictionarySize !== undefined) return dictionaryReader(streams, dictionarySize, source.integers('data'));
  return (rows, batch) => readStrings(streams, rows, batch);
}

export function scalarReader(type: OrcType, source: ColumnSource): PartsReader {
  const { kind } = type;
  if (kind === 'string' || kind === 'char' || kind === 'binary') return stringReader(type, source);
  if (source.dictionarySize !== undefined) throw new Error('a column that is not text has a dictionary');
  switch (kind) {
    case 'boolean': {
      const booleans = new Booleans(source.stream('data'));
      return (rows, batch) => {
        const flags = batch.bytes(rows.length);
        booleans.read(flags, rows.valueCount);
        return { values: packFlags(spreadBytes(flags, rows), batch) };
      };
    }
    case 'byte': {
      const bytes = new Bytes(source.stream('data'));
      return (rows, batch) => ({ values: readByteValues(bytes, rows, batch) });
    }
    case 'float':
    case 'double': {
      const data = source.stream('data');
      return fixed(kind === 'float' ? 1 : 2, ({ buffer, byteOffset, byteLength }) =>
        data.copyTo(new Uint8Array(buffer, byteOffset, byteLength)),
      );
    }
    case 'decimal': {
      const [decimals, scales] = [
        new Decimals(source.stream('data'), type, source.column),
        source.integers('secondary', true),
      ];
      return fixed(decimals.width, (words, count, batch) => {
        const own = batch.words(count);
        scales.read32(own, count);
        decimals.read(words, own);
      });
    }
    case 'timestamp':
    case 'instant':
      return timestampReader(type, source);
    default:
      return integerReader(type, source);
  }
}
