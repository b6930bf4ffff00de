import { TtlCache } from '../../../base/index.ts';
import type { StorageContext } from '../storage.ts';
import { isSameDataNode } from './datanodes.ts';
import { clusterCache } from './target.ts';

/** One way to ask for a block. */
export interface Route {
  /** The `host:port` of a DataNode's web server. */
  readonly webAddress: string;
  /** That DataNode as `ip:transferPort`, unless it holds only a stripe of the block. */
  readonly holder: string | undefined;
}

export interface RankedRoute extends Route {
  readonly isPaired: boolean;
}

/** The web addresses of the DataNodes that have failed lately. */
export const deadDataNodes = clusterCache(new TtlCache<true>(30_000, 10_000));

/** Live DataNodes come before dead ones. In each group, the daemon's own DataNode comes first. */
export async function rankRoutes(routes: readonly Route[], { dataNode }: StorageContext): Promise<RankedRoute[]> {
  const ranked: RankedRoute[] = [];
  for (const route of routes) {
    const isPaired = !!dataNode && !!route.holder && (await isSameDataNode(dataNode, route.holder));
    ranked.push({ ...route, isPaired });
  }
  const rank = (route: RankedRoute): number => (deadDataNodes.get(route.webAddress) ? 2 : 0) + (route.isPaired ? 0 : 1);
  return ranked.sort((first, second) => rank(first) - rank(second));
}
