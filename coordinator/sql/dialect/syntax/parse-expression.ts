import { endOfType } from '../../parser/type-names.ts';
import type { Source, Span } from '../source.ts';
import type { ExpressionNode, NodeOf, Parser } from './expression-syntax.ts';
import { type Infix, infixAt, LEVEL, symbolsAt } from './operator-table.ts';
import { isKeywordAt, parsePrimary } from './parse-primary.ts';

/**
 * Finds the expressions in a span of tokens. It never refuses: what it does not know is copied, and the kernel's parser
 * judges that.
 */
export class ExpressionParser implements Parser {
  readonly source: Source;
  readonly end: number;
  readonly #primaries = new Map<number, ExpressionNode | undefined>();

  constructor(source: Source, end: number) {
    this.source = source;
    this.end = Math.min(end, source.tokens.length);
  }

  /** Expressions with any keywords and punctuation between them. */
  static run(source: Source, span: Span): ExpressionNode {
    const parser = new ExpressionParser(source, span.end);
    const children: ExpressionNode[] = [];
    for (let index = span.start; index < parser.end; ) {
      const last = children.at(-1);
      const startsKey = source.is(index - 1, 'BY')
        ? source.is(index - 2, 'ORDER', 'SORT', 'CLUSTER')
        : last?.kind === 'sortKey' && last.end === index - 1 && source.is(last.end, ',');
      const node = startsKey && source.isImpala ? parser.#sortKey(index) : parser.expression(index);
      if (node) children.push(node);
      index = node?.end ?? index + 1;
    }
    const [only] = children;
    return only?.start === span.start && only.end === span.end ? only : { kind: 'other', ...span, children };
  }

  run(span: Span): ExpressionNode {
    return ExpressionParser.run(this.source, span);
  }

