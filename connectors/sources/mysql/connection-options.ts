import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'mysql2';
import { invalid } from '../../../base/index.ts';
import { borrowedLogin, ENVIRONMENT_OPTION, usesEnvironment } from '../own-login.ts';

const KNOWN_OPTIONS = [
  'user',
  'password',
  'socket',
  'ssl-mode',
  'ssl-ca',
  'allowPublicKeyRetrieval',
  'charset',
  ENVIRONMENT_OPTION,
];
const SSL_MODES = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'];

export function sslMode(options: URLSearchParams): string {
  return options.get('ssl-mode')?.toUpperCase() ?? (options.has('ssl-ca') ? 'VERIFY_IDENTITY' : 'PREFERRED');
}

function sslOptions(options: URLSearchParams): ConnectionOptions {
  const caFile = options.get('ssl-ca');
  const mode = sslMode(options);
  if (!SSL_MODES.includes(mode)) invalid(`ssl-mode must be one of ${SSL_MODES.join(', ')}`);
  if (mode === 'DISABLED') return {};
  // Anybody can have a certificate from a public authority.
  if (mode === 'VERIFY_CA' && !caFile) invalid('ssl-mode=VERIFY_CA needs ssl-ca');
  const checks = { rejectUnauthorized: mode.startsWith('VERIFY'), verifyIdentity: mode === 'VERIFY_IDENTITY' };
  return { ssl: { ...checks, ...(caFile ? { ca: readFileSync(caFile) } : {}) } };
}

/** The driver's own URL options are not passed on: some would round values, and a misspelled one would drop TLS. */
export function connectionOptions(url: URL): ConnectionOptions {
  const options = url.searchParams;
  if ([...options.keys()].some((name) => !KNOWN_OPTIONS.includes(name))) {
    // The option goes unnamed, since it may be the tail of a password with a raw & in it.
    invalid(`the URL has an option other than ${KNOWN_OPTIONS.join(', ')}`);
  }
  // The server can tell which user of the machine has opened its socket, and may then ignore the password.
  if (options.has('socket') && !usesEnvironment(options)) throw borrowedLogin('A Unix socket');
  return {
    host: url.hostname.replace(/^\[(.*)\]$/, '$1'),
    port: Number(url.port),
    socketPath: options.get('socket') ?? undefined,
    user: options.get('user') ?? decodeURIComponent(url.username),
    password: options.get('password') ?? decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
    allowPublicKeyRetrieval: options.get('allowPublicKeyRetrieval') === 'true',
    ...sslOptions(options),
    flags: ['-LOCAL_FILES'],
    connectTimeout: 0,
    keepAliveInitialDelay: 10_000,
    // The server's limit on prepared statements is shared by all its clients.
    maxPreparedStatements: 16,
    rowsAsArray: true,
    // An integer comes as a number where that is exact, and else as text.
    supportBigNumbers: true,
    dateStrings: true,
    jsonStrings: true,
  };
}
