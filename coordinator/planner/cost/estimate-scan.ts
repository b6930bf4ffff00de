import { groupBy } from '../../../base/index.ts';
import type { Filter } from '../../../connectors/index.ts';
import { filterOf } from '../connector-filters.ts';
import type { Scan } from '../plan.ts';
import { GUESSED_SELECTIVITY, LEAST_GUESSED_SHARE } from './estimates.ts';

type Comparison = Extract<Filter, { kind: 'compare' }>;

const isBound = (filter: Filter): filter is Comparison =>
  filter.kind === 'compare' && filter.column.length === 1 && filter.op !== '=' && filter.op !== '<>';

/** The share of rows that pass, if the column's values are equally common. */
function countedShare(filter: Filter | undefined, { table }: Scan): number | undefined {
  if (!filter || !('column' in filter) || filter.column.length > 1) return undefined;
  const distinct = table.distinctCounts?.get(filter.column[0]);
  const wanted = filter.kind === 'in' ? filter.values.length : filter.kind === 'compare' && filter.op === '=' ? 1 : 0;
  return distinct && wanted ? Math.min(1, wanted / distinct) : undefined;
}

/** The share of a column's whole range that is within its bounds. */
function rangeShare(bounds: readonly Comparison[], { table }: Scan): number | undefined {
  let [low, high] = [0, 1];
  for (const { column, op, value } of bounds) {
    const position = table.positionOf?.(column[0], value);
    if (position === undefined) return undefined;
    if (op.startsWith('>')) low = Math.max(low, position);
    else high = Math.min(high, position);
  }
  return Math.max(LEAST_GUESSED_SHARE, high - low);
}

/** How many rows a scan gives after its own conditions. */
export function estimateScan(scan: Scan): number {
  const filters = scan.predicates.map((predicate) => filterOf(predicate, scan));
  const conjuncts = filters.flatMap(
    (filter): ReadonlyArray<Filter | undefined> => (filter?.kind === 'and' ? filter.filters : [filter]),
  );
  const bounds = conjuncts.filter((filter) => filter !== undefined).filter(isBound);
  const boundsByColumn = groupBy(bounds, ({ column }) => column[0]);
  const shares = [
    ...conjuncts.filter((filter) => !filter || !isBound(filter)).map((filter) => countedShare(filter, scan)),
    ...[...boundsByColumn.values()].map((ofColumn) => rangeShare(ofColumn, scan)),
  ];
  const guesses = shares.filter((share) => share === undefined).length;
  const guessedRows = scan.table.estimatedRows * Math.max(LEAST_GUESSED_SHARE, GUESSED_SELECTIVITY ** guesses);
  return shares.reduce<number>((rows, share) => rows * (share ?? 1), guessedRows);
}
