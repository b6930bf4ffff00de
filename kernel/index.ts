export { decodeBatch, encodeBatch, noteKernelTypes } from './arrow-batches.ts';
export { batchToArrays, batchToRows, dateText, type Row, timestampText, timeText, type Value } from './arrow-values.ts';
export { Kernel, type KernelOptions, type StatementOptions, type StreamOptions } from './kernel.ts';
export type { BatchSource, BatchStream, SendBatch } from './native/batch-stream.ts';
export {
  HAS_CODECS,
  unpackLz4Block,
  unpackLz4BlockSync,
  unpackZstdFrames,
  unpackZstdFramesSync,
} from './native/codecs.ts';
export { declarePlaceholder, PLACEHOLDER_FUNCTION } from './native/placeholders.ts';
export type { RowBuffer } from './native/row-buffer.ts';
