import { isIPv6, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { SpringbokError, TtlCache, throwIfCancelled } from '../../base/index.ts';
import { ownerOfPeer, withoutIpv6Prefix } from './socket-owner.ts';
import { isLoopback } from './transport.ts';

/** A client that asks to be let in. */
export interface Caller {
  readonly socket: Socket;
  /** Aborted when the client goes away. */
  readonly signal: AbortSignal;
}

const FREE_FAILURES = 3;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;
/** A login whose turn would come later than this is refused unchecked. */
const LONGEST_WAIT_MS = 8000;
const FAILURES_KEPT_MS = 15 * 60_000;
const MAX_CLIENTS = 10_000;

/** A host can choose any address of its IPv6 network, and all of a machine's users share loopback. */
async function clientOf(socket: Socket): Promise<string> {
  const address = withoutIpv6Prefix(socket.remoteAddress);
  if (isLoopback(address)) return `uid ${process.platform === 'linux' ? await ownerOfPeer(socket) : ''}`;
  if (!isIPv6(address)) return address;
  const [head = [], tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  return [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail].slice(0, 4).join(':');
}

/**
 * Slows guessing. One client's logins to one account are checked in turn, with a growing pause after each wrong one.
 * The pause comes before the next check, so neither asking in parallel nor hanging up early tells anything sooner.
 */
export class LoginThrottle {
  readonly #failures = new TtlCache<{ count: number; nextCheckAt: number }>(FAILURES_KEPT_MS, MAX_CLIENTS);
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  /** Gives what `isRight` gives, when its turn has come. */
  async check(account: string, { socket, signal }: Caller, isRight: () => Promise<boolean>): Promise<boolean> {
    const key = `${await clientOf(socket)}/${account}`;
    const deadline = performance.now() + LONGEST_WAIT_MS;
    const outcome = Promise.resolve(this.#lastInLine.get(key)).then(async () => {
      const { count = 0, nextCheckAt = 0 } = this.#failures.get(key) ?? {};
      if (nextCheckAt > deadline)
        throw new SpringbokError('UNAVAILABLE', 'There have been too many wrong logins. Try again in a few seconds');
      const pause = nextCheckAt - performance.now();
      if (pause > 0) await sleep(pause, undefined, { signal });
      throwIfCancelled(signal);
      if (await isRight()) return true;
      const delay = count < FREE_FAILURES ? 0 : FIRST_DELAY_MS * 2 ** (count - FREE_FAILURES);
      this.#failures.set(key, { count: count + 1, nextCheckAt: performance.now() + Math.min(delay, LONGEST_DELAY_MS) });
      return false;
    });
    const ended = outcome.catch(() => undefined);
    this.#lastInLine.set(key, ended);
    return outcome.finally(() => this.#lastInLine.get(key) === ended && this.#lastInLine.delete(key));
  }
}
