import { Data, Utf8View } from 'apache-arrow';

const LF = 0x0a;
const INLINE_BYTES = 12;
const TYPE = new Utf8View();

/** Holds a block of lines as an Arrow column of views. Its memory serves block after block, as fresh memory is slow. */
export class LineViews {
  #text: Buffer = Buffer.alloc(0);
  /** Four words for each line: its length, and then either its bytes, or four of them, 0 and its offset. */
  #views = new Int32Array(64);
  #count = 0;

  /** A copy of the block's lines, or of those that hold the needle. Every line must end with a line feed. */
  columnOf(block: Buffer, needle?: Buffer): Data {
    if (block.length > this.#text.length) this.#text = Buffer.allocUnsafeSlow(block.length + (block.length >> 4));
    const text = this.#text.subarray(0, block.copy(this.#text));
    this.#count = 0;
    for (let start = 0; start < text.length; ) {
      const found = needle ? text.indexOf(needle, start) : start;
      if (found < 0) break;
      const end = text.indexOf(LF, found);
      this.#add(found > start ? text.lastIndexOf(LF, found - 1) + 1 : start, end);
      start = end + 1;
    }
    const buffers = [undefined, this.#views] as unknown as Data['buffers'];
    return new Data(TYPE, 0, this.#count, 0, buffers, [], undefined, [text]);
  }

  #add(start: number, end: number): void {
    const at = 4 * this.#count++;
    if (at === this.#views.length) {
      const larger = new Int32Array(4 * at);
      larger.set(this.#views);
      this.#views = larger;
    }
    const views = this.#views;
    const isInline = end - start <= INLINE_BYTES;
    views[at] = end - start;
    views[at + 1] = this.#wordAt(start, end);
    views[at + 2] = isInline ? this.#wordAt(start + 4, end) : 0;
    views[at + 3] = isInline ? this.#wordAt(start + 8, end) : start;
  }

  /** Up to four bytes, padded with zeros. */
  #wordAt(start: number, end: number): number {
    let word = 0;
    for (let at = Math.min(start + 4, end) - 1; at >= start; at--) word = (word << 8) | (this.#text[at] as number);
    return word;
  }
}
