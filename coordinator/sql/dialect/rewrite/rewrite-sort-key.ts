import { quoteName, unlessInvalid } from '../../../../base/index.ts';
import { VOLATILE_CALL } from '../../kernel-functions.ts';
import { fragment, render, type Sql, sequence, sql, typed } from '../sql.ts';
import type { ExpressionNode, NodeOf } from '../syntax/expression-syntax.ts';
import { isFloat } from '../types.ts';
import { rewriteFragment } from './rewrite-parts.ts';
import { type Scope, scopeOver } from './scope.ts';

/** A column of a query by its position from 1, as a sort key of that query can name it. */
export async function columnAt(query: Sql, position: number, { types, enclose }: Scope): Promise<Sql | undefined> {
  const columns = (await unlessInvalid(types.describe(enclose(query)))) ?? [];
  const column = columns[position - 1];
  if (!column) return undefined;
  const isUnique = columns.filter(({ name }) => name.toLowerCase() === column.name.toLowerCase()).length === 1;
  return typed(column.type, sequence([isUnique ? quoteName(column.name) : `#${position}`]));
}

/** The scope of the ORDER BY and LIMIT at `position`, which follow a whole query. */
export function scopeOfResult(query: Sql, position: number, outer: Scope): Scope {
  const find = async (key: string | number): Promise<Sql | undefined> =>
    typeof key === 'number' ? columnAt(query, key, outer) : undefined;
  const depth = outer.source.tokens[position]?.depth ?? 0;
  return { ...scopeOver(sequence(['(', query, ')']), [], outer), selected: { depth, find } };
}

/** The value that a key stands for: that of the select list if it is a position or a name there. */
async function sortedValue(key: ExpressionNode, written: Sql, { source, selected }: Scope): Promise<Sql | undefined> {
  if (source.is(key.start, 'ALL', '*', 'COLUMNS')) return undefined;
  const isOfQuery = selected !== undefined && selected.depth === source.tokens[key.start]?.depth;
  if (written.literal?.kind === 'number') return isOfQuery ? selected.find(Number(written.literal.value)) : undefined;
  const name = isOfQuery && key.end === key.start + 1 ? source.nameAt(key.start) : undefined;
  const item = name === undefined ? undefined : await selected?.find(name);
  return item ?? { ...written, isCompound: key.kind !== 'name' };
}

/** The negative of a key's value, if that is a FLOAT or DOUBLE. */
async function negativeOf(value: Sql, { types, typeOfColumn, selected }: Scope): Promise<Sql | undefined> {
  // An item such as `rand()` would have another value in the key.
  if (!Number.isFinite(value.weight) && VOLATILE_CALL.test(render(value).text)) return undefined;
  if (!isFloat((await unlessInvalid(types.typeOf(value))) ?? '')) return undefined;
  // After GROUP BY ALL the kernel takes a group only as it is selected, or in an aggregate.
  const ofGroup = sql`any_value(${value})`;
  return sql`- ${selected?.isGroupedByAll && (await unlessInvalid(typeOfColumn(ofGroup))) ? ofGroup : value}`;
}

/** To Impala NaN is the least number, and to the kernel the greatest. So a number is sorted as its negative, in reverse. */
export async function rewriteSortKey(node: NodeOf<'sortKey'>, scope: Scope): Promise<Sql> {
  const written = await rewriteFragment(node.key, scope);
  const value = scope.keepsSortKeys ? undefined : await sortedValue(node.key, written, scope);
  const negative = value && (await negativeOf(value, scope));
  const direction = node.isDescending === Boolean(negative) ? 'ASC' : 'DESC';
  const nulls = node.hasNullsFirst ? 'FIRST' : 'LAST';
  return { ...fragment`${negative ?? written} ${direction} NULLS ${nulls}`, isCompound: false };
}
