import { splitAddress } from '../locations.ts';
import { waitFor } from '../timeouts.ts';
import { ipsOf, ipsOfThisHost, isLoopback, isOnThisHost } from './hosts.ts';
import type { Target } from './target.ts';
import { getJmx } from './webhdfs.ts';

const DISCOVERY_TIMEOUT_MS = 3000;

interface LiveNode {
  /** As `hostName:transferPort`. */
  readonly name: string;
  readonly xferaddr: string;
  readonly infoAddr: string;
  readonly infoSecureAddr: string;
  readonly adminState: string;
}

/**
 * Whether `replica`, an `ip:transferPort` from a block's locations, is the DataNode that this process was given:
 * `auto`, `host` or `host:transferPort`.
 */
export async function isSameDataNode(configured: string, replica: string): Promise<boolean> {
  if (configured === 'auto') return isOnThisHost(replica);
  const [given, actual] = [splitAddress(configured), splitAddress(replica)];
  if (given.port !== '' && given.port !== actual.port) return false;
  const ips = await ipsOf(given.host);
  if (ips.includes(actual.host)) return true;
  // A DataNode that listens on every interface registers under the host's outward address.
  return ips.some(isLoopback) && !isLoopback(actual.host) && ipsOfThisHost().includes(actual.host);
}

/**
 * The NameNode's name for the DataNode with this web address: `ip:transferPort`, or the bare IP address if the NameNode
 * does not list its DataNodes.
 */
export async function transferAddressOf(webAddress: string, target: Target): Promise<string> {
  const { host, port } = splitAddress(webAddress);
  const ips = await ipsOf(host);
  const nodes = await liveNodes(target).catch(() => []);
  const node = nodes.find(({ name, infoAddr, infoSecureAddr }) => {
    const web = splitAddress(target.protocol === 'https' ? infoSecureAddr : infoAddr);
    return web.port === port && (ips.includes(web.host) || splitAddress(name).host.toLowerCase() === host);
  });
  return node?.xferaddr ?? ips[0] ?? host;
}

/** DataNodes report to every NameNode, so a standby's answer is as good as the active one's. */
export function liveNodes(target: Target): Promise<LiveNode[]> {
  const race = new AbortController();
  const firstAnswer = (): Promise<LiveNode[]> =>
    Promise.any(target.nameNodes.map((address) => askForLiveNodes({ ...target, signal: race.signal }, address)));
  return waitFor(target.signal, firstAnswer, DISCOVERY_TIMEOUT_MS).finally(() => race.abort());
}

async function askForLiveNodes(target: Target, address: string): Promise<LiveNode[]> {
  const text = await getJmx(target, address, 'NameNodeInfo', 'LiveNodes');
  const byName = Object.entries<Omit<LiveNode, 'name'>>(JSON.parse(text));
  const nodes = byName.map(([name, node]) => ({ ...node, name }));
  if (nodes.length === 0) throw new Error(`${address} knows no DataNode yet`);
  return nodes;
}
