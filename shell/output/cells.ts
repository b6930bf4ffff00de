import type { RecordBatch } from 'apache-arrow';
import stringWidth from 'string-width';
import { batchToArrays } from '../../coordinator/index.ts';
import { printable } from './printable.ts';
import { NULL_TEXT } from './printer.ts';

/** A batch's rows as they are shown to a person. */
export function cellsOf(batch: RecordBatch): string[][] {
  return batchToArrays(batch).map((row) => row.map((value) => printable(String(value ?? NULL_TEXT))));
}

/** In a terminal's columns. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

export function padded(text: string, width: number, alignsRight: boolean): string {
  const padding = ' '.repeat(Math.max(0, width - widthOf(text)));
  return alignsRight ? padding + text : text + padding;
}
