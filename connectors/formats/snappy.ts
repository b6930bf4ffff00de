/** Snappy data starts with its unpacked length. */
export function snappyLength(packed: Uint8Array): number {
  let length = 0;
  for (const [index, byte] of packed.subarray(0, 5).entries()) {
    length += (byte & 127) * 128 ** index;
    if (byte < 128) break;
  }
  return length;
}
