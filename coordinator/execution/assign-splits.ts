import { sumBy } from '../../base/index.ts';
import type { Split } from '../../connectors/index.ts';

/** Opening a split costs about as much as reading this many bytes of it. */
const SPLIT_OVERHEAD_BYTES = 1024;

type Weighed = Pick<Split, 'label' | 'bytes' | 'dataNodes'>;

export const weightOf = ({ bytes }: Weighed): number => bytes + SPLIT_OVERHEAD_BYTES;

function hashOf(text: string): number {
  return [...text].reduce((hash, character) => (hash * 31 + (character.codePointAt(0) ?? 0)) % 1_000_003, 0);
}

/** A hot split is read so much faster that its daemon may take this many times its share. */
const HOT_OVERLOAD = 1.5;

/**
 * Gives each split a daemon, by position in `dataNodes`. A split goes to one of its `homes`, whose hot tiers hold it, unless
 * they have far too much. Else it goes to a daemon beside one of its replicas if there is one. It follows the split before
 * it, since neighbours are read together, until the choice changes or that daemon has its share of the bytes. Then it
 * goes to the one with the least. Nothing else counts, so that caches stay useful.
 */
export function assignSplits(
  splits: readonly Weighed[],
  dataNodes: ReadonlyArray<string | undefined>,
  homes: ReadonlyArray<readonly number[]> = [],
): number[] {
  const share = sumBy(splits, weightOf) / dataNodes.length;
  // Tables with few splits would otherwise all start on the first daemon.
  const first = splits.length < dataNodes.length ? hashOf(splits[0]?.label.split('/').slice(-2).join() ?? '') : 0;
  const daemons = dataNodes.map((_, turn) => {
    const index = (first + turn) % dataNodes.length;
    return { index, dataNode: dataNodes[index], load: 0 };
  });
  let previous: (typeof daemons)[number] | undefined;
  let previousChoice = '';
  return splits.map((split, at) => {
    const hasRoom = (load: number): boolean => load === 0 || load + weightOf(split) / 2 <= HOT_OVERLOAD * share;
    const holders = daemons.filter(({ index, load }) => homes[at]?.includes(index) && hasRoom(load));
    const beside = daemons.filter(({ dataNode }) => dataNode !== undefined && split.dataNodes?.includes(dataNode));
    const candidates = [holders, beside].find(({ length }) => length > 0) ?? daemons;
    const choice = candidates.map(({ index }) => index).join();
    if (!previous || choice !== previousChoice || previous.load + weightOf(split) / 2 > share) {
      previous = candidates.reduce((least, daemon) => (daemon.load < least.load ? daemon : least));
    }
    previous.load += weightOf(split);
    previousChoice = choice;
    return previous.index;
  });
}
