import { createHmac, randomBytes } from 'node:crypto';
import { Semaphore, SpringbokError, throwIfCancelled } from '../../kernel/index.ts';
import { hashToken, isPasswordOf, PASSWORD_HASH, TOKEN_HASH } from './credentials.ts';

/** By name, the hashes that `springbok hash-password` and `springbok new-token` print. */
export type Users = Readonly<Record<string, { readonly password?: string; readonly token?: string }>>;

/** The name goes to HDFS as it is. */
const USER_NAME = /^[A-Za-z_][\w.-]{0,63}$/;
/** Each check takes a thread that file reads need too. */
const PARALLEL_PASSWORD_CHECKS = 1;

function problemWith(name: string, user: Users[string]): string | undefined {
  if (!USER_NAME.test(name)) return 'needs a name of letters, digits, dots, dashes and underscores';
  const { password, token, ...rest } = user ?? {};
  if (Object.keys(rest).length > 0 || !(password || token)) return 'takes a "password", a "token" or both';
  if (password !== undefined && !PASSWORD_HASH.test(password))
    return 'needs as "password" the hash that springbok hash-password prints';
  if (token !== undefined && !TOKEN_HASH.test(token))
    return 'needs as "token" the hash that springbok new-token prints';
  return undefined;
}

/** Tells who sent a request. */
export class Logins {
  readonly #secretHash: string | undefined;
  readonly #users: ReadonlyMap<string, Users[string]>;
  readonly #nameByToken = new Map<string, string>();
  readonly #checks = new Semaphore(PARALLEL_PASSWORD_CHECKS);
  /** Each statement logs in anew, so a password that was right is known again by a fast keyed hash. */
  readonly #knownPasswords = new Map<string, string>();
  readonly #key = randomBytes(32);

  constructor(secret: string | undefined, users: Users = {}) {
    this.#secretHash = secret ? hashToken(secret) : undefined;
    this.#users = new Map(Object.entries(users));
    for (const [name, user] of this.#users) {
      const problem =
        problemWith(name, user) ?? (this.#nameByToken.has(user.token ?? '') ? "has another user's token" : undefined);
      if (problem) throw new SpringbokError('INVALID_QUERY', `The user '${name}' ${problem}`);
      if (user.token) this.#nameByToken.set(user.token, name);
    }
    if (this.#users.size > 0 && !secret) {
      const message =
        'A coordinator with users needs a cluster secret, or anyone could join as a daemon: set SPRINGBOK_SECRET';
      throw new SpringbokError('INVALID_QUERY', message);
    }
  }

  /** The user's name, or undefined for the operator: whoever has the cluster secret, or anyone if there is none. */
  async identify(authorization: string, signal: AbortSignal): Promise<string | undefined> {
    const [, method = '', value = ''] = /^(\w+) (.*)$/s.exec(authorization) ?? [];
    if (/^basic$/i.test(method)) return this.#byPassword(Buffer.from(value, 'base64').toString(), signal);
    const hash = /^bearer$/i.test(method) ? hashToken(value) : '';
    if (this.#secretHash === undefined || hash === this.#secretHash) return undefined;
    const name = this.#nameByToken.get(hash);
    if (name) return name;
    const secret = 'cluster secret (SPRINGBOK_SECRET) is missing or wrong';
    throw new SpringbokError(
      'ACCESS_DENIED',
      this.#users.size > 0 ? `The login (--user), token (SPRINGBOK_TOKEN) or ${secret}` : `The ${secret}`,
    );
  }

  async #byPassword(credentials: string, signal: AbortSignal): Promise<string> {
    const [, name = '', password = ''] = /^([^:]*):(.*)$/s.exec(credentials) ?? [];
    const mark = createHmac('sha256', this.#key).update(credentials).digest('base64');
    const isKnown = (): boolean => this.#knownPasswords.get(name) === mark;
    const check = async (): Promise<boolean> => {
      throwIfCancelled(signal);
      return isKnown() || isPasswordOf(this.#users.get(name)?.password, password);
    };
    if (!isKnown() && !(await this.#checks.run(check)))
      throw new SpringbokError('ACCESS_DENIED', 'The user name or password is wrong');
    this.#knownPasswords.set(name, mark);
    return name;
  }
}
