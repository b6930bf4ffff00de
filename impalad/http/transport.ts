import { isIPv4, isIPv6 } from 'node:net';
import { denied, invalid } from '../../base/index.ts';

export interface ClientTls {
  /** Uses TLS on loopback too. So does `ca`. */
  readonly tls?: boolean | undefined;
  /** As PEM, the authorities that sign the servers' certificates. By default, those that Node.js trusts. */
  readonly ca?: string | undefined;
  /** Allows plain HTTP beyond loopback. */
  readonly disableTls?: boolean | undefined;
}

export interface ListenOptions extends Omit<ClientTls, 'tls'> {
  readonly host?: string | undefined;
  readonly port?: number | undefined;
  /** The cluster secret. Without one, the server is for the user who runs it alone. */
  readonly secret?: string | undefined;
  /** The routes check a token of their own, so without a secret any user of the machine may ask. */
  readonly hasOwnLogin?: boolean | undefined;
  /** As PEM. With a certificate and its key, the server speaks only TLS. */
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|\[?::1\]?)$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

export function urlOf(scheme: string, host: string, port: number): string {
  return `${scheme}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** An address beyond loopback gets TLS, unless that is turned off or the address starts with `http://`. */
export function urlOfHostAndPort(address: string, { tls, ca, disableTls }: ClientTls = {}): string {
  const [, scheme, hostAndPort = ''] = /^(?:(https?):\/\/)?(.*)$/s.exec(address) ?? [];
  if (!URL.canParse(`http://${hostAndPort}`) || !/^[^/@]+:\d+\/?$/.test(hostAndPort)) {
    invalid(`'${address}' is not an address of the form HOST:PORT`);
  }
  const isPlain = !tls && (disableTls || (!ca && isLoopback(new URL(`http://${hostAndPort}`).hostname)));
  return `${scheme ?? (isPlain ? 'http' : 'https')}://${hostAndPort}`;
}

export function checkListenOptions(options: ListenOptions): void {
  const { host = '127.0.0.1', secret, hasOwnLogin, cert, key, disableTls } = options;
  // Windows has no uids by which to tell its users apart.
  if (!secret && !(isLoopback(host) && (hasOwnLogin || process.geteuid))) {
    denied(`Listening on ${host} needs a cluster secret: set SPRINGBOK_SECRET`);
  }
  if (!cert !== !key) invalid('TLS needs both --tls_cert and --tls_key');
  if (cert && disableTls) invalid('Give either --tls_cert or --disable_tls');
  if (!cert && !disableTls && !isLoopback(host)) {
    const advice = 'give --tls_cert and --tls_key, or --disable_tls to send secrets and rows in the clear';
    denied(`Listening on ${host} needs TLS: ${advice}`);
  }
}
