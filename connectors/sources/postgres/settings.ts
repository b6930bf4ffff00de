import { invalid } from '../../../base/index.ts';
import { usesEnvironment } from '../own-login.ts';

/** libpq's options that are read here, each with the variable that fills it in. */
const VARIABLES = {
  host: 'PGHOST',
  port: 'PGPORT',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  dbname: 'PGDATABASE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  channel_binding: 'PGCHANNELBINDING',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslpassword: undefined,
  statement_timeout: undefined,
  lock_timeout: undefined,
} as const;

export type Settings = { readonly [Name in keyof typeof VARIABLES]?: string | undefined } & {
  /** Whether the process's variables, files and user name may fill in what the URL leaves out. */
  readonly usesEnvironment: boolean;
};

/** Other tools' options are passed over, unless they may ask for protection that the connection would then lack. */
const UNKNOWN_PROTECTION = /ssl|tls|^require|^gssencmode=require/i;
const HARMLESS = /^(ssl=(true|1|false|0)|uselibpqcompat=.*)$/;

export function readSettings(url: URL): Settings {
  const options = url.searchParams;
  const isUnknown = ([name, value]: [string, string]): boolean =>
    !Object.hasOwn(VARIABLES, name) &&
    !HARMLESS.test(`${name}=${value}`) &&
    UNKNOWN_PROTECTION.test(name === 'gssencmode' ? `${name}=${value}` : name);
  if ([...options].some(isUnknown)) {
    // The option goes unnamed, since it may be the tail of a password with a raw & in it.
    const known = Object.keys(VARIABLES).filter((name) => name.startsWith('ssl'));
    invalid(`the URL has a security option other than ${known.join(', ')}`);
  }
  const asksForTrust = options.has('sslrootcert') || /^(true|1)$/.test(options.get('ssl') ?? '');
  const implied: Readonly<Record<string, string>> = {
    host: decodeURIComponent(url.hostname.replace(/^\[(.*)\]$/, '$1')),
    port: url.port,
    user: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    dbname: decodeURIComponent(url.pathname.slice(1)),
    sslmode: asksForTrust ? 'verify-full' : '',
  };
  const environment = usesEnvironment(options) ? process.env : {};
  const entries = Object.entries(VARIABLES).map(([name, variable]) => [
    name,
    options.getAll(name).at(-1) || implied[name] || (variable && environment[variable]) || undefined,
  ]);
  return { ...Object.fromEntries(entries), usesEnvironment: usesEnvironment(options) };
}

export const isSocket = ({ host }: Settings): boolean => host?.startsWith('/') ?? false;
