import type { SortColumn } from '../../../connectors/connector.ts';
import { bareKey, type SortKey } from '../expression.ts';
import type { PlanNode, Scan } from '../plan.ts';
import { multipliesRows, rewriteBottomUp } from '../plan-tree.ts';

function sortColumnsOf(keys: readonly SortKey[], scan: Scan): SortColumn[] | undefined {
  const columns = keys.flatMap((key) => {
    const value = bareKey(key);
    const source = scan.columns.find(({ id }) => value.kind === 'column' && id === value.id)?.source;
    return source ? [{ column: source.name, descending: key.descending, nullsFirst: key.nullsFirst }] : [];
  });
  return columns.length === keys.length ? columns : undefined;
}

function push(node: PlanNode, rows: number, keys: readonly SortKey[]): PlanNode {
  if (node.kind === 'scan') {
    const orderBy = sortColumnsOf(keys, node);
    return orderBy ? { ...node, limit: { rows, orderBy } } : node;
  }
  if (node.kind === 'project' && !node.computed.some(({ expression }) => multipliesRows(expression))) {
    return { ...node, input: push(node.input, rows, keys) };
  }
  if (keys.length > 0) return node;
  if (node.kind === 'sort') return { ...node, input: push(node.input, rows, node.keys) };
  if (node.kind === 'setOperation' && node.op === 'UNION ALL') {
    return { ...node, branches: node.branches.map((branch) => ({ ...branch, plan: push(branch.plan, rows, keys) })) };
  }
  return node;
}

/** Tells a scan how many rows a limit above it can use. The limit itself stays. */
export function pushLimitsIntoScans(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) =>
    node.kind === 'limit' && node.rows < Infinity
      ? { ...node, input: push(node.input, node.rows + node.offset, []) }
      : node,
  );
}
