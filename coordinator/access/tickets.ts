import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { denied, getOrCreate } from '../../base/index.ts';
import { hashToken } from './credentials.ts';
import { OPERATOR, type Principal, userNameOf } from './principal.ts';

/** Of one user's tickets. They expire by the wall clock, which goes on while the machine sleeps. */
const LIMITS = { max: 10_000, ttl: 12 * 3600_000, ttlResolution: 0, perf: { now: () => Date.now() } };
const TICKET = /^ticket:([\w.-]*):[\w-]{43}$/;

/** A page keeps a ticket in place of a password. A restart voids them all. */
export class Tickets {
  /** For each user, the hashes of the valid tickets. The operator's name is empty. */
  readonly #hashes = new Map<string, LRUCache<string, true>>();

  /** A login by a ticket gets that ticket again, so that none outlives its time or its sign-out. */
  issue(principal: Principal, bearer: string): string {
    if (TICKET.test(bearer)) return bearer;
    const user = userNameOf(principal) ?? '';
    const ticket = `ticket:${user}:${randomBytes(32).toString('base64url')}`;
    getOrCreate(this.#hashes, user, () => new LRUCache(LIMITS)).set(hashToken(ticket), true);
    return ticket;
  }

  /** Undefined if the bearer token is something other than a ticket. */
  holderOf(bearer: string): Principal | undefined {
    const user = TICKET.exec(bearer)?.[1];
    if (user === undefined) return undefined;
    if (!this.#hashes.get(user)?.has(hashToken(bearer))) denied('The login has expired');
    return user === '' ? OPERATOR : { kind: 'user', name: user };
  }

  revoke(principal: Principal, bearer: string): void {
    this.#hashes.get(userNameOf(principal) ?? '')?.delete(hashToken(bearer));
  }
}
