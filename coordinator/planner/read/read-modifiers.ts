import { unique } from '../../../base/index.ts';
import type { ExpressionSyntax, ModifierSyntax } from '../../sql/syntax-tree.ts';
import { type ColumnId, column, type Expression, type SortKey } from '../expression.ts';
import type { PlanNode } from '../plan.ts';
import { type ExpressionScope, readExpression, readSortKeys } from './read-expression.ts';
import { UnknownShape } from './unknown-shape.ts';

type Step = (input: PlanNode) => PlanNode;

function readAmount(syntax: ExpressionSyntax | undefined): number | undefined {
  const { literal } = (syntax?.class === 'CAST' ? syntax.child : syntax) ?? {};
  if (!syntax || literal?.kind === 'NULL_LITERAL') return undefined;
  const amount = Number(literal?.text);
  if (!(amount >= 0)) throw new UnknownShape('a limit that is not a constant');
  return amount;
}

function readLimit(modifier: ModifierSyntax): Step {
  const [rows = Infinity, offset = 0] = [readAmount(modifier.limit), readAmount(modifier.offset)];
  if (!Number.isSafeInteger(offset)) throw new UnknownShape('a huge offset');
  if (modifier.limit_type === 'PERCENTAGE') {
    return (input) => ({ kind: 'sample', input, clause: `LIMIT ${Math.min(rows, 100)} PERCENT OFFSET ${offset}` });
  }
  return (input) => ({ kind: 'limit', input, rows: Number.isSafeInteger(rows + offset) ? rows : Infinity, offset });
}

/**
 * Reads DISTINCT, ORDER BY and LIMIT, and gives what puts them on top of the SELECT's projection.
 * `columnFor` has that projection compute a key.
 */
export function readModifiers(
  modifiers: readonly ModifierSyntax[] = [],
  selected: readonly ColumnId[],
  scope: ExpressionScope,
  columnFor: (expression: Expression, label: string) => ColumnId,
): Step {
  const sortKeysOf = (modifier: ModifierSyntax | undefined): SortKey[] =>
    readSortKeys(modifier?.orders, scope).map(({ expression, ...direction }) => {
      // The kernel marks every text key as being in byte order, which must stay on the key itself.
      const inByteOrder = expression.kind === 'operator' && expression.op === 'COLLATE C' ? expression : undefined;
      const key = column(columnFor(inByteOrder?.args[0] ?? expression, 'key'));
      return { ...direction, expression: inByteOrder ? { ...inByteOrder, args: [key] } : key };
    });

  const steps = modifiers.map((modifier, index): Step => {
    if (modifier.type === 'LIMIT_MODIFIER') return readLimit(modifier);
    if (modifier.type === 'ORDER_MODIFIER') {
      const keys = sortKeysOf(modifier);
      return (input) => ({ kind: 'sort', input, keys });
    }
    if (modifier.type !== 'DISTINCT_MODIFIER') throw new UnknownShape(modifier.type);
    const targets = modifier.distinct_on_targets?.map((target) => columnFor(readExpression(target, scope), 'key'));
    const orderBy = sortKeysOf(modifiers[index + 1]);
    return (input) => ({ kind: 'distinct', input, keys: unique(targets ?? selected), orderBy });
  });
  return (plan) => steps.reduce((input, step) => step(input), plan);
}
