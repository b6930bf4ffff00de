import type { Parts } from '../arrow-data.ts';
import { BatchMemory } from '../batch-memory.ts';
import { Refusal } from '../file-errors.ts';
import { areUtf8 } from '../utf8-values.ts';
import { allOf, Batch, type Rows, readOffsets, spreadWords } from './batch.ts';
import type { Integers } from './integers.ts';
import type { Stream } from './stream.ts';
import type { Kind } from './types.ts';

// Texts reach the kernel as Arrow's views, whichever way a stripe stores them, so no dictionary's entry is copied for
// each row. A view is four words: a length, and then either up to 12 bytes, or 4 of them, a buffer's number and an offset.

const INLINE_BYTES = 12;
const SPACE = 0x20;
/** By how many of a word's bytes belong to the value, plus 8. */
const MASKS = Int32Array.from({ length: 21 }, (_, at) => 2 ** (8 * Math.max(0, Math.min(4, at - 8))) - 1);

export interface StringStreams {
  readonly column: string;
  readonly kind: Kind;
  readonly lengths: Integers;
  readonly bytes: Stream;
}

type Views = Parts & { readonly values: Int32Array };

export function readStrings({ column, kind, lengths, bytes: stream }: StringStreams, rows: Rows, batch: Batch): Views {
  const offsets = readOffsets(lengths, rows, batch);
  const bytes = batch.bytes(offsets[rows.length] as number);
  stream.copyTo(bytes);
  if (kind !== 'binary' && !areUtf8(bytes, offsets))
    throw new Refusal('BAD_DATA', `column "${column}" has bytes that are not valid UTF-8`);
  const values = batch.words(4 * rows.length);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length + INLINE_BYTES);
  const isPadded = kind === 'char';
  for (let row = 0, to = 0; row < rows.length; row++, to += 4) {
    const start = offsets[row] as number;
    let length = (offsets[row + 1] as number) - start;
    while (isPadded && length > 0 && bytes[start + length - 1] === SPACE) length--;
    const isInline = length <= INLINE_BYTES;
    values[to] = length;
    values[to + 1] = view.getInt32(start, true) & (isInline ? (MASKS[length + 8] as number) : -1);
    values[to + 2] = isInline ? view.getInt32(start + 4, true) & (MASKS[length + 4] as number) : 0;
    values[to + 3] = isInline ? view.getInt32(start + 8, true) & (MASKS[length] as number) : start;
  }
  return { values, viewed: [bytes] };
}

const halvesOf = ({ buffer, byteOffset, length }: Int32Array): BigInt64Array =>
  new BigInt64Array(buffer, byteOffset, length / 2);

/** Replaces the keys at the start of `words` by their views. It works from the end, so that no key is overwritten before its turn. */
function lookUp(words: Int32Array, count: number, dictionary: Int32Array): void {
  // V8 makes no bigint for a copy between these arrays.
  const target = halvesOf(words);
  const views = halvesOf(dictionary);
  const size = dictionary.length >> 2;
  for (let row = count - 1; row >= 0; row--) {
    const key = words[row] as number;
    if (key < 0 || key >= size) throw new Error('a key is not in its dictionary');
    target[2 * row] = views[2 * key] as bigint;
    target[2 * row + 1] = views[2 * key + 1] as bigint;
  }
}

/** Reads the dictionary now, and gives the reader of the rows that refer to it. */
export function dictionaryReader(
  streams: StringStreams,
  size: number,
  keys: Integers,
): (rows: Rows, batch: Batch) => Views {
  // The dictionary outlives each batch, so it has memory of its own.
  const entries = readStrings(streams, allOf(size), new Batch({ take: (length) => new BatchMemory().take(length) }));
  return (rows, batch) => {
    const values = batch.words(4 * rows.length);
    keys.read32(values, rows.valueCount);
    lookUp(values, rows.valueCount, entries.values);
    return { ...entries, values: spreadWords(values, 4, rows) };
  };
}
