import { type CteSyntax, type QuerySyntax, type TableSyntax, visitSyntax } from '../../sql/syntax-tree.ts';
import { type ColumnId, isDeterministic } from '../expression.ts';
import type { Branch, PlanNode, SetOperation } from '../plan.ts';
import { someNode } from '../plan-tree.ts';
import { type ReadContext, scopeOf } from './read-context.ts';
import { readModifiers } from './read-modifiers.ts';
import { readSelect } from './read-select.ts';
import { required, UnknownShape } from './unknown-shape.ts';

function newOutputs({ columns }: Branch, context: ReadContext): ColumnId[] {
  return columns.map((id) => context.ids.like(id));
}

function withCte(context: ReadContext, name: string, read: () => Branch): ReadContext {
  return { ...context, ctes: new Map(context.ctes).set(name, read) };
}

function countReferences(name: string, query: QuerySyntax): number {
  let count = 0;
  visitSyntax(query, (node) => {
    if (node.type === 'BASE_TABLE' && (node as Partial<TableSyntax>).qualified_name?.path?.at(-1) === name) count++;
  });
  return count;
}

function hasOpenRecursion(plan: PlanNode): boolean {
  const isClosed = (name: string): boolean => someNode(plan, (node) => node.kind === 'recursion' && node.name === name);
  return someNode(plan, (node) => node.kind === 'recursionInput' && !isClosed(node.name));
}

function isWholeTable(plan: PlanNode): boolean {
  if (plan.kind !== 'project') return plan.kind === 'scan';
  return plan.computed.every(({ expression }) => isDeterministic(expression)) && isWholeTable(plan.input);
}

function readCte({ key, value }: CteSyntax, owner: QuerySyntax, context: ReadContext): ReadContext {
  const definition = readQuery(value.query_node, context);
  const references = countReferences(key, owner) - countReferences(key, value.query_node);
  if (references === 1) return withCte(context, key, () => definition);
  // The optimiser shares a correlated subquery's outer side. If that is a whole table, reading it twice is cheaper than
  // storing it, and lets a join's keys prune each reading.
  if (key.startsWith('__duckdb_delim') && isWholeTable(definition.plan)) {
    return withCte(context, key, () => readQuery(value.query_node, context));
  }
  if (hasOpenRecursion(definition.plan)) throw new UnknownShape('a shared subquery inside a recursion');
  return withCte(context, key, () => {
    const outputs = newOutputs(definition, context);
    return { plan: { kind: 'shared', definition, outputs }, columns: outputs };
  });
}

function readRecursion(query: QuerySyntax, context: ReadContext): Branch {
  if (query.key_targets || query.modifiers) throw new UnknownShape('a recursion with a key or a limit');
  const first = readQuery(required(query.left, 'a recursion'), context);
  const name = context.ids.create('recursion');
  const stepContext = withCte(context, required(query.cte_name, 'a recursion'), () => {
    const outputs = newOutputs(first, context);
    return { plan: { kind: 'recursionInput', name, outputs }, columns: outputs };
  });
  const branches = [first, readQuery(required(query.right, 'a recursion'), stepContext)];
  const outputs = newOutputs(first, context);
  return { plan: { kind: 'recursion', name, unionAll: Boolean(query.union_all), branches, outputs }, columns: outputs };
}

function readSetOperation(query: QuerySyntax, context: ReadContext): Branch {
  const { setop_type: type = '', setop_all: keepsAll } = query;
  if (!['UNION', 'EXCEPT', 'INTERSECT'].includes(type)) throw new UnknownShape(`the set operation ${type}`);
  const branches = (query.children ?? []).map((child) => readQuery(child, context));
  const outputs = newOutputs(required(branches[0], 'a set operation'), context);
  const op = (keepsAll || type === 'UNION' ? `${type} ALL` : type) as SetOperation['op'];
  let plan: PlanNode = { kind: 'setOperation', op, branches, outputs };
  if (type === 'UNION' && !keepsAll) plan = { kind: 'distinct', input: plan, keys: outputs, orderBy: [] };
  const applyModifiers = readModifiers(query.modifiers, outputs, scopeOf(new Map(), context), () => {
    throw new UnknownShape('an order on a set operation');
  });
  return { plan: applyModifiers(plan), columns: outputs };
}

/** Reads the kernel's optimised SQL into a plan tree. Throws `UnknownShape` at anything else. */
export function readQuery(query: QuerySyntax, outer: ReadContext): Branch {
  const context = (query.cte_map?.map ?? []).reduce((scope, cte) => readCte(cte, query, scope), outer);
  switch (query.type) {
    case 'SELECT_NODE':
      return readSelect(query, context);
    case 'SET_OPERATION_NODE':
      return readSetOperation(query, context);
    case 'RECURSIVE_CTE_NODE':
      return readRecursion(query, context);
    default:
      throw new UnknownShape(query.type);
  }
}
