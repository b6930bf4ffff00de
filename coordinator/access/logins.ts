import { createHmac, randomBytes } from 'node:crypto';
import { denied, invalid, Semaphore, throwIfCancelled } from '../../base/index.ts';
import {
  bearerOf,
  type Caller,
  ClusterSecret,
  checkOwnClient,
  LoginThrottle,
  WRONG_SECRET,
} from '../../impalad/index.ts';
import { hashToken, isPasswordOf, PASSWORD_HASH, TOKEN_HASH } from './credentials.ts';
import { OPERATOR, type Principal } from './principal.ts';

/** By name, the hashes that `springbok hash-password` and `springbok new-token` print. */
export type Users = Readonly<Record<string, { readonly password?: string; readonly token?: string }>>;

/** The name goes to HDFS as it is. */
const USER_NAME = /^[A-Za-z_][\w.-]{0,63}$/;
/** Each check takes a thread that file reads need too. */
const PARALLEL_PASSWORD_CHECKS = 1;
const WRONG_PASSWORD = 'The user name or password is wrong';

const userNamed = (name: string): Principal => ({ kind: 'user', name });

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
  readonly #secret: ClusterSecret | undefined;
  readonly #throttle = new LoginThrottle();
  readonly #users: ReadonlyMap<string, Users[string]>;
  readonly #nameByToken = new Map<string, string>();
  readonly #checks = new Semaphore(PARALLEL_PASSWORD_CHECKS);
  /** Each statement logs in anew, so a password that was right is known again by a fast keyed hash. */
  readonly #knownPasswords = new Map<string, string>();
  readonly #key = randomBytes(32);

  constructor(secret: string | undefined, users: Users = {}) {
    this.#secret = secret ? new ClusterSecret(secret) : undefined;
    this.#users = new Map(Object.entries(users));
    for (const [name, user] of this.#users) {
      const problem =
        problemWith(name, user) ?? (this.#nameByToken.has(user.token ?? '') ? "has another user's token" : undefined);
      if (problem) invalid(`The user '${name}' ${problem}`);
      if (user.token) this.#nameByToken.set(user.token, name);
    }
    if (this.#users.size > 0 && !secret)
      invalid('A coordinator with users needs a cluster secret: set SPRINGBOK_SECRET');
  }

  /** Without logins, the caller must be the user who runs this process. */
  get areNeeded(): boolean {
    return this.#secret !== undefined;
  }

  /** Tells whom an Authorization header stands for. */
  async identify(authorization: string, caller: Caller): Promise<Principal> {
    const basic = /^basic (.*)$/is.exec(authorization)?.[1];
    if (basic !== undefined) {
      const [, name = '', password = ''] = /^([^:]*):(.*)$/s.exec(Buffer.from(basic, 'base64').toString()) ?? [];
      return (await this.#isPassword(name, password, caller)) ? userNamed(name) : denied(WRONG_PASSWORD);
    }
    if (!this.#secret) return checkOwnClient(caller.socket).then(() => OPERATOR);
    const bearer = bearerOf(authorization);
    // A token is too long to be guessed, so a right one never waits.
    const name = this.#nameByToken.get(hashToken(bearer));
    if (name) return userNamed(name);
    if (await this.#secret.matches(bearer, caller)) return OPERATOR;
    denied(`The ${this.#users.size > 0 ? 'login (--user), token (SPRINGBOK_TOKEN) or ' : ''}${WRONG_SECRET}`);
  }

  /** As `identify`, where one field holds a password, a token or the cluster secret. The last two need no name. */
  async identifyAny(name: string, credential: string, caller: Caller): Promise<Principal> {
    if (!this.#secret) return this.identify('', caller);
    let user = this.#nameByToken.get(hashToken(credential));
    const isPassword = async (): Promise<boolean> => {
      if (await this.#isPassword(name, credential, caller)) user = name;
      return user !== undefined;
    };
    if (user === undefined && (await this.#secret.matches(credential, caller, isPassword))) return OPERATOR;
    return userNamed(user ?? denied(WRONG_PASSWORD));
  }

  async #isPassword(name: string, password: string, caller: Caller): Promise<boolean> {
    const mark = createHmac('sha256', this.#key).update(password).digest('base64');
    const check = async (): Promise<boolean> => {
      throwIfCancelled(caller.signal);
      return isPasswordOf(this.#users.get(name)?.password, password);
    };
    const isRight = await this.#throttle.check(
      USER_NAME.test(name) ? name : '',
      caller,
      async () => this.#knownPasswords.get(name) === mark || this.#checks.run(check),
    );
    if (isRight) this.#knownPasswords.set(name, mark);
    return isRight;
  }
}
