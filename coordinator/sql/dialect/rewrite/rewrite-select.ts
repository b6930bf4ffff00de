import { quoteName } from '../../../../base/index.ts';
import { isWord, type Token, unquote } from '../../lexer.ts';
import { pivotColumnsAt } from '../../pivot-values.ts';
import { REMOVED, type Replacement, type Source, type Span } from '../source.ts';
import { fragment, type Sql, separated, sequence } from '../sql.ts';
import { aliasAfter, mayBeSeveral } from '../syntax/expression-syntax.ts';
import { ExpressionParser } from '../syntax/parse-expression.ts';
import { rewriteFrom } from './rewrite-from.ts';
import { rewriteClause, rewriteExpression } from './rewrite-parts.ts';
import { columnAt } from './rewrite-sort-key.ts';
import type { Scope } from './scope.ts';

interface Clause extends Span {
  readonly keyword: string;
}

interface Item {
  readonly span: Span;
  /** In lower case. */
  readonly alias: string | undefined;
  /** The item's alias, or the name of its column. */
  readonly name: string | undefined;
  /** False for what may stand for several, such as `*`. */
  readonly isOneColumn: boolean;
  readonly value: Promise<Sql>;
  readonly whole: Promise<Sql>;
}

const PIVOTS = ['PIVOT', 'UNPIVOT', 'PIVOT_WIDER', 'PIVOT_LONGER'];

/** Each starts after its keyword. The table of a PIVOT statement counts as its FROM clause. */
function clausesOf(source: Source, span: Span): Clause[] {
  const isPivot = source.is(span.start, ...PIVOTS);
  const pivotOn = isPivot ? pivotColumnsAt(source.tokens.slice(span.start, span.end)) : undefined;
  const starts = source.find(span, (index) => {
    if (index === span.start || index - span.start === pivotOn) return true;
    if (source.is(index, 'USING')) return isPivot && !source.is(index + 1, '(');
    if (source.is(index, 'FROM')) return !(source.is(index - 1, 'DISTINCT') && source.is(index - 2, 'IS', 'NOT'));
    if (source.is(index, 'GROUP', 'ORDER', 'SORT', 'CLUSTER', 'DISTRIBUTE')) return source.is(index + 1, 'BY');
    return source.is(index, 'SELECT', 'WHERE', 'HAVING', 'WINDOW', 'QUALIFY', 'LIMIT', 'OFFSET');
  });
  return starts.map((start, index) => ({
    keyword: isPivot && index === 0 ? 'FROM' : source.at(start),
    start: start + 1,
    end: starts[index + 1] ?? span.end,
  }));
}

/** The kernel would name a column after the SQL that it gets. */
function isNamedAsWritten(source: Source, span: Span, value: Sql): boolean {
  const tokens = source.tokens.slice(span.start, span.end);
  if (mayBeSeveral(source, span)) return false;
  return (
    source.isImpala || value.isRewritten || tokens.some((token) => isWord(token, 'SELECT', 'FROM', 'FLATTEN', 'KVGEN'))
  );
}

function itemOf(span: Span, scope: Scope): Item {
  const { source } = scope;
  const hasPrefix = source.is(span.start + 1, ':') && !source.is(span.start + 2, ':');
  const node = new ExpressionParser(source, span.end).expression(span.start + (hasPrefix ? 2 : 0));
  const aliasAt = node && aliasAfter(node, span, source);
  const isAliased = aliasAt !== undefined;
  if (!node || !(isAliased || node.end === span.end)) {
    const whole = rewriteClause(span, scope);
    return { span, alias: undefined, name: undefined, isOneColumn: false, value: whole, whole };
  }
  const value = rewriteExpression(node, scope);
  const whole = value.then((rewritten): Sql => {
    if (isAliased) return sequence([rewritten, ' AS ', source.aliasAt(aliasAt)]);
    const isColumn =
      (node.kind === 'brackets' ? node.child : node).kind === 'name' && !source.is(node.start, 'CURRENT_TIMESTAMP');
    if (hasPrefix || isColumn || !isNamedAsWritten(source, node, rewritten))
      return source.copy(span, [[node, rewritten]]);
    return fragment`${rewritten} AS ${quoteName(source.written(node))}`;
  });
  const alias = isAliased
    ? unquote(source.tokens[aliasAt] as Token).toLowerCase()
    : source.nameAt(hasPrefix ? span.start : -1);
  const name = alias ?? (node.kind === 'name' ? source.nameAt(node.end - 1) : undefined);
  return { span, alias, name, isOneColumn: !mayBeSeveral(source, node), value, whole };
}

