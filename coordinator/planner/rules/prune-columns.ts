import { getOrCreate } from '../../../base/index.ts';
import { type ColumnId, columnsOf } from '../expression.ts';
import type { Aggregate, Branch, PlanNode } from '../plan.ts';
import { columnsOfCall, columnsReadBy, mapChildren, multipliesRows, narrow, outputsOf } from '../plan-tree.ts';

/** A shared subplan is pruned once, and stays shared. */
const prunedDefinitions = new WeakMap<Branch, Branch>();

/** Makes every node, scans included, give only the columns that something above it uses. */
export function pruneColumns({ plan, columns }: Branch): Branch {
  return { plan: prune(plan, columns), columns };
}

/** `wanted` may also name columns that this node does not have. */
function prune(node: PlanNode, wanted: readonly ColumnId[]): PlanNode {
  return narrow(trim(node, wanted), wanted);
}

function trim(node: PlanNode, wanted: readonly ColumnId[]): PlanNode {
  const wantedSet = new Set(wanted);
  const isWanted = ({ id }: { id: ColumnId }): boolean => wantedSet.has(id);
  const needing = (trimmed: PlanNode, columns: readonly ColumnId[]): PlanNode =>
    mapChildren(trimmed, (child) => prune(child, [...wanted, ...columns]));
  switch (node.kind) {
    case 'scan': {
      const needed = new Set([...wanted, ...node.predicates.flatMap(columnsOf)]);
      return { ...node, columns: node.columns.filter(({ id }) => needed.has(id)) };
    }
    case 'project': {
      const computed = node.computed.filter((item) => isWanted(item) || multipliesRows(item.expression));
      if (computed.length === 0) return prune(node.input, wanted);
      const outputs = node.outputs.filter((id) => wantedSet.has(id));
      return needing({ ...node, computed, outputs }, columnsReadBy(computed));
    }
    case 'filter':
      return needing(node, node.predicates.flatMap(columnsOf));
    case 'lateral':
      return needing(node, columnsOf(node.generator.source));
    case 'join':
      return needing(node, node.conditions.flatMap(columnsOf));
    case 'aggregate':
      return trimAggregate(node);
    case 'distinct': {
      const keepsOnlyKeys = outputsOf(node).every((id) => !wantedSet.has(id) || node.keys.includes(id));
      if (keepsOnlyKeys) return trimAggregate({ kind: 'aggregate', input: node.input, groups: node.keys, calls: [] });
      return needing(node, [...node.keys, ...columnsReadBy(node.orderBy)]);
    }
    case 'window': {
      const calls = node.calls.filter(isWanted);
      if (calls.length === 0) return prune(node.input, wanted);
      return needing({ ...node, calls }, columnsReadBy(calls));
    }
    case 'sort':
      return needing(node, columnsReadBy(node.keys));
    case 'limit':
    case 'sample':
      return needing(node, []);
    case 'setOperation':
    case 'recursion':
      return { ...node, branches: node.branches.map(pruneColumns) };
    case 'shared': {
      const definition = getOrCreate(prunedDefinitions, node.definition, () => pruneColumns(node.definition));
      return { ...node, definition };
    }
    case 'generator':
    case 'input':
    case 'exchange':
    case 'recursionInput':
      return node;
  }
}

function trimAggregate(node: Aggregate): Aggregate {
  return { ...node, input: prune(node.input, [...node.groups, ...node.calls.flatMap(columnsOfCall)]) };
}
