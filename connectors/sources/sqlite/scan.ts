import type { Connector } from '../../contracts/connector.ts';
import { type SendRows, type StreamedPiece, streamBatches } from '../../formats/stream-batches.ts';
import { alsoAllowing } from '../../storage/access/access.ts';
import { storedFile } from '../../storage/index.ts';
import { ValueCollector } from './builders.ts';
import type { DeclaredColumn } from './create-table.ts';
import type { Database } from './database.ts';
import { type Pages, withPagesAt } from './pages.ts';
import type { Row } from './row.ts';
import { feederOf } from './schema.ts';
import { type Tree, walkTree } from './tree.ts';

const BATCH_VALUES = 1 << 17;
const BATCH_BYTES = 8 << 20;

export interface SqliteScan {
  readonly database: Database;
  /** Set for a source of the server's operator, which clients read whatever else they may. */
  readonly isOpened: boolean;
  readonly tree: Tree;
  readonly columns: ReadonlyArray<DeclaredColumn & { readonly type: string }>;
}

export interface SqlitePart extends Pick<Tree, 'branches'> {
  readonly rows: number;
}

async function sendRows(
  { tree, columns }: SqliteScan,
  parts: readonly SqlitePart[],
  pages: Pages,
  send: SendRows,
  signal: AbortSignal,
): Promise<void> {
  const batchRows = Math.ceil(BATCH_VALUES / Math.max(4, columns.length));
  const collectors = columns.map((column) => new ValueCollector(column, pages.encoding));
  const feeders = columns.map((column, index) => feederOf(column, pages.encoding, collectors[index] as ValueCollector));
  let rows = 0;
  const flush = (): Promise<void> => {
    const [data, count] = [collectors.map((collector) => collector.take()), rows];
    rows = 0;
    return send(data, count);
  };
  const visitor = {
    row(row: Row): void {
      rows++;
      for (const feed of feeders) feed(row);
    },
    afterRows: (): Promise<void> | undefined =>
      rows >= batchRows || collectors.reduce((sum, { builder }) => sum + builder.byteLength, 0) >= BATCH_BYTES
        ? flush()
        : undefined,
  };
  for (const { branches } of parts) await walkTree(pages, { ...tree, branches }, visitor, signal);
  await flush();
}

export const connector: Connector<SqliteScan, SqlitePart> = {
  async open(scan, parts, context) {
    const { database, isOpened, columns } = scan;
    const reader = isOpened ? alsoAllowing(context, storedFile(database.file).location) : context;
    const path = await context.cache.fetch(database.file, undefined, reader);
    const piece: StreamedPiece = {
      fileNumber: 0,
      emptyColumns: columns.map((column) => new ValueCollector(column, 'utf-8').take()),
      estimatedRows: parts.reduce((sum, { rows }) => sum + rows, 0),
      produce: (send) => withPagesAt(database, path, (pages) => sendRows(scan, parts, pages, send, context.signal)),
    };
    return streamBatches({ columns }, [piece], context);
  },
};
