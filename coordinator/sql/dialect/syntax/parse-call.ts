import { isWord } from '../../lexer.ts';
import { type Source, type Span, spansBetween } from '../source.ts';
import { type ExpressionNode, holdsQuery, type Parser } from './expression-syntax.ts';

const runIfAny = (parser: Parser, span: Span): ExpressionNode | undefined =>
  span.start < span.end ? parser.run(span) : undefined;

/** Keywords, of which only what is in brackets holds expressions. */
function clause(parser: Parser, span: Span): ExpressionNode | undefined {
  const { source } = parser;
  const brackets = source.find(span, (index) => source.is(index, '('));
  const children = brackets.map((open) => parser.run(source.inside(open)));
  return span.start < span.end ? { kind: 'other', ...span, children } : undefined;
}

export function parseCast(parser: Parser, start: number): ExpressionNode {
  const { source } = parser;
  const inside = source.inside(start + 1);
  const span = { start, end: inside.end + 1 };
  const [as] = source.find(inside, (index) => source.is(index, 'AS'));
  if (as === undefined) return { kind: 'other', ...span, children: [parser.run(inside)] };
  const hasFormat = isWord(source.tokens[inside.end - 2], 'FORMAT') && source.tokens[inside.end - 1]?.kind === 'string';
  return {
    kind: 'cast',
    ...span,
    operand: parser.run({ start: inside.start, end: as }),
    type: { start: as + 1, end: inside.end - (hasFormat ? 2 : 0) },
    isTry: source.is(start, 'TRY_CAST'),
    format: hasFormat ? inside.end - 1 : undefined,
  };
}

/** A lambda's parameters have commas between them. Some functions have keywords between their arguments. */
function argumentSpans(source: Source, name: string, span: Span): Span[] {
  const [from, length] = source.find(
    span,
    (index) => source.is(index, 'FROM', 'FOR') && !source.is(index - 1, 'DISTINCT'),
  );
  if (from !== undefined && ['extract', 'substring'].includes(name)) {
    return spansBetween(span, length === undefined ? [from] : [from, length]);
  }
  const spans: Span[] = [];
  for (const item of source.items(span)) {
    const last = spans.at(-1);
    const isOpenLambda =
      last && source.is(last.start, 'LAMBDA') && source.find(last, (index) => source.is(index, ':')).length === 0;
    if (isOpenLambda) spans[spans.length - 1] = { start: last.start, end: item.end };
    else spans.push(item);
  }
  return spans;
}

export function parseCall(parser: Parser, start: number): ExpressionNode {
  const { source } = parser;
  const name = source.nameAt(start) ?? '';
  const inside = source.inside(start + 1);
  const closed = inside.end + 1;
  if (holdsQuery(source, inside) && !source.is(inside.start, '(') && name !== 'trim') {
    return { kind: 'other', start, end: closed, children: [{ kind: 'query', start: start + 1, end: closed }] };
  }
  const first = inside.start + Number(source.is(inside.start, 'DISTINCT', 'ALL'));
  const startsInner = (index: number): boolean =>
    source.is(index, 'ORDER') || (source.is(index, 'IGNORE', 'RESPECT') && source.is(index + 1, 'NULLS'));
  const [argumentsEnd = inside.end] = source.find(inside, startsInner);

  let over = closed;
  if (source.is(over, 'WITHIN') && source.is(over + 2, '(')) over = source.inside(over + 2).end + 1;
  if (source.is(over, 'FILTER') && source.is(over + 1, '(')) over = source.inside(over + 1).end + 1;
  if (source.is(over, 'EXPORT_STATE')) over++;
  const end = !source.is(over, 'OVER') ? over : source.is(over + 1, '(') ? source.inside(over + 1).end + 1 : over + 2;

  const args = argumentSpans(source, name, { start: first, end: argumentsEnd }).map((span, index): ExpressionNode => {
    const isField = name === 'extract' && index === 0 && source.is(span.end, 'FROM');
    return isField ? { kind: 'literal', ...span } : parser.run(span);
  });
  return {
    kind: 'call',
    start,
    end,
    name,
    isDistinct: source.is(inside.start, 'DISTINCT'),
    args,
    inner: runIfAny(parser, { start: argumentsEnd, end: inside.end }),
    outer: clause(parser, { start: closed, end: over }),
    over: clause(parser, { start: over, end }),
  };
}
