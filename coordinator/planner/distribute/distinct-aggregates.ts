import { getOrCreate } from '../../../base/index.ts';
import { type ColumnId, column, constant, type Expression, infix, toSql } from '../expression.ts';
import { isGroupedBy, onTop, type Relation } from '../fragments/relation.ts';
import { originalOf } from '../fragments/rescan.ts';
import type { Aggregate, AggregateCall, Assignment, Grouping } from '../plan.ts';
import { extend, idsOf } from '../plan-tree.ts';
import { mergesOf, type SplitAggregate, splitAggregate } from '../split-aggregate.ts';
import {
  aggregateInPlace,
  finished,
  groupingValue,
  inTwoPhases,
  type Split,
  withoutPhases,
} from './aggregate-phases.ts';
import type { Planning } from './planning.ts';

function onlyWhere(call: AggregateCall, conditions: readonly Expression[]): AggregateCall {
  const all = [...conditions, ...(call.filter ? [call.filter] : [])];
  return { ...call, filter: all.length > 0 ? infix('AND', all) : undefined };
}

/** The rows with all duplicates in one task, if they are there already or a rescan puts them there. */
function alreadyTogether(planning: Planning, input: Relation, grouping: Grouping): Relation | undefined {
  const originals = grouping.groups.map((id) => originalOf(input.plan, id));
  return isGroupedBy(input, originals) ? input : withoutPhases(planning, input, grouping);
}

/**
 * First groups by the DISTINCT arguments as well, with a grouping set for each list of them, so that duplicates meet
 * and no daemon needs all values of a group. Then aggregates what is left.
 */
export async function withoutDuplicates(
  planning: Planning,
  input: Relation,
  node: Aggregate,
  splits: readonly Split[],
): Promise<Relation> {
  const { ids } = planning;
  const lists = new Map<string, Assignment[]>();
  const listOf = ({ args, filter }: AggregateCall): ColumnId[] => {
    const expressions = filter ? [...args, filter] : args;
    const copy = (): Assignment[] => expressions.map((expression) => ({ id: ids.create('distinct'), expression }));
    return idsOf(getOrCreate(lists, expressions.map(toSql).join(), copy));
  };
  const plain = splits.filter(({ call }) => !call.distinct);
  const distinct = splits.filter(({ call }) => call.distinct).map(({ call }) => ({ call, list: listOf(call) }));
  const copies = [...lists.values()].flat();
  // The empty set gives the other aggregates their row even when there is no input.
  const setLists = [...(plain.length > 0 && node.groups.length === 0 ? [[]] : []), ...[...lists.values()].map(idsOf)];
  const setId = ids.create('set');
  const isSet = (list: readonly ColumnId[] = []): Expression[] =>
    setLists.length > 1 ? [infix('=', [column(setId), constant(groupingValue(idsOf(copies), list))])] : [];
  const sets = setLists.map((list) => [...node.groups, ...list]);
  const grouping: Grouping = {
    groups: [...node.groups, ...idsOf(copies)],
    calls: plain.flatMap((split) => split.partial),
    ...(setLists.length > 1 && { sets, groupings: [{ id: setId, of: idsOf(copies) }] }),
  };
  const merge = mergesOf(plain);
  const copied = onTop(input, extend(input.plan, copies));
  const together = grouping.sets ? undefined : alreadyTogether(planning, copied, grouping);
  const inner = together ? aggregateInPlace(together, grouping) : await inTwoPhases(planning, copied, grouping, merge);

  const deduplicated = distinct.map(({ call, list }): Split => {
    const args = list.slice(0, call.args.length).map(column);
    const filter = call.filter && column(list.at(-1) as ColumnId);
    const overCopies = onlyWhere({ ...call, args, filter, distinct: false }, isSet(list));
    return { ...(splitAggregate(overCopies, ids) as SplitAggregate), call };
  });
  const calls = [
    ...merge.map((call) => onlyWhere(call, isSet(setLists[0]))),
    ...deduplicated.flatMap((split) => split.partial),
  ];
  const all = [...plain, ...deduplicated];
  const outer = isGroupedBy(inner, node.groups)
    ? aggregateInPlace(inner, { groups: node.groups, calls })
    : await inTwoPhases(planning, inner, { groups: node.groups, calls }, mergesOf(all));
  // Without grouping sets, no column is ever left out.
  const groupings = idsOf(node.groupings).map((id) => ({ id, expression: constant('CAST(0 AS BIGINT)') }));
  return finished(onTop(outer, extend(outer.plan, groupings)), node, all);
}
