import type { Document } from 'mongodb';
import type { Literal } from '../../../contracts/filter.ts';
import { BSON_TYPES, type BsonType, NUMBER_TYPES, STRING_TYPES } from '../bson-type.ts';
import { bsonValue, exactNumber, objectIdOf, scalarsShownAs, timestampOf } from './literals.ts';
import type { StoredField } from './stored-field.ts';

/**
 * A condition on one field, as operator documents of which any may hold. Besides the wanted rows, the operators match
 * values of types that the column cannot hold, so that the reader reports them. An index can serve each operator.
 */
export interface Condition {
  readonly anyOf: readonly Document[];
  /** Whether the condition matches no other value of the field's `exactTypes`. */
  readonly isExact: boolean;
}

export interface Bound {
  readonly op: '<' | '<=' | '>' | '>=';
  readonly value: Literal;
}

const OPERATORS = { '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' } as const;
const ARRAY = { $type: 'array' };

const isNumeric = ({ field }: StoredField): boolean => ['int64', 'float64', 'decimal'].includes(field.type.kind);
const isText = ({ field }: StoredField): boolean => field.type.kind === 'text';

export function typesOtherThan(known: readonly BsonType[]): Document {
  return { $type: BSON_TYPES.filter((type) => type !== 'array' && type !== 'undefined' && !known.includes(type)) };
}

/** For a column that is not text. */
function misfits(stored: StoredField): Document[] {
  const { kind } = stored.field.type;
  if (!isNumeric(stored)) return [typesOtherThan([kind === 'boolean' ? 'bool' : 'date'])];
  return [...(kind === 'float64' ? [] : [{ $eq: Number.NaN }]), typesOtherThan(NUMBER_TYPES)];
}

/** The double 0.1 and the decimal 0.1 differ for the server, but are one value in SQL. */
function twins(stored: StoredField, literals: readonly Literal[]): Document[] {
  const { kind } = stored.field.type;
  if (!isNumeric(stored)) return [];
  const $in = literals
    .filter(({ text }) => typeof exactNumber(text) !== 'number')
    .flatMap(({ text }) => (kind === 'float64' ? (exactNumber(text) ?? []) : Number(text)));
  return $in.length > 0 ? [{ $in, $type: kind === 'float64' ? 'decimal' : 'double' }] : [];
}

/** `{ $eq: null }` also matches a missing field, and an array that holds a null. */
export const IS_NULL: Condition = { anyOf: [{ $eq: null }, { $type: 'undefined' }], isExact: true };

export function isOneOf(stored: StoredField, literals: readonly Literal[]): Condition | undefined {
  if (isText(stored)) {
    if (literals.some(({ type }) => type !== 'VARCHAR')) return undefined;
    const anyOf: Document[] = [{ $in: literals.flatMap(({ text }) => scalarsShownAs(text)) }];
    if (literals.some(({ text }) => text.startsWith('['))) anyOf.push(ARRAY);
    if (literals.some(({ text }) => text.startsWith('{'))) anyOf.push(typesOtherThan([...NUMBER_TYPES, 'string']));
    return { anyOf, isExact: !literals.some(({ text }) => text.startsWith('{')) };
  }
  const $in = literals.map((literal) => bsonValue(stored.field.type, literal));
  if ($in.includes(undefined)) return undefined;
  if ($in.length === 0) return { anyOf: [{ $in }], isExact: true };
  // A hashed index cannot find a type, but it can find the misfits that would match in a text column.
  const others = stored.isHashed ? [{ $in: literals.map(({ text }) => text) }] : misfits(stored);
  return { anyOf: [{ $in }, ...twins(stored, literals), ...others], isExact: true };
}

/** With no literals, this is IS NOT NULL. */
export function isNoneOf(stored: StoredField, literals: readonly Literal[]): Condition {
  const { field, isCollated } = stored;
  const equalValues = (literal: Literal): unknown[] | undefined => {
    if (isText(stored)) {
      if (literal.type !== 'VARCHAR') return undefined;
      return [isCollated ? [] : literal.text, objectIdOf(literal.text) ?? []].flat();
    }
    const value = bsonValue(field.type, literal);
    return value === undefined || (field.type.kind === 'decimal' && !stored.exactTypes) ? undefined : [value];
  };
  const values = literals.map(equalValues);
  // `$nin` rejects an array for any one of its elements.
  return {
    anyOf: [{ $nin: [null, ...values.flatMap((each) => each ?? [])] }, ARRAY],
    isExact: !values.includes(undefined),
  };
}

/** Takes at most one lower and one upper bound. */
export function isWithin(stored: StoredField, bounds: readonly Bound[]): Condition | undefined {
  if (isText(stored)) return textIsWithin(stored, bounds);
  const range: Document = {};
  for (const { op, value: literal } of bounds) {
    const timestamp = stored.field.type.kind === 'timestamp' ? timestampOf(literal) : undefined;
    const value = timestamp?.floor ?? bsonValue(stored.field.type, literal);
    if (value === undefined || Number.isNaN(value)) return undefined;
    range[timestamp?.isBetween ? OPERATORS[op.startsWith('<') ? '<=' : '>'] : OPERATORS[op]] = value;
  }
  // NaN exceeds every number in SQL, and is in no range on the server.
  const takesNaN = stored.field.type.kind === 'float64' && bounds.every(({ op }) => op.startsWith('>'));
  const literals = bounds.map(({ value }) => value);
  return {
    anyOf: [range, ...(takesNaN ? [{ $eq: Number.NaN }] : []), ...twins(stored, literals), ...misfits(stored)],
    isExact: true,
  };
}

/** The server compares only within a type, so values of the other types are left to the engine. */
function textIsWithin(stored: StoredField, bounds: readonly Bound[]): Condition | undefined {
  if (bounds.some(({ value }) => value.type !== 'VARCHAR')) return undefined;
  const rangeOf = (convert: (text: string) => unknown): Document =>
    Object.fromEntries(bounds.map(({ op, value }) => [OPERATORS[op], convert(value.text)]));
  const ranges = new Map<BsonType, Document>();
  if (!stored.isCollated) ranges.set('string', rangeOf(String));
  if (bounds.every(({ value }) => objectIdOf(value.text))) ranges.set('objectId', rangeOf(objectIdOf));
  const known: BsonType[] = [...ranges.keys(), ...(ranges.has('string') ? STRING_TYPES : [])];
  const admitsArrayText = bounds.every(({ op, value }) => (op.startsWith('<') ? value.text >= '[' : value.text < '\\'));
  const arrays = stored.mayHoldArrays && admitsArrayText ? [ARRAY] : [];
  return {
    anyOf: [...ranges.values(), typesOtherThan(known), ...arrays],
    isExact: stored.exactTypes?.every((type) => known.includes(type)) ?? false,
  };
}
