import { setImmediate as nextTurn } from 'node:timers/promises';
import { throwIfCancelled } from '../../../base/index.ts';
import { Refusal } from '../../formats/file-errors.ts';
import { FILE_HEADER_BYTES, type Pages } from './pages.ts';
import { Row } from './row.ts';

const [INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF] = [2, 5, 10, 13];
/** SQLite's own limit. */
const MAX_DEPTH = 20;
const MAX_ROW_BYTES = 256 << 20;
const BYTES_BETWEEN_PAUSES = 1 << 20;

/** A table's b-tree. That of a table WITHOUT ROWID is an index, which has rows in its interior pages too. */
export interface Tree {
  readonly root: number;
  readonly hasRowids: boolean;
  readonly valueCount: number;
  /** Only the rows below these children of the root. */
  readonly branches?: readonly [start: number, end: number] | undefined;
}

export interface Visitor {
  row(row: Row): void;
  /** Called between pages, or after a long row. A promise is awaited. */
  afterRows?(): Promise<void> | undefined;
  /** Called after each child of the root. */
  endBranch?(): void;
}

/** Some cells of a page. */
interface Cells {
  readonly page: Buffer;
  /** Where the cells' offsets are listed. */
  readonly start: number;
  readonly end: number;
  readonly isLeaf: boolean;
}

class Walk {
  /** Of the pages that have been visited. */
  bytes = 0;
  readonly #pages: Pages;
  readonly #tree: Tree;
  readonly #visitor: Visitor;
  readonly #row: Row;
  readonly #seen = new Map<number, Uint8Array>();
  #lastRowid = -Infinity;

  constructor(pages: Pages, tree: Tree, visitor: Visitor) {
    this.#pages = pages;
    this.#tree = tree;
    this.#visitor = visitor;
    this.#row = new Row(tree.valueCount);
  }

  /** The cells that hold rows, in their order. */
  *cellsBelow(siblings: readonly number[], index: number, depth: number): Generator<Cells> {
    const { hasRowids, branches } = this.#tree;
    const number = this.#visit(siblings[index] as number);
    const shared = this.#pages.among(siblings, index);
    const header = number === 1 ? FILE_HEADER_BYTES : 0;
    const isLeaf = shared[header] === (hasRowids ? TABLE_LEAF : INDEX_LEAF);
    const count = shared.readUInt16BE(header + 3);
    const start = header + (isLeaf ? 8 : 12);
    const isInterior = shared[header] === (hasRowids ? TABLE_INTERIOR : INDEX_INTERIOR) && depth < MAX_DEPTH;
    if (!(isLeaf || isInterior) || start + 2 * count > this.#pages.usableBytes || (count === 0 && depth > 0)) {
      throw new Error(`page ${number} is not part of a table`);
    }
    if (isLeaf) return yield { page: shared, start, end: start + 2 * count, isLeaf };
    const page = Buffer.from(shared);
    const children = Array.from({ length: count + 1 }, (_, child) =>
      page.readUInt32BE(child < count ? page.readUInt16BE(start + 2 * child) : header + 8),
    );
    const [first, end] = (depth === 0 && branches) || [0, children.length];
    for (let child = first; child < end; child++) {
      yield* this.cellsBelow(children, child, depth + 1);
      if (!hasRowids && child < count) yield { page, start: start + 2 * child, end: start + 2 * child + 2, isLeaf };
      if (depth === 0) this.#visitor.endBranch?.();
    }
  }

  /** Reads the cells from `from` on, up to the first that continues on other pages. Gives where to go on. */
  readRows({ page, end, isLeaf }: Cells, from: number): number {
    const row = this.#row;
    const { hasRowids } = this.#tree;
    const { usableBytes } = this.#pages;
    const mostLocal = hasRowids ? usableBytes - 35 : Math.floor(((usableBytes - 12) * 64) / 255) - 23;
    for (let slot = from; slot < end; slot += 2) {
      let at = (((page[slot] as number) << 8) | (page[slot + 1] as number)) + (isLeaf ? 0 : 4);
      if (at < end) throw new RangeError();
      let length = 0;
      for (let byte = 0x80; byte >= 0x80; length = length * 128 + (byte & 0x7f)) byte = page[at++] as number;
      if (hasRowids) {
        at = row.readRowid(page, at);
        const { rowid } = row;
        if (rowid < this.#lastRowid || (rowid === this.#lastRowid && Number.isSafeInteger(rowid))) {
          throw new Error('its rows are out of order');
        }
        this.#lastRowid = rowid;
      }
      if (length > mostLocal) row.readRecord(this.#longRecord(page, at, length, mostLocal), 0, length);
      else if (at + length <= usableBytes) row.readRecord(page, at, at + length);
      else throw new RangeError();
      this.#visitor.row(row);
      if (length > mostLocal) return slot + 2;
    }
    return end;
  }

  /** The start of a long record is in its cell, and the rest in a chain of pages that each name the next. */
  #longRecord(page: Buffer, start: number, length: number, mostLocal: number): Buffer {
    const { usableBytes, pageBytes, count } = this.#pages;
    if (length > count * pageBytes) throw new Error('a row is longer than the file');
    if (length > MAX_ROW_BYTES) throw new Refusal('LIMIT_EXCEEDED', `a row has more than ${MAX_ROW_BYTES >> 20} MiB`);
    const leastLocal = Math.floor(((usableBytes - 12) * 32) / 255) - 23;
    const filling = leastLocal + ((length - leastLocal) % (usableBytes - 4));
    const local = filling <= mostLocal ? filling : leastLocal;
    const [record, overflow] = [Buffer.allocUnsafe(length), Buffer.allocUnsafe(pageBytes)];
    let next = page.readUInt32BE(start + local);
    for (let filled = page.copy(record, 0, start, start + local); filled < length; next = overflow.readUInt32BE()) {
      filled += this.#pages.readInto(overflow, this.#visit(next)).copy(record, filled, 4, usableBytes);
    }
    return record;
  }

  /** A page that is reached twice would double rows, or make the walk endless. */
  #visit(page: number): number {
    const bits = this.#seen.get(page >>> 15) ?? new Uint8Array(1 << 12);
    this.#seen.set(page >>> 15, bits);
    const [at, bit] = [(page >>> 3) & 0xfff, 1 << (page & 7)];
    if ((bits[at] as number) & bit) throw new Error(`page ${page} is used twice`);
    (bits[at] as number) |= bit;
    this.bytes += this.#pages.pageBytes;
    return page;
  }
}

/** Shows a visitor each row, in the order of their keys. Gives the bytes that it has read. */
export async function walkTree(pages: Pages, tree: Tree, visitor: Visitor, signal: AbortSignal): Promise<number> {
  const walk = new Walk(pages, tree, visitor);
  let pausedAt = 0;
  for (const cells of walk.cellsBelow([tree.root], 0, 0)) {
    for (let slot = cells.start; slot < cells.end; ) {
      slot = walk.readRows(cells, slot);
      const waiting = visitor.afterRows?.();
      if (waiting) await waiting;
      if (walk.bytes - pausedAt < BYTES_BETWEEN_PAUSES) continue;
      pausedAt = walk.bytes;
      await nextTurn();
      throwIfCancelled(signal);
    }
  }
  return walk.bytes;
}
