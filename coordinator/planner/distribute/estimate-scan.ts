import type { Filter } from '../../../connectors/filter.ts';
import { filtersOf } from '../connector-filters.ts';
import type { Scan } from '../plan.ts';

const GUESSED_SELECTIVITY = 0.4;
/** Further conditions are usually not independent of these. */
const MAX_GUESSES = 3;

/** The share of rows that pass, if the column's values are equally common. */
function countedShare(filter: Filter, distinctCounts: ReadonlyMap<string, number>): number[] {
  if (!('column' in filter) || filter.column.length > 1) return [];
  const distinct = distinctCounts.get(filter.column[0]);
  const wanted = filter.kind === 'in' ? filter.values.length : filter.kind === 'compare' && filter.op === '=' ? 1 : 0;
  return distinct && wanted ? [Math.min(1, wanted / distinct)] : [];
}

/** How many rows a scan gives after its own conditions. */
export function estimateScan(scan: Scan): number {
  const { estimatedRows, distinctCounts } = scan.table;
  const shares = distinctCounts?.size
    ? filtersOf(scan).filters.flatMap((filter) => countedShare(filter, distinctCounts))
    : [];
  const guesses = Math.max(0, Math.min(scan.predicates.length - shares.length, MAX_GUESSES));
  return shares.reduce((rows, share) => rows * share, estimatedRows * GUESSED_SELECTIVITY ** guesses);
}
