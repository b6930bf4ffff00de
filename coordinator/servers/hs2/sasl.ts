import type { Socket } from 'node:net';
import { denied, messageOf } from '../../../base/index.ts';
import type { Principal } from '../../access/principal.ts';
import type { SocketReader } from '../kit/socket-reader.ts';
import type { Connection } from '../kit/socket-server.ts';

/** The first byte of each message of the handshake. */
export const SASL = { start: 1, ok: 2, bad: 3, complete: 5 } as const;

/** All that is read from a client before it has logged in. */
export const MAX_LOGIN_BYTES = 16 * 1024;

export function frameHeader(payload: Buffer): Buffer {
  const header = Buffer.alloc(4);
  header.writeUInt32BE(payload.length);
  return header;
}

function send(socket: Socket, status: number, text = ''): void {
  const payload = Buffer.from(text);
  socket.write(Buffer.concat([Buffer.of(status), frameHeader(payload), payload]));
}

async function receive(reader: SocketReader, ...statuses: readonly number[]): Promise<string> {
  const header = await reader.read(5);
  const length = header.readUInt32BE(1);
  if (!statuses.includes(header.readUInt8()) || length > MAX_LOGIN_BYTES) denied('The login is not valid SASL');
  return (await reader.read(length)).toString();
}

/** A refusal is sent to the client, and thrown. */
export async function logInWithSasl({ socket, reader, logins, signal }: Connection): Promise<Principal> {
  try {
    if ((await receive(reader, SASL.start)) !== 'PLAIN') denied('Only the PLAIN mechanism is supported');
    const credentials = await receive(reader, SASL.ok, SASL.complete);
    const [, actsAs, name = '', password = ''] =
      /^([^\0]*)\0([^\0]*)\0(.*)$/s.exec(credentials) ?? denied('The login is not valid SASL');
    if (actsAs && actsAs !== name) denied('No user may act as another');
    const principal = await logins.identifyAny(name, password, { socket, signal });
    send(socket, SASL.complete);
    return principal;
  } catch (error) {
    send(socket, SASL.bad, messageOf(error));
    throw error;
  }
}

/** After the handshake, the stream comes in frames that each start with their length. */
export async function* withoutFrames(reader: SocketReader): AsyncGenerator<Buffer> {
  while ((await reader.peek()) !== undefined) yield* reader.stream((await reader.read(4)).readUInt32BE());
}
