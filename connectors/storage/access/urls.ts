import { unescape as decodePercents } from 'node:querystring';
import { isLocal, isWebAddress, splitLocation } from '../locations.ts';

interface Place {
  readonly server: string;
  readonly path: string;
  readonly query: string;
}

const MAX_DECODINGS = 4;

function placeOf(location: string): Place | undefined {
  if (isWebAddress(location)) {
    const url = URL.canParse(location) ? new URL(location) : undefined;
    return url && { server: url.origin, path: url.pathname, query: url.search };
  }
  const { scheme, authority, path } = splitLocation(location);
  return { server: `${scheme === 's3a' ? 's3' : scheme}://${authority}`, path: `/${path}`, query: '' };
}

/** Servers and proxies differ in how often they decode a path, and in what they make of `\` and `;`. */
function mayClimb(path: string, decodings = 0): boolean {
  if (decodings > MAX_DECODINGS || /(^|[/\\])\.\.\s*($|[/\\;?#\0])/.test(path.replace(/[\t\r\n]/g, ''))) return true;
  const decoded = decodePercents(path);
  return decoded !== path && mayClimb(decoded, decodings + 1);
}

/** An allowed URL with a query string, such as a signed one, allows only that query string. */
export function allowsUrl(location: string, allow: readonly string[]): boolean {
  const place = placeOf(location);
  if (!place || mayClimb(place.path)) return false;
  return allow.some((allowed) => {
    const root = isLocal(allowed) ? undefined : placeOf(allowed);
    if (root?.server !== place.server || (root.query && root.query !== place.query)) return false;
    return `${place.path}/`.startsWith(root.path.replace(/\/*$/, '/'));
  });
}
