import { SpringbokError } from '../../base/errors.ts';
import { FIXED_SIZES, malformed, Reader, VERSION_1, WIRE, Writer } from './wire.ts';

/** As in Apache Thrift's own libraries. */
const MAX_DEPTH = 64;

/** Yields the length that the message must reach before it can go on. */
type Walk = Generator<number, void, void>;

/**
 * Cuts a stream into messages. Nothing announces a message's length, so its values are walked as they arrive. The walk
 * waits wherever the bytes run out, and so passes over each only once.
 */
export class MessageSplitter {
  readonly #maxBytes: number;
  #pending = new Writer();
  readonly #reader = new Reader(this.#pending.written);
  #walk = this.#message();
  #needed = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get isBetweenMessages(): boolean {
    return this.#pending.length === 0;
  }

  /** Gives the messages that these bytes complete. */
  *push(chunk: Buffer): Generator<Buffer> {
    this.#pending.raw(chunk);
    let bytes = this.#pending.written;
    let start = 0;
    while (bytes.length >= this.#needed) {
      this.#reader.bytes = bytes;
      const step = this.#walk.next();
      this.#needed = step.value ?? 0;
      if (!step.done) break;
      const end = this.#reader.position;
      this.#reader.position = 0;
      this.#walk = this.#message();
      yield bytes.subarray(0, end);
      bytes = bytes.subarray(end);
      start += end;
    }
    if (start === 0) return;
    this.#pending = new Writer();
    this.#pending.raw(bytes);
  }

  #checkRoom(size: number): void {
    if (size < 0) throw malformed('a length is negative');
    if (this.#reader.position + size <= this.#maxBytes) return;
    throw new SpringbokError('LIMIT_EXCEEDED', `A Thrift message is larger than ${this.#maxBytes / 2 ** 20} MiB`);
  }

  *#need(size: number): Walk {
    this.#checkRoom(size);
    if (this.#reader.position + size > this.#reader.bytes.length) yield this.#reader.position + size;
  }

  *#pass(size: number): Walk {
    yield* this.#need(size);
    this.#reader.advance(size);
  }

  *#message(): Walk {
    yield* this.#need(4);
    if (this.#reader.i32() >>> 16 !== VERSION_1) throw malformed('it is not in the binary protocol');
    // The method's name, the call's number, and the arguments or the result.
    for (const wire of [WIRE.binary, WIRE.i32, WIRE.struct]) yield* this.#value(wire, 0);
  }

  *#value(wire: number, depth: number): Walk {
    if (depth > MAX_DEPTH) {
      throw new SpringbokError('LIMIT_EXCEEDED', `A Thrift message is nested more than ${MAX_DEPTH} deep`);
    }
    const reader = this.#reader;
    const size = FIXED_SIZES.get(wire);
    if (size) yield* this.#pass(size);
    else if (wire === WIRE.binary) {
      yield* this.#need(4);
      yield* this.#pass(reader.i32());
    } else if (wire === WIRE.struct) {
      yield* this.#need(1);
      for (let field = reader.i8(); field !== WIRE.stop; field = reader.i8()) {
        yield* this.#pass(2);
        yield* this.#value(field, depth + 1);
        yield* this.#need(1);
      }
    } else if (wire === WIRE.map || wire === WIRE.list || wire === WIRE.set) {
      yield* this.#need(wire === WIRE.map ? 6 : 5);
      yield* this.#items(wire === WIRE.map ? [reader.i8(), reader.i8()] : [reader.i8()], reader.i32(), depth + 1);
    } else throw malformed(`there is no type ${wire}`);
  }

  *#items(parts: readonly number[], count: number, depth: number): Walk {
    const leastSize = count * parts.reduce((sum, part) => sum + (FIXED_SIZES.get(part) ?? 1), 0);
    if (parts.every((part) => FIXED_SIZES.has(part))) return yield* this.#pass(leastSize);
    this.#checkRoom(leastSize);
    for (let left = count; left > 0; left--) for (const part of parts) yield* this.#value(part, depth);
  }
}

/** The messages of an unframed stream. It is read only as they are asked for. */
export async function* readMessages(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  const splitter = new MessageSplitter(maxBytes);
  for await (const chunk of chunks) yield* splitter.push(chunk);
  if (!splitter.isBetweenMessages) throw new SpringbokError('UNAVAILABLE', 'The connection closed within a message');
}
