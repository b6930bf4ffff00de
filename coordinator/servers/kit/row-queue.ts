import type { RecordBatch } from 'apache-arrow';

export interface Slice {
  readonly batch: RecordBatch;
  readonly start: number;
  readonly end: number;
}

/** A page is cut short at about this size, however many rows were asked for. */
const PAGE_BYTES = 8 * 2 ** 20;
/** How far a query runs ahead of its client. One with a smaller result ends without waiting for a fetch. */
const READ_AHEAD_BYTES = 2 ** 20;

/** The rows that a query has made and its client has not yet fetched. */
export class RowQueue {
  #entries: Array<{ readonly batch: RecordBatch; readonly rowBytes: number; start: number }> = [];
  #bytes = 0;
  rows = 0;
  rowsTaken = 0;

  get hasRoom(): boolean {
    return this.#bytes < READ_AHEAD_BYTES;
  }

  fillsPage(maxRows: number): boolean {
    return this.rows >= maxRows || this.#bytes >= PAGE_BYTES;
  }

  add(batch: RecordBatch): void {
    if (batch.numRows === 0) return;
    const rowBytes = Math.ceil(batch.data.byteLength / batch.numRows) || 1;
    this.#entries.push({ batch, rowBytes, start: 0 });
    this.rows += batch.numRows;
    this.#bytes += batch.numRows * rowBytes;
  }

  takePage(maxRows: number): Slice[] {
    const slices: Slice[] = [];
    let [rowsLeft, bytesLeft] = [maxRows, PAGE_BYTES];
    for (let entry = this.#entries[0]; entry && rowsLeft > 0 && bytesLeft > 0; entry = this.#entries[0]) {
      const { batch, rowBytes, start } = entry;
      const count = Math.min(batch.numRows - start, rowsLeft, Math.ceil(bytesLeft / rowBytes));
      slices.push({ batch, start, end: start + count });
      entry.start += count;
      if (entry.start === batch.numRows) this.#entries.shift();
      rowsLeft -= count;
      bytesLeft -= count * rowBytes;
    }
    this.rows -= maxRows - rowsLeft;
    this.rowsTaken += maxRows - rowsLeft;
    this.#bytes -= PAGE_BYTES - bytesLeft;
    return slices;
  }

  clear(): void {
    this.#entries = [];
    this.#bytes = 0;
    this.rows = 0;
  }
}
