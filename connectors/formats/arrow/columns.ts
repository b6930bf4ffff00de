import { type Data, DataType, type Dictionary } from 'apache-arrow';
import { dataOf, type Parts } from '../arrow-data.ts';
import { Refusal } from '../file-errors.ts';
import type { FieldNode } from './body.ts';
import { atLeast, checkedOffsets, checkKeys, checkTexts, checkViews, isNull } from './checks.ts';
import type { StoredField } from './schema.ts';
import { fixedValues } from './values.ts';

/** By id. */
export type Dictionaries = ReadonlyMap<number, Data>;

const NO_BYTES: Buffer = Buffer.alloc(0);

/** A column of a batch, checked so that the kernel may be lent it. */
export async function readColumn(stored: StoredField, node: FieldNode, dictionaries: Dictionaries): Promise<Data> {
  const { layout } = stored;
  const { type } = stored.field;
  const { length, nullCount } = node;
  if (layout.kind === 'null' || layout.kind === 'unread') return dataOf(type, length, length, undefined, {});
  if (nullCount < 0 || nullCount > length) throw new Error('a column has more NULLs than values');
  const [[bitmap, first = NO_BYTES, ...rest], ...children] = await Promise.all([
    node.buffers(),
    ...stored.children.map((child, index) => readColumn(child, node.children[index] as FieldNode, dictionaries)),
  ]);
  const validity = nullCount > 0 ? atLeast(bitmap, length / 8) : undefined;
  const isText = DataType.isUtf8(type) || DataType.isUtf8View(type);
  const build = (parts: Parts): Data => dataOf(type, length, nullCount, validity, parts);

  switch (layout.kind) {
    case 'bits':
      return build({ values: atLeast(first, length / 8) });
    case 'fixed':
      return build({ values: fixedValues(type, first, layout.width, length, validity) });
    case 'bytes': {
      const [values = NO_BYTES] = rest;
      const offsets = checkedOffsets(first, layout.width, length, values.length);
      if (isText) checkTexts(values, offsets, validity);
      return build({ offsets, values });
    }
    case 'views':
      checkViews(first, rest, length, validity, isText);
      return build({ values: first, viewed: rest });
    case 'list':
      return build({ offsets: checkedOffsets(first, layout.width, length, children[0]?.length ?? 0), children });
    case 'array':
    case 'struct':
      if (children.some((child) => child.length < length * (layout.kind === 'array' ? layout.width : 1)))
        throw new RangeError();
      return build({ children });
    case 'dictionary': {
      const dictionary = dictionaries.get(layout.id);
      const keys = (type as Dictionary).indices;
      if (!dictionary && nullCount < length) throw new Error('a dictionary is missing');
      checkKeys(
        first,
        layout.width,
        length,
        validity,
        Math.min(dictionary?.length ?? 0, 2 ** (keys.bitWidth - Number(keys.isSigned))),
      );
      return build({ values: first, dictionary: dictionary ?? emptyColumn(layout.values) });
    }
  }
}

export function emptyColumn({ field, layout, children }: StoredField): Data {
  const dictionary = layout.kind === 'dictionary' ? { dictionary: emptyColumn(layout.values) } : {};
  return dataOf(field.type, 0, 0, undefined, { children: children.map(emptyColumn), ...dictionary });
}

/** A dictionary with the values of a delta after its own. */
export function extendDictionary({ field, layout }: StoredField, old: Data, delta: Data): Data {
  if (layout.kind !== 'bytes' && layout.kind !== 'fixed') {
    throw new Refusal('UNSUPPORTED', `it adds to a dictionary of the type ${field.type}`);
  }
  const length = old.length + delta.length;
  const nullCount = old.nullCount + delta.nullCount;
  const validity = nullCount > 0 ? new Uint8Array(Math.ceil(length / 8)) : undefined;
  for (let row = 0; validity && row < length; row++) {
    const isMissing = row < old.length ? isNull(old.nullBitmap, row) : isNull(delta.nullBitmap, row - old.length);
    if (!isMissing) (validity[row >> 3] as number) |= 1 << (row & 7);
  }
  const bytesOf = ({ values }: Data): Uint8Array => new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  if (layout.kind === 'fixed')
    return dataOf(field.type, length, nullCount, validity, { values: Buffer.concat([old, delta].map(bytesOf)) });
  const [before, after] = [old.valueOffsets as Int32Array, delta.valueOffsets as Int32Array];
  const [end, start] = [before[old.length] as number, after[0] as number];
  const values = Buffer.concat([bytesOf(old).subarray(0, end), bytesOf(delta).subarray(start, after[delta.length])]);
  if (values.length >= 2 ** 31) throw new Refusal('LIMIT_EXCEEDED', 'a dictionary has more than 2 GiB');
  const offsets = new Int32Array(length + 1);
  offsets.set(before);
  offsets.set(
    after.map((offset) => offset - start + end),
    old.length,
  );
  return dataOf(field.type, length, nullCount, validity, { offsets, values });
}
