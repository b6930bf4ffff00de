import { invalid } from '../../../base/index.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface MetastoreUrl {
  /** Servers of one metastore, to try in this order. */
  readonly addresses: readonly Address[];
  /** How long an answer may take. */
  readonly timeoutSeconds: number;
}

const DEFAULT_PORT = 9083;
const DEFAULT_TIMEOUT_SECONDS = 60;
const URL_FORM = 'thrift://host:9083, with any further servers after commas, and then at most ?timeout=SECONDS';
const ADDRESS = /^(?:thrift:\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?\/?$/i;

/** Takes what `hive.metastore.uris` holds: one URL, or several with commas between them. */
export function parseMetastoreUrl(source: string, url: string): MetastoreUrl {
  const refuse = (): never => invalid(`The URL of source '${source}' is not valid. Write ${URL_FORM}`);
  const [, servers = '', timeout = DEFAULT_TIMEOUT_SECONDS] =
    /^([^?]*)(?:\?timeout=(\d{1,5}(?:\.\d+)?))?$/.exec(url) ?? refuse();
  const addresses = servers.split(',').map((server) => {
    const [, bracketed, host = bracketed ?? '', port = DEFAULT_PORT] = ADDRESS.exec(server.trim()) ?? refuse();
    return Number(port) > 0 && Number(port) < 65_536 ? { host, port: Number(port) } : refuse();
  });
  return Number(timeout) > 0 ? { addresses, timeoutSeconds: Number(timeout) } : refuse();
}
