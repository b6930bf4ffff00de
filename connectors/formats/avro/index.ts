import { type Field, messageOf, parseType, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import { buildBatch, valueTypeOf } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { ByteRange } from '../../storage/storage.ts';
import { cutEvenly, FILE_NUMBER, type Run, runsOf } from '../cut-evenly.ts';
import type { Format, FormatRead } from '../format.ts';
import { countOption } from '../text/options.ts';
import { readBlocks, readHeader } from './container.ts';
import { Cursor } from './cursor.ts';
import { fileError, LimitError } from './errors.ts';
import { evolveRecord } from './evolution.ts';
import { type AvroLayout, type AvroProfile, merge, parsedSchema } from './merge.ts';
import { recordReader } from './readers.ts';
import { fieldIdsOf } from './sql-types.ts';

const PIECE_BYTES = 16 << 20;
/** A batch is decoded and built in one go, so these limits bound how long the event loop waits. */
const BATCH_ROWS = 8192;
const BATCH_BYTES = 512 << 10;
const POSITION = { name: 'springbok_position', type: 'BIGINT' };

export const format: Format<AvroProfile, AvroLayout, ByteRange> = {
  optionNames: ['piece_size'],
  inspectsWholeFile: false,
  givesPositions: true,

  async inspect(file, options, context) {
    const pieceBytes = countOption(options, 'piece_size', 1) ?? PIECE_BYTES;
    try {
      const { schema, writerZone, rowsPerByte, syncOffset } = await readHeader(file, context);
      parsedSchema(schema);
      const estimatedRows = Math.ceil(Math.min(rowsPerByte, 1000) * (file.size - syncOffset));
      return { schema, writerZone, estimatedRows, pieceBytes };
    } catch (error) {
      throw fileError(file.location, error);
    }
  },

  merge,
  split: ({ file, profile }) => cutEvenly(file, profile.pieceBytes),
  fieldIds: ({ schema }) => fieldIdsOf(parsedSchema(schema)),
  open: openAvro,
};

async function* rowBatches(
  { file, range }: Run<ByteRange>,
  fields: Field[],
  { readerSchemas }: AvroLayout,
  context: ReadContext,
): AsyncGenerator<unknown[][]> {
  const header = await readHeader(file, context);
  const readRow = recordReader(evolveRecord(header.record, readerSchemas.map(parsedSchema)).fields, fields);
  let batch: unknown[][] = [];
  let batchBytes = 0;
  for await (const { offset, rows, packed } of readBlocks(file, header, range, context)) {
    try {
      const cursor = new Cursor(await header.codec(packed, file.location));
      cursor.claimItems(rows);
      for (let row = 0; row < rows; row++) {
        const start = cursor.position;
        batch.push(readRow(cursor));
        batchBytes += cursor.position - start;
        if (batch.length < BATCH_ROWS && batchBytes < BATCH_BYTES) continue;
        yield batch;
        [batch, batchBytes] = [[], 0];
      }
      if (cursor.position !== cursor.bytes.length) throw new Error('bytes are left after the last row');
    } catch (error) {
      if (error instanceof SpringbokError || error instanceof LimitError) throw error;
      throw new Error(`in the block at byte ${offset}, ${messageOf(error)}`, { cause: error });
    }
  }
  if (batch.length > 0) yield batch;
}

/** Blocks state their rows, so none is unpacked. */
async function rowsBefore({ file, range }: Run<ByteRange>, context: ReadContext): Promise<number> {
  if (range.start === 0) return 0;
  const blocks = readBlocks(file, await readHeader(file, context), { start: 0, end: range.start }, context);
  let count = 0;
  for await (const { rows } of blocks) count += rows;
  return count;
}

async function openAvro(read: FormatRead<AvroLayout, ByteRange>, context: ReadContext): Promise<string> {
  const fields = read.columns.map(({ name, type }) => ({ name, type: parseType(type) }));
  const numbered = read.fileNumbers !== undefined || fields.length === 0;
  const columns = [...read.columns, ...(numbered ? [FILE_NUMBER] : []), ...(read.withPositions ? [POSITION] : [])];
  const carriers = columns.map(({ type }) => valueTypeOf(parseType(type)));
  const buffer = context.createRowBuffer(columns);
  for (const run of runsOf(read)) {
    try {
      let position = read.withPositions ? await rowsBefore(run, context) : 0;
      for await (const rows of rowBatches(run, fields, read.layout, context)) {
        if (numbered) for (const row of rows) row.push(run.fileNumber);
        if (read.withPositions) for (const row of rows) row.push(position++);
        await buffer.append(buildBatch(carriers, rows));
        context.metrics.rowsScanned += rows.length;
        throwIfCancelled(context.signal);
      }
    } catch (error) {
      throw fileError(run.file.location, error);
    }
  }
  return buffer.seal();
}
