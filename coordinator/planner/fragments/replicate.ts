import { quoteName, sumBy } from '../../../base/index.ts';
import type { DaemonAddress, SqlPart } from '../../../impalad/index.ts';
import { type ColumnId, isDeterministic } from '../expression.ts';
import type { AggregateCall, Input, PlanNode, Site } from '../plan.ts';
import { childrenOf, mapChildren } from '../plan-tree.ts';
import { renderTasks } from '../render-sql.ts';
import { type Relation, type Runner, takesShortcuts } from './relation.ts';
import { EXACT_AGGREGATES } from './repeatable.ts';

/** Decoding this much takes about as long as storing a few rows and sending them to every daemon. */
const MAX_VALUES = 1_000_000;
const MAX_BYTES = 4 << 20;
/** Even an empty scan must be bound, and CTEs that each read the one before twice would make thousands. */
const MAX_SCANS = 16;

/** What it costs to read a scan whole. Up to 1 is worth it in the place of an exchange. */
export function costOfReading(values: number, bytes: number): number {
  return Math.max(values / MAX_VALUES, bytes / MAX_BYTES, 1 / MAX_SCANS);
}

function valuesIn(node: PlanNode): number {
  if (node.kind === 'scan') return node.table.estimatedRows * Math.max(1, node.columns.length);
  const mayBeLarge =
    node.kind === 'shared' || node.kind === 'lateral' || (node.kind === 'generator' && node.estimatedRows > 1);
  return mayBeLarge ? Infinity : sumBy(childrenOf(node), valuesIn);
}

/** Whether a subplan's tables are so small that one daemon should read them all. */
export const isSmall = (node: PlanNode): boolean => valuesIn(node) <= MAX_VALUES;

function isExact({ name, args, filter }: AggregateCall): boolean {
  return EXACT_AGGREGATES.has(name) && [...args, ...(filter ? [filter] : [])].every(isDeterministic);
}

/** Whether every daemon that runs the node over the same rows gets the same rows, and not many more. */
function mayRepeat(node: PlanNode): boolean {
  switch (node.kind) {
    case 'filter':
      return node.predicates.every(isDeterministic);
    case 'project':
      return node.computed.every(({ expression }) => isDeterministic(expression));
    case 'join':
      return node.method === 'regular' && node.keys.length > 0 && node.conditions.every(isDeterministic);
    case 'aggregate':
      return node.calls.every(isExact);
    default:
      return false;
  }
}

function costOf(node: PlanNode): number {
  if (node.kind === 'input') return node.whole?.cost ?? Infinity;
  return mayRepeat(node) ? sumBy(childrenOf(node), costOf) : Infinity;
}

/** Whether each daemon that needs all of these rows had better make them itself. */
export function isReplicable(runner: Runner, { plan }: Relation): boolean {
  return takesShortcuts(runner) && costOf(plan) <= 1;
}

/** All of a replicable relation's rows on each target, with no exchange. */
export function replicate(source: Relation, targets: readonly Site[]): Relation {
  const onTargets = (node: PlanNode): PlanNode => {
    if (node.kind !== 'input' || !node.whole) return mapChildren(node, onTargets);
    const { whole } = node;
    return { ...node, selects: targets.map(({ address }) => whole.selectOn(address)), lines: whole.lines };
  };
  return { ...source, plan: onTargets(source.plan), sites: targets };
}

/** A replicable relation of one task as a leaf with ids of its own, so that a fragment may hold it twice. */
export function asOneInput(source: Relation, columns: readonly ColumnId[], outputs: readonly ColumnId[]): Relation {
  const selectOn = (address: DaemonAddress): SqlPart[] =>
    renderTasks(replicate(source, [{ address }]).plan, columns.map(quoteName), 1).flat();
  const lines = ['SHARED, read anew'];
  const selects = source.sites.map(({ address }) => selectOn(address));
  const whole = { cost: costOf(source.plan), lines, selectOn };
  const plan: Input = { kind: 'input', outputs, selects, lines, shown: [source.plan], whole };
  return { ...source, plan, filteredBy: undefined };
}
