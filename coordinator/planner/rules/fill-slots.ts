import { isInteger, quoteText } from '../../../base/index.ts';
import { SLOT_MARK, type Slots } from '../../sql/parameters/slots.ts';
import { type Expression, rewrite } from '../expression.ts';
import type { PlanNode } from '../plan.ts';
import { rewriteBottomUp } from '../plan-tree.ts';
import { UnknownShape } from '../read/unknown-shape.ts';

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'IN', 'BETWEEN'];

/** The type that a slot ends as, by the casts around its mark. The kernel widens an INTEGER as it would the number. */
const TYPE_BY_CASTS: Readonly<Record<string, string>> = {
  ...{ INTEGER: 'INTEGER', BIGINT: 'BIGINT', 'INTEGER BIGINT': 'BIGINT' },
  ...{ DATE: 'DATE', 'UUID VARCHAR': 'VARCHAR' },
};

function slotOf(expression: Expression, casts: readonly string[] = []): { index: number; type: string } | undefined {
  if (expression.kind === 'cast' && !expression.isTry) return slotOf(expression.args[0], [expression.type, ...casts]);
  const mark = expression.kind === 'constant' ? expression.literal?.text : undefined;
  const type = TYPE_BY_CASTS[casts.join(' ')];
  return type && mark?.startsWith(SLOT_MARK) ? { index: Number(mark.slice(SLOT_MARK.length)), type } : undefined;
}

/** Puts each value into its slot. Every slot must be compared with a column of its own type, in a scan's filter. */
export function fillSlots(plan: PlanNode, values: Slots['values']): PlanNode {
  const unfilled = new Set(values.keys());
  const fill = (argument: Expression): Expression => {
    const slot = slotOf(argument);
    const value = slot && values[slot.index];
    if (!value) return argument;
    unfilled.delete(slot.index);
    const sql = `CAST(${isInteger(slot.type) ? value.text : quoteText(value.text)} AS ${slot.type})`;
    return { kind: 'constant', sql, literal: { type: slot.type, text: value.text } };
  };
  const fillComparison = (part: Expression): Expression | undefined => {
    if (part.kind !== 'operator' || !COMPARISONS.includes(part.op)) return undefined;
    const [subject, other] = part.args.filter((argument) => argument.kind !== 'constant' && !slotOf(argument));
    return subject?.kind === 'column' && !other ? { ...part, args: part.args.map(fill) } : undefined;
  };
  const filled = rewriteBottomUp(plan, (node) =>
    node.kind === 'scan' ? { ...node, predicates: node.predicates.map((one) => rewrite(one, fillComparison)) } : node,
  );
  if (unfilled.size > 0 || JSON.stringify(filled).includes(SLOT_MARK)) throw new UnknownShape('a parameter');
  return filled;
}
