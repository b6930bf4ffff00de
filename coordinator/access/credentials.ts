import { createHash, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';

// A stored hash names its method, so that a stronger one can be added.
export const PASSWORD_HASH = /^scrypt:([\w-]{22}):([\w-]{43})$/;
export const TOKEN_HASH = /^sha256:[\w-]{43}$/;

const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 << 20 };

function stretch(password: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose accents.
    scrypt(password.normalize(), salt, 32, SCRYPT, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  return `scrypt:${salt}:${(await stretch(password, salt)).toString('base64url')}`;
}

/** Without a hash the check takes just as long, so that time does not tell which users exist. */
export async function isPasswordOf(hash: string | undefined, password: string): Promise<boolean> {
  const [, salt = '', key] = PASSWORD_HASH.exec(hash ?? '') ?? [];
  const given = await stretch(password, salt);
  return key !== undefined && timingSafeEqual(given, Buffer.from(key, 'base64url'));
}

export function createToken(): string {
  return `springbok_${randomBytes(32).toString('base64url')}`;
}

/** A token is random and long, so a fast hash will do. */
export function hashToken(token: string): string {
  return `sha256:${createHash('sha256').update(token).digest('base64url')}`;
}
