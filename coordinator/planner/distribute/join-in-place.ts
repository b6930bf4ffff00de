import { unique } from '../../../base/index.ts';
import type { ColumnId } from '../expression.ts';
import { gather } from '../fragments/exchanges.ts';
import type { Partitioning, Relation, Runner } from '../fragments/relation.ts';
import type { Join, Site } from '../plan.ts';
import { dropsUnmatched, isNullExtended, mayCopy, otherSide, SIDES, type Sides } from './join-sides.ts';

function joinedPartitioning(join: Join, sides: Sides<Relation>): Partitioning | undefined {
  // An anti join's rows are those for which its keys are not equal.
  if (join.type === 'anti' || join.type === 'right_anti')
    return sides[join.type === 'anti' ? 'left' : 'right'].partitioning;
  const partitioning = SIDES.flatMap((side) => (isNullExtended(join, side) ? [] : (sides[side].partitioning ?? [])))[0];
  if (!partitioning || SIDES.some((side) => isNullExtended(join, side))) return partitioning;
  const partners = (id: ColumnId): ColumnId[] =>
    join.keys.flatMap(({ left, right }) => (left === id ? [right] : right === id ? [left] : []));
  return { ...partitioning, keys: partitioning.keys.map((equal) => unique([...equal, ...equal.flatMap(partners)])) };
}

/** Assumes, as for a foreign key, that the smaller side keeps the share of the larger that its own filters kept of it. */
function joinedSize(join: Join, sides: Sides<Relation>): Pick<Relation, 'rows' | 'unfilteredRows'> {
  const { left, right } = sides;
  if (join.keys.length === 0 && join.type === 'inner') {
    return { rows: left.rows * right.rows, unfilteredRows: left.unfilteredRows * right.unfilteredRows };
  }
  const larger = left.unfilteredRows >= right.unfilteredRows ? 'left' : 'right';
  const kept = SIDES.find((side) => !mayCopy(join, side)) ?? larger;
  const other = sides[otherSide(kept)];
  const share = dropsUnmatched(join, kept) ? Math.min(1, other.rows / other.unfilteredRows) : 1;
  return { rows: sides[kept].rows * share, unfilteredRows: sides[kept].unfilteredRows };
}

/** Both sides already have the same tasks. */
export function joinInPlace(join: Join, sides: Sides<Relation>): Relation {
  return {
    plan: { ...join, left: sides.left.plan, right: sides.right.plan },
    sites: sides.left.sites,
    partitioning: joinedPartitioning(join, sides),
    filteredBy: SIDES.flatMap((side) => sides[side].filteredBy ?? []),
    ...joinedSize(join, sides),
  };
}

export function joinInOnePlace(runner: Runner, join: Join, sides: Sides<Relation>): Relation {
  const left = gather(runner, sides.left);
  return joinInPlace(join, { left, right: gather(runner, sides.right, { to: left.sites[0] as Site }) });
}
