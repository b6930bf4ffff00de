import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { SpringbokError } from '../../kernel/index.ts';

const LIFE_MS = 12 * 3600 * 1000;
const TICKET = /^Bearer (ticket:([\w.-]*):(\d+)):([\w-]{43})$/;

interface Holder {
  /** Undefined for the operator. */
  readonly user: string | undefined;
  readonly expiresAt: number;
}

/** A page keeps a ticket in place of a password. Tickets are signed and not stored, and a restart voids them all. */
export class Tickets {
  readonly #key = randomBytes(32);

  /** One that is got with another ticket expires with it. */
  issue(user: string | undefined, authorization = ''): string {
    const claim = `ticket:${user ?? ''}:${this.holderOf(authorization)?.expiresAt ?? Date.now() + LIFE_MS}`;
    return `${claim}:${this.#sign(claim)}`;
  }

  /** Undefined if the header holds something other than a ticket. */
  holderOf(authorization: string): Holder | undefined {
    const [, claim, user, expiry, signature = ''] = TICKET.exec(authorization) ?? [];
    if (claim === undefined) return undefined;
    const expiresAt = Number(expiry);
    if (!timingSafeEqual(Buffer.from(signature), Buffer.from(this.#sign(claim))) || expiresAt < Date.now()) {
      throw new SpringbokError('ACCESS_DENIED', 'The login has expired');
    }
    return { user: user || undefined, expiresAt };
  }

  #sign(claim: string): string {
    return createHmac('sha256', this.#key).update(claim).digest('base64url');
  }
}
