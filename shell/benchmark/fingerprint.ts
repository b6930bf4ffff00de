import { crc32 } from 'node:zlib';
import type { RecordBatch } from 'apache-arrow';
import { batchToArrays, type Value } from '../../coordinator/index.ts';

const FLOAT_TOLERANCE = 1e-9;

/** Stands for a result of any size, whatever the order of its rows. */
export class Fingerprint {
  rows = 0;
  #checksum = 0;
  /**
   * A floating-point sum depends on the order of its terms, so floats cannot be hashed. Those of each column are added
   * up instead, weighted by the rest of their row, so that a value that moves to another row shows too.
   */
  readonly #floats: Array<{ sum: number; magnitude: number }> = [];

  add(batch: RecordBatch, isFloatColumn: readonly boolean[]): void {
    for (const row of batchToArrays(batch)) {
      const floats: Array<[column: number, value: number]> = [];
      const texts = row.map((value, column) =>
        textOf(value, isFloatColumn[column] ? (float) => floats.push([column, float]) : undefined),
      );
      const hash = crc32(texts.join());
      this.#checksum = (this.#checksum + scrambled(hash)) >>> 0;
      for (const [column, value] of floats) {
        const total = this.#floats[column] ?? { sum: 0, magnitude: 0 };
        total.sum += value * (1 + hash / 2 ** 32);
        total.magnitude += Math.abs(value);
        this.#floats[column] = total;
      }
    }
    this.rows += batch.numRows;
  }

  /** How this differs from the first answer, or undefined if it does not. */
  differenceFrom(first: Fingerprint): string | undefined {
    if (this.rows !== first.rows) return `${this.rows} rows after ${first.rows}`;
    const areFloatsClose = this.#floats.every(
      ({ sum, magnitude }, column) =>
        !(Math.abs(sum - (first.#floats[column]?.sum ?? 0)) > FLOAT_TOLERANCE * Math.max(1, magnitude)),
    );
    return this.#checksum === first.#checksum && areFloatsClose ? undefined : 'as many rows, but other values';
  }
}

/** A CRC is linear, so values that swap rows could otherwise cancel out. */
function scrambled(hash: number): number {
  const mixed = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0;
}

function textOf(value: Value, takeFloat: ((value: number) => void) | undefined): string {
  if (takeFloat && Number.isFinite(value)) {
    takeFloat(value as number);
    return '~';
  }
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return `<${value}>`;
  const items = value instanceof Map ? [...value].flat() : Object.values(value);
  return `[${items.map((item) => textOf(item, takeFloat))}]`;
}
