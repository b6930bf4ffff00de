import { quoteName, quoteText, unlessInvalid } from '../../../../base/index.ts';
import { unquote } from '../../lexer.ts';
import { REMOVED, type Replacement, type Source, type Span } from '../source.ts';
import { fragment, type Sql, sequence } from '../sql.ts';
import { holdsQuery } from '../syntax/expression-syntax.ts';
import { type FromItem, fromItemsOf, isHintAt, isLateralView, pathAt } from '../syntax/from-syntax.ts';
import { isFloat } from '../types.ts';
import { collectionTable, lateralView } from './nested-tables.ts';
import { rewriteClause } from './rewrite-parts.ts';
import { innerScope, type Scope, scopeOver } from './scope.ts';

const MAX_LISTED = 30;

interface RewrittenTable {
  readonly table: Sql;
  readonly names: Scope['tables'];
}

/** A table function's `name = value` is an option, and no comparison. */
function rewriteArguments(open: number, scope: Scope): Promise<Replacement>[] {
  return scope.source.items(scope.source.inside(open)).map(async (item): Promise<Replacement> => {
    const isOption = scope.source.is(item.start + 1, '=') && !scope.source.is(item.start + 2, '>');
    const value = isOption ? { ...item, start: item.start + 2 } : item;
    return [value, await rewriteClause(value, scope)];
  });
}

/** What follows a table's alias: hints, a sample, PIVOT. `scopeUpTo` has the table's columns. */
function rewriteExtras(span: Span, source: Source, scopeUpTo: (end: number) => Scope): Promise<Replacement>[] {
  return source
    .find(span, (index) => source.is(index, '(', '['))
    .flatMap((open): Promise<Replacement>[] => {
      const inside = source.inside(open);
      if (isHintAt(source, open)) return [Promise.resolve([{ start: open, end: inside.end + 1 }, REMOVED])];
      const isPercentage = source.is(open - 1, 'SYSTEM') && inside.end === open + 2;
      if (isPercentage) return [Promise.resolve([inside, fragment`${source.copy(inside)} PERCENT`])];
      return source.is(open - 1, 'PIVOT', 'UNPIVOT')
        ? [rewriteClause(inside, scopeUpTo(open - 1)).then((pivot) => [inside, pivot])]
        : [];
    });
}

/** `before` is the scope of the tables to the left, and `outer` that of the query. */
async function rewriteTable(span: Span, before: Scope, outer: Scope): Promise<RewrittenTable> {
  const { source } = outer;
  const start = span.start + Number(source.is(span.start, 'LATERAL'));
  const { path, end: afterPath } = pathAt(source, start);
  const hasBrackets = afterPath < span.end && source.is(afterPath, '(');
  const inside = source.inside(afterPath);
  const end = hasBrackets ? inside.end + 1 : Math.max(afterPath, start + 1);
  const aliasAt = end + Number(source.is(end, 'AS'));
  const alias =
    aliasAt < span.end && !source.is(aliasAt, 'TABLESAMPLE', 'USING', 'PIVOT', 'UNPIVOT', 'WITH')
      ? source.nameAt(aliasAt)
      : undefined;
  const token = source.tokens[start];
  const stem = token?.kind === 'string' ? /([^/.]*)[^/]*$/.exec(unquote(token))?.[1]?.toLowerCase() : undefined;
  let names: Scope['tables'] = [alias ? [alias] : stem ? [stem] : path];
  let parts: Replacement[] = [];
  if (hasBrackets && path.length > 0) parts = await Promise.all(rewriteArguments(afterPath, before));
  else if (hasBrackets && holdsQuery(source, inside))
    parts = [[inside, await outer.rewriter.query(inside, innerScope(before))]];
  else if (hasBrackets) {
    const joined = await rewriteFrom(inside, outer);
    parts = [[inside, joined.from as Sql]];
    names = [...names, ...joined.tables];
  } else if (path.length > 1 && before.tables.some((name) => name.at(-1) === path[0])) {
    const table = await collectionTable({ start, end }, alias ? aliasAt : end - 1, before);
    if (table) return { table: source.standingFor(span, table), names: [[alias ?? (path.at(-1) as string)]] };
  }
  const scopeUpTo = (upTo: number): Scope =>
    scopeOver(source.copy({ start: span.start, end: upTo }, parts), names, outer);
  const extras = await Promise.all(rewriteExtras({ start: end, end: span.end }, source, scopeUpTo));
  return { table: source.copy(span, [...parts, ...extras]), names };
}

