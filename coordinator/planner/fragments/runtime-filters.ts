import { type ColumnId, columnsOf, type Expression, renameColumns } from '../expression.ts';
import type { Assignment } from '../plan.ts';
import { outputsOf } from '../plan-tree.ts';
import type { KeySet } from './key-set.ts';
import type { FragmentBuilder, Relation } from './relation.ts';

/** Rows are of no use unless `probe`, a column or casts of one, is among the keys. */
export interface RuntimeFilter {
  readonly probe: Expression;
  readonly keys: KeySet;
}

export function probedColumn({ probe }: RuntimeFilter): ColumnId {
  return columnsOf(probe)[0] as ColumnId;
}

export function filtersOn(filters: readonly RuntimeFilter[], columns: readonly ColumnId[]): RuntimeFilter[] {
  return filters.filter((filter) => columns.includes(probedColumn(filter)));
}

export function movedTo(filter: RuntimeFilter, id: ColumnId): RuntimeFilter {
  return { ...filter, probe: renameColumns(filter.probe, () => id) };
}

/** Carries filters below a projection, through the casts that it computes. */
export function belowProjection(filters: readonly RuntimeFilter[], computed: readonly Assignment[]): RuntimeFilter[] {
  return filters.flatMap((filter) => {
    const expression = computed.find(({ id }) => id === probedColumn(filter))?.expression;
    if (!expression) return [filter];
    if (expression.kind === 'column') return [movedTo(filter, expression.id)];
    if (expression.kind !== 'cast' || expression.args[0].kind !== 'column' || filter.probe.kind !== 'column') return [];
    // Further down, the cast meets rows that a filter in between would have spared it.
    return expression.isTry && filter.keys.nullSafe ? [] : [{ ...filter, probe: { ...expression, isTry: true } }];
  });
}

/** Applies runtime filters to rows that are about to be stored for an exchange. */
export async function dropUnmatchedRows(
  planning: FragmentBuilder,
  relation: Relation,
  filters: readonly RuntimeFilter[],
  keepsOrder: boolean,
): Promise<Relation> {
  let result = relation;
  if (planning.runner.daemons.length === 1 || relation.stored) return result;
  for (const { keys, probe } of filtersOn(filters, outputsOf(relation.plan))) {
    if (!result.filteredBy?.includes(keys) && keys.isWorthApplying(planning.runner, result, keepsOrder)) {
      result = await keys.apply(planning, result, probe, keepsOrder);
    }
  }
  return result;
}
