import type { Split } from '../../../connectors/index.ts';
import { MAX_RANGES_PER_TASK } from '../cost/cost-model.ts';
import type { KeyRange, ScanTask } from './relation.ts';

/** A split whose first key is the last of the range before, so that two tasks each take their part of it. */
export interface Straddler {
  readonly split: Split;
  readonly below: KeyRange;
  readonly above: KeyRange;
}

const compare = (a: bigint, b: bigint): number => (a < b ? -1 : a > b ? 1 : 0);

/** The ranges of a column that the tasks read, if the splits are sorted by it. Together they hold every value once. */
export function findKeyRanges(
  tasks: readonly ScanTask[],
  column: string,
): { ranges: KeyRange[]; straddlers: Straddler[] } | undefined {
  const all = tasks.flatMap(({ splits }, task) => splits.map((split) => ({ split, task, ...split.bounds?.[column] })));
  const bounded = all.flatMap(({ min, max, ...rest }) =>
    min === undefined || max === undefined ? [] : [{ ...rest, min, max }],
  );
  if (bounded.length < all.length) return undefined;
  bounded.sort((a, b) => compare(a.min, b.min) || compare(a.max, b.max));

  const runs: Array<{ task: number; first: (typeof bounded)[number]; max: bigint }> = [];
  for (const next of bounded) {
    const run = runs.at(-1);
    if (run?.task === next.task) run.max = compare(next.max, run.max) > 0 ? next.max : run.max;
    else if (run && (next.min < run.max || next.max <= run.max)) return undefined;
    else runs.push({ task: next.task, first: next, max: next.max });
    // Only a run's first split may hold the key that ends the run before.
    if (run?.task === next.task && next.min === runs.at(-2)?.max) return undefined;
  }
  if (runs.length > MAX_RANGES_PER_TASK * tasks.length) return undefined;
  const ranges = runs.map(({ task, max }, at) => ({ after: runs[at - 1]?.max, last: runs[at + 1] && max, task }));
  const straddlers = runs.flatMap(({ first: { split, min } }, at): Straddler[] => {
    const [below, above] = [ranges[at - 1], ranges[at] as KeyRange];
    return below?.last === min ? [{ split, below, above }] : [];
  });
  return { ranges, straddlers };
}

export function overlap(a: KeyRange, b: KeyRange): boolean {
  const startsBefore = ({ after }: KeyRange, { last }: KeyRange): boolean =>
    after === undefined || last === undefined || after < last;
  return startsBefore(a, b) && startsBefore(b, a);
}

export function areSameRanges(a: readonly KeyRange[] | undefined, b: readonly KeyRange[] | undefined): boolean {
  const textOf = (ranges: typeof a): string | undefined => ranges?.map(({ last, task }) => `${last} ${task}`).join();
  return textOf(a) === textOf(b);
}
