import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import { TtlCache } from '../../../base/index.ts';
import { splitAddress } from '../locations.ts';

const resolved = new TtlCache<string[]>(30_000, 1000);
const interfaces = new TtlCache<string[]>(30_000, 1);

/** Empty for an unknown host. */
export function ipsOf(host: string): Promise<string[]> {
  return resolved.getOrLoad(host, async () => {
    const found = await lookup(host.replace(/^\[|\]$/g, ''), { all: true }).catch(() => []);
    return found.map(({ address }) => address);
  });
}

export function ipsOfThisHost(): string[] {
  const find = (): string[] => Object.values(networkInterfaces()).flatMap((all = []) => all.map((one) => one.address));
  const known = interfaces.get('');
  if (known) return known;
  const found = find();
  interfaces.set('', found);
  return found;
}

export function isLoopback(ip: string): boolean {
  return ip.startsWith('127.') || ip === '::1';
}

export function isOnThisHost(address: string): boolean {
  const { host } = splitAddress(address);
  return isLoopback(host) || ipsOfThisHost().includes(host);
}

/** Whether two `host:port` spellings name one server. */
export async function isSameAddress(first: string, second: string): Promise<boolean> {
  if (first.toLowerCase() === second.toLowerCase()) return true;
  const [one, other] = [splitAddress(first), splitAddress(second)];
  if (one.port !== other.port) return false;
  const [ips, otherIps] = await Promise.all([ipsOf(one.host), ipsOf(other.host)]);
  return ips.some((ip) => otherIps.includes(ip));
}
