import { invalid } from '../../../base/index.ts';

/** A named source, as plain JSON. Its URL may hold a password. */
export interface Server {
  readonly name: string;
  readonly url: string;
}

export const MEASURE_OPTION = 'measure_decimals';
export const WIDE_OPTION = 'wide_decimals';
export const CONNECTIONS_OPTION = 'connections';
/** The URL options that no driver gets, each with the one value that it takes. */
export const OWN_OPTIONS: Readonly<Record<string, string>> = {
  [MEASURE_OPTION]: 'all',
  [WIDE_OPTION]: 'text',
  [CONNECTIONS_OPTION]: '1',
};

export const hasOption = (url: URL, name: string): boolean => url.searchParams.get(name) === OWN_OPTIONS[name];

export function parseServerUrl({ name, url }: Server): URL {
  try {
    const parsed = new URL(url);
    decodeURIComponent(parsed.username + parsed.password + parsed.pathname);
    // With a raw / ? or # in it, a password would be taken for a port and a path, and then shown.
    if (!(parsed.pathname + parsed.search + parsed.hash).includes('@')) return parsed;
  } catch {
    // The parser's error would carry the URL.
  }
  const advice = 'Percent-encode any of @ / ? # % in its user, password and options';
  return invalid(`The URL of source '${name}' is not valid. ${advice}`);
}

/** Options are left out too, since they may hold a password. */
export function withoutSecrets(url: URL): string {
  return `${url.protocol}//${url.username ? `${url.username}@` : ''}${url.host}${url.pathname}`;
}
