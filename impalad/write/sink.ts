import type { ReadContext } from '../../connectors/context.ts';
import { SpringbokError } from '../../kernel/index.ts';

/** Where a task's rows are written, as plain JSON. */
export interface Sink {
  readonly kind: string;
}

/** Writes the rows of `select`, and gives a SELECT of what was written. */
export async function writeToSink(_select: string, sink: Sink, _context: ReadContext): Promise<string> {
  throw new SpringbokError('UNSUPPORTED', `There is no sink of the kind ${sink.kind}`);
}
