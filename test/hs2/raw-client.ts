import { once } from 'node:events';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { onTestFinished } from 'vitest';
import * as t from '../../connectors/thrift/index.ts';
import { OperationHandle, SessionHandle } from '../../coordinator/servers/hs2/protocol.ts';
import { frameHeader, withoutFrames } from '../../coordinator/servers/hs2/sasl.ts';
import { SocketReader } from '../../coordinator/servers/kit/socket-reader.ts';

const { optional, required, struct } = t;
const Status = struct({ code: required(1, t.i32), message: optional(5, t.string) });
const Numbers = struct({ bigints: optional(5, struct({ values: required(1, t.list(t.i64)) })) });
const session = required(1, SessionHandle);
const operation = required(1, OperationHandle);

const CALLS = {
  OpenSession: [
    { version: required(1, t.i32), options: optional(4, t.map(t.string, t.string)) },
    { session: optional(3, SessionHandle) },
  ],
  CloseSession: [{ session }, {}],
  ExecuteStatement: [
    { session, sql: required(2, t.string), isAsync: optional(4, t.bool) },
    { operation: optional(2, OperationHandle) },
  ],
  GetOperationStatus: [
    { operation },
    { state: optional(2, t.i32), message: optional(5, t.string), rowsWritten: optional(11, t.i64) },
  ],
  FetchResults: [
    { operation, orientation: optional(2, t.i32), size: required(3, t.i64) },
    { hasMore: optional(2, t.bool), rows: optional(3, struct({ columns: required(3, t.list(Numbers)) })) },
  ],
  CancelOperation: [{ operation }, {}],
  CloseOperation: [{ operation }, {}],
};

export const saslMessage = (status: number, text: string) =>
  Buffer.concat([Buffer.of(status), frameHeader(Buffer.from(text)), Buffer.from(text)]);

export function openSocket(port: number) {
  const socket = connect(port, '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  return socket;
}

/** A client for what the real ones never do. With `login`, it speaks SASL PLAIN. */
export async function rawClient(port: number, login?: string) {
  const socket = openSocket(port);
  await once(socket, 'connect');
  let stream: Duplex = socket;
  if (login !== undefined) {
    const reader = new SocketReader(socket);
    socket.write(Buffer.concat([saslMessage(1, 'PLAIN'), saslMessage(2, login)]));
    const header = await reader.read(5);
    if (header[0] !== 5) throw new Error(String(await reader.read(header.readUInt32BE(1))));
    stream = Duplex.from({
      readable: withoutFrames(reader),
      async writable(messages: AsyncIterable<Buffer>) {
        for await (const message of messages) socket.write(Buffer.concat([frameHeader(message), message]));
      },
    });
  }
  const client = new t.ThriftClient(stream, 2 ** 28);
  async function call(name: keyof typeof CALLS, request: object) {
    const [fields, reply] = CALLS[name];
    const method = t.method(
      name,
      { request: required(1, struct(fields)) },
      struct({ ...reply, status: required(1, Status) }),
    );
    const result = await client.call(method, { request });
    if (result.status.code !== 0) throw new Error(result.status.message);
    return result;
  }
  const { session } = await call('OpenSession', { version: 5 });
  const start = async (sql: string, isAsync = true) =>
    (await call('ExecuteStatement', { session, sql, isAsync })).operation;
  async function fetch(operation: unknown, size: number) {
    const { rows, hasMore } = await call('FetchResults', { operation, size: BigInt(size) });
    return { values: rows.columns[0].bigints.values, hasMore };
  }
  return { socket, session, call, start, fetch };
}
