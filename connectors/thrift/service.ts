import { messageOf } from '../../base/errors.ts';
import { ApplicationException, ApplicationFailure, encodeMessage, FAILURE, KIND, openMessage } from './message.ts';
import type { Method } from './method.ts';

export interface Handler<Args = unknown, Result = unknown> {
  readonly method: Method<Args, Result>;
  handle(args: Args): Result | Promise<Result>;
}

export function handler<Args, Result>(
  method: Method<Args, Result>,
  handle: (args: Args) => NoInfer<Result> | Promise<NoInfer<Result>>,
): Handler {
  return { method, handle };
}

/** The reply to one message. Whatever fails is sent as an application exception, and the connection can go on. */
export async function answer(handlers: readonly Handler[], message: Buffer): Promise<Buffer> {
  const { kind, name, sequence, body } = openMessage(message);
  let type: number = FAILURE.protocolError;
  try {
    if (kind !== KIND.call) throw new Error('The message is not a call');
    const found = handlers.find(({ method }) => method.name === name);
    if (!found) throw new ApplicationException(FAILURE.unknownMethod, `Invalid method name: '${name}'`);
    const args = found.method.args.read(body);
    type = FAILURE.internalError;
    const success = await found.handle(args);
    return encodeMessage({ kind: KIND.reply, name, sequence }, found.method.result, { success });
  } catch (error) {
    const failure = { type: error instanceof ApplicationException ? error.type : type, message: messageOf(error) };
    return encodeMessage({ kind: KIND.exception, name, sequence }, ApplicationFailure, failure);
  }
}

/** The last reply on a stream that could not be cut into messages. Clients raise it without matching it to a call. */
export function refuse(error: unknown): Buffer {
  const failure = { type: FAILURE.protocolError, message: messageOf(error) };
  return encodeMessage({ kind: KIND.exception, name: '', sequence: 0 }, ApplicationFailure, failure);
}
