import { isWord } from '../../lexer.ts';
import { startsQuery } from '../../spellings.ts';
import type { Replacement, Source, Span } from '../source.ts';
import { fragment, type Part, type Sql, sequence } from '../sql.ts';
import { copyAround, rewriteClause } from './rewrite-parts.ts';
import { rewriteSelect } from './rewrite-select.ts';
import { scopeOfResult } from './rewrite-sort-key.ts';
import { rewriteValues } from './rewrite-values.ts';
import { type Scope, scopeAfter } from './scope.ts';

interface Term {
  readonly term: Span;
  /** The position of the set operator before it. */
  readonly operator: number | undefined;
}

/** The queries between set operators. */
function termsOf(source: Source, span: Span): Term[] {
  const startsTerm = (index: number): boolean => source.is(index, 'ALL', 'DISTINCT', 'SELECT', 'VALUES', '(');
  const operators = source.find(
    span,
    (index) => source.is(index, 'UNION', 'EXCEPT', 'INTERSECT') || (source.is(index, 'MINUS') && startsTerm(index + 1)),
  );
  return [undefined, ...operators].map((operator, index) => {
    let start = operator === undefined ? span.start : operator + 1;
    while (operator !== undefined && source.is(start, 'ALL', 'DISTINCT', 'BY', 'NAME')) start++;
    return { operator, term: { start, end: operators[index] ?? span.end } };
  });
}

async function rewriteTerm(span: Span, scope: Scope): Promise<Sql> {
  const { source } = scope;
  if (source.is(span.start, 'VALUES')) return rewriteValues(span, scope);
  if (!source.is(span.start, '(')) return rewriteSelect(span, scope);
  const inside = source.inside(span.start);
  const tail = { start: Math.min(inside.end + 1, span.end), end: span.end };
  const query = await rewriteQuery(inside, scope);
  const modifiers = await rewriteClause(tail, scopeOfResult(query, tail.start, scope));
  return copyAround(span, [inside, tail], [query, modifiers], source);
}

const MODIFIERS = ['ORDER', 'LIMIT', 'OFFSET'];

const modifiersOf = (source: Source, term: Span): number[] =>
  source.find(term, (index) => source.is(index, ...MODIFIERS));

/**
 * Where the ORDER BY and LIMIT of a whole set operation start. In Impala a last term without brackets takes the first of
 * each for itself.
 */
function startOfTail(source: Source, last: Span): number {
  const modifiers = modifiersOf(source, last);
  if (source.is(last.start, '(')) return modifiers[0] ?? last.end;
  const rankAt = (index = -1): number => MODIFIERS.indexOf(source.at(index));
  return modifiers.find((index, at) => rankAt(index) <= rankAt(modifiers[at - 1])) ?? last.end;
}

/** Impala's set operations go from left to right, where the kernel's INTERSECT goes first. */
async function inImpalaOrder(terms: readonly Term[], queries: readonly Sql[], tail: Span, scope: Scope): Promise<Sql> {
  const { source } = scope;
  let parts: Part[] = [];
  for (const [index, { term, operator }] of terms.entries()) {
    const previous = terms[index - 1]?.operator;
    if (source.is(operator ?? -1, 'INTERSECT') && previous !== undefined && !source.is(previous, 'INTERSECT'))
      parts = [fragment`(${sequence(parts)})`];
    if (operator !== undefined)
      parts.push(' ', source.copy({ start: operator, end: term.start }, kernelOperator(source, operator)), ' ');
    const query = queries[index] as Sql;
    parts.push(modifiersOf(source, term).length > 0 ? fragment`(${query})` : query);
  }
  const whole = sequence(parts);
  return sequence([whole, ' ', await rewriteClause(tail, scopeOfResult(whole, tail.start, scope))]);
}

const kernelOperator = (source: Source, index: number): Replacement[] =>
  source.is(index, 'MINUS') ? [[{ start: index, end: index + 1 }, fragment`EXCEPT`]] : [];

/** In a recursive CTE, the terms after the first read the CTE with the first one's columns. `scopeGiven` makes that so. */
async function rewriteTerms(span: Span, scope: Scope, scopeGiven?: (first: Sql) => Scope): Promise<Sql> {
  const { source } = scope;
  const written = termsOf(source, span);
  const isImpalas = source.isImpala && !source.session.viewWriter && written.length > 1;
  const end = isImpalas ? startOfTail(source, written.at(-1)?.term ?? span) : span.end;
  const terms = isImpalas ? termsOf(source, { ...span, end }) : written;
  const first = rewriteTerm(terms[0]?.term ?? span, scope);
  const queries = await Promise.all(
    terms.map(async ({ term }, index) =>
      index === 0 ? first : rewriteTerm(term, scopeGiven ? scopeGiven(await first) : scope),
    ),
  );
  if (isImpalas) return inImpalaOrder(terms, queries, { start: end, end: span.end }, scope);
  const replacements = terms.flatMap(({ term, operator = -1 }, index): Replacement[] => [
    ...kernelOperator(source, operator),
    [term, queries[index] as Sql],
  ]);
  return source.copy(span, replacements);
}

async function rewriteWith(span: Span, outer: Scope): Promise<Sql> {
  const { source } = outer;
  const isRecursive = source.is(span.start + 1, 'RECURSIVE');
  const isBody = (index: number): boolean =>
    source.is(index, '(') && isWord(source.tokens[index - 1], 'AS', 'MATERIALIZED');
  const bodies: Replacement[] = [];
  let [scope, end] = [outer, span.start];
  for (const open of source.find(span, isBody)) {
    const body = source.inside(open);
    const before = [...bodies];
    const scopeGiven = (query: Sql): Scope =>
      scopeAfter(source.copy({ start: span.start, end: body.end + 1 }, [...before, [body, query]]), outer);
    const query = await (isRecursive && !source.is(body.start, 'WITH')
      ? rewriteTerms(body, scope, scopeGiven)
      : rewriteQuery(body, scope));
    bodies.push([body, query]);
    [scope, end] = [scopeGiven(query), body.end + 1];
    if (!source.is(end, ',')) break;
  }
  if (bodies.length === 0 || end >= span.end) return source.copy(span, bodies);
  const rest = { start: end, end: span.end };
  return source.copy(span, [...bodies, [rest, await rewriteQuery(rest, scope)]]);
}

export async function rewriteQuery(span: Span, scope: Scope): Promise<Sql> {
  const { source } = scope;
  if (span.start >= span.end) return sequence([]);
  // Deep nesting then takes no stack.
  await Promise.resolve();
  if (source.is(span.start, 'WITH')) return rewriteWith(span, scope);
  if (!source.is(span.start, 'DESCRIBE', 'DESC', 'SUMMARIZE')) return rewriteTerms(span, scope);
  const subject = { start: span.start + 1, end: span.end };
  if (!startsQuery(source.tokens[subject.start])) return source.copy(span);
  return source.copy(span, [[subject, await rewriteQuery(subject, scope)]]);
}
