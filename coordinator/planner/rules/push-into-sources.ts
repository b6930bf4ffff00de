import type { Column } from '../../../base/index.ts';
import type { AggregateRequest, JoinSide, Table } from '../../../connectors/index.ts';
import { columnPathOf, filtersOf } from '../connector-filters.ts';
import type { ColumnId, ColumnIds, Expression } from '../expression.ts';
import type { Aggregate, AggregateCall, Join, PlanNode, Scan } from '../plan.ts';
import { belowNarrowing, extend, narrow, outputsOf, rewriteBottomUp } from '../plan-tree.ts';
import { mergesOf, type SplitAggregate, splitAggregate } from '../split-aggregate.ts';

/** The scan that a plan is, apart from dropping columns, if a connector can be told all of its predicates. */
function plainScan(node: PlanNode): Scan | undefined {
  const scan = belowNarrowing(node);
  return scan.kind === 'scan' && filtersOf(scan).isComplete ? scan : undefined;
}

function nameIn(scan: Scan, id: ColumnId): string {
  return scan.columns.find((candidate) => candidate.id === id)?.source.name ?? '';
}

function scanOf(table: Table, ids: readonly ColumnId[]): Scan {
  const columns = ids.map((id, index) => ({ id, source: table.columns[index] as Column }));
  return { kind: 'scan', table, columns, predicates: [] };
}

function sourceAggregate(call: AggregateCall, scan: Scan): AggregateRequest['aggregates'][number] | undefined {
  const { name, args, distinct, filter, orderBy = [] } = call;
  const [argument, another] = args;
  if (distinct || filter || orderBy.length > 0 || another) return undefined;
  if (name === 'count_star') return { function: 'count' };
  const isPushable = name === 'count' || name === 'sum' || name === 'min' || name === 'max';
  return isPushable && argument?.kind === 'column' ? { function: name, column: nameIn(scan, argument.id) } : undefined;
}

/** The source computes the partial phase, since it may give a group in several rows. */
function pushAggregate(node: Aggregate, ids: ColumnIds): PlanNode | undefined {
  const scan = plainScan(node.input);
  if (!scan || node.sets || node.groupings?.length) return undefined;
  const aggregates = node.calls.flatMap((call) => sourceAggregate(call, scan) ?? []);
  if (aggregates.length < node.calls.length) return undefined;
  const groupBy = node.groups.map((id) => nameIn(scan, id));
  const table = scan.table.pushAggregate?.({ filters: filtersOf(scan).filters, groupBy, aggregates });
  if (!table) return undefined;
  const splits = node.calls.map((call) => ({ id: call.id, ...(splitAggregate(call, ids) as SplitAggregate) }));
  const merge = mergesOf(splits);
  const input = scanOf(table, [...node.groups, ...merge.map(({ id }) => id)]);
  const results = splits.map(({ id, result }) => ({ id, expression: result }));
  return narrow(extend({ kind: 'aggregate', input, groups: node.groups, calls: merge }, results), outputsOf(node));
}

function pushJoin(node: Join): PlanNode | undefined {
  const [first, second] = node.type === 'right' ? [node.right, node.left] : [node.left, node.right];
  const [left, right] = [plainScan(first), plainScan(second)];
  if (!left || !right || node.method !== 'regular' || !['inner', 'left', 'right'].includes(node.type)) return undefined;

  const keysIn = (scan: Scan): string[] =>
    node.conditions.flatMap((condition) => {
      const operands: readonly Expression[] =
        condition.kind === 'operator' && condition.op === '=' ? condition.args : [];
      const paths = operands.flatMap((operand) => [columnPathOf(operand, scan)].filter((path) => path !== undefined));
      return paths.length === 1 && paths[0]?.length === 1 ? paths[0] : [];
    });
  const outputsIn = (scan: Scan): ColumnId[] => outputsOf(scan).filter((id) => outputsOf(node).includes(id));
  const sideOf = (scan: Scan): JoinSide => ({
    columns: outputsIn(scan).map((id) => nameIn(scan, id)),
    filters: filtersOf(scan).filters,
    keys: keysIn(scan),
  });
  const [leftSide, rightSide] = [sideOf(left), sideOf(right)];
  if (![leftSide, rightSide].every(({ keys }) => keys.length > 0 && keys.length === node.conditions.length))
    return undefined;
  const type = node.type === 'inner' ? 'inner' : 'left';
  const table = left.table.pushJoin?.({ type, left: leftSide, right: { ...rightSide, table: right.table } });
  return table && scanOf(table, [...outputsIn(left), ...outputsIn(right)]);
}

/** Has a source do the aggregates and joins of its own tables, where its connector says that the result is the same. */
export function pushIntoSources(plan: PlanNode, ids: ColumnIds): PlanNode {
  return rewriteBottomUp(plan, (node) => {
    if (node.kind === 'aggregate') return pushAggregate(node, ids) ?? node;
    return node.kind === 'join' ? (pushJoin(node) ?? node) : node;
  });
}
