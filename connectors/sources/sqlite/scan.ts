import { makeData, Null } from 'apache-arrow';
import { batchOf } from '../../batch-builder.ts';
import type { Connector } from '../../contracts/connector.ts';
import { alsoAllowing } from '../../storage/access/access.ts';
import { storedFile } from '../../storage/index.ts';
import { ColumnBuilder } from './builders.ts';
import type { DeclaredColumn } from './create-table.ts';
import type { Database } from './database.ts';
import { withPages } from './pages.ts';
import type { Row } from './row.ts';
import { feederOf } from './schema.ts';
import { type Tree, walkTree } from './tree.ts';

const BATCH_VALUES = 1 << 18;
const BATCH_BYTES = 8 << 20;
/** A page lists each of its rows by an offset. */
const MIN_ROW_BYTES = 2;

export interface SqliteScan {
  readonly database: Database;
  /** Set for a source of the server's operator, which clients read whatever else they may. */
  readonly isOpened: boolean;
  readonly tree: Tree;
  readonly columns: ReadonlyArray<DeclaredColumn & { readonly type: string }>;
}

export const connector: Connector<SqliteScan, Pick<Tree, 'branches'>> = {
  async open({ database, isOpened, tree, columns }, parts, context) {
    const buffer = context.createRowBuffer(columns.length > 0 ? columns : [{ name: 'row', type: 'BOOLEAN' }]);
    const reader = isOpened ? alsoAllowing(context, storedFile(database.file).location) : context;
    await withPages(database, reader, async (pages) => {
      const batchRows = Math.ceil(BATCH_VALUES / Math.max(4, columns.length));
      // A batch ends only between pages.
      const capacity = batchRows + pages.pageBytes / MIN_ROW_BYTES;
      const builders = columns.map((column) => new ColumnBuilder(column, column.type, pages.encoding, capacity));
      const feeders = columns.map((column, index) =>
        feederOf(column, pages.encoding, builders[index] as ColumnBuilder),
      );
      let rows = 0;
      const flush = async (): Promise<void> => {
        const data = builders.map((builder) => builder.take());
        await buffer.append(batchOf(data.length > 0 ? data : [makeData({ type: new Null(), length: rows })]));
        context.metrics.rowsScanned += rows;
        rows = 0;
      };
      const visitor = {
        row(row: Row): void {
          rows++;
          for (const feed of feeders) feed(row);
        },
        breathe: (): Promise<void> | undefined =>
          rows >= batchRows || builders.reduce((sum, { byteLength }) => sum + byteLength, 0) >= BATCH_BYTES
            ? flush()
            : undefined,
      };
      for (const { branches } of parts) await walkTree(pages, { ...tree, branches }, visitor, context.signal);
      await flush();
    });
    return buffer.seal();
  },
};
