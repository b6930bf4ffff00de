import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { invalid } from '../../../base/index.ts';
import { isSocket, type Settings } from './settings.ts';

/** `false` is a connection in the clear. */
export type Encryption = ConnectionOptions | false;

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const SYSTEM_AUTHORITIES = 'system';

/** The file that an option names, or else the one that libpq looks for. */
function readFile(path: string | undefined, usualName: string, { usesEnvironment }: Settings): Buffer | undefined {
  const usual = join(homedir(), '.postgresql', usualName);
  const file = path ?? (usesEnvironment && existsSync(usual) ? usual : undefined);
  return file === undefined ? undefined : readFileSync(file);
}

function verification(mode: string, settings: Settings): ConnectionOptions {
  // These modes would go on in the clear after a failed check, which is no safer than going on unchecked.
  if (mode === 'allow' || mode === 'prefer') return { rejectUnauthorized: false };
  const { sslrootcert, sslcrl } = settings;
  const ca = sslrootcert === SYSTEM_AUTHORITIES ? undefined : readFile(sslrootcert, 'root.crt', settings);
  const trust = { ca, crl: ca && readFile(sslcrl, 'root.crl', settings), rejectUnauthorized: true };
  if (mode === 'verify-full') return trust;
  if (ca) return { ...trust, checkServerIdentity: () => undefined };
  return mode === 'require' ? { rejectUnauthorized: false } : invalid('sslmode=verify-ca needs sslrootcert');
}

/** The ways to connect that `sslmode` allows, in the order in which libpq tries them. */
export function encryptionsToTry(settings: Settings): [Encryption, ...Encryption[]] {
  const trustsSystem = settings.sslrootcert === SYSTEM_AUTHORITIES;
  const mode = settings.sslmode ?? (trustsSystem ? 'verify-full' : 'prefer');
  if (!MODES.includes(mode)) invalid(`sslmode must be one of ${MODES.join(', ')}`);
  if (trustsSystem && mode !== 'verify-full') invalid('sslrootcert=system needs sslmode=verify-full');
  if (settings.sslnegotiation === 'direct' && MODES.indexOf(mode) < MODES.indexOf('require')) {
    invalid('sslnegotiation=direct needs sslmode=require or a stricter one');
  }
  if (mode === 'disable' || isSocket(settings)) return [false];
  const cert = readFile(settings.sslcert, 'postgresql.crt', settings);
  const key = cert && readFile(settings.sslkey, 'postgresql.key', settings);
  const tls = { ...verification(mode, settings), cert, key, passphrase: settings.sslpassword };
  if (mode === 'allow') return [false, tls];
  return mode === 'prefer' ? [tls, false] : [tls];
}
