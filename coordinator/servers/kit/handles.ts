import { randomBytes, timingSafeEqual } from 'node:crypto';
import { SpringbokError } from '../../../base/index.ts';
import type { Identifier } from '../hs2/protocol.ts';

const ID_BYTES = 16;

/** What clients hold handles to. Any connection of the same user may use one: impala-shell cancels over a new one. */
export class Handles<Item> {
  /** Clients look for this word in the error. */
  readonly #noun: 'session' | 'query';
  readonly #entries = new Map<string, { secret: Buffer; user: string | undefined; item: Item }>();

  constructor(noun: 'session' | 'query') {
    this.#noun = noun;
  }

  get size(): number {
    return this.#entries.size;
  }

  add(item: Item, user: string | undefined): Identifier {
    const id = { guid: randomBytes(ID_BYTES), secret: randomBytes(ID_BYTES) };
    this.#entries.set(id.guid.toString('hex'), { secret: id.secret, user, item });
    return id;
  }

  find({ guid, secret }: Identifier, user: string | undefined): Item {
    const entry = this.#entries.get(guid.toString('hex'));
    if (entry && entry.user === user && secret.length === ID_BYTES && timingSafeEqual(secret, entry.secret)) {
      return entry.item;
    }
    throw new SpringbokError('NOT_FOUND', `Invalid or unknown ${this.#noun} handle`);
  }

  delete({ guid }: Identifier): void {
    this.#entries.delete(guid.toString('hex'));
  }
}
