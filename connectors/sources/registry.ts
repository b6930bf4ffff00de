import { invalid, SpringbokError } from '../../base/index.ts';
import { loadOnce } from '../../base/load-once.ts';
import type { Connector } from '../contracts/connector.ts';
import { isStorageScheme } from '../storage/index.ts';
import { schemeOf } from '../storage/locations.ts';
import { hive } from './hive/descriptor.ts';
import { iceberg } from './iceberg/descriptor.ts';
import { mongodb } from './mongodb/descriptor.ts';
import { mysql } from './mysql/descriptor.ts';
import { CLIENT_FILE_PREFIX, withoutEnvironment } from './own-login.ts';
import { postgres } from './postgres/descriptor.ts';
import type { Source, SourceDescriptor } from './source.ts';
import { sqlite } from './sqlite/descriptor.ts';

const SOURCES = [mongodb, postgres, mysql, hive, iceberg, sqlite].map((source) => ({
  ...source,
  load: loadOnce(source.load),
}));

const loadFilesConnector = loadOnce(() => import('../tables/scan/connector.ts'));
const usedConnectors = new Set<Connector>();

const sourceOfUrl = (url: string): SourceDescriptor | undefined =>
  SOURCES.find(({ schemes }) => schemes.includes(schemeOf(url) ?? ''));

export async function connectorNamed(name: string): Promise<Connector> {
  const load = name === 'files' ? loadFilesConnector : SOURCES.find((source) => source.name === name)?.load;
  const connector = (await load?.())?.connector;
  if (!connector) throw new SpringbokError('INTERNAL', `There is no connector named ${name}`);
  usedConnectors.add(connector);
  return connector;
}

export async function closeConnectors(): Promise<void> {
  await Promise.all([...usedConnectors].map((connector) => connector.close?.()));
}

export function isSourceUrl(url: string): boolean {
  return sourceOfUrl(url) !== undefined;
}

/** A mistyped URL or connection string is no path: errors would repeat it, password and all. */
export function isDatabaseFile(url: string): boolean {
  const scheme = schemeOf(url);
  if (scheme === undefined) return url !== '' && !/^[^/\\]{2,}[:=@]/.test(url.replace(/^file:\//i, '/'));
  return scheme === 'file' || isStorageScheme(scheme);
}

/** The URL by which a server opens a source that one of its clients has attached. */
export function clientSourceUrl(url: string): string {
  if (isDatabaseFile(url)) return CLIENT_FILE_PREFIX + url;
  return sourceOfUrl(url)?.logsIn === false ? url : withoutEnvironment(url);
}

/** Checks the URL's scheme at once, and gives what loads the driver and makes the source. */
export function sourceFactory(name: string, url: string): () => Promise<Source> {
  const isFile = url.startsWith(CLIENT_FILE_PREFIX) || isDatabaseFile(url);
  const source = isFile ? SOURCES.find(({ schemes }) => schemes.length === 0) : sourceOfUrl(url);
  if (!source) {
    const starts = SOURCES.flatMap(({ schemes: [scheme] }) => (scheme ? [`${scheme}://`] : []));
    const choices = `${starts.slice(0, -1).join(', ')} or ${starts.at(-1)}`;
    invalid(`The URL of source '${name}' must start with ${choices}, or be a SQLite file's path`);
  }
  return async () => (await source.load()).createSource(name, url);
}
