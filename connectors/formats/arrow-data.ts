import { Data, type DataType, makeData, Null, Vector } from 'apache-arrow';

export interface Parts {
  readonly offsets?: Int32Array;
  readonly values?: ArrayBufferView;
  readonly children?: Data[];
  readonly dictionary?: Data;
  readonly viewed?: Buffer[];
}

/** `makeData` would copy or trim some buffers, and the kernel needs only their addresses. */
export function dataOf(
  type: DataType,
  length: number,
  nullCount: number,
  validity: Uint8Array | undefined,
  parts: Parts,
): Data {
  const { offsets, values, children, dictionary, viewed } = parts;
  const buffers = [offsets, values, validity] as unknown as Data['buffers'];
  return new Data(type, 0, length, nullCount, buffers, children, dictionary && new Vector([dictionary]), viewed);
}

/** For a column that a file lacks. */
export const nulls = (length: number): Data => makeData({ type: new Null(), length });
