import { once } from 'node:events';
import type { Writable } from 'node:stream';
import type { RecordBatch } from 'apache-arrow';
import {
  type ErrorCode,
  KernelError,
  type KernelFailure,
  SpringbokError,
  sumBy,
  toSpringbokError,
} from '../../base/index.ts';
import { decodeBatch, encodeBatch } from '../../kernel/index.ts';

/**
 * A stream of rows is a run of frames: a 32-bit kind, a 32-bit length, and the payload. A batch's payload is an Arrow
 * IPC stream and any other is JSON. The last frame is an end, with the row count, or an error. Arrow alone would let a
 * stream that is cut between batches pass as a short result.
 */
const KIND = { batch: 1, message: 2, end: 3, error: 4 } as const;
const HEADER_BYTES = 8;
/** A batch has several pieces for each column, and each write becomes a chunk of HTTP. Copying this much costs less. */
const MAX_JOINED_BYTES = 1 << 17;

export const FRAMES_CONTENT_TYPE = 'application/vnd.springbok.frames';

export interface ErrorBody {
  readonly code: ErrorCode;
  readonly message: string;
  readonly kernel?: KernelFailure;
}

export type StreamItem<Message> = { readonly batch: RecordBatch } | { readonly message: Message };

export function errorBody(error: unknown): ErrorBody {
  const { code, message } = toSpringbokError(error);
  if (!(error instanceof KernelError)) return { code, message };
  return { code, message, kernel: { kind: error.kind, problem: error.problem, excerpt: error.excerpt } };
}

export function errorFromBody({ code, message, kernel }: ErrorBody): SpringbokError {
  return kernel ? new KernelError(code, kernel) : new SpringbokError(code, message);
}

function writeFrame(output: Writable, kind: number, pieces: readonly Uint8Array[]): boolean {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32LE(kind, 0);
  const length = sumBy(pieces, (piece) => piece.length);
  header.writeUInt32LE(length, 4);
  if (length <= MAX_JOINED_BYTES) return output.write(Buffer.concat([header, ...pieces]));
  output.cork();
  const hasRoom = [header, ...pieces].map((piece) => output.write(piece)).at(-1) ?? true;
  output.uncork();
  return hasRoom;
}

const json = (value: unknown): Uint8Array[] => [Buffer.from(JSON.stringify(value))];

/** Writes with back-pressure, and ends the output. A failure of `items` becomes the last frame. */
export async function writeFrames<Message>(
  output: Writable,
  items: AsyncIterable<StreamItem<Message>>,
  signal: AbortSignal,
): Promise<void> {
  let rows = 0;
  try {
    for await (const item of items) {
      if ('batch' in item) rows += item.batch.numRows;
      const hasRoom =
        'batch' in item
          ? writeFrame(output, KIND.batch, encodeBatch(item.batch))
          : writeFrame(output, KIND.message, json(item.message));
      if (!hasRoom) await once(output, 'drain', { signal });
    }
    writeFrame(output, KIND.end, json({ rows }));
  } catch (error) {
    writeFrame(output, KIND.error, json(errorBody(error)));
  }
  output.end();
}

async function* splitFrames(input: AsyncIterable<Uint8Array>): AsyncGenerator<{ kind: number; payload: Buffer }> {
  let kind: number | undefined;
  let target = Buffer.allocUnsafeSlow(HEADER_BYTES);
  let filled = 0;
  for await (const chunk of input) {
    for (let offset = 0; offset < chunk.length; ) {
      const count = Math.min(target.length - filled, chunk.length - offset);
      target.set(chunk.subarray(offset, offset + count), filled);
      offset += count;
      filled += count;
      if (filled < target.length) break;
      if (kind !== undefined) yield { kind, payload: target };
      // A payload has a buffer of its own, so that Arrow's values are aligned.
      [kind, target] =
        kind === undefined
          ? [target.readUInt32LE(0), Buffer.allocUnsafeSlow(target.readUInt32LE(4))]
          : [undefined, Buffer.allocUnsafeSlow(HEADER_BYTES)];
      filled = 0;
    }
  }
}

export async function* readFrames<Message>(
  input: AsyncIterable<Uint8Array>,
  sender: string,
): AsyncGenerator<StreamItem<Message>> {
  let rows = 0;
  let rowsSent: number | undefined;
  for await (const { kind, payload } of splitFrames(input)) {
    if (kind === KIND.batch) {
      const batch = decodeBatch(payload);
      rows += batch.numRows;
      yield { batch };
      continue;
    }
    const body: unknown = JSON.parse(payload.toString());
    if (kind === KIND.error) throw errorFromBody(body as ErrorBody);
    if (kind === KIND.end) rowsSent = (body as { rows: number }).rows;
    else yield { message: body as Message };
  }
  if (rowsSent !== rows) throw new SpringbokError('UNAVAILABLE', `The rows from ${sender} ended early`);
}
