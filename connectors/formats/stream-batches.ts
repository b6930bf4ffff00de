import { type Data, Int32, makeData } from 'apache-arrow';
import { batchOf } from '../batch-builder.ts';
import type { ReadContext } from '../contracts/context.ts';
import { FILE_NUMBER } from './cut-evenly.ts';
import type { FormatRead } from './format.ts';

/** Some rows of one file. */
export interface FileBatch {
  /** The requested columns, of which there may be none. */
  readonly columns: readonly Data[];
  readonly rows: number;
  readonly fileNumber: number;
  /** Called when the columns' memory may be used again. */
  readonly onRelease?: () => void;
}

export interface FileBatches {
  /** No rows, with the Arrow types of every batch. */
  readonly emptyColumns: readonly Data[];
  readonly metadata?: ReadonlyArray<Map<string, string> | undefined>;
  readonly estimatedRows: number;
  /** As in `BatchSource`. */
  produce(send: (batch: FileBatch) => Promise<void>): Promise<void>;
}

/** The SELECT that `Format.open` gives, over batches that are decoded while the query runs. */
export function streamBatches(
  read: Pick<FormatRead<unknown, unknown>, 'columns' | 'fileNumbers'>,
  { emptyColumns, metadata, estimatedRows, produce }: FileBatches,
  context: ReadContext,
): Promise<string> {
  const isNumbered = read.fileNumbers !== undefined || read.columns.length === 0;
  const numbered = ({ columns, rows, fileNumber }: FileBatch): readonly Data[] =>
    isNumbered ? [...columns, makeData({ type: new Int32(), data: new Int32Array(rows).fill(fileNumber) })] : columns;
  const stream = context.createBatchStream({
    columns: isNumbered ? [...read.columns, FILE_NUMBER] : read.columns,
    emptyBatch: batchOf(numbered({ columns: emptyColumns, rows: 0, fileNumber: 0 }), metadata),
    estimatedRows,
    produce: (send) => produce((batch) => send(numbered(batch), batch.onRelease)),
  });
  return stream.open();
}
