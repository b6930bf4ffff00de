import { NULL_TYPE } from '../../../../base/index.ts';
import { VOLATILE_FUNCTIONS } from '../../kernel-functions.ts';
import { type Token, unquote } from '../../lexer.ts';
import { hiddenTableProblem } from '../../spellings.ts';
import { REMOVED, type Replacement, type Source, type Span } from '../source.ts';
import { cast, type Sql } from '../sql.ts';
import type { ExpressionNode, NodeOf } from '../syntax/expression-syntax.ts';
import { numeral, typeOfNumber, withoutExponent } from '../types.ts';
import { nullIfNan } from '../values/comparisons.ts';
import { intervalOf } from '../values/date-arithmetic.ts';
import { namesPaddedCast } from '../values/padding.ts';
import { packedList } from './packed-lists.ts';
import { rewriteCall } from './rewrite-call.ts';
import { rewriteCast } from './rewrite-cast.ts';
import { rewriteOperator } from './rewrite-operator.ts';
import { copyAround, rewriteAll, rewriteExpression } from './rewrite-parts.ts';
import { rewriteSortKey } from './rewrite-sort-key.ts';
import { innerScope, operandOf, type Scope, typeOfName } from './scope.ts';

function rewriteLiteral(node: Span, source: Source): Sql {
  const copy = { ...source.copy(node), weight: 1 };
  const token = source.tokens[node.end - 1] as Token;
  if (token.kind === 'number') {
    const value = source.written(node).replace(/[ _]/g, '');
    const exact = source.isImpala ? withoutExponent(value) : undefined;
    if (exact) return numeral(exact);
    return { ...copy, literal: { kind: 'number', value }, type: typeOfNumber(value) };
  }
  if (source.is(node.start, 'NULL')) return { ...copy, literal: { kind: 'null', value: '' }, type: NULL_TYPE };
  if (source.is(node.start, 'TRUE', 'FALSE')) return { ...copy, type: 'BOOLEAN' };
  // The field of an EXTRACT is a word.
  const isText = token.kind === 'word' || /^['"]/.test(token.text);
  return isText ? { ...copy, literal: { kind: 'text', value: unquote(token) }, type: 'VARCHAR' } : copy;
}

function rewriteName(node: Span, scope: Scope): Sql {
  const { source } = scope;
  const path = source.find(node, (index) => !source.is(index, '.')).map((index) => source.nameAt(index));
  if (source.isImpala && source.is(node.start, 'CURRENT_TIMESTAMP')) return cast('now()', 'TIMESTAMP');
  // A table without an alias goes by the last part of its name alone.
  const partCount = path.length + Number(source.is(node.end, '.'));
  const table = scope.tables.findLast(
    (name) => name.length > 1 && name.length < partCount && name.every((part, index) => part === path[index]),
  );
  if (table && scope.hiddenTables.includes(table)) source.fail(node.start, hiddenTableProblem(table));
  const prefix: Replacement[] = table
    ? [[{ start: node.start, end: node.start + 2 * (table.length - 1) }, REMOVED]]
    : [];
  const reference = source.copy(node, prefix);
  const findType = (): Promise<string> => typeOfName(reference, path.length === 1 ? path[0] : undefined, scope);
  const padding = source.isImpala && namesPaddedCast(source, path.at(-1)) ? 'likely' : undefined;
  return { ...reference, weight: 1, isConstant: false, findType, padding };
}

async function rewriteSubquery(node: Span, scope: Scope): Promise<Sql> {
  const inside = scope.source.inside(node.start);
  const inner = innerScope(scope);
  const query = await scope.rewriter.query(inside, inner);
  const findType = async (): Promise<string> =>
    (await scope.types.describe(inner.enclose(query)))[0]?.type ?? NULL_TYPE;
  return { ...scope.source.copy(node, [[inside, query]]), weight: Infinity, isConstant: false, findType };
}

async function rewriteInterval(node: NodeOf<'interval'>, scope: Scope): Promise<Sql> {
  const amount = await rewriteExpression(node.amount, scope);
  const interval = intervalOf(amount, node.unit);
  // The kernel takes a string, a number without a sign, or brackets.
  const isKernels =
    node.amount.kind === 'brackets' || amount.literal?.kind === 'text' || /^\d/.test(amount.literal?.value ?? '');
  return isKernels && node.unit !== 'NANOSECOND'
    ? { ...scope.source.copy(node, [[node.amount, amount]]), type: interval.type, interval: interval.interval }
    : interval;
}

async function rewriteCase(node: NodeOf<'case'>, scope: Scope): Promise<Sql> {
  const values = await rewriteAll(node.children, scope);
  const [first, ...arms] = values;
  const subject = first && node.hasSubject && scope.source.isImpala ? await operandOf(first, scope) : undefined;
  return copyAround(node, node.children, subject ? [nullIfNan(subject), ...arms] : values, scope.source);
}

export async function rewriteNode(node: ExpressionNode, scope: Scope): Promise<Sql> {
  const { source } = scope;
  switch (node.kind) {
    case 'literal':
      return rewriteLiteral(node, source);
    case 'name':
      return rewriteName(node, scope);
    case 'query':
      return rewriteSubquery(node, scope);
    case 'longList':
      return packedList(node.items);
    case 'sortKey':
      return rewriteSortKey(node, scope);
    case 'case':
      return rewriteCase(node, scope);
    case 'brackets': {
      const child = await rewriteExpression(node.child, scope);
      const { literal, type, interval, padding } = child;
      return { ...source.copy(node, [[node.child, child]]), literal, type, interval, padding };
    }
    case 'lambda':
      return source.copy(node, [[node.body, await rewriteExpression(node.body, scope)]]);
    case 'other':
      return copyAround(node, node.children, await rewriteAll(node.children, scope), source);
    case 'interval':
      return rewriteInterval(node, scope);
    case 'operator':
      return rewriteOperator(node, scope);
    case 'cast':
      return rewriteCast(node, scope);
    case 'call': {
      const call = await rewriteCall(node, scope);
      const isVolatile = VOLATILE_FUNCTIONS.has(node.name) || node.name === 'rand' || node.name === 'sleep';
      return isVolatile ? { ...call, weight: Number.POSITIVE_INFINITY, isConstant: false } : call;
    }
  }
}
