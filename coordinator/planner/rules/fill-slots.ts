import { isInteger, quoteText, scalarOf } from '../../../base/index.ts';
import type { Literal } from '../../../connectors/index.ts';
import { SLOT_MARK, type Slots } from '../../sql/parameters/slots.ts';
import { type ColumnId, columnsOf, type Expression, rewrite } from '../expression.ts';
import type { PlanNode } from '../plan.ts';
import { rewriteBottomUp } from '../plan-tree.ts';
import { UnknownShape } from '../read/unknown-shape.ts';

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'IN', 'BETWEEN'];

/** The casts around a slot's mark, from the inside out. */
function slotOf(
  expression: Expression,
  casts: readonly string[] = [],
): { index: number; casts: readonly string[] } | undefined {
  if (expression.kind === 'cast' && !expression.isTry) return slotOf(expression.args[0], [expression.type, ...casts]);
  const mark = expression.kind === 'constant' ? expression.literal?.text : undefined;
  return mark?.startsWith(SLOT_MARK) ? { index: Number(mark.slice(SLOT_MARK.length)), casts } : undefined;
}

/** A value in the type that the kernel has widened its slot to, if that is one that holds it exactly. */
function widened({ type, text }: Literal, target: string): Literal | undefined {
  const kind = `${type} ${target}`;
  if (kind === 'INTEGER BIGINT') return { type: target, text };
  if (kind === 'DATE TIMESTAMP') return { type: target, text: `${text} 00:00:00` };
  const own = type === 'INTEGER' ? { precision: 10, scale: 0 } : scalarOf(type, 'decimal');
  if (own && target === 'DOUBLE') return { type: target, text };
  const wide = scalarOf(target, 'decimal');
  if (!own || !wide || wide.scale < own.scale || wide.precision - wide.scale < own.precision - own.scale)
    return undefined;
  const [whole, fraction = ''] = text.split('.');
  return { type: target, text: wide.scale > 0 ? `${whole}.${fraction.padEnd(wide.scale, '0')}` : text };
}

function literalFor(casts: readonly string[], value: Literal): Literal | undefined {
  const [own, target, more] = value.type === 'VARCHAR' ? casts.slice(1) : casts;
  if (own !== value.type || more) return undefined;
  return target ? widened(value, target) : value;
}

/** Whether a slot's mark is anywhere in a plan. A subplan that is shared is looked at once. */
function hasMark(plan: PlanNode): boolean {
  const seen = new Set<unknown>();
  const once = (_: string, value: unknown): unknown => {
    if (seen.has(value)) return undefined;
    if (value instanceof Object) seen.add(value);
    return value;
  };
  return JSON.stringify(plan, once).includes(SLOT_MARK);
}

/** Slots' places depend on their types, which are part of a cached plan's text, and not on their values. */
const fitPlans = new WeakSet<PlanNode>();

/**
 * Puts each value into its slot. Every slot must be compared with a column in a scan's filter. That column must not be a
 * join's key, since the optimiser would have carried a constant over to the other side.
 */
export function fillSlots(plan: PlanNode, values: Slots['values']): PlanNode {
  const unfilled = new Set(values.keys());
  const compared = new Set<ColumnId>();
  const fillComparison = (part: Expression): Expression | undefined => {
    if (part.kind !== 'operator' || !COMPARISONS.includes(part.op)) return undefined;
    const [subject, other] = part.args.filter((argument) => argument.kind !== 'constant' && !slotOf(argument));
    if (subject?.kind !== 'column' || other) return undefined;
    const args = part.args.map((argument): Expression => {
      const slot = slotOf(argument);
      const value = slot && values[slot.index];
      const literal = value && literalFor(slot.casts, value);
      if (!literal) return argument;
      unfilled.delete(slot.index);
      compared.add(subject.id);
      const { type, text } = literal;
      return { kind: 'constant', sql: `CAST(${isInteger(type) ? text : quoteText(text)} AS ${type})`, literal };
    });
    return { ...part, args };
  };
  let isKeyCompared = false;
  const filled = rewriteBottomUp(plan, (node) => {
    if (node.kind === 'join') isKeyCompared ||= node.conditions.flatMap(columnsOf).some((id) => compared.has(id));
    return node.kind === 'scan'
      ? { ...node, predicates: node.predicates.map((one) => rewrite(one, fillComparison)) }
      : node;
  });
  if (!fitPlans.has(plan) && (unfilled.size > 0 || isKeyCompared || hasMark(filled)))
    throw new UnknownShape('a parameter');
  fitPlans.add(plan);
  return filled;
}
