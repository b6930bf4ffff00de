import type { CellValue } from '../column-type.ts';
import { BATCH_ROWS, type TextChunk } from '../protocol.ts';

type Values = readonly (CellValue | undefined)[];

function encodeChunk(values: Values): TextChunk {
  const valueOffsets = new Int32Array(values.length + 1);
  const [nullBitmap, textBitmap] = [new Uint8Array((values.length + 7) >> 3), new Uint8Array((values.length + 7) >> 3)];
  const data = Buffer.allocUnsafeSlow(values.reduce((sum, value) => sum + Buffer.byteLength(value?.text ?? ''), 0));
  const set = (bitmap: Uint8Array, row: number): void => {
    bitmap[row >> 3] = (bitmap[row >> 3] as number) | (1 << (row & 7));
  };
  let end = 0;
  values.forEach((value, row) => {
    if (value && value.kind !== 'unknown') {
      end += data.write(value.text, end);
      set(nullBitmap, row);
      if (value.kind === 'text') set(textBitmap, row);
    }
    valueOffsets[row + 1] = end;
  });
  return { valueOffsets, nullBitmap, textBitmap, data };
}

export function encodeChunks(values: Values): TextChunk[] {
  const length = Math.ceil(values.length / BATCH_ROWS);
  return Array.from({ length }, (_, at) => encodeChunk(values.slice(at * BATCH_ROWS, (at + 1) * BATCH_ROWS)));
}
