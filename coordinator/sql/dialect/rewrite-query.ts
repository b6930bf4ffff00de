import { isWord } from '../lexer.ts';
import { startsQuery } from '../spellings.ts';
import { rewriteClause } from './rewrite-expression.ts';
import { rewriteSelect } from './rewrite-select.ts';
import { rewriteValues } from './rewrite-values.ts';
import { type Scope, scopeAfter, scopeOver } from './scope.ts';
import type { Replacement, Source, Span } from './source.ts';
import { fragment, type Sql, sequence } from './sql.ts';

/** The queries between set operators, and the position of each operator. */
function termsOf(source: Source, span: Span): Array<{ term: Span; operator: number | undefined }> {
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
  const modifiers = await rewriteClause(tail, scopeOver(sequence(['(', query, ')']), [], scope));
  return source.copy(span, [
    [inside, query],
    [tail, modifiers],
  ]);
}

/** In a recursive CTE, the terms after the first read the CTE with the first one's columns. `scopeGiven` makes that so. */
async function rewriteTerms(span: Span, scope: Scope, scopeGiven?: (first: Sql) => Scope): Promise<Sql> {
  const { source } = scope;
  const terms = termsOf(source, span);
  const first = rewriteTerm(terms[0]?.term ?? span, scope);
  const replacements = await Promise.all(
    terms.map(async ({ term, operator }): Promise<Replacement[]> => {
      if (operator === undefined) return [[term, await first]];
      const rewritten: Replacement = [term, await rewriteTerm(term, scopeGiven ? scopeGiven(await first) : scope)];
      return source.is(operator, 'MINUS')
        ? [[{ start: operator, end: operator + 1 }, fragment`EXCEPT`], rewritten]
        : [rewritten];
    }),
  );
  return source.copy(span, replacements.flat());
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
  return source.copy(
    span,
    startsQuery(source.tokens[subject.start]) ? [[subject, await rewriteQuery(subject, scope)]] : [],
  );
}
