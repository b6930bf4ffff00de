import type { Duplex } from 'node:stream';
import { SpringbokError } from '../../base/errors.ts';
import { ApplicationException, ApplicationFailure, encodeMessage, FAILURE, KIND, openMessage } from './message.ts';
import { readMessages } from './message-splitter.ts';
import { DeclaredException, type Method } from './method.ts';
import { malformed } from './wire.ts';

/**
 * Calls methods over an unframed socket, one after another. A `DeclaredException` or an `ApplicationException` leaves
 * it usable, and any other failure destroys the socket. To cancel a call or time it out, destroy the socket.
 */
export class ThriftClient {
  readonly #socket: Duplex;
  readonly #replies: AsyncGenerator<Buffer>;
  #lastCall: Promise<unknown> = Promise.resolve();
  #sequence = 0;

  constructor(socket: Duplex, maxReplyBytes: number) {
    this.#socket = socket;
    // A failure between calls must not end the process. The next call reports it.
    socket.on('error', () => undefined);
    this.#replies = readMessages(socket, maxReplyBytes);
  }

  call<Args, Result>(method: Method<Args, Result>, args: NoInfer<Args>): Promise<Result> {
    const result = this.#lastCall.then(() => this.#exchange(method, args));
    this.#lastCall = result.catch((error: unknown) => {
      if (!(error instanceof DeclaredException || error instanceof ApplicationException)) this.#socket.destroy();
    });
    return result;
  }

  async #exchange<Args, Result>(method: Method<Args, Result>, args: Args): Promise<Result> {
    const { name } = method;
    const sequence = ++this.#sequence;
    this.#socket.write(encodeMessage({ kind: KIND.call, name, sequence }, method.args, args));
    const next = await this.#replies.next();
    if (next.done)
      throw new SpringbokError('UNAVAILABLE', `The server closed the connection without answering ${name}`);
    const reply = openMessage(next.value);
    if (reply.kind === KIND.exception) {
      const { type = 0, message = `${name} failed` } = ApplicationFailure.read(reply.body);
      throw new ApplicationException(type, message);
    }
    if (reply.kind !== KIND.reply || reply.name !== name || reply.sequence !== sequence) {
      throw malformed(`it does not answer ${name}`);
    }
    const { success, ...thrown } = method.result.read(reply.body);
    for (const [exception, { message }] of Object.entries<{ message?: string }>(thrown)) {
      throw new DeclaredException(exception, message ?? exception);
    }
    if (success !== undefined || method.returnsNothing) return success as Result;
    throw new ApplicationException(FAILURE.missingResult, `${name} gave no result`);
  }
}
