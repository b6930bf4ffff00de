import { type Data, DataType } from 'apache-arrow';

/** Gives what zeroes the bytes of one row. Text and lists have none under a NULL. */
function eraserOf({ type, values, children, length }: Data): (row: number) => void {
  if (DataType.isStruct(type) || DataType.isSparseUnion(type) || DataType.isFixedSizeList(type)) {
    const size = DataType.isFixedSizeList(type) ? type.listSize : 1;
    const erasers = children.map(eraserOf);
    return (row) => {
      for (const erase of erasers) for (let at = row * size; at < (row + 1) * size; at++) erase(at);
    };
  }
  if (!values || DataType.isUtf8(type) || DataType.isBinary(type)) return () => undefined;
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  if (DataType.isBool(type)) {
    return (row) => {
      bytes[row >> 3] = (bytes[row >> 3] ?? 0) & ~(1 << (row & 7));
    };
  }
  const width = bytes.length / length;
  return (row) => {
    for (let at = row * width, end = at + width; at < end; at++) bytes[at] = 0;
  };
}

/** The kernel leaves the slot of a NULL unwritten, so it holds what the memory held last: anyone's data. */
export function zeroNullSlots(data: Data): void {
  const { nullBitmap, length } = data;
  if (nullBitmap.length === 0) return;
  const erase = eraserOf(data);
  for (let row = 0; row < length; row += 8) {
    for (let nulls = ~(nullBitmap[row >> 3] ?? 0) & 0xff; nulls !== 0; nulls &= nulls - 1) {
      const at = row + 31 - Math.clz32(nulls & -nulls);
      if (at < length) erase(at);
    }
  }
}
