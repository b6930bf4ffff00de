import { SpringbokError } from '../../base/index.ts';
import { loadOnce } from '../../base/load-once.ts';
import type { Connector } from '../contracts/connector.ts';
import { isStorageScheme } from '../storage/index.ts';
import { schemeOf } from '../storage/locations.ts';
import { CLIENT_FILE_PREFIX, withoutEnvironment } from './own-login.ts';
import type { Source } from './source.ts';

interface SourceModule {
  readonly connector: Connector;
  createSource(name: string, url: string): Source;
}

// Drivers load on first use, which keeps the start quick.
const SOURCE_MODULES: Readonly<Record<string, () => Promise<SourceModule>>> = {
  mongodb: loadOnce(() => import('./mongodb/index.ts')),
  postgres: loadOnce(() => import('./postgres/index.ts')),
  hive: loadOnce(() => import('./hive/index.ts')),
  mysql: loadOnce(() => import('./mysql/index.ts')),
  sqlite: loadOnce(() => import('./sqlite/index.ts')),
};

const FILE_MODULES: Readonly<Record<string, () => Promise<Pick<SourceModule, 'connector'>>>> = {
  files: loadOnce(() => import('../tables/paths/index.ts')),
  tables: loadOnce(() => import('../tables/declared/index.ts')),
};

const KIND_BY_SCHEME: ReadonlyMap<string, string> = new Map([
  ['mongodb', 'mongodb'],
  ['mongodb+srv', 'mongodb'],
  ['postgres', 'postgres'],
  ['postgresql', 'postgres'],
  ['mysql', 'mysql'],
  ['mariadb', 'mysql'],
  ['thrift', 'hive'],
]);

const usedConnectors = new Set<Connector>();

export async function connectorNamed(name: string): Promise<Connector> {
  const module = await (FILE_MODULES[name] ?? SOURCE_MODULES[name])?.();
  if (!module) throw new SpringbokError('INTERNAL', `There is no connector named ${name}`);
  usedConnectors.add(module.connector);
  return module.connector;
}

export async function closeConnectors(): Promise<void> {
  await Promise.all([...usedConnectors].map((connector) => connector.close?.()));
}

export function isSourceUrl(url: string): boolean {
  return KIND_BY_SCHEME.has(schemeOf(url) ?? '');
}

/** A mistyped URL or connection string is no path: errors would repeat it, password and all. */
export function isDatabaseFile(url: string): boolean {
  const scheme = schemeOf(url);
  if (scheme === undefined) return url !== '' && !/^[^/\\]{2,}[:=@]/.test(url.replace(/^file:\//i, '/'));
  return scheme === 'file' || isStorageScheme(scheme);
}

/** The URL by which a server opens a source that one of its clients has attached. A metastore takes no login. */
export function clientSourceUrl(url: string): string {
  if (isDatabaseFile(url)) return CLIENT_FILE_PREFIX + url;
  return KIND_BY_SCHEME.get(schemeOf(url) ?? '') === 'hive' ? url : withoutEnvironment(url);
}

/** Checks the URL's scheme at once, and gives what loads the driver and makes the source. */
export function sourceFactory(name: string, url: string): () => Promise<Source> {
  const isFile = url.startsWith(CLIENT_FILE_PREFIX) || isDatabaseFile(url);
  const load = SOURCE_MODULES[isFile ? 'sqlite' : (KIND_BY_SCHEME.get(schemeOf(url) ?? '') ?? '')];
  if (!load) {
    const message = `The URL of source '${name}' must start with mongodb://, postgres://, mysql:// or thrift://, or be a SQLite file's path`;
    throw new SpringbokError('INVALID_QUERY', message);
  }
  return async () => (await load()).createSource(name, url);
}
