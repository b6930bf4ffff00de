import { SpringbokError } from '../../../base/index.ts';
import { answer, readMessages, refuse } from '../../../connectors/thrift/index.ts';
import { checkOwnClient } from '../../../impalad/index.ts';
import { OPERATOR } from '../../access/principal.ts';
import type { Client } from '../kit/client.ts';
import type { Connection } from '../kit/socket-server.ts';
import { catalogCalls } from './catalog-calls.ts';
import { profileCalls } from './profile-calls.ts';
import { resultCalls } from './result-calls.ts';
import { frameHeader, logInWithSasl, MAX_LOGIN_BYTES, SASL, withoutFrames } from './sasl.ts';
import { openSessionCall, sessionCalls } from './session-calls.ts';
import { statementCalls } from './statement-calls.ts';

const MAX_REQUEST_BYTES = 8 * 2 ** 20;
const BARE_THRIFT = 0x80;

const NEEDS_LOGIN =
  'This coordinator needs a login by SASL PLAIN: give impala-shell -l -u NAME, give impyla ' +
  "auth_mechanism='PLAIN', or leave auth=noSasl out of the JDBC URL";
const NOT_HTTP =
  'HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\nThis is the HiveServer2 port, which speaks binary Thrift and not HTTP\n';

async function refuseSession(connection: Connection, reason: unknown): Promise<void> {
  const { value } = await readMessages(connection.reader.stream(), MAX_LOGIN_BYTES).next();
  await connection.send(await answer([openSessionCall(() => Promise.reject(reason))], value));
}

async function answerCalls(connection: Connection, client: Client, isFramed: boolean): Promise<void> {
  const handlers = [sessionCalls, statementCalls, resultCalls, profileCalls, catalogCalls].flatMap((of) => of(client));
  const chunks = isFramed ? withoutFrames(connection.reader) : connection.reader.stream();
  const send = (reply: Buffer): Promise<void> => connection.send(...(isFramed ? [frameHeader(reply)] : []), reply);
  try {
    for await (const message of readMessages(chunks, MAX_REQUEST_BYTES)) await send(await answer(handlers, message));
  } catch (error) {
    await send(refuse(error));
  }
}

/** A client starts with a SASL handshake, or where no login is needed, may start with its first call. */
export async function converse(connection: Connection): Promise<void> {
  const refusal: unknown = connection.logins.areNeeded
    ? new SpringbokError('ACCESS_DENIED', NEEDS_LOGIN)
    : await checkOwnClient(connection.socket).catch((error: unknown) => error);
  // impyla may connect long before its first call, which is harmless where it needs no login.
  if (refusal) connection.limitLoginTime();
  const first = await connection.reader.peek();
  if (first === SASL.start) return answerCalls(connection, connection.admit(await logInWithSasl(connection)), true);
  if (first !== BARE_THRIFT) return connection.send(Buffer.from(NOT_HTTP));
  return refusal ? refuseSession(connection, refusal) : answerCalls(connection, connection.admit(OPERATOR), false);
}
