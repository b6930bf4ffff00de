import { stat } from 'node:fs/promises';
import { denied, invalid } from '../../base/index.ts';
import {
  absoluteLocation,
  displayLocation,
  isDatabaseFile,
  isLocal,
  isSourceUrl,
  storageFor,
  writerFor,
} from '../../connectors/index.ts';

/** The places that an operator has opened to a server's clients. */
export interface AllowList {
  /** Absolute paths and storage URLs that may be read. */
  readonly locations: readonly string[];
  /** Databases that clients may attach, with credentials of their own. */
  readonly databases: readonly string[];
  /** The locations and the databases that may be written. */
  readonly writable: readonly string[];
}

/** The pattern is strict, so that no driver can find another host in a URL than we do. */
const CREDENTIALS = /(?<=^[a-z+]+:\/\/)[^@/?#\\\s]*@/i;
const DATABASE_NAME = /^[\w-]*$/;

async function problemWith(location: string): Promise<string | undefined> {
  if (isLocal(location))
    return stat(location).then(
      () => undefined,
      ({ code }: NodeJS.ErrnoException) => (code === 'ENOENT' ? 'it does not exist' : `it cannot be reached (${code})`),
    );
  if (CREDENTIALS.test(location)) return 'it must hold no user or password';
  if (/^(?!hdfs:)[^/]*\/\/(\/|$)/.test(location)) return 'it names no host or bucket';
  if (location.includes('*')) return 'it must name a folder or a file, with no wildcard';
  if (!isSourceUrl(location)) await storageFor(location);
  return undefined;
}

async function readPlaces(typed: readonly string[], workingDirectory: string): Promise<string[]> {
  const all = typed.map((text) => absoluteLocation(text, workingDirectory));
  for (const [index, location] of all.entries()) {
    const problem = typed[index] === '' ? 'it is empty' : await problemWith(location);
    if (problem) invalid(`Cannot allow '${displayLocation(typed[index] ?? '')}': ${problem}`);
  }
  return all;
}

/** A location that may be written may be read too. A database that may be written is not thereby open to ATTACH. */
export async function readAllowList(
  allow: readonly string[],
  workingDirectory: string,
  allowWrite: readonly string[] = [],
): Promise<AllowList> {
  const readable = await readPlaces(allow, workingDirectory);
  const writable = await readPlaces(allowWrite, workingDirectory);
  for (const place of writable) {
    if (!isSourceUrl(place)) await writerFor(place);
    else if (place.includes('?')) invalid(`Cannot allow writing '${place.split('?')[0]}': leave out its options`);
  }
  const locations = [...readable, ...writable].filter((location) => !isSourceUrl(location));
  return { locations, databases: readable.filter(isSourceUrl), writable };
}

/** A URL's options can name other hosts and the server's own files, so they must be those that the operator wrote. */
function isSameDatabase(url: string, allowed: string): boolean {
  const server = /^[^/]*\/\/[^/?]*(?=\/?$)/.exec(allowed)?.[0];
  if (server === undefined) return url === allowed;
  return url === server || (url.startsWith(`${server}/`) && DATABASE_NAME.test(url.slice(server.length + 1)));
}

export function checkMayAttach(name: string, url: string, { databases }: AllowList): void {
  // A file is checked whenever it is read.
  if (isDatabaseFile(url)) return;
  if (databases.some((allowed) => isSameDatabase(url.replace(CREDENTIALS, ''), allowed))) return;
  const advice =
    'Its operator can add it with springbok coordinator --source NAME=URL, or let clients attach it with --allow URL';
  denied(`The source '${name}' is outside what this server allows. ${advice}`);
}
