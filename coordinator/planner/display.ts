import { argumentsOf, constant, type Expression, labelOf, operator, rewrite, toSql } from './expression.ts';

const MAX_LENGTH = 160;
const OPERATOR_NAMES: Readonly<Record<string, string>> = {
  '~~': 'LIKE',
  '!~~': 'NOT LIKE',
  '~~*': 'ILIKE',
  '!~~*': 'NOT ILIKE',
};

function simplify(part: Expression): Expression | undefined {
  const plain = (expression: Expression): Expression => rewrite(expression, simplify);
  const [first, second, third] = argumentsOf(part);
  if (part.kind === 'column') return constant(labelOf(part.id));
  if (part.kind === 'constant') return constant(part.sql.replace(/^CAST\((.*) AS [^']*\)$/s, '$1'));
  if (part.kind === 'operator' && first && (part.op === 'COLLATE C' || part.op === 'STATE')) return plain(first);
  if (part.kind !== 'call' || /^\w/.test(part.name) || !first || !second || third) return undefined;
  return operator(part.name, '(', plain(first), ` ${OPERATOR_NAMES[part.name] ?? part.name} `, plain(second), ')');
}

/** An expression for people to read: no ids, no types on constants, and not too long. */
export function display(expression: Expression): string {
  const simple = rewrite(expression, simplify);
  const isBracketed =
    simple.kind === 'operator' && simple.glue[0]?.startsWith('(') && simple.glue.at(-1)?.endsWith(')');
  const text = toSql(simple)
    .slice(isBracketed ? 1 : 0, isBracketed ? -1 : undefined)
    .replace(/"(\w+)"\(/g, '$1(');
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}...` : text;
}
