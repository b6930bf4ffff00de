import { parentPort } from 'node:worker_threads';
import { messageOf, SpringbokError } from '../../../../kernel/errors.ts';
import { chunksOf, type WorkerReply, type WorkerRequest } from '../protocol.ts';
import { chooseSheet, describeSheets } from './sheets.ts';
import { buildTable } from './table.ts';
import { openWorkbook, unreadable } from './workbook.ts';

// SheetJS prints remarks on styles that it does not know, which would end up among a query's results.
console.log = console.error = (): void => {};

async function replyTo({ path, location, question }: WorkerRequest): Promise<WorkerReply> {
  try {
    const workbook = await openWorkbook(path, location);
    if (question.kind === 'sheets') return { answer: describeSheets(workbook) };
    return { answer: buildTable(chooseSheet(workbook, question.selection.sheet), question.selection) };
  } catch (error) {
    const known = error instanceof SpringbokError ? error : unreadable(location, messageOf(error));
    return { error: { code: known.code, message: known.message } };
  }
}

function buffersOf(reply: WorkerReply): ArrayBuffer[] {
  if ('error' in reply || Array.isArray(reply.answer)) return [];
  return chunksOf(reply.answer).flatMap(
    ({ data, valueOffsets }) => [data.buffer, valueOffsets.buffer] as ArrayBuffer[],
  );
}

parentPort?.on('message', async (request: WorkerRequest) => {
  const reply = await replyTo(request);
  parentPort?.postMessage(reply, buffersOf(reply));
});
