import { getOrCreate } from '../../../../base/index.ts';
import type { Replacement, Source, Span } from '../source.ts';
import { bracketed, type Sql, sequence } from '../sql.ts';
import type { ExpressionNode } from '../syntax/expression-syntax.ts';
import { ExpressionParser } from '../syntax/parse-expression.ts';
import type { Scope } from './scope.ts';

/** The node as it is written, around its rewritten children. */
export function copyAround(node: Span, children: readonly Span[], values: readonly Sql[], source: Source): Sql {
  const replacements = children.map((child, index): Replacement => [child, values[index] as Sql]);
  return source.copy(node, replacements);
}

export function rewriteAll(nodes: readonly ExpressionNode[], scope: Scope): Promise<Sql[]> {
  return Promise.all(nodes.map((node) => rewriteExpression(node, scope)));
}

/** Whether a node, as it is written, may have an operator outside all brackets. */
function isWrittenCompound({ kind, start, end }: ExpressionNode, source: Source): boolean {
  if (kind === 'cast') return !source.is(start, 'CAST', 'TRY_CAST');
  return ['operator', 'other', 'interval'].includes(kind) || (kind === 'literal' && end > start + 1);
}

/** A new expression stays one operand among the user's operators, and one of the user's among those of a rewrite. */
function asOperand(node: ExpressionNode, value: Sql, source: Source): Sql {
  const placed = source.standingFor(node, value);
  if (value.isCompound === undefined) return { ...placed, isCompound: isWrittenCompound(node, source) };
  return bracketed(placed);
}

/** The two readings of `||` share their operands, which are rewritten once. */
const rewrites = new WeakMap<ExpressionNode, Promise<Sql>>();

export function rewriteExpression(node: ExpressionNode, scope: Scope): Promise<Sql> {
  const rewrite = async (): Promise<Sql> => asOperand(node, await scope.rewriter.node(node, scope), scope.source);
  return getOrCreate(rewrites, node, rewrite);
}

/** For a node that is no expression, such as a window, and so takes no brackets. */
export async function rewriteFragment(node: ExpressionNode, scope: Scope): Promise<Sql> {
  return { ...(await rewriteExpression(node, scope)), isCompound: false };
}

/** Rewrites the expressions of a clause, whatever stands between them. */
export async function rewriteClause(span: Span, scope: Scope): Promise<Sql> {
  return span.start < span.end ? rewriteFragment(ExpressionParser.run(scope.source, span), scope) : sequence([]);
}
