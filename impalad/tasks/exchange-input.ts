import type { RecordBatch } from 'apache-arrow';
import { concatenate, runAll } from '../../base/concurrency.ts';
import type { ReadContext } from '../../connectors/index.ts';
import type { ExchangeInput, Pull } from '../protocol.ts';

export type PullRows = (pull: Pull, signal: AbortSignal) => AsyncIterable<RecordBatch>;

/** Streams the pulls in their order, with about one task open on each daemon. Under a limit it starts with one task. */
function pullInOrder(
  { pulls, limit }: ExchangeInput,
  pullRows: PullRows,
  signal: AbortSignal,
): AsyncIterable<RecordBatch> {
  const daemons = new Set(pulls.map(({ from }) => from.name)).size;
  const streams = pulls.map((pull) => (pullSignal: AbortSignal) => pullRows(pull, pullSignal));
  return concatenate(streams, (ended) => (Number.isFinite(limit) ? Math.min(daemons, 2 ** ended) : daemons), signal);
}

/** Lands the rows of other tasks in the kernel, and gives a SELECT of them. A slow kernel holds the senders back. */
export async function openExchange(input: ExchangeInput, context: ReadContext, pullRows: PullRows): Promise<string> {
  const buffer = context.kernel.createRowBuffer(input.columns.map((name) => ({ name })));
  context.onCleanUp(() => buffer.drop());
  if (input.ordered) {
    const { limit = Infinity } = input;
    for await (const batch of pullInOrder(input, pullRows, context.signal)) {
      await buffer.append(batch);
      if (buffer.rowCount >= limit) break;
    }
  } else {
    await runAll(input.pulls, context.signal, async (pull, signal) => {
      for await (const batch of pullRows(pull, signal)) await buffer.append(batch);
    });
  }
  return buffer.seal();
}
