import { parentPort } from 'node:worker_threads';
import { messageOf, SpringbokError } from '../../../../base/errors.ts';
import { chunksOf, type WorkerReply, type WorkerRequest } from '../protocol.ts';
import { chooseSheets, describeSheets } from './sheets.ts';
import { buildTable } from './table.ts';
import { openWorkbook, unreadable } from './workbook.ts';

// SheetJS prints remarks on styles that it does not know, which would end up among a query's results.
console.log = console.error = (): void => {};

async function replyTo({ path, location, options }: WorkerRequest): Promise<WorkerReply> {
  try {
    const workbook = await openWorkbook(path, location);
    if (!options) return { sheets: describeSheets(workbook) };
    return { tables: chooseSheets(workbook, options).map((sheet) => buildTable(sheet, options)) };
  } catch (error) {
    const known = error instanceof SpringbokError ? error : unreadable(location, messageOf(error));
    return { error: { code: known.code, message: known.message } };
  }
}

parentPort?.on('message', async (request: WorkerRequest) => {
  const reply = await replyTo(request);
  const buffers = chunksOf(reply.tables ?? []).flatMap(({ data, valueOffsets }) => [data.buffer, valueOffsets.buffer]);
  parentPort?.postMessage(reply, buffers as ArrayBuffer[]);
});
