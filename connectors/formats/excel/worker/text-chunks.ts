import { BATCH_ROWS, type TextChunk } from '../protocol.ts';
import type { Values } from './spelled-values.ts';

function encodeChunk(texts: readonly (string | undefined)[]): TextChunk {
  const valueOffsets = new Int32Array(texts.length + 1);
  const nullBitmap = new Uint8Array((texts.length + 7) >> 3);
  const data = Buffer.allocUnsafeSlow(texts.reduce((sum, text) => sum + Buffer.byteLength(text ?? ''), 0));
  let end = 0;
  texts.forEach((text, row) => {
    if (text !== undefined) {
      end += data.write(text, end);
      nullBitmap[row >> 3] = (nullBitmap[row >> 3] as number) | (1 << (row & 7));
    }
    valueOffsets[row + 1] = end;
  });
  return { valueOffsets, nullBitmap, data };
}

export function encodeChunks(values: Values): TextChunk[] {
  const chunks: TextChunk[] = [];
  for (let start = 0; start < values.length; start += BATCH_ROWS) {
    const batch = values.slice(start, start + BATCH_ROWS);
    chunks.push(encodeChunk(batch.map((value) => (value?.kind === 'unknown' ? undefined : value?.text))));
  }
  return chunks;
}
