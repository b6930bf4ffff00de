import type { Comparison, Filter, Literal } from '../../contracts/filter.ts';
import { type Constant, constantFor } from './constants.ts';
import { columnNamed, type Relation, referenceTo } from './relation.ts';
import type { Binding, ComparisonRules } from './remote-type.ts';
import { joinSql, parametersOf, type Sql, sql } from './statement.ts';

/** Both protocols count parameters in 16 bits. The rest is left for key ranges. */
export const MAX_PARAMETERS = 65_000;

export interface Conditions {
  /** Together the conditions hold for every row that the filters keep. */
  readonly conditions: Sql[];
  /** Whether the conditions hold for no other row. */
  readonly exact: boolean;
}

interface Condition {
  readonly sql: Sql;
  readonly exact: boolean;
}

const NEVER: Sql = ['1 = 0'];

const acceptsAll = (binding: Binding, texts: readonly string[]): boolean =>
  texts.every((text) => binding.accepts?.(text) ?? true);

function equalsAny(expression: string, binding: Binding, texts: readonly string[]): Sql {
  const [only] = texts;
  return sql`${expression} ${only !== undefined && texts.length === 1 ? sql`= ${binding.one(only)}` : binding.anyOf(texts)}`;
}

function membership(reference: string, { key, binding, lookup }: ComparisonRules, texts: readonly string[]): Sql {
  const byKey = equalsAny(key(reference), binding, texts);
  if (!lookup || !acceptsAll(lookup.binding, texts)) return byKey;
  const byIndex = equalsAny(lookup.column(reference), lookup.binding, texts);
  return lookup.exact ? byIndex : sql`(${byIndex} AND ${byKey})`;
}

/** No value of the column lies between a literal and its neighbour. */
function operatorFor(op: Comparison, { side }: Constant): string {
  if (side === 'at') return op;
  if (op.startsWith('<')) return side === 'above' ? '<=' : '<';
  return side === 'above' ? '>' : '>=';
}

function leafCondition(filter: Extract<Filter, { column: unknown }>, relation: Relation): Sql | undefined {
  if (filter.column.length > 1) return undefined;
  const { dialect } = relation;
  const column = columnNamed(relation, filter.column[0]);
  const reference = referenceTo(column, dialect);
  const isNotNull = sql`NOT (${dialect.isNull(reference)})`;
  if (!('value' in filter || 'values' in filter))
    return filter.kind === 'isNull' ? [dialect.isNull(reference)] : isNotNull;

  const { comparing, kernelType } = column.type;
  if (!comparing) return undefined;
  const literals: readonly Literal[] = 'value' in filter ? [filter.value] : filter.values;
  const constants = literals.flatMap((literal) => constantFor(literal, kernelType, comparing) ?? []);
  const allTexts = constants.map(({ text }) => text);
  if (constants.length < literals.length || !acceptsAll(comparing.binding, allTexts)) return undefined;

  const test = 'op' in filter ? filter.op : filter.kind;
  const texts = constants.filter(({ side }) => side === 'at').map(({ text }) => text);
  if (test === '=' || test === 'in') return texts.length === 0 ? NEVER : membership(reference, comparing, texts);
  if (test === '<>' || test === 'notIn') {
    if (literals.length === 0) return NEVER;
    return texts.length === 0 ? isNotNull : sql`NOT (${equalsAny(comparing.key(reference), comparing.binding, texts)})`;
  }
  const constant = constants[0] as Constant;
  return sql`${comparing.key(reference)} ${operatorFor(test, constant)} ${comparing.binding.one(constant.text)}`;
}

function conditionFor(filter: Filter, relation: Relation): Condition | undefined {
  if ('column' in filter) {
    const leaf = leafCondition(filter, relation);
    return leaf && { sql: leaf, exact: true };
  }
  const parts = filter.filters.flatMap((part) => conditionFor(part, relation) ?? []);
  const isWhole = parts.length === filter.filters.length;
  if (parts.length === 0 || (filter.kind === 'or' && !isWhole)) return undefined;
  const conditions = parts.map((part) => part.sql);
  const joined = joinSql(conditions, ` ${filter.kind.toUpperCase()} `);
  return { sql: sql`(${joined})`, exact: isWhole && parts.every((part) => part.exact) };
}

export function translateFilters(filters: readonly Filter[], relation: Relation): Conditions {
  const conditions: Sql[] = [];
  let exact = true;
  let room = MAX_PARAMETERS - parametersOf(relation.from).length;
  for (const filter of filters) {
    const condition = conditionFor(filter, relation);
    const needed = condition ? parametersOf(condition.sql).length : Infinity;
    exact &&= needed <= room && condition?.exact === true;
    if (!condition || needed > room) continue;
    conditions.push(condition.sql);
    room -= needed;
  }
  return { conditions, exact };
}
