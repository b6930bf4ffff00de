import { getOrCreate, quoteName, sumBy } from '../../../base/index.ts';
import type { DaemonAddress, SqlPart } from '../../../impalad/index.ts';
import { isCheapToRepeat, scanCost } from '../cost/cost-model.ts';
import { GUESSED_PACKED_BYTES } from '../cost/estimates.ts';
import { type ColumnId, isDeterministic } from '../expression.ts';
import type { AggregateCall, Input, PlanNode, Site } from '../plan.ts';
import { belowNarrowing, childrenOf, inputsOf, mapChildren } from '../plan-tree.ts';
import { renderTasks } from '../render-sql.ts';
import { type Relation, type Runner, takesShortcuts } from './relation.ts';
import { EXACT_AGGREGATES } from './repeatable.ts';

const readingCosts = new WeakMap<PlanNode, number>();

/** Of a subplan's tables. It is remembered, as a chain of shared subplans would be walked once for every path through it. */
function readingCost(node: PlanNode): number {
  if (node.kind === 'scan') {
    const values = node.table.estimatedRows * Math.max(1, node.columns.length);
    return scanCost(values, values * GUESSED_PACKED_BYTES);
  }
  if (node.kind === 'lateral' || (node.kind === 'generator' && node.estimatedRows > 1)) return Infinity;
  return getOrCreate(readingCosts, node, () => sumBy(inputsOf(node), readingCost));
}

/** Whether a subplan's tables are so small that one daemon should read them all. */
export const isSmall = (node: PlanNode): boolean => isCheapToRepeat(readingCost(node));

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

/** What it costs a daemon to make all the node's rows itself. */
export function repeatCost(node: PlanNode): number {
  if (node.kind === 'input') return node.whole?.cost ?? Infinity;
  return mayRepeat(node) ? sumBy(childrenOf(node), repeatCost) : Infinity;
}

/** Whether each daemon that needs all of these rows had better make them itself. */
export function isReplicable(runner: Runner, { plan }: Relation): boolean {
  return takesShortcuts(runner) && isCheapToRepeat(repeatCost(plan));
}

/** Also a table of any size that is read in place with no filter: its size is known, and decoding it costs less than moving it. */
export function mayReplicate(runner: Runner, relation: Relation): boolean {
  const scan = belowNarrowing(relation.plan);
  const isWholeTable = scan.kind === 'input' && scan.whole?.inPlace && relation.rows === relation.unfilteredRows;
  return isWholeTable ? takesShortcuts(runner) : isReplicable(runner, relation);
}

/** All of a replicable relation's rows on each target, with no exchange. */
export function replicate(source: Relation, targets: readonly Site[]): Relation {
  const onTargets = (node: PlanNode): PlanNode => {
    if (node.kind !== 'input' || !node.whole) return mapChildren(node, onTargets);
    const { whole } = node;
    whole.noteUse?.();
    const selects = targets.map(({ address }) => whole.selectOn(address));
    return { ...node, selects, lines: whole.lines, isCopy: targets.length > 1 };
  };
  return { ...source, plan: onTargets(source.plan), sites: targets, partitioning: undefined, ranges: undefined };
}

/** A replicable relation of one task as a leaf with ids of its own, so that a fragment may hold it twice. */
export function asOneInput(source: Relation, columns: readonly ColumnId[], outputs: readonly ColumnId[]): Relation {
  const selectOn = (address: DaemonAddress): SqlPart[] =>
    renderTasks(replicate(source, [{ address }]).plan, columns.map(quoteName), 1).flat();
  const lines = ['SHARED, read anew'];
  const selects = source.sites.map(({ address }) => selectOn(address));
  const whole = { cost: repeatCost(source.plan), lines, selectOn };
  const plan: Input = { kind: 'input', outputs, selects, lines, shown: [source.plan], whole };
  return { ...source, plan, filteredBy: undefined };
}