  #sortKey(start: number): ExpressionNode | undefined {
    const { source } = this;
    const key = source.is(start, 'ALL', '*') ? undefined : this.expression(start);
    if (!key && !source.is(start, 'ALL', '*')) return undefined;
    const direction = key?.end ?? start + 1;
    const nulls = direction + Number(source.is(direction, 'ASC', 'DESC'));
    const [isDescending, hasNulls] = [source.is(direction, 'DESC'), source.is(nulls, 'NULLS')];
    return {
      kind: 'sortKey',
      start,
      end: Math.min(nulls + (hasNulls ? 2 : 0), this.end),
      key: key ?? { kind: 'other', start, end: direction, children: [] },
      isDescending,
      // To Impala NULL is the greatest value, and to Hive and Spark the least.
      hasNullsFirst: hasNulls ? source.is(nulls + 1, 'FIRST') : isDescending === !source.session.viewWriter,
    };
  }

  expression(start: number): ExpressionNode | undefined {
    const first = this.above(LEVEL.loosest, start, this.source.isImpala);
    if (!first) return undefined;
    const operands = [first];
    for (let last = first; infixAt(this.source, last.end)?.operator === '||'; ) {
      const next = this.above(LEVEL.loosest, last.end + 2, true);
      if (!next) break;
      operands.push(next);
      last = next;
    }
    if (operands.length === 1) return first;
    const asConcatenation = (): ExpressionNode => this.above(LEVEL.loosest, start, false) as ExpressionNode;
    return { ...operatorNode('||', operands), asConcatenation };
  }

  /** The longest expression whose operators all bind tighter than `level`. */
  above(level: number, start: number, stopsAtBars = false): ExpressionNode | undefined {
    let left = this.#prefixed(start, stopsAtBars);
    while (left && left.end < this.end) {
      const infix = infixAt(this.source, left.end);
      if (!infix || infix.level <= level || (stopsAtBars && infix.operator === '||')) break;
      const joined = this.#joined(left, infix, stopsAtBars);
      if (!joined) break;
      left = joined;
    }
    return left;
  }

  #joined(left: ExpressionNode, infix: Infix, stopsAtBars: boolean): ExpressionNode | undefined {
    const { source } = this;
    const { level, isNegated, end } = infix;
    let { operator, end: position } = infix;
    if (operator === 'IS') {
      if (source.is(position, 'NOT')) position++;
      if (!source.is(position, 'DISTINCT'))
        return { kind: 'other', start: left.start, end: Math.min(position + 1, this.end), children: [left] };
      position += 2;
      operator = source.is(end, 'NOT') ? 'IS NOT DISTINCT FROM' : 'IS DISTINCT FROM';
    }
    const right = this.above(level, position, stopsAtBars);
    if (!right) return undefined;
    const operands = [left, right];
    const takeAfter = (keyword: string): boolean => {
      const last = operands.at(-1) as ExpressionNode;
      const next = source.is(last.end, keyword) ? this.above(level, last.end + 1, stopsAtBars) : undefined;
      if (next) operands.push(next);
      return next !== undefined;
    };
    if (operator === 'BETWEEN' && !takeAfter('AND')) return undefined;
    if (operator.endsWith('LIKE')) takeAfter('ESCAPE');
    // Thousands of conditions stay one node.
    if (operator === 'AND' || operator === 'OR') while (takeAfter(operator));
    return { ...operatorNode(operator, operands), isNegated };
  }

  #prefixed(start: number, stopsAtBars: boolean): ExpressionNode | undefined {
    const { source } = this;
    if (start >= this.end) return undefined;
    const operator = source.at(start);
    const isNot = operator === 'NOT' || (operator === '!' && source.isImpala);
    if (!isNot && !['-', '+', '~'].includes(operator)) return this.#suffixed(this.#primary(start));
    // A sign is part of the number before Impala's factorial.
    if (operator === '-' && source.tokens[start + 1]?.kind === 'number' && isFactorialAt(source, start + 2))
      return this.#suffixed({ kind: 'literal', start, end: start + 2 });
    const operand = this.above(isNot ? LEVEL.not : LEVEL.sign, start + 1, stopsAtBars);
    if (!operand) return undefined;
    const isNumber = operator === '-' && operand.end === start + 2 && source.tokens[start + 1]?.kind === 'number';
    return isNumber ? { kind: 'literal', start, end: operand.end } : { ...operatorNode(operator, [operand]), start };
  }

  /** Tokens are read again after a false start, which must not double the work at each level of brackets. */
  #primary(start: number): ExpressionNode | undefined {
    if (!this.#primaries.has(start)) this.#primaries.set(start, parsePrimary(this, start));
    return this.#primaries.get(start);
  }

  #suffixed(primary: ExpressionNode | undefined): ExpressionNode | undefined {
    let node = primary;
    for (let next = node; next; next = next.end < this.end ? this.#withSuffix(next) : undefined) node = next;
    return node;
  }

  #withSuffix(operand: ExpressionNode): ExpressionNode | undefined {
    const { source } = this;
    const { start, end } = operand;
    const other = (after: number, ...more: ExpressionNode[]): ExpressionNode => ({
      kind: 'other',
      start,
      end: after,
      children: [operand, ...more],
    });
    if (symbolsAt(source, end).startsWith('::')) {
      const type = typeAt(source, end + 2);
      return type && { kind: 'cast', start, end: type.end, operand, type, isTry: false };
    }
    if (isFactorialAt(source, end)) return { ...operatorNode('FACTORIAL', [operand]), end: end + 1 };
    if (source.is(end, '[')) {
      const inside = source.inside(end);
      const index = this.run(inside);
      const isSlice = source.find(inside, (position) => source.is(position, ':')).length > 0;
      return isSlice ? other(inside.end + 1, index) : { ...operatorNode('[]', [operand, index]), end: inside.end + 1 };
    }
    if (source.is(end, '.') && source.is(end + 2, '(')) {
      const inside = source.inside(end + 2);
      return other(inside.end + 1, this.run(inside));
    }
    if (source.is(end, '.', 'COLLATE') && !isKeywordAt(source, end + 1)) return other(end + 2);
    const zone = source.is(end, 'AT') && source.is(end + 2, 'ZONE') ? this.#primary(end + 3) : undefined;
    return zone && other(zone.end, zone);
  }
}

const isFactorialAt = (source: Source, index: number): boolean =>
  source.isImpala && source.is(index, '!') && !infixAt(source, index);

function typeAt({ tokens, dialect }: Source, start: number): Span | undefined {
  try {
    return { start, end: endOfType(tokens, start, dialect) };
  } catch {
    return undefined;
  }
}

function operatorNode(operator: string, operands: readonly ExpressionNode[]): NodeOf<'operator'> {
  const [start, end] = [operands[0]?.start ?? 0, operands.at(-1)?.end ?? 0];
  return { kind: 'operator', operator, isNegated: false, operands, start, end };
}