/** Where the items start, after DISTINCT and Impala's hint. */
function startOfItems(source: Source, { start }: Span): { first: number; hint: Replacement[] } {
  let first = start + Number(source.is(start, 'ALL', 'DISTINCT'));
  if (source.is(first, 'ON')) first = source.inside(first + 1).end + 1;
  const isHint = source.is(first, 'STRAIGHT_JOIN') && !source.is(first + 1, ',', 'FROM', 'AS');
  return { first: first + Number(isHint), hint: isHint ? [[{ start: first, end: first + 1 }, REMOVED]] : [] };
}

async function rewriteOther(clause: Clause, scope: Scope): Promise<Replacement> {
  const whole = { ...clause, start: clause.start - 1 };
  // Hive's ways to arrange rows among reducers. One order for all rows is among those that they allow.
  if (clause.keyword === 'DISTRIBUTE') return [whole, REMOVED];
  const body = await rewriteClause(clause, scope);
  return ['SORT', 'CLUSTER'].includes(clause.keyword)
    ? [whole, scope.source.standingFor(whole, fragment`ORDER ${body}`)]
    : [clause, body];
}

export async function rewriteSelect(span: Span, outer: Scope): Promise<Sql> {
  const { source, types } = outer;
  const clauses = clausesOf(source, span);
  const [select, from, group] = ['SELECT', 'FROM', 'GROUP'].map((wanted) =>
    clauses.find(({ keyword }) => keyword === wanted),
  );
  const scope = from ? await rewriteFrom(from, outer) : outer;

  const { first, hint } = startOfItems(source, select ?? span);
  const items: Item[] = [];
  const seeingItems = (count: number): Scope => ({
    ...scope,
    aliasedType: (name) =>
      items.findLast(({ alias }, index) => alias === name && index < count)?.value.then((value) => types.typeOf(value)),
  });
  for (const item of select ? source.items({ start: first, end: select.end }) : [])
    items.push(itemOf(item, seeingItems(items.length)));
  const later = seeingItems(items.length);
  // In HAVING an alias goes before a column that is not grouped.
  const isGrouped = (name: string): boolean =>
    source.find(group ?? { start: 0, end: 0 }, (index) => source.nameAt(index) === name).length > 0;
  const having: Scope = {
    ...later,
    overridingType: (name) => (isGrouped(name) ? undefined : later.aliasedType?.(name)),
    rowScope: later,
  };

  const find = async (key: string | number): Promise<Sql | undefined> => {
    if (typeof key === 'string') return items.find(({ name }) => name === key)?.value;
    if (select && items.slice(0, key).every(({ isOneColumn }) => isOneColumn)) return items[key - 1]?.value;
    const list = select ? separated(await Promise.all(items.map(({ whole }) => whole))) : '*';
    return columnAt(sequence(['SELECT ', list, ' FROM ', scope.from ?? '']), key, scope);
  };
  const isGroupedByAll = group !== undefined && source.is(group.start + 1, 'ALL');
  const sorting: Scope = { ...later, selected: { depth: source.tokens[span.start]?.depth ?? 0, isGroupedByAll, find } };

  const distinctOn: Clause[] =
    select && source.is(select.start + 1, 'ON') ? [{ keyword: 'ON', ...source.inside(select.start + 2) }] : [];
  const others = [...distinctOn, ...clauses.filter((clause) => clause !== select && clause !== from)];
  const replacements = await Promise.all([
    ...items.map(async ({ span: item, whole }): Promise<Replacement> => [item, await whole]),
    ...others.map((clause) => rewriteOther(clause, clause.keyword === 'HAVING' ? having : sorting)),
  ]);
  const tables: Replacement[] = from && scope.from ? [[from, scope.from]] : [];
  const inOrder = [...replacements, ...hint, ...tables].toSorted(([a], [b]) => a.start - b.start);
  return source.copy(span, inOrder);
}
