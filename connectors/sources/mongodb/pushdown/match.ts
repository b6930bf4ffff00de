import type { Document } from 'mongodb';
import { type ColumnPath, conjuncts, type Filter } from '../../../contracts/filter.ts';
import { type Bound, type Condition, IS_NULL, isNoneOf, isOneOf, isWithin } from './conditions.ts';
import { type StoredField, storedField, type Target } from './stored-field.ts';

/** A query that matches every document whose row satisfies some filters. */
export interface Match {
  /** Absent if every document matches. */
  readonly query: Document | undefined;
  /** Whether the query matches no other documents, provided that `fields` hold values of their `exactTypes`. */
  readonly isExact: boolean;
  readonly fields: readonly StoredField[];
}

const EVERYTHING: Match = { query: undefined, isExact: false, fields: [] };
/** Keeps a command well within the server's 16 MB. */
const MAX_LIST_CHARACTERS = 1 << 20;
const CHARACTERS_AROUND_VALUE = 16;

export function combine(operator: '$and' | '$or', queries: readonly (Document | undefined)[]): Document | undefined {
  const present = queries.filter((query) => query !== undefined).flatMap((query) => query[operator] ?? query);
  return present.length > 1 ? { [operator]: present } : present[0];
}

export function matchStages(...queries: readonly (Document | undefined)[]): Document[] {
  const $match = combine('$and', queries);
  return $match ? [{ $match }] : [];
}

export function anyAt(path: string, operators: readonly Document[]): Document | undefined {
  const queries = operators.map((each) => ({ [path]: each }));
  return combine('$or', queries);
}

/** A query for the documents of which `isRespelt` is true. An index finds the candidates among its nulls. */
function matchOtherSpellings({ paths: [path, ...others], isRespelt }: StoredField): Document | undefined {
  if (!isRespelt || others.length > 0 || !/^\w+$/.test(path)) return isRespelt && { [path]: null, $expr: isRespelt };
  // The server checks a schema several times as fast as an expression.
  const anyCase = path.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  const $jsonSchema = { patternProperties: { [`^${anyCase}\\z`]: { bsonType: 'null' } } };
  return { [path]: { $eq: null, $exists: false }, $nor: [{ $jsonSchema }] };
}

function matchField(target: Target, column: ColumnPath, build: (stored: StoredField) => Condition | undefined): Match {
  const stored = storedField(target, column);
  const condition = stored && build(stored);
  if (!stored || !condition) return EVERYTHING;
  const queries = stored.paths.map((path) => anyAt(path, condition.anyOf));
  // The reader reports a field that is spelt otherwise.
  const respelt = matchOtherSpellings(stored);
  return {
    query: condition === IS_NULL ? combine('$and', queries) : combine('$or', [...queries, respelt]),
    isExact: condition.isExact && stored.exactTypes !== undefined,
    fields: [stored],
  };
}

function joined(operator: '$and' | '$or', matches: readonly Match[]): Match {
  const queries = matches.map(({ query }) => query);
  if (operator === '$or' && (queries.length === 0 || queries.includes(undefined))) return EVERYTHING;
  return {
    query: combine(operator, queries),
    isExact: matches.every(({ isExact }) => isExact),
    fields: matches.flatMap(({ fields }) => fields),
  };
}

function matchOne(target: Target, filter: Filter): Match {
  switch (filter.kind) {
    case 'and':
      return matchAll(target, filter.filters);
    case 'or':
      return joined(
        '$or',
        filter.filters.map((each) => matchOne(target, each)),
      );
    case 'isNull':
      return matchField(target, filter.column, () => IS_NULL);
    case 'isNotNull':
      return matchField(target, filter.column, (stored) => isNoneOf(stored, []));
    case 'in':
    case 'notIn': {
      const size = filter.values.reduce((sum, { text }) => sum + text.length + CHARACTERS_AROUND_VALUE, 0);
      if (size > MAX_LIST_CHARACTERS) return EVERYTHING;
      const build = filter.kind === 'in' ? isOneOf : isNoneOf;
      return matchField(target, filter.column, (stored) => build(stored, filter.values));
    }
    case 'compare': {
      const { column, op, value } = filter;
      if (op === '=' || op === '<>')
        return matchOne(target, { kind: op === '=' ? 'in' : 'notIn', column, values: [value] });
      return matchField(target, column, (stored) => isWithin(stored, [{ op, value }]));
    }
  }
}

type BoundFilter = Bound & { readonly kind: 'compare'; readonly column: ColumnPath };

const isBound = (filter: Filter, side: '<' | '>'): filter is BoundFilter =>
  filter.kind === 'compare' && filter.op !== '<>' && filter.op.startsWith(side);

export function matchAll(target: Target, filters: readonly Filter[]): Match {
  const rest = new Set(conjuncts(filters));
  const ranges: Match[] = [];
  // Both ends of a range go into one condition, or an index would be read from one end only.
  for (const lower of [...rest].filter((filter) => isBound(filter, '>'))) {
    const sameColumn = ({ column }: BoundFilter): boolean => column.join('\0') === lower.column.join('\0');
    const upper = [...rest].filter((filter) => isBound(filter, '<')).find(sameColumn);
    const range = upper && matchField(target, lower.column, (stored) => isWithin(stored, [lower, upper]));
    if (!upper || !range?.query) continue;
    ranges.push(range);
    rest.delete(lower);
    rest.delete(upper);
  }
  return joined('$and', [...ranges, ...[...rest].map((filter) => matchOne(target, filter))]);
}
