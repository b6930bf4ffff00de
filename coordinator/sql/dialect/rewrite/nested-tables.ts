import { elementTypeOf, isOf, NULL_TYPE, parseType } from '../../../../base/index.ts';
import { isWord } from '../../lexer.ts';
import { jsonValue } from '../functions/searches.ts';
import { once } from '../once.ts';
import type { Span } from '../source.ts';
import { fragment, type Operand, type Part, type Sql, separated, sql } from '../sql.ts';
import { ExpressionParser } from '../syntax/parse-expression.ts';
import { rewriteAll, rewriteClause } from './rewrite-parts.ts';
import { operandsOf, type Scope } from './scope.ts';

/** A select list that gives a row for each element. */
type Generated = ReadonlyArray<readonly [name: string | undefined, value: Sql]>;

const GENERATORS = 'explode(array or map), posexplode(array), inline(array of structs) or json_tuple(json, key, ...)';

const positionsOf = (list: Sql): Sql => sql`unnest(range(len(${list})))`;
const fieldsOf = (list: Sql): Generated => [[undefined, sql`unnest(${list}, max_depth := 2)`]];
const entriesOf = (map: Sql): Generated => [
  ['key', sql`unnest(map_keys(${map}))`],
  ['value', sql`unnest(map_values(${map}))`],
];

const subquery = (columns: Generated): Sql =>
  fragment`LATERAL (SELECT ${separated(columns.map(([name, value]) => (name ? fragment`${value} AS ${name}` : value)))})`;

/** Impala's `FROM t, t.list`. `pos`, and `item` of a struct, are no part of `*`, so they are there only if the query names them. */
export async function collectionTable(path: Span, aliasAt: number, scope: Scope): Promise<Sql | undefined> {
  const { source, types } = scope;
  const value = await rewriteClause(path, scope);
  // Where no column has the name, it is that of a table in a database.
  if (!(await types.accepts(value))) return undefined;
  const type = await types.typeOf(value);
  const element = elementTypeOf(type);
  if (!element && !isOf(type, 'map')) source.fail(path.start, `${source.written(path)} is no array or map`);
  const mentions = (name: string): boolean => source.tokens.some((_, index) => source.nameAt(index) === name);
  const struct = parseType(element ?? NULL_TYPE);
  const fields = struct.kind === 'struct' ? struct.fields : [];
  const isTaken = (name: string): boolean => fields.some((field) => field.name.toLowerCase() === name);
  const hasFields = fields.length > 0;
  const elements: Generated = [
    ...(hasFields ? fieldsOf(value) : []),
    ...(!hasFields || (mentions('item') && !isTaken('item')) ? [['item', sql`unnest(${value})`] as const] : []),
    ...(mentions('pos') && !isTaken('pos') ? [['pos', positionsOf(value)] as const] : []),
  ];
  return fragment`${subquery(element ? elements : entriesOf(value))} AS ${source.aliasAt(aliasAt)}`;
}

function generate(name: string | undefined, [value, ...rest]: readonly Operand[]): Generated | undefined {
  if (value && name === 'json_tuple' && rest.length > 0) {
    return rest.map((key, index) => [
      `c${index}`,
      once([value, key], (json, field) => jsonValue(json, sql`'$."' || ${field} || '"'`)),
    ]);
  }
  if (!value || rest.length > 0) return undefined;
  if (name === 'explode' && isOf(value.type, 'map')) return entriesOf(value);
  if (!isOf(value.type, 'list')) return undefined;
  if (name === 'explode') return [['col', sql`unnest(${value})`]];
  if (name === 'inline') return fieldsOf(value);
  if (name !== 'posexplode') return undefined;
  return fieldsOf(sql`list_transform(${value}, lambda _item, _at: {pos: CAST(_at - 1 AS INTEGER), val: _item})`);
}

/** Hive's `LATERAL VIEW [OUTER] explode(list) name AS column`. The span starts after VIEW. */
export async function lateralView(span: Span, scope: Scope): Promise<{ join: Sql; name: string }> {
  const { source } = scope;
  const isOuter = source.is(span.start, 'OUTER');
  const call = span.start + Number(isOuter);
  const inside = source.inside(call + 1);
  const aliasAt = inside.end + 1;
  const name = aliasAt < span.end && !isWord(source.tokens[aliasAt], 'AS') ? source.nameAt(aliasAt) : undefined;
  const listed = source.items({ start: aliasAt + 1 + Number(source.is(aliasAt + 1, 'AS')), end: span.end });
  if (!source.is(call + 1, '(') || name === undefined || listed.some(({ start, end }) => end > start + 1)) {
    return source.fail(call, 'The form is: LATERAL VIEW [OUTER] explode(value) alias [AS column, ...]', 'Parser');
  }
  const nodes = source.items(inside).map((item) => ExpressionParser.run(source, item));
  const operands = await operandsOf(await rewriteAll(nodes, scope), scope);
  const columns = generate(source.nameAt(call), operands);
  if (!columns) return source.fail(call, `LATERAL VIEW takes ${GENERATORS}`);
  const names: Part =
    listed.length > 0 ? fragment`(${separated(listed.map(({ start }) => source.aliasAt(start)))})` : '';
  const table = fragment`${subquery(columns)} AS ${source.aliasAt(aliasAt)}${names}`;
  return { name, join: isOuter ? fragment`LEFT JOIN ${table} ON true` : fragment`CROSS JOIN ${table}` };
}
