import { isAscii, isUtf8 } from 'node:buffer';

export const isContinuationByte = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

/** Whether each of the texts that lie end to end between these offsets is valid UTF-8, as the kernel takes for granted. */
export function areUtf8(bytes: Uint8Array, offsets: Int32Array): boolean {
  const end = offsets.at(-1) as number;
  const all = bytes.subarray(offsets[0], end);
  return isAscii(all) || (isUtf8(all) && !offsets.some((offset) => offset < end && isContinuationByte(bytes[offset])));
}
