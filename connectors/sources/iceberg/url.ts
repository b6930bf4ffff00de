import { unescape as decodePercents } from 'node:querystring';
import { invalid } from '../../../base/index.ts';

/** A client of OAuth2, which exchanges its secret for tokens. */
export interface Login {
  readonly tokenUrl: string;
  /** The fields of the request for a token. */
  readonly form: Readonly<Record<string, string>>;
}

export interface CatalogUrl {
  /** What precedes `/v1/`, with no secret. */
  readonly base: string;
  readonly warehouse: string | undefined;
  readonly token: string | undefined;
  readonly login: Login | undefined;
}

/** They have the names of Iceberg's own catalog properties. */
const OPTIONS = ['warehouse', 'token', 'credential', 'oauth2-server-uri', 'scope', 'audience', 'resource'];

/** No error quotes the URL, which may hold a secret anywhere if it is mistyped. */
export function parseCatalogUrl(source: string, text: string): CatalogUrl {
  const refuse = (advice: string): never => invalid(`The URL of source '${source}' is not valid. ${advice}`);
  const plain = text.replace(/^iceberg\+/i, '');
  const url = URL.canParse(plain) ? new URL(plain) : undefined;
  if (!url || url.hash || url.pathname.includes('@'))
    return refuse('Write iceberg+https://host/path, and percent-encode / ? # and & in a secret');
  // A plus is common in secrets, and stands for itself.
  const options = new Map(
    url.search
      .slice(1)
      .split('&')
      .filter(Boolean)
      .map((pair) => {
        const [name = '', ...value] = pair.split('=');
        return [name, decodePercents(value.join('='))];
      }),
  );
  if ([...options.keys()].some((name) => !OPTIONS.includes(name))) refuse(`Its options are ${OPTIONS.join(', ')}`);
  const base = url.origin + url.pathname.replace(/(\/v1)?\/*$/, '');
  const userInfo = [url.username, url.password]
    .filter(Boolean)
    .map((part) => decodePercents(part))
    .join(':');
  const [credential, token] = [userInfo || options.get('credential'), options.get('token')];
  if (token !== undefined && !/^[!-~]+$/.test(token)) refuse('Its token must be printable ASCII');
  const tokenUrl = options.get('oauth2-server-uri') ?? `${base}/v1/oauth/tokens`;
  if (!/^https?:\/\/[^@]+$/.test(tokenUrl) || !URL.canParse(tokenUrl))
    refuse('Its oauth2-server-uri must be an http(s) URL without a user');
  const [, id, secret = ''] = /^(?:([^:]*):)?(.*)$/s.exec(credential ?? '') ?? [];
  const form = {
    ...{ grant_type: 'client_credentials', ...(id && { client_id: id }), client_secret: secret, scope: 'catalog' },
    ...Object.fromEntries([...options].filter(([name]) => ['scope', 'audience', 'resource'].includes(name))),
  };
  return { base, warehouse: options.get('warehouse'), token, login: credential ? { tokenUrl, form } : undefined };
}
