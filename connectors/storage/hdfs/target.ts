import { posix } from 'node:path';
import { hadoopUser, loginOf } from '../access/access.ts';
import { cannotRead } from '../failures.ts';
import { schemeOf, splitAddress, splitLocation } from '../locations.ts';
import type { StorageContext } from '../storage.ts';
import { type HadoopConfiguration, loadHadoopConfiguration } from './configuration.ts';
import { isSameAddress } from './hosts.ts';

const DEFAULT_RPC_PORT = '8020';
const DEFAULT_WEB_PORTS = { http: '9870', https: '9871' } as const;

type Protocol = keyof typeof DEFAULT_WEB_PORTS;

/** A location, resolved to all that one piece of work's WebHDFS requests need. */
export interface Target {
  readonly location: string;
  readonly path: string;
  readonly signal: AbortSignal;
  readonly user: string;
  /** Whether the user is a server's client, and not the process's own. */
  readonly isLogin: boolean;
  readonly protocol: Protocol;
  /** The `host:port` of each NameNode's web server. */
  readonly nameNodes: readonly string[];
  /** Whether the web port is a default that no setting confirms. */
  readonly guessed: boolean;
  /** With a guessed web port, the RPC port that the location names, if it names one. */
  readonly expectedRpcPort?: string | undefined;
  /** Whether the NameNodes are from this machine's settings, and not merely named by the location. */
  readonly isConfigured: boolean;
}

interface NameNode {
  readonly rpcAddress: string;
  readonly webAddress: string;
}

interface NameService {
  readonly name: string | undefined;
  readonly nameNodes: readonly NameNode[];
}

const clusterCaches: Array<{ clear(): void }> = [];

/** Marks a cache of what is known of clusters, which `forgetClusters` empties. */
export function clusterCache<Cache extends { clear(): void }>(cache: Cache): Cache {
  clusterCaches.push(cache);
  return cache;
}

export function forgetClusters(): void {
  for (const cache of clusterCaches) cache.clear();
}

export async function resolveTarget(location: string, context: Partial<StorageContext> = {}): Promise<Target> {
  const login = context.access && loginOf(context.access);
  const { scheme, authority, path } = splitLocation(location);
  const configuration = await loadHadoopConfiguration();
  const cluster = authority ? { scheme, authority } : defaultFileSystem(configuration);
  if (!cluster) {
    const reason = 'it names no NameNode, and HADOOP_CONF_DIR gives no HDFS as fs.defaultFS. Write hdfs://host/path';
    throw cannotRead('INVALID_QUERY', location, reason);
  }
  if (!URL.canParse(`http://${cluster.authority}`) || /[?#\\]/.test(cluster.authority)) {
    throw cannotRead('INVALID_QUERY', location, `'${cluster.authority}' is not a host and port`);
  }
  const httpsOnly = cluster.scheme === 'hdfs' && configuration.get('dfs.http.policy')?.toUpperCase() === 'HTTPS_ONLY';
  const protocol = httpsOnly || scheme === 'swebhdfs' || cluster.scheme === 'swebhdfs' ? 'https' : 'http';
  const { host, port } = splitAddress(cluster.authority);
  const isWebAddress = cluster.scheme !== 'hdfs' && port !== '';
  const known = isWebAddress ? [cluster.authority] : await findNameNodes(configuration, cluster.authority, protocol);
  return {
    location,
    path: posix.resolve('/', path),
    signal: context.signal ?? new AbortController().signal,
    isLogin: login !== undefined,
    user: hadoopUser(context.access),
    protocol,
    nameNodes: known ?? [`${host}:${DEFAULT_WEB_PORTS[protocol]}`],
    guessed: known === undefined,
    expectedRpcPort: known || port === DEFAULT_WEB_PORTS[protocol] ? undefined : port || undefined,
    isConfigured: known !== undefined && !isWebAddress,
  };
}

function defaultFileSystem(configuration: HadoopConfiguration): { scheme: string; authority: string } | undefined {
  const url = configuration.get('fs.defaultFS') ?? configuration.get('fs.default.name') ?? '';
  return /^(s?web)?hdfs$/.test(schemeOf(url) ?? '') ? splitLocation(url) : undefined;
}

/** Finds the NameNodes by the name of their service, or by the RPC address of any one of them. */
async function findNameNodes(
  configuration: HadoopConfiguration,
  authority: string,
  protocol: Protocol,
): Promise<string[] | undefined> {
  const services = nameServices(configuration, protocol).filter(({ nameNodes }) => nameNodes.length > 0);
  const webAddresses = ({ nameNodes }: NameService): string[] => nameNodes.map(({ webAddress }) => webAddress);
  const { host, port } = splitAddress(authority);
  const named = services.find(({ name }) => name === host);
  if (named) return webAddresses(named);
  for (const service of services) {
    for (const { rpcAddress } of service.nameNodes) {
      const rpcPort = splitAddress(rpcAddress).port;
      if (await isSameAddress(`${host}:${port || rpcPort}`, rpcAddress)) return webAddresses(service);
    }
  }
  return undefined;
}

function nameServices(configuration: HadoopConfiguration, protocol: Protocol): NameService[] {
  const nameNode = (suffix: string, defaultRpcAddress?: string): NameNode[] => {
    const rpcAddress = configuration.get(`dfs.namenode.rpc-address${suffix}`) ?? defaultRpcAddress;
    if (!rpcAddress) return [];
    const rpc = splitAddress(rpcAddress);
    const key = `dfs.namenode.${protocol}-address`;
    const web = splitAddress(configuration.get(key + suffix) ?? configuration.get(key) ?? '');
    // The wildcard says where the server listens, not where to find it.
    const webHost = web.host === '' || web.host === '0.0.0.0' ? rpc.host : web.host;
    const webAddress = `${webHost}:${web.port || DEFAULT_WEB_PORTS[protocol]}`;
    return [{ rpcAddress: `${rpc.host}:${rpc.port || DEFAULT_RPC_PORT}`, webAddress }];
  };
  const services = configuration.list('dfs.nameservices').map((name) => {
    const ids = configuration.list(`dfs.ha.namenodes.${name}`);
    return { name, nameNodes: ids.length > 0 ? ids.flatMap((id) => nameNode(`.${name}.${id}`)) : nameNode(`.${name}`) };
  });
  const defaultAuthority = defaultFileSystem(configuration)?.authority;
  const isService = services.some(({ name, nameNodes }) => name === defaultAuthority && nameNodes.length > 0);
  return [...services, { name: undefined, nameNodes: nameNode('', isService ? undefined : defaultAuthority) }];
}
