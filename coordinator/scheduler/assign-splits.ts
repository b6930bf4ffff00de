import type { Split } from '../../connectors/connector.ts';

/** Opening a split costs about as much as reading this many bytes of it. */
const SPLIT_OVERHEAD_BYTES = 1024;

function hashOf(text: string): number {
  return [...text].reduce((hash, character) => (hash * 31 + (character.codePointAt(0) ?? 0)) % 1_000_003, 0);
}

/**
 * Gives each split a daemon, by position in `dataNodes`. A split goes to a daemon beside one of its replicas if there is
 * one. Among those, it follows the split before it until that daemon has its share of the bytes, since neighbours are
 * read together, and otherwise goes to the one with the least. The result depends on nothing else, so caches stay useful.
 */
export function assignSplits(splits: readonly Split[], dataNodes: ReadonlyArray<string | undefined>): number[] {
  const weightOf = ({ bytes }: Split): number => bytes + SPLIT_OVERHEAD_BYTES;
  const share = splits.reduce((sum, split) => sum + weightOf(split), 0) / dataNodes.length;
  // Tables with few splits would otherwise all start on the first daemon.
  const first = splits.length < dataNodes.length ? hashOf(splits[0]?.label.split('/').slice(-2).join() ?? '') : 0;
  const daemons = dataNodes.map((_, turn) => {
    const index = (first + turn) % dataNodes.length;
    return { index, dataNode: dataNodes[index], load: 0 };
  });
  let previous: (typeof daemons)[number] | undefined;
  return splits.map((split) => {
    const beside = daemons.filter(({ dataNode }) => dataNode !== undefined && split.dataNodes?.includes(dataNode));
    const candidates = beside.length > 0 ? beside : daemons;
    if (!previous || !candidates.includes(previous) || previous.load + weightOf(split) / 2 > share) {
      previous = candidates.reduce((least, daemon) => (daemon.load < least.load ? daemon : least));
    }
    previous.load += weightOf(split);
    return previous.index;
  });
}
