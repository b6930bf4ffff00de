import { optional, struct } from './struct.ts';
import { i32, string, type ThriftType } from './types.ts';
import { Reader, VERSION_1, Writer } from './wire.ts';

export const KIND = { call: 1, reply: 2, exception: 3 } as const;

export interface Header {
  readonly kind: number;
  readonly name: string;
  /** A reply repeats its call's. */
  readonly sequence: number;
}

export function encodeMessage<Body>({ kind, name, sequence }: Header, type: ThriftType<Body>, body: Body): Buffer {
  const writer = new Writer();
  writer.i32((VERSION_1 << 16) | kind);
  writer.string(name);
  writer.i32(sequence);
  type.write(writer, body);
  return writer.written;
}

/** `body` stands at the message's struct. */
export function openMessage(message: Buffer): Header & { readonly body: Reader } {
  const body = new Reader(message);
  return { kind: body.i32() & 0xff, name: string.read(body), sequence: body.i32(), body };
}

export const FAILURE = { unknownMethod: 1, missingResult: 5, internalError: 6, protocolError: 7 } as const;

export const ApplicationFailure = struct({ message: optional(1, string), type: optional(2, i32) });

/** A failure that the service does not declare, such as a method that this server lacks. */
export class ApplicationException extends Error {
  override readonly name = 'ApplicationException';
  /** One of `FAILURE`, or another of Thrift's codes. */
  readonly type: number;

  constructor(type: number, message: string) {
    super(message);
    this.type = type;
  }
}
