import { homedir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../base/errors.ts';
import { invalid } from '../../base/index.ts';

const SCHEME = /^([a-z][a-z0-9+.-]*):\/\//i;
/** Up to the authority's `@`, or from a colon that starts no port to the next `@`, since secret keys hold slashes. */
const CREDENTIALS = /^([a-z][a-z0-9+.-]*:\/\/)(?:[^/]*@|[^/:@[]*:(?!\d*(?:[/?#]|$))[^@]*@)/i;

export interface RemoteLocation {
  readonly scheme: string;
  readonly authority: string;
  /** Without the slash that follows the authority. */
  readonly path: string;
}

/** In lower case. Undefined for a local path. */
export function schemeOf(location: string): string | undefined {
  return SCHEME.exec(location)?.[1]?.toLowerCase();
}

export function isLocal(location: string): boolean {
  return schemeOf(location) === undefined;
}

export const isOnHdfs = (location: string): boolean => /^(s?web)?hdfs:/.test(location);

export function isWebAddress(location: string): boolean {
  return /^https?:\/\//i.test(location);
}

/** Turns what a user typed into a location. */
export function absoluteLocation(text: string, workingDirectory: string): string {
  if (/^file:\//i.test(text)) return resolve(pathOfFileUrl(text));
  if (!isLocal(text)) return text.replace(SCHEME, (scheme) => scheme.toLowerCase());
  if (text === '~' || text.startsWith('~/')) return resolve(join(homedir(), text.slice(1)));
  return resolve(workingDirectory, text);
}

function pathOfFileUrl(url: string): string {
  try {
    // A file URL has no query or fragment: `?` is a wildcard, and `#` or a lone `%` is part of a name.
    return fileURLToPath(url.replace(/[?#]|%(?![0-9a-f]{2})/gi, encodeURIComponent));
  } catch (error) {
    return invalid(`'${displayLocation(url)}' is not a local file: ${messageOf(error)}`);
  }
}

/** A root keeps its slash. */
export const withoutTrailingSlash = (location: string): string => location.replace(/(?<=[^/])\/+$/, '');

export function childLocation(directory: string, name: string): string {
  return directory.endsWith('/') ? `${directory}${name}` : `${directory}/${name}`;
}

/** The top of a storage is its own parent. */
export function parentLocation(location: string): string {
  const [, root = '', path = ''] = /^((?:[^/]*\/\/[^/]*)?)(.*)$/s.exec(location) ?? [];
  return root + posix.dirname(path || '/');
}

/** Safe to show: no user or password, and no query string, where signed URLs keep their signature. */
export function displayLocation(location: string): string {
  if (!isWebAddress(location)) return location.replace(CREDENTIALS, '$1');
  const withoutQuery = (text: string): string => text.replace(/[?#].*$/s, '');
  return withoutQuery((URL.canParse(location) ? withoutQuery(location) : location).replace(CREDENTIALS, '$1'));
}

/** Splits a location whose path is not percent-encoded, which `URL` would misread. */
export function splitLocation(location: string): RemoteLocation {
  const [authority = '', ...parts] = location.replace(SCHEME, '').split('/');
  const shown = displayLocation(location);
  if (shown !== location) invalid(`'${shown}': credentials go in the environment, not in the location`);
  return { scheme: schemeOf(location) ?? '', authority, path: parts.join('/') };
}

export function lastPart(path: string): string {
  return path.split('/').findLast((part) => part !== '') ?? '';
}

export interface Address {
  readonly host: string;
  /** Empty if there is none. */
  readonly port: string;
}

export function splitAddress(address: string): Address {
  const [, host = address, port = ''] = /^(.*):(\d+)$/.exec(address) ?? [];
  return { host, port };
}

/** The location of a path as Hadoop prints it: without percent-encoding, so `%2F` is part of a name. Undefined unless it is absolute. */
export function hadoopLocation(path: string): string | undefined {
  const location = path
    .replace(/^file:(\/\/(localhost)?)?(?=\/)/i, '')
    .replace(/^s3n:/i, 's3:')
    .replace(/^(hdfs:)\/(?!\/)/i, '$1///');
  return /^(\/|[a-z][\w+.-]*:\/\/)/i.test(location) ? location : undefined;
}
