import { sumBy } from '../../../base/index.ts';
import type { Split } from '../../../connectors/index.ts';
import type { ScanTask } from '../../planner/fragments/relation.ts';
import type { Site } from '../../planner/plan.ts';
import type { BoundQuery } from '../../sql/bound-query.ts';
import { weightOf } from '../assign-splits.ts';

const VALUES_PER_TASK = 64_000_000;
const MAX_SITES = 128;

/** A site is no machine, only a position among the tasks of a job. */
export function sitesFor({ places }: BoundQuery, minTasks: number): Site[] {
  const values = Math.max(...places.map(({ table }) => table.estimatedRows * table.columns.length));
  const length = Math.min(MAX_SITES, Math.max(minTasks, Math.ceil(values / VALUES_PER_TASK)));
  return Array.from({ length }, (_, index) => ({ address: { name: `map-${index}`, url: '', token: '' } }));
}

/** Gives each site one run of the splits, so their order is kept, with about equal bytes. */
export function dealSplits(splits: readonly Split[], sites: readonly Site[]): ScanTask[] {
  const share = sumBy(splits, weightOf) / sites.length;
  const runs: Split[][] = sites.map(() => []);
  let before = 0;
  for (const split of splits) {
    runs[Math.min(sites.length - 1, Math.floor((before + weightOf(split) / 2) / share))]?.push(split);
    before += weightOf(split);
  }
  const busy = splits.length > 0 ? runs.filter(({ length }) => length > 0) : [[]];
  return busy.map((run, index) => ({ site: sites[index] as Site, splits: run, dataNode: undefined }));
}
