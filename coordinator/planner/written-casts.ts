import { type Edit, positionOfByte } from '../sql/edited-sql.ts';
import { tokenize } from '../sql/lexer.ts';
import { type ExpressionSyntax, type QuerySyntax, visitSyntax } from '../sql/syntax-tree.ts';
import type { Expression } from './expression.ts';

// The optimised SQL spells the user's casts and the kernel's own alike. A unary plus around a cast to a number changes
// no value, and the optimiser keeps it, so it tells the two apart.

const NUMBER_NAME =
  /^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\d*)|FLOAT\d?|DOUBLE|REAL|DEC(IMAL)?|NUMERIC|LONG|SHORT|SIGNED)$/i;

/** Edits that mark each cast to a number in a query, but for those of constants. */
export function marksOfWrittenCasts(sql: string, syntax: QuerySyntax): Edit[] {
  const tokens = tokenize(sql);
  const tokenAt = (byte: number): number => {
    const position = positionOfByte(sql, byte);
    return tokens.findIndex(({ start }) => start >= position);
  };
  const edits: Edit[] = [];
  visitSyntax(syntax, (node) => {
    const { class: kind, child, try_cast: isTry, type_expr: type } = node as Partial<ExpressionSyntax>;
    const [location, length] = [Number(node.query_location), Number(node.query_location_length)];
    if (kind !== 'CAST' || isTry || child?.class === 'CONSTANT' || !NUMBER_NAME.test(type?.type_name ?? '') || !length)
      return;
    // The place of `(a || b)::INT` is that of its colons, and its operand starts at a bracket that has no place.
    let firstByte = location;
    visitSyntax(child, ({ query_location: inner }) => {
      if (typeof inner === 'number') firstByte = Math.min(firstByte, inner);
    });
    const [first, depth] = [tokenAt(firstByte), tokens[tokenAt(location)]?.depth];
    const start = tokens.findLast((token, index) => index <= first && token.depth === depth)?.start ?? 0;
    const end = positionOfByte(sql, location + length);
    edits.push({ start, end: start, replacement: '(+ ' }, { start: end, end, replacement: ')' });
  });
  return edits;
}

/** The cast inside a mark. */
export function markedCastOf(expression: Expression): Expression | undefined {
  const isPlus = expression.kind === 'call' && expression.name === '+' && expression.args.length === 1;
  return isPlus && expression.args[0]?.kind === 'cast' ? expression.args[0] : undefined;
}
