import { column } from '../expression.ts';
import { KeySet } from '../fragments/key-set.ts';
import type { Relation } from '../fragments/relation.ts';
import { filtersOn, movedTo, probedColumn, type RuntimeFilter } from '../fragments/runtime-filters.ts';
import type { Join } from '../plan.ts';
import { outputsOf, someNode } from '../plan-tree.ts';
import { dropsUnmatched, isNullExtended, mayCopy, otherSide, type Side } from './join-sides.ts';

/** The filters from joins further up that may be applied to one side of this join. */
export function inheritedFilters(join: Join, side: Side, filters: readonly RuntimeFilter[]): RuntimeFilter[] {
  if (join.method === 'positional') return [];
  // Dropping a row here may turn its partner into a row of NULLs, which the filter must then reject too.
  const own = filtersOn(filters, outputsOf(join[side])).filter(
    ({ keys }) => !keys.nullSafe || !isNullExtended(join, side),
  );
  const other = otherSide(side);
  const acrossKeys = filters.flatMap((filter) =>
    join.keys.filter((key) => key[other] === probedColumn(filter)).map((key) => movedTo(filter, key[side])),
  );
  // An as-of join would take the next row in time instead, and a scalar subquery would lose its check for a second row.
  const choosesAmongRows = side === 'right' && (join.method === 'asof' || join.type === 'single');
  return [...(choosesAmongRows ? [] : own), ...(mayCopy(join, side) ? acrossKeys : [])];
}

/** The filters that the keys of one side, which is stored or replicable, put on the other. */
export function filtersFrom(join: Join, side: Side, relation: Relation): RuntimeFilter[] {
  const other = otherSide(side);
  if (!dropsUnmatched(join, other)) return [];
  const isWritten = !someNode(join[side], ({ kind }) => ['scan', 'shared', 'input'].includes(kind));
  return join.keys.map((key) => ({
    probe: column(key[other]),
    keys: new KeySet(relation, key[side], key.nullSafe, isWritten),
  }));
}
