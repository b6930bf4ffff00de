import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { denied, getOrCreate } from '../../../base/index.ts';
import { serverFile } from '../../../impalad/index.ts';
import { type Principal, userNameOf } from '../../access/principal.ts';
import type { ResultItem, SessionState } from '../../request.ts';

const PREFIX = 'sealed:';
const CIPHER = 'aes-256-gcm';
const [KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [32, 12, 16];

const keysByPath = new Map<string, Buffer>();

/** The key is kept so that sessions outlive a restart. With no writable home, it lasts as long as the process. */
function loadKey(path: string): Buffer {
  const fresh = randomBytes(KEY_BYTES);
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, fresh, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    const kept = (error as NodeJS.ErrnoException).code === 'EEXIST' ? readFileSync(path) : undefined;
    if (kept?.length === KEY_BYTES) return kept;
  }
  return fresh;
}

function sealingKey(): Buffer {
  const path = serverFile('state.key');
  return getOrCreate(keysByPath, path, () => loadKey(path));
}

/** Clients save and print their state, so the URLs of their sources reach them encrypted, for that one user. */
export class SealedSources {
  readonly #user: Buffer;

  constructor(principal: Principal) {
    this.#user = Buffer.from(userNameOf(principal) ?? '');
  }

  seal(state: SessionState): SessionState {
    const sources = Object.entries(state.sources).map(([name, url]) => {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, sealingKey(), nonce).setAAD(this.#user);
      const sealed = Buffer.concat([nonce, cipher.update(url), cipher.final(), cipher.getAuthTag()]);
      return [name, PREFIX + sealed.toString('base64url')];
    });
    return { ...state, sources: Object.fromEntries(sources) };
  }

  /** A statement's items, with every state among them sealed. */
  async *among(items: AsyncIterable<ResultItem>): AsyncGenerator<ResultItem> {
    for await (const item of items) {
      if ('batch' in item || item.message.kind !== 'state') yield item;
      else yield { message: { kind: 'state', state: this.seal(item.message.state) } };
    }
  }

  /** A plain URL, as from `--source`, stays as it is. */
  open(name: string, url: unknown): unknown {
    if (typeof url !== 'string' || !url.startsWith(PREFIX)) return url;
    const sealed = Buffer.from(url.slice(PREFIX.length), 'base64url');
    try {
      const decipher = createDecipheriv(CIPHER, sealingKey(), sealed.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(this.#user).setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      const problem = `The source '${name}' was attached by another user or on another coordinator`;
      denied(`${problem}. Start a new session, and attach it again`);
    }
  }
}
