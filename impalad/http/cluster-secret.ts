import type { Socket } from 'node:net';
import { denied } from '../../base/index.ts';
import { isSameSecret } from './admit-request.ts';
import { type Caller, LoginThrottle } from './login-throttle.ts';

export const WRONG_SECRET = 'cluster secret (SPRINGBOK_SECRET) is missing or wrong';

/** Checks the cluster secret. A person may have chosen it, so guesses are slowed. */
export class ClusterSecret {
  readonly #secret: string;
  readonly #throttle = new LoginThrottle();
  /** So that a daemon's heartbeats never wait behind wrong guesses from its host. */
  readonly #proven = new WeakSet<Socket>();

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** `isOtherLogin` says whether text that is not the secret is right all the same, and so no guess at it. */
  async matches(given: string, caller: Caller, isOtherLogin = async (): Promise<boolean> => false): Promise<boolean> {
    const isSecret = isSameSecret(given, this.#secret);
    if (isSecret && this.#proven.has(caller.socket)) return true;
    this.#proven.delete(caller.socket);
    if (given !== '') await this.#throttle.check('', caller, async () => isSecret || isOtherLogin());
    if (isSecret) this.#proven.add(caller.socket);
    return isSecret;
  }
}

export function bearerOf(authorization: string): string {
  return /^bearer (.*)$/is.exec(authorization)?.[1] ?? '';
}

/** A route's `identify` that takes only the secret. Without a secret, the server has checked the connection's user. */
export function secretGuard(secret: string | undefined): (authorization: string, caller: Caller) => Promise<undefined> {
  const guard = secret && new ClusterSecret(secret);
  return async (authorization, caller) => {
    if (guard && !(await guard.matches(bearerOf(authorization), caller))) denied(`The ${WRONG_SECRET}`);
  };
}
