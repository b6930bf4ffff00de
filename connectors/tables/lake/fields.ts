import { isDeepStrictEqual } from 'node:util';
import {
  type Column,
  type DataType,
  fieldSql,
  foldName,
  groupByName,
  isOf,
  isZonedTimestamp,
  parseType,
  printType,
  quoteName,
  type ScalarType,
} from '../../../base/index.ts';
import { widens } from '../../casts/widening.ts';
import type { ColumnPath } from '../../contracts/filter.ts';
import { conversionSql } from '../declared/conversion.ts';

/** A column or a struct's field, as a table's metadata declares it. */
export interface LakeField {
  readonly name: string;
  readonly type: LakeType;
  /** Set if files that have ids hold the field under this one. */
  readonly id?: number | undefined;
  /** What other files may call it. */
  readonly storedNames: readonly string[];
  /** SQL for its value in a file that lacks it. By default, NULL. */
  readonly defaultSql?: string | undefined;
}

/** A `DataType` whose structs have fields that say more. */
type TypeOf<Member> =
  | ScalarType
  | { readonly kind: 'list'; readonly element: TypeOf<Member> }
  | { readonly kind: 'map'; readonly key: TypeOf<Member>; readonly value: TypeOf<Member> }
  | { readonly kind: 'struct'; readonly fields: readonly Member[] };

export type LakeType = TypeOf<LakeField>;

/** A column or a struct's field, as a file holds it. */
export interface StoredField {
  readonly name: string;
  readonly type: StoredType;
  readonly id: number | null;
}

type StoredType = TypeOf<StoredField>;

/** The key of a field among a file's constants. */
export const constantKey = ({ id, name }: Pick<LakeField, 'id' | 'name'>): string =>
  id === undefined ? `name ${name}` : `id ${id}`;

export const scalarType = (name: string): ScalarType => parseType(name) as ScalarType;

export const MAX_FIELD_DEPTH = 100;

/** Why the kernel cannot have a struct of these fields, if it cannot. */
export function problemOfFields(fields: readonly LakeField[]): string | undefined {
  if (fields.length === 0) return 'a schema or a struct without fields';
  const twins = [...groupByName(fields).values()].find(({ length }) => length > 1);
  return twins && `names that differ only in their letter case (${twins.map(({ name }) => name).join(', ')})`;
}

/** `ids` are as `Format.fieldIds` gives them. */
export function storedFieldsOf(columns: readonly Column[], ids: ReadonlyArray<number | null>): StoredField[] {
  let next = 0;
  const fieldOf = (name: string, type: DataType): StoredField => ({
    name,
    id: ids[next++] ?? null,
    type: typeOf(type),
  });
  const typeOf = (type: DataType): StoredType => {
    if (type.kind === 'scalar') return type;
    if (type.kind === 'list') return { kind: 'list', element: typeOf(type.element) };
    if (type.kind === 'map') return { kind: 'map', key: typeOf(type.key), value: typeOf(type.value) };
    return { kind: 'struct', fields: type.fields.map((field) => fieldOf(field.name, field.type)) };
  };
  return columns.map(({ name, type }) => fieldOf(name, parseType(type)));
}

/** The position of a field among a file's, or -1. */
export function findStored(field: LakeField, stored: readonly StoredField[]): number {
  if (field.id !== undefined && stored.some(({ id }) => id !== null))
    return stored.findIndex(({ id }) => id === field.id);
  const exact = stored.findIndex(({ name }) => field.storedNames.includes(name));
  return exact >= 0
    ? exact
    : stored.findIndex(({ name }) => field.storedNames.some((own) => foldName(own) === foldName(name)));
}

/** The column and the struct fields that a path names, if it leads through nothing else. */
export function fieldsAt(path: ColumnPath, columns: readonly LakeField[]): LakeField[] | undefined {
  const found: LakeField[] = [];
  for (const part of path) {
    const parent = found.at(-1)?.type;
    const fields = parent ? (parent.kind === 'struct' ? parent.fields : []) : columns;
    const field = fields.find(({ name }) => foldName(name) === foldName(part));
    if (!field) return undefined;
    found.push(field);
  }
  return found;
}

