import { type Data, Int64 } from 'apache-arrow';
import { mapBounded, sumBy } from '../../base/index.ts';
import { batchOf } from '../batch-builder.ts';
import type { ReadContext } from '../contracts/context.ts';
import { dataOf } from './arrow-data.ts';
import { BatchMemory } from './batch-memory.ts';
import { FILE_NUMBER, fileNumberColumn } from './cut-evenly.ts';
import type { FormatRead } from './format.ts';
import { unionAll } from './scan-sql.ts';

/** Takes the requested columns, of which there may be none. It resolves when there is room for more. */
export type SendRows = (columns: readonly Data[], rows: number) => Promise<void>;

/** A part of one file, whose bytes are on the local disk. */
export interface StreamedPiece {
  /** No rows, with the Arrow types of every batch. Neighbours that share this array and their conversions share a stream. */
  readonly emptyColumns: readonly Data[];
  readonly metadata?: ReadonlyArray<Map<string, string> | undefined>;
  /** If the batches hold text: SQL for each requested column, over the text in its place, `f0`, `f1` and so on. */
  readonly conversions?: readonly string[] | undefined;
  readonly estimatedRows: number;
  readonly fileNumber: number;
  /** The place of its first row in its file, for a format that `givesPositions`. */
  readonly firstRow?: number;
  /** Runs each time that the SELECT does. What it takes of `memory` belongs to the next batch that it sends. */
  produce(send: SendRows, memory: BatchMemory): Promise<void>;
}

type Requested = Pick<FormatRead<unknown, unknown>, 'columns' | 'fileNumbers' | 'withPositions'>;

const POSITION = { name: 'springbok_position', type: 'BIGINT' };

function positionColumn(first: number, rows: number, memory: BatchMemory): Data {
  const bytes = memory.take(8 * rows);
  const values = new Uint32Array(bytes.buffer, bytes.byteOffset, 2 * rows);
  for (let row = 0; row < rows; row++) {
    values[2 * row] = first + row;
    values[2 * row + 1] = (first + row) / 2 ** 32;
  }
  return dataOf(new Int64(), rows, 0, undefined, { values });
}

async function streamGroup(read: Requested, pieces: readonly StreamedPiece[], context: ReadContext): Promise<string> {
  const { emptyColumns, metadata, conversions } = pieces[0] as StreamedPiece;
  const columns = conversions?.map((_, index) => ({ name: `f${index}`, type: 'VARCHAR' })) ?? read.columns;
  const isNumbered = read.fileNumbers !== undefined || columns.length === 0;
  const added = [...(isNumbered ? [FILE_NUMBER] : []), ...(read.withPositions ? [POSITION] : [])];
  const numbersOf = (rows: number, fileNumber: number, firstRow: number, memory: BatchMemory): Data[] => [
    ...(isNumbered ? [fileNumberColumn(fileNumber, rows)] : []),
    ...(read.withPositions ? [positionColumn(firstRow, rows, memory)] : []),
  ];
  const stream = context.createBatchStream({
    columns: [...columns, ...added],
    emptyBatch: batchOf([...emptyColumns, ...numbersOf(0, 0, 0, new BatchMemory())], metadata),
    estimatedRows: sumBy(pieces, ({ estimatedRows }) => estimatedRows),
    async produce(send) {
      const memory = new BatchMemory();
      for (const piece of pieces) {
        let position = piece.firstRow ?? 0;
        await piece.produce((data, rows) => {
          const numbers = numbersOf(rows, piece.fileNumber, position, memory);
          position += rows;
          context.metrics.rowsScanned += rows;
          return send([...data, ...numbers], memory.endBatch());
        }, memory);
      }
    },
  });
  const select = await stream.open();
  if (!conversions) return select;
  return `SELECT ${[...conversions, ...added.map(({ name }) => name)].join(', ')} FROM (${select})`;
}

/** The SELECT that `Format.open` gives, over batches that are decoded while the query runs. */
export async function streamBatches(
  read: Requested,
  pieces: readonly StreamedPiece[],
  context: ReadContext,
): Promise<string> {
  const groups: StreamedPiece[][] = [];
  for (const piece of pieces) {
    const last = groups.at(-1)?.[0];
    const isAlike = last?.emptyColumns === piece.emptyColumns && last.conversions?.join() === piece.conversions?.join();
    if (!isAlike) groups.push([]);
    groups.at(-1)?.push(piece);
  }
  return unionAll(await mapBounded(groups, 1, (group) => streamGroup(read, group, context)));
}
