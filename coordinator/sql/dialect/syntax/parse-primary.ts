import { wordSet } from '../../../../base/index.ts';
import { isWord } from '../../lexer.ts';
import { longListAt } from '../../long-lists.ts';
import type { Source, Span } from '../source.ts';
import { type ExpressionNode, holdsQuery, type Parser } from './expression-syntax.ts';
import { LEVEL, symbolsAt } from './operator-table.ts';
import { parseCall, parseCast } from './parse-call.ts';

const KEYWORDS = wordSet(
  `AND AS ASC BETWEEN BOTH BY COLLATE DESC DISTINCT ELSE END FOR FROM GROUP HAVING ILIKE IN IS LEADING LIKE LIMIT OFFSET ON
   OR ORDER PLACING QUALIFY SELECT THEN TRAILING USING WHEN WHERE WINDOW ALL`,
);

const UNIT =
  /^(YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND|(?:MILLI|MICRO|NANO)SECOND|DECADE|CENTURY|MILLENNIUM)S?$/;

/** Whether a word is part of the syntax around expressions, or names what follows it. */
export function isKeywordAt(source: Source, index: number): boolean {
  const isLabel = /^(=>|:=)/.test(symbolsAt(source, index + 1)) || isWord(source.tokens[index - 1], 'AS');
  const isOfNulls = source.is(index, 'IGNORE', 'RESPECT')
    ? source.is(index + 1, 'NULLS')
    : source.is(index, 'NULLS')
      ? source.is(index - 1, 'IGNORE', 'RESPECT') || source.is(index + 1, 'FIRST', 'LAST')
      : source.is(index - 1, 'NULLS') && source.is(index, 'FIRST', 'LAST');
  return KEYWORDS.has(source.at(index)) || source.is(index + 1, 'BY') || isLabel || isOfNulls;
}

function parseBrackets(parser: Parser, start: number): ExpressionNode {
  const { source } = parser;
  const inside = source.inside(start);
  const span = { start, end: inside.end + 1 };
  const items = source.packsLists ? longListAt(source.tokens, start) : undefined;
  if (items) return { kind: 'longList', ...span, items };
  if (source.is(start, '(')) {
    if (holdsQuery(source, inside)) return { kind: 'query', ...span };
    return { kind: 'brackets', ...span, child: parser.run(inside) };
  }
  const withoutKey = (item: Span): Span =>
    source.is(start, '{') && source.is(item.start + 1, ':') ? { ...item, start: item.start + 2 } : item;
  const children = source.items(inside).map((item) => parser.run(withoutKey(item)));
  return { kind: 'other', ...span, children };
}

function parseCase(parser: Parser, start: number): ExpressionNode {
  const children: ExpressionNode[] = [];
  let index = start + 1;
  while (index < parser.end && !parser.source.is(index, 'END')) {
    const node = parser.expression(index);
    if (node) children.push(node);
    index = node?.end ?? index + 1;
  }
  const hasSubject = children[0]?.start === start + 1;
  return { kind: 'case', start, end: Math.min(index + 1, parser.end), hasSubject, children };
}

function parseInterval(parser: Parser, start: number): ExpressionNode | undefined {
  const amount = parser.above(LEVEL.other, start + 1);
  const unit = amount && UNIT.exec(parser.source.at(amount.end))?.[1];
  const isRange = amount && parser.source.is(amount.end + 1, 'TO');
  if (amount && unit && !isRange) return { kind: 'interval', start, end: amount.end + 1, amount, unit };
  const isText = parser.source.tokens[start + 1]?.kind === 'string';
  return isText ? { kind: 'other', start, end: start + (isRange ? 5 : 2), children: [] } : undefined;
}

function parseLambda(parser: Parser, start: number): ExpressionNode | undefined {
  const { source } = parser;
  const parameters: string[] = [];
  let index = start;
  do {
    parameters.push(source.nameAt(index + 1) ?? '');
    index += 2;
  } while (source.is(index, ','));
  const body = source.is(index, ':') ? parser.expression(index + 1) : undefined;
  return body && { kind: 'lambda', start, end: body.end, parameters, body };
}

function parseWord(parser: Parser, start: number): ExpressionNode | undefined {
  const { source } = parser;
  const word = source.at(start);
  if (isKeywordAt(source, start)) return undefined;
  if (['NULL', 'TRUE', 'FALSE'].includes(word)) return { kind: 'literal', start, end: start + 1 };
  if (word === 'CASE') return parseCase(parser, start);
  const special =
    word === 'INTERVAL' ? parseInterval(parser, start) : word === 'LAMBDA' ? parseLambda(parser, start) : undefined;
  if (special) return special;
  if (source.is(start + 1, '('))
    return ['CAST', 'TRY_CAST'].includes(word) ? parseCast(parser, start) : parseCall(parser, start);
  if ((word === 'ARRAY' && source.is(start + 1, '[')) || (word === 'MAP' && source.is(start + 1, '{'))) {
    const items = parseBrackets(parser, start + 1);
    return { kind: 'other', start, end: items.end, children: [items] };
  }
  const zoneWords = source.is(start + 1, 'WITH', 'WITHOUT') ? 3 : 0;
  const isTypedLiteral =
    /^(DATE|TIME\w*|UUID|JSON|BLOB)$/.test(word) && source.tokens[start + zoneWords + 1]?.kind === 'string';
  if (isTypedLiteral) return { kind: 'other', start, end: start + zoneWords + 2, children: [] };
  let end = start + 1;
  while (source.is(end, '.') && source.nameAt(end + 1) !== undefined && !source.is(end + 2, '(')) end += 2;
  return { kind: 'name', start, end };
}

export function parsePrimary(parser: Parser, start: number): ExpressionNode | undefined {
  const { source } = parser;
  const kind = start < parser.end ? source.tokens[start]?.kind : undefined;
  if (kind === 'word' || kind === 'name') return parseWord(parser, start);
  if (kind === 'symbol') return source.is(start, '(', '[', '{') ? parseBrackets(parser, start) : undefined;
  return kind && { kind: 'literal', start, end: start + 1 };
}