/** What a file calls a column of the table or a field within it. Undefined if it lacks it. */
export function storedPathOf(
  path: ColumnPath,
  columns: readonly LakeField[],
  stored: readonly StoredField[],
): ColumnPath | undefined {
  const names: string[] = [];
  let candidates = stored;
  for (const field of fieldsAt(path, columns) ?? []) {
    const own = candidates[findStored(field, candidates)];
    if (!own) return undefined;
    names.push(own.name);
    candidates = own.type.kind === 'struct' ? own.type.fields : [];
  }
  return names.length > 0 ? (names as unknown as ColumnPath) : undefined;
}

/** What the SQL of a field may need beside the file's value. */
export interface FieldSite {
  readonly column: string;
  /** SQL for the location of the row's file. */
  fileSql(): string;
  /** SQL for a field that the file lacks. */
  missingSql(field: LakeField): string;
}

function convertLeaf(value: string, from: StoredType, to: LakeType, site: FieldSite): string {
  const [stored, wanted] = [printType(from), printType(to)];
  if (stored === wanted || widens(stored, wanted)) return stored === wanted ? value : `CAST(${value} AS ${wanted})`;
  // INT96 holds instants in UTC, but says nothing of a zone.
  if (stored === 'TIMESTAMP' && isZonedTimestamp(to) && wanted !== 'TIMESTAMPTZ_NS')
    return `make_timestamptz(epoch_us(${value}))`;
  if (stored === 'BLOB' && wanted === 'UUID') return `CAST(hex(${value}) AS UUID)`;
  return conversionSql(value, stored, wanted, { column: site.column, fileSql: site.fileSql(), isText: false });
}

/** SQL for a file's value in the table's type, with each struct's fields found by their ids or names. */
export function projectSql(value: string, from: StoredType, to: LakeType, site: FieldSite, depth = 0): string {
  if (isOf(from, 'null')) return `CAST(NULL AS ${printType(to)})`;
  const item = `springbok_item_${depth}`;
  const inner = (part: string, own: StoredType, wanted: LakeType): string =>
    projectSql(part, own, wanted, site, depth + 1);
  const each = (list: string, sql: string): string =>
    sql === item ? list : `list_transform(${list}, lambda ${item}: ${sql})`;
  if (from.kind === 'list' && to.kind === 'list') return each(value, inner(item, from.element, to.element));
  if (from.kind === 'map' && to.kind === 'map') {
    const [keys, values] = [inner(item, from.key, to.key), inner(item, from.value, to.value)];
    return keys === item && values === item
      ? value
      : `map(${each(`map_keys(${value})`, keys)}, ${each(`map_values(${value})`, values)})`;
  }
  // Avro keeps a map whose keys are not text as a list of pairs.
  const [key, entry] = from.kind === 'list' && from.element.kind === 'struct' ? from.element.fields : [];
  if (key && entry && to.kind === 'map') {
    const pair = `struct_pack(key := ${inner(fieldSql(item, 0), key.type, to.key)}, value := ${inner(fieldSql(item, 1), entry.type, to.value)})`;
    return `map_from_entries(${each(value, pair)})`;
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return convertLeaf(value, from, to, site);
  const parts = to.fields.map((field) => {
    const at = findStored(field, from.fields);
    const own = from.fields[at];
    return own ? inner(fieldSql(value, at), own.type, field.type) : site.missingSql(field);
  });
  const namesOf = (fields: ReadonlyArray<{ name: string }>): string[] => fields.map(({ name }) => name);
  if (
    parts.every((part, at) => part === fieldSql(value, at)) &&
    isDeepStrictEqual(namesOf(from.fields), namesOf(to.fields))
  )
    return value;
  const named = to.fields.map(({ name }, at) => `${quoteName(name)} := ${parts[at]}`);
  return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${named.join(', ')}) END`;
}
