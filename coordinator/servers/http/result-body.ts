import { once } from 'node:events';
import { throwIfCancelled } from '../../../base/index.ts';
import type { Call } from '../../../impalad/index.ts';
import type { Chunk } from '../../results/exporter.ts';

/** A result that fails within this much still gets the status of its error. */
const HELD_BYTES = 1 << 20;

/** Resolves when the client has room for more. */
export async function send({ response, signal }: Call, chunk: Chunk): Promise<void> {
  throwIfCancelled(signal);
  if (!response.write(chunk)) await once(response, 'drain', { signal });
}

/**
 * A response that is whole only once `end` is called. Until then its last byte is always held back, so it never stops
 * between two Arrow batches, where a reader would take it for complete.
 */
export class ResultBody {
  readonly #call: Call;
  readonly #contentType: string;
  #held: Uint8Array[] = [];
  #heldBytes = 0;

  constructor(call: Call, mediaType: string) {
    this.#call = call;
    this.#contentType = mediaType.startsWith('text/') ? `${mediaType}; charset=utf-8` : mediaType;
  }

  readonly write = async (chunk: Chunk): Promise<void> => {
    const { response } = this.#call;
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    this.#held.push(bytes);
    this.#heldBytes += bytes.length;
    if (!response.headersSent && this.#heldBytes <= HELD_BYTES) return;
    if (!response.headersSent) response.writeHead(200, { 'content-type': this.#contentType });
    const all = Buffer.concat(this.#held);
    this.#held = [all.subarray(-1)];
    await send(this.#call, all.subarray(0, -1));
  };

  /** A header, or a trailer once the headers have gone out. */
  readonly tell = (notice: string): void => {
    const { response } = this.#call;
    if (response.headersSent) response.addTrailers({ 'springbok-notice': notice });
    else response.setHeader('springbok-notice', notice);
  };

  end(): void {
    const { response } = this.#call;
    if (!response.headersSent) response.setHeader('content-type', this.#contentType);
    response.end(Buffer.concat(this.#held));
  }

  /** Ends text that has failed with words that its parser will refuse. */
  spoil(words: string): void {
    const { response } = this.#call;
    if (response.headersSent) response.write(Buffer.concat([...this.#held, Buffer.from(words)]));
  }
}
