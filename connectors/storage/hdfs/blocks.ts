import { TtlCache } from '../../../base/index.ts';
import { cannotRead, FileChanged } from '../failures.ts';
import type { ByteRange, FileInfo } from '../storage.ts';
import { waitFor } from '../timeouts.ts';
import { askNameNode } from './namenodes.ts';
import { checkUnchanged } from './namespace.ts';
import type { Route } from './routes.ts';
import { clusterCache, type Target } from './target.ts';

interface DataNodeInfo {
  readonly ipAddr: string;
  readonly hostName: string;
  readonly xferPort: number;
  readonly infoPort: number;
  readonly infoSecurePort: number;
}

interface LocatedBlock {
  readonly startOffset: number;
  readonly block: {
    readonly blockPoolId: string;
    readonly blockId: number;
    readonly generationStamp: number;
    readonly numBytes: number;
  };
  readonly isCorrupt: boolean;
  readonly locations: readonly DataNodeInfo[] | null;
}

interface LocatedBlocks {
  readonly isUnderConstruction: boolean;
  readonly locatedBlocks: readonly LocatedBlock[];
}

/** What names a finished, plain block on a DataNode. */
export interface Replica {
  readonly pool: string;
  readonly id: number;
  readonly generation: number;
  readonly bytes: number;
}

export interface BlockRead {
  readonly replica: Replica;
  /** From the block's start. */
  readonly range: ByteRange;
  /** Takes the whole chunks that cover the range. */
  readonly room: Buffer;
}

export interface RoutedBlock extends ByteRange {
  /** In the NameNode's order, which puts near DataNodes first and stale ones last. */
  readonly routes: readonly Route[];
  /** Set if the block may be read by its id, and not only by the file's path. */
  readonly replica: Replica | undefined;
}

// Replicas move without a change to the file's identity.
const remembered = clusterCache(new TtlCache<readonly RoutedBlock[]>(30_000, 10_000));

/** A file's ranges are fetched at once, and each would otherwise ask the NameNode. */
const underWay = new Map<string, Promise<unknown>>();

export async function blocksOf(target: Target, file: FileInfo): Promise<readonly RoutedBlock[]> {
  const key = keyOf(target, file);
  const known = remembered.get(key);
  if (known) return known;
  // An earlier request may fail only because its own query was cancelled.
  const earlier = underWay.get(key)?.catch(() => undefined);
  if (earlier) await waitFor(target.signal, () => earlier).catch(() => undefined);
  const asking = askOnce(key, target, file);
  underWay.set(key, asking);
  return asking.finally(() => underWay.delete(key));
}

function askOnce(key: string, target: Target, file: FileInfo): Promise<readonly RoutedBlock[]> {
  return remembered.getOrLoad(key, async () => {
    if (file.size === 0) return [];
    const parameters = { op: 'GET_BLOCK_LOCATIONS', offset: 0, length: file.size };
    const located = await askNameNode<LocatedBlocks>(target, parameters, 'LocatedBlocks');
    if (located.isUnderConstruction) {
      // The file's listed length is that of some earlier flush or block, which may have ended in the middle of a row.
      const advice = `If its writer has died, close it with: hdfs debug recoverLease -path '${target.path}'`;
      throw cannotRead('BAD_DATA', file.location, `it is still being written. ${advice}`);
    }
    // A DataNode checks no permission for a block's id, and any other server could name our cluster's blocks. The
    // blocks belong to whichever file has this path now, and an encrypted file's blocks hold ciphertext.
    const isDirect = target.isConfigured && !(await checkUnchanged(target, file)).isEncrypted;
    const blocks = located.locatedBlocks.map((block) => ({
      start: block.startOffset,
      end: Math.min(block.startOffset + block.block.numBytes, file.size),
      routes: routesTo(block, target),
      replica: isDirect ? replicaOf(block) : undefined,
    }));
    if (blocks.at(-1)?.end !== file.size) throw new FileChanged(file.location);
    return blocks;
  });
}

export function forgetBlocksOf(target: Target, file: FileInfo): void {
  remembered.delete(keyOf(target, file));
}

function keyOf(target: Target, file: FileInfo): string {
  return JSON.stringify([target.nameNodes, target.isConfigured, target.user, target.path, file.identity]);
}

/** A replica's fields go into a local path, so they are checked. */
function replicaOf({ block, isCorrupt }: LocatedBlock): Replica | undefined {
  const { blockPoolId: pool, blockId: id, generationStamp: generation, numBytes: bytes } = block;
  const isPlain =
    /^BP-[\w.:-]+$/.test(pool) && [id, generation].every((part) => Number.isSafeInteger(part) && part >= 0);
  return isPlain && !isCorrupt ? { pool, id, generation, bytes } : undefined;
}

function routesTo({ block, locations }: LocatedBlock, { protocol }: Target): Route[] {
  // The ids of erasure-coded block groups are negative.
  const isStriped = block.blockId < 0;
  const routesBy = (host: 'ipAddr' | 'hostName'): Route[] =>
    (locations ?? []).map((node) => ({
      webAddress: `${node[host]}:${protocol === 'https' ? node.infoSecurePort : node.infoPort}`,
      holder: isStriped ? undefined : `${node.ipAddr}:${node.xferPort}`,
    }));
  // Certificates name hosts. Without TLS, a name still helps where the address is private to a container.
  const routes = protocol === 'https' ? routesBy('hostName') : [...routesBy('ipAddr'), ...routesBy('hostName')];
  return [...new Map(routes.map((route) => [route.webAddress, route])).values()];
}
