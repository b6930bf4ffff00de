import type { Socket } from 'node:net';
import { SpringbokError } from '../../../base/index.ts';

/** Reads a socket only as far as it is asked to. */
export class SocketReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(socket: Socket) {
    this.#chunks = socket[Symbol.asyncIterator]();
  }

  /** The next byte, which stays unread. Undefined at the end. */
  async peek(): Promise<number | undefined> {
    if (this.#unread.length === 0) this.#unread = (await this.#chunks.next()).value ?? this.#unread;
    return this.#unread[0];
  }

  /** The next bytes as they arrive, up to this many. */
  async *stream(length = Infinity): AsyncGenerator<Buffer> {
    for (let left = length; left > 0 && (await this.peek()) !== undefined; ) {
      const chunk = this.#unread.subarray(0, Math.min(left, this.#unread.length));
      this.#unread = this.#unread.subarray(chunk.length);
      left -= chunk.length;
      yield chunk;
    }
  }

  async read(length: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.stream(length)) chunks.push(chunk);
    const bytes = Buffer.concat(chunks);
    if (bytes.length < length) throw new SpringbokError('UNAVAILABLE', 'The connection closed within a message');
    return bytes;
  }
}
