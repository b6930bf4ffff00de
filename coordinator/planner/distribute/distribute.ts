import { SpringbokError } from '../../../base/index.ts';
import { GroupCounter } from '../cost/count-groups.ts';
import { GUESSED_SELECTIVITY } from '../cost/estimates.ts';
import { type ColumnId, type ColumnIds, columnsOf } from '../expression.ts';
import { onTop, type Relation, type Runner } from '../fragments/relation.ts';
import { belowProjection } from '../fragments/runtime-filters.ts';
import type { PlanNode, Site } from '../plan.ts';
import { inputsOf } from '../plan-tree.ts';
import { distributeAggregate } from './distribute-aggregate.ts';
import { distributeJoin } from './distribute-join.ts';
import { distributeLimit, distributeSample } from './distribute-limit.ts';
import { distributeScan } from './distribute-scan.ts';
import { distributeSetOperation } from './distribute-set-operation.ts';
import { distributeRecursion, distributeShared } from './distribute-shared.ts';
import { distributeSort } from './distribute-sort.ts';
import { distributeDistinct, distributeWindow } from './distribute-window.ts';
import type { Demand, Planning } from './planning.ts';

async function distribute(node: PlanNode, demand: Demand, planning: Planning): Promise<Relation> {
  switch (node.kind) {
    case 'scan':
      return distributeScan(node, demand, planning);
    case 'generator': {
      const rows = node.estimatedRows;
      return { plan: node, sites: planning.runner.daemons.slice(0, 1), rows, unfilteredRows: Math.max(1, rows) };
    }
    case 'filter': {
      const input = await planning.distribute(node.input, demand);
      return onTop(input, { ...node, input: input.plan }, { rows: input.rows * GUESSED_SELECTIVITY });
    }
    case 'project':
    case 'lateral': {
      const filters = node.kind === 'project' ? belowProjection(demand.filters, node.computed) : demand.filters;
      const input = await planning.distribute(node.input, { ...demand, filters });
      return onTop(input, { ...node, input: input.plan });
    }
    case 'sample':
      return distributeSample(node, planning);
    case 'join':
      return distributeJoin(node, demand, planning);
    case 'aggregate':
      return distributeAggregate(node, demand, planning);
    case 'distinct':
      return distributeDistinct(node, demand, planning);
    case 'window':
      return distributeWindow(node, demand, planning);
    case 'sort':
      return distributeSort(node, demand, planning);
    case 'limit':
      return distributeLimit(node, planning);
    case 'setOperation':
      return distributeSetOperation(node, demand, planning);
    case 'shared':
      return distributeShared(node, demand, planning);
    case 'recursion':
      return distributeRecursion(node, planning);
    case 'input':
    case 'exchange':
    case 'recursionInput':
      throw new SpringbokError('INTERNAL', `A ${node.kind} node cannot be distributed`);
  }
}

function keysIn(node: PlanNode, visited: Set<PlanNode>): ColumnId[] {
  if (visited.has(node)) return [];
  visited.add(node);
  const below = inputsOf(node).flatMap((input) => keysIn(input, visited));
  if (node.kind === 'shared') return [...below, ...node.definition.columns];
  if (node.kind === 'join') return [...below, ...node.keys.flatMap(({ left, right }) => [left, right])];
  if (node.kind !== 'aggregate') return [...below, ...(node.kind === 'window' ? node.partitionBy : [])];
  return [
    ...below,
    ...node.groups,
    ...node.calls.flatMap(({ distinct, args }) => (distinct ? args.flatMap(columnsOf) : [])),
  ];
}

/** Distribution works from the leaves up. It adds exchanges where a node needs them, and runs what feeds them. */
export function startPlanning(runner: Runner, ids: ColumnIds, onePlace: Site | undefined, plan?: PlanNode): Planning {
  const keys = new Set(plan && runner.daemons.length > 1 ? keysIn(plan, new Set()) : []);
  return {
    runner,
    ids,
    onePlace,
    sharedRelations: new Map(),
    isKey: (column) => keys.has(column),
    groups: new GroupCounter(runner.daemons.length > 1 ? plan : undefined),
    distribute(node, demand) {
      return distribute(node, demand, this);
    },
  };
}
