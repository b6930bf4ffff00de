import { cannotRead, fileChanged } from '../failures.ts';
import type { ByteRange, FileInfo } from '../storage.ts';
import { askNameNode } from './namenodes.ts';
import { ShortMemory } from './short-memory.ts';
import type { Target } from './target.ts';

interface DataNodeInfo {
  readonly ipAddr: string;
  readonly hostName: string;
  readonly xferPort: number;
  readonly infoPort: number;
  readonly infoSecurePort: number;
}

interface LocatedBlock {
  readonly startOffset: number;
  readonly block: { readonly blockId: number; readonly numBytes: number };
  readonly locations: readonly DataNodeInfo[] | null;
}

interface LocatedBlocks {
  readonly isUnderConstruction: boolean;
  readonly lastLocatedBlock: LocatedBlock | null;
  readonly locatedBlocks: readonly LocatedBlock[];
}

/** One way to ask for a block. */
export interface Route {
  /** The `host:port` of a DataNode's web server. */
  readonly webAddress: string;
  /** That DataNode as `ip:transferPort`, unless it holds only a stripe of the block. */
  readonly holder: string | undefined;
}

export interface RoutedBlock extends ByteRange {
  /** In the NameNode's order, which puts near DataNodes first and stale ones last. */
  readonly routes: readonly Route[];
}

// Replicas move without a change to the file's identity.
const remembered = new ShortMemory<readonly RoutedBlock[]>(30_000, 10_000);

export function blocksOf(target: Target, file: FileInfo, signal: AbortSignal): Promise<readonly RoutedBlock[]> {
  return remembered.getOrLoad(keyOf(target, file), async () => {
    if (file.size === 0) return [];
    const parameters = { op: 'GET_BLOCK_LOCATIONS', offset: 0, length: file.size };
    const located = await askNameNode<LocatedBlocks>(target, parameters, 'LocatedBlocks', signal);
    if (located.isUnderConstruction && located.lastLocatedBlock?.startOffset === file.size) {
      // Its listed length stops at the last full block, which may be in the middle of a row.
      throw cannotRead('BAD_DATA', file.location, 'it is still being written');
    }
    const blocks = located.locatedBlocks.map((block) => ({
      start: block.startOffset,
      end: Math.min(block.startOffset + block.block.numBytes, file.size),
      routes: routesTo(block, target),
    }));
    if (blocks.at(-1)?.end !== file.size) throw fileChanged(file.location);
    return blocks;
  });
}

export function forgetBlocksOf(target: Target, file: FileInfo): void {
  remembered.delete(keyOf(target, file));
}

export function forgetAllBlocks(): void {
  remembered.clear();
}

function keyOf(target: Target, file: FileInfo): string {
  return JSON.stringify([target.nameNodes, target.user, target.path, file.identity]);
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
