import { randomBytes } from 'node:crypto';
import { SpringbokError } from '../../base/index.ts';
import { hashToken } from './credentials.ts';
import { OPERATOR, type Principal, userNameOf } from './principal.ts';

const LIFE_MS = 12 * 3600 * 1000;
const MAX_TICKETS_OF_A_USER = 10_000;
const TICKET = /^ticket:([\w.-]*):[\w-]{43}$/;

/** A page keeps a ticket in place of a password. A restart voids them all. */
export class Tickets {
  /** For each user, when the ticket with each hash expires, the oldest first. The operator's name is empty. */
  readonly #expiries = new Map<string, Map<string, number>>();

  /** A login by a ticket gets that ticket again, so that none outlives its time or its sign-out. */
  issue(principal: Principal, bearer: string): string {
    if (TICKET.test(bearer)) return bearer;
    const user = userNameOf(principal) ?? '';
    const expiries = this.#expiries.get(user) ?? new Map<string, number>();
    for (const [oldest, expiresAt] of expiries) {
      if (expiresAt > Date.now() && expiries.size < MAX_TICKETS_OF_A_USER) break;
      expiries.delete(oldest);
    }
    const ticket = `ticket:${user}:${randomBytes(32).toString('base64url')}`;
    this.#expiries.set(user, expiries.set(hashToken(ticket), Date.now() + LIFE_MS));
    return ticket;
  }

  /** Undefined if the bearer token is something other than a ticket. */
  holderOf(bearer: string): Principal | undefined {
    const user = TICKET.exec(bearer)?.[1];
    if (user === undefined) return undefined;
    if ((this.#expiries.get(user)?.get(hashToken(bearer)) ?? 0) < Date.now())
      throw new SpringbokError('ACCESS_DENIED', 'The login has expired');
    return user === '' ? OPERATOR : { kind: 'user', name: user };
  }

  revoke(principal: Principal, bearer: string): void {
    this.#expiries.get(userNameOf(principal) ?? '')?.delete(hashToken(bearer));
  }
}