/** The kernel's words for a join. */
function rewriteConnector({ connector }: FromItem, source: Source, isBeforeJoin: boolean): Sql {
  const { start, end } = connector;
  // In Impala a comma binds as tightly as JOIN.
  if (source.is(start, ',')) return source.isImpala && isBeforeJoin ? fragment`CROSS JOIN` : source.copy(connector);
  const kind = source.at(start + 1);
  if (source.is(start, 'LEFT', 'RIGHT') && ['SEMI', 'ANTI'].includes(kind)) {
    return source.is(start, 'LEFT') ? fragment`${kind} JOIN` : fragment`JOIN BY (TYPE RIGHT_${kind})`;
  }
  const [hint] = source.find(connector, (index) => isHintAt(source, index));
  return source.copy(connector, hint === undefined ? [] : [[{ start: hint, end }, REMOVED]]);
}

/** The kernel's own error has no place, and does not say what the columns are. Gives the keys that may hold NaN. */
async function checkUsing(
  open: number,
  sides: ReadonlyArray<Sql | undefined>,
  { source, types, enclose }: Scope,
): Promise<string[]> {
  let floats = source.items(source.inside(open)).map(({ start }) => source.nameAt(start) ?? '');
  for (const [index, side] of sides.entries()) {
    // A lateral table does not bind alone.
    const columns = await unlessInvalid(types.describe(enclose(sequence(['SELECT * FROM ', side ?? '']))));
    floats = floats.filter((key) => columns?.some(({ name, type }) => name.toLowerCase() === key && isFloat(type)));
    const names = columns?.map(({ name }) => name);
    const missing = source
      .items(source.inside(open))
      .find(({ start }) => names?.every((name) => name.toLowerCase() !== source.nameAt(start)));
    if (!missing || !names) continue;
    const listed = `${names.slice(0, MAX_LISTED).map(quoteName).join(', ')}${names.length > MAX_LISTED ? ', ...' : ''}`;
    const where = `on the ${index === 0 ? 'left' : 'right'} side of the join, which has ${listed}`;
    source.fail(missing.start, `Column ${source.written(missing)} does not exist ${where}`, 'Binder', 'unknownColumn');
  }
  return floats;
}

/** With USING the kernel matches NaN with NaN, and takes no further condition. So a join that follows refuses it. */
function refuseNan(keys: readonly string[]): Sql {
  const tests = keys.map((key) => `isnan(${quoteName(key)})`);
  const problem = quoteText('A key of USING is NaN, which matches nothing in Impala. Write the condition with ON');
  return sequence([`SEMI JOIN (SELECT 1) ON CASE WHEN ${tests.join(' OR ')} THEN error(${problem}) ELSE true END`]);
}

/** Gives the scope of the clause's tables, whose `from` is the rewritten clause. */
export async function rewriteFrom(span: Span, outer: Scope): Promise<Scope> {
  const { source } = outer;
  const items = fromItemsOf(source, span);
  const lastJoin = items.findLastIndex(({ connector }) => !source.is(connector.start, ','));
  // In `a JOIN b JOIN c ON x ON y`, the first join's condition comes last.
  const isNested = items.some(({ condition }) => source.find(condition, (index) => source.is(index, 'ON')).length > 1);
  const tables: Array<readonly string[]> = [];
  const parts: Sql[] = [];
  const scopeWith = (...more: Sql[]): Scope =>
    scopeOver(
      parts.length + more.length > 0 ? sequence([...parts, ...more].flatMap((part) => [part, ' '])) : undefined,
      tables,
      outer,
    );
  for (const [index, item] of items.entries()) {
    const { connector, condition } = item;
    if (isLateralView(source, connector.start) && index > 0) {
      const view = await lateralView(item.table, scopeWith());
      tables.push([view.name]);
      parts.push(source.standingFor(item, view.join));
      continue;
    }
    const { table, names } = await rewriteTable(item.table, scopeWith(), outer);
    tables.push(...names);
    const isUsing = source.is(condition.start, 'USING') && !isNested;
    const floats = isUsing ? await checkUsing(condition.start + 1, [scopeWith().from, table], outer) : [];
    const on = await rewriteClause(condition, scopeWith(sequence([index > 0 ? 'CROSS JOIN ' : '', table])));
    const takesNone =
      index === 0 || source.find(connector, (at) => source.is(at, ',', 'CROSS', 'NATURAL', 'POSITIONAL')).length > 0;
    // A join without a condition pairs all rows.
    const missing = condition.start === condition.end && !takesNone && !isNested ? fragment`ON true` : on;
    parts.push(source.standingFor(connector, rewriteConnector(item, source, index < lastJoin)), table, missing);
    if (source.isImpala && floats.length > 0) parts.push(refuseNan(floats));
  }
  return scopeWith();
}
