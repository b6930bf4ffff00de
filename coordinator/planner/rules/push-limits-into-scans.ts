import type { SortColumn } from '../../../connectors/index.ts';
import { bareKey, type SortKey } from '../expression.ts';
import type { PlanNode, Project, Scan } from '../plan.ts';
import { mapChildren, multipliesRows, rewriteBottomUp } from '../plan-tree.ts';

/** The impala dialect sorts a FLOAT or DOUBLE by its negative, which is the reverse order except for NaN. */
function sortColumnOf(key: SortKey, scan: Scan): SortColumn | undefined {
  const [value, { descending, nullsFirst }] = [bareKey(key), key];
  const isNegated = value.kind === 'call' && value.name === '-' && value.args.length === 1;
  const sorted = isNegated ? value.args[0] : value;
  const source = scan.columns.find(({ id }) => sorted?.kind === 'column' && id === sorted.id)?.source;
  if (!source || !isNegated) return source && { column: source.name, descending, nullsFirst };
  const isFloat = source.type === 'FLOAT' || source.type === 'DOUBLE';
  return isFloat ? { column: source.name, descending: !descending, nullsFirst, isNanLeast: true } : undefined;
}

function sortColumnsOf(keys: readonly SortKey[], scan: Scan): SortColumn[] | undefined {
  const columns = keys.flatMap((key) => sortColumnOf(key, scan) ?? []);
  return columns.length === keys.length ? columns : undefined;
}

function keyBelow(key: SortKey, { computed }: Project): SortKey {
  const { expression: value } = key;
  const made = computed.find(({ id }) => value.kind === 'column' && id === value.id);
  return made ? { ...key, expression: made.expression } : key;
}

function push(node: PlanNode, rows: number, keys: readonly SortKey[]): PlanNode {
  if (node.kind === 'scan') {
    const orderBy = sortColumnsOf(keys, node);
    return orderBy ? { ...node, limit: { rows, orderBy } } : node;
  }
  if (node.kind === 'project' && !node.computed.some(({ expression }) => multipliesRows(expression))) {
    const keysBelow = keys.map((key) => keyBelow(key, node));
    return { ...node, input: push(node.input, rows, keysBelow) };
  }
  if (keys.length > 0) return node;
  if (node.kind === 'sort') return { ...node, input: push(node.input, rows, node.keys) };
  const isUnion = node.kind === 'setOperation' && node.op === 'UNION ALL';
  return isUnion ? mapChildren(node, (branch) => push(branch, rows, keys)) : node;
}

/** Tells a scan how many rows a limit above it can use. The limit itself stays. */
export function pushLimitsIntoScans(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) =>
    node.kind === 'limit' && node.rows < Infinity
      ? { ...node, input: push(node.input, node.rows + node.offset, []) }
      : node,
  );
}
