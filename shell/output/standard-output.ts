import type { Chunk } from '../../coordinator/results/exporter.ts';
import { causeOf } from '../messages.ts';
import { colorsFor, sizeOf } from '../terminal/terminal.ts';
import type { TableScreen } from './fitted-table.ts';

/** The reader has all that it wants, as in `| head`. That is no failure. */
export class OutputClosed extends Error {}

// Each write hears of its own failure.
process.stdout.on('error', () => undefined);

function write(chunk: Chunk, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) return giveUp();
    signal.addEventListener('abort', giveUp, { once: true });
    process.stdout.write(chunk, (error?: NodeJS.ErrnoException | null) => {
      signal.removeEventListener('abort', giveUp);
      // A terminal takes its text at once, so Ctrl-C is noticed only if the event loop gets a turn.
      if (!error) setImmediate(resolve);
      else if (error.code === 'EPIPE' || error.code === 'ECONNRESET') reject(new OutputClosed());
      else reject(new Error(`Cannot write the result: ${causeOf(error)}`));
    });
  });
}

/** Waits for the reader to take each chunk, which holds the query back, but not past a cancellation. */
export async function print(chunks: Iterable<Chunk>, signal: AbortSignal): Promise<void> {
  for (const chunk of chunks) if (chunk.length > 0) await write(chunk, signal);
}

/** Measures the terminal anew for each table. */
export function tableScreen(isAtPrompt: boolean): () => TableScreen {
  const advice = isAtPrompt ? 'End with \\G to see everything.' : 'Add -E to see everything.';
  return () => ({ width: sizeOf(process.stdout).columns, colors: colorsFor(process.stdout), advice });
}
