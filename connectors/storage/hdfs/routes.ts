import { TtlCache } from '../../../base/index.ts';
import type { StorageContext } from '../storage.ts';
import { isSameDataNode } from './datanodes.ts';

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

const dead = new TtlCache<true>(30_000, 10_000);

export function noteDead({ webAddress }: Pick<Route, 'webAddress'>): void {
  dead.set(webAddress, true);
}

export function isDead(webAddress: string): boolean {
  return dead.get(webAddress) === true;
}

export function forgetDead(): void {
  dead.clear();
}

/** Live DataNodes before those that failed lately, and of those the paired one first. */
export async function rankRoutes(routes: readonly Route[], { dataNode }: StorageContext): Promise<RankedRoute[]> {
  const ranked: RankedRoute[] = [];
  for (const route of routes) {
    const isPaired = !!dataNode && !!route.holder && (await isSameDataNode(dataNode, route.holder));
    ranked.push({ ...route, isPaired });
  }
  const rank = (route: RankedRoute): number => (isDead(route.webAddress) ? 2 : 0) + (route.isPaired ? 0 : 1);
  return ranked.sort((first, second) => rank(first) - rank(second));
}
