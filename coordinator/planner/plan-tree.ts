import { getOrCreate } from '../../base/index.ts';
import { type ColumnId, columnsOf, contains, type Expression } from './expression.ts';
import type { AggregateCall, Assignment, Branch, Join, PlanNode } from './plan.ts';

export function childrenOf(node: PlanNode): readonly PlanNode[] {
  if (node.kind === 'join') return [node.left, node.right];
  if ('branches' in node) return node.branches.map(({ plan }) => plan);
  return 'input' in node ? [node.input] : [];
}

/** As `childrenOf`, but it also leads into a shared subplan, which a walk may then meet many times. */
export function inputsOf(node: PlanNode): readonly PlanNode[] {
  return node.kind === 'shared' ? [node.definition.plan] : childrenOf(node);
}

export function mapChildren(node: PlanNode, change: (child: PlanNode) => PlanNode): PlanNode {
  return withChildren(node, childrenOf(node).map(change));
}

/** The first node at or below this one that does more than drop columns. */
export function belowNarrowing(node: PlanNode): PlanNode {
  return node.kind === 'project' && node.computed.length === 0 ? belowNarrowing(node.input) : node;
}

export function withChildren(node: PlanNode, children: readonly PlanNode[]): PlanNode {
  const [first, second] = children as [PlanNode, PlanNode];
  if (node.kind === 'join') return { ...node, left: first, right: second };
  if ('branches' in node) {
    return { ...node, branches: node.branches.map((branch, i) => ({ ...branch, plan: children[i] as PlanNode })) };
  }
  return 'input' in node ? { ...node, input: first } : node;
}

export function someNode(node: PlanNode, test: (node: PlanNode) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => someNode(child, test));
}

/** Applies a rule to every node, children first. A shared subplan is rewritten once, and stays shared. */
export function rewriteBottomUp(root: PlanNode, rule: (node: PlanNode) => PlanNode): PlanNode {
  const definitions = new Map<Branch, Branch>();
  const visit = (node: PlanNode): PlanNode => {
    if (node.kind !== 'shared') return rule(mapChildren(node, visit));
    const visitShared = (): Branch => ({ ...node.definition, plan: visit(node.definition.plan) });
    return rule({ ...node, definition: getOrCreate(definitions, node.definition, visitShared) });
  };
  return visit(root);
}

function joinOutputs({ type, left, right, marker }: Join): readonly ColumnId[] {
  if (type === 'semi' || type === 'anti') return outputsOf(left);
  if (type === 'right_semi' || type === 'right_anti') return outputsOf(right);
  return [...outputsOf(left), ...(marker ? [marker] : outputsOf(right))];
}

export const idsOf = (items: readonly { readonly id: ColumnId }[] = []): ColumnId[] => items.map(({ id }) => id);

export function outputsOf(node: PlanNode): readonly ColumnId[] {
  if ('outputs' in node) return node.outputs;
  switch (node.kind) {
    case 'scan':
      return idsOf(node.columns);
    case 'lateral':
      return [...outputsOf(node.input), ...node.generator.outputs];
    case 'join':
      return joinOutputs(node);
    case 'aggregate':
      return [...node.groups, ...idsOf(node.groupings), ...idsOf(node.calls)];
    case 'window':
      return [...outputsOf(node.input), ...idsOf(node.calls)];
    case 'filter':
    case 'distinct':
    case 'sort':
    case 'limit':
    case 'sample':
      return outputsOf(node.input);
  }
}

/** The columns that sort keys, assignments or window calls read. */
export function columnsReadBy(items: readonly { readonly expression: Expression }[] = []): ColumnId[] {
  return items.flatMap(({ expression }) => columnsOf(expression));
}

export function columnsOfCall({ args, filter, orderBy }: AggregateCall): ColumnId[] {
  return [...args.flatMap(columnsOf), ...(filter ? columnsOf(filter) : []), ...columnsReadBy(orderBy)];
}

export function multipliesRows(expression: Expression): boolean {
  return contains(expression, (part) => part.kind === 'call' && part.name === 'unnest');
}

/** Adds computed columns to a plan's own. */
export function extend(input: PlanNode, computed: readonly Assignment[]): PlanNode {
  if (computed.length === 0) return input;
  return { kind: 'project', input, computed, outputs: [...outputsOf(input), ...idsOf(computed)] };
}

/** Keeps only these columns of a plan. */
export function narrow(input: PlanNode, wanted: Iterable<ColumnId>): PlanNode {
  const keep = new Set(wanted);
  const all = outputsOf(input);
  const outputs = all.filter((id) => keep.has(id));
  if (outputs.length === all.length) return input;
  return input.kind === 'project' ? { ...input, outputs } : { kind: 'project', input, computed: [], outputs };
}

export function filtered(input: PlanNode, predicates: readonly Expression[]): PlanNode {
  return predicates.length === 0 ? input : { kind: 'filter', input, predicates };
}

export function crossJoin(left: PlanNode, right: PlanNode): Join {
  return { kind: 'join', type: 'inner', method: 'regular', left, right, conditions: [], keys: [] };
}
