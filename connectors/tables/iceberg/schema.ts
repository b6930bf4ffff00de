import * as v from 'valibot';
import { MAX_PRECISION, printType, quoteName, quoteText, type ScalarType } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { type LakeField, type LakeType, MAX_FIELD_DEPTH, problemOfFields, scalarType } from '../lake/fields.ts';
import { unsupportedFeature } from '../lake/versions.ts';
import { currentSchema, type FieldJson, type Metadata, type TypeJson } from './metadata.ts';
import type { IcebergTable } from './table.ts';

/** The kernel's types by Iceberg's names. */
export const PRIMITIVES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    ...{
      boolean: 'BOOLEAN',
      int: 'INTEGER',
      long: 'BIGINT',
      float: 'FLOAT',
      double: 'DOUBLE',
      date: 'DATE',
      time: 'TIME',
    },
    ...{
      timestamp: 'TIMESTAMP',
      timestamptz: 'TIMESTAMP WITH TIME ZONE',
      string: 'VARCHAR',
      uuid: 'UUID',
      binary: 'BLOB',
    },
    ...{ timestamp_ns: 'TIMESTAMP_NS', timestamptz_ns: 'TIMESTAMPTZ_NS', unknown: 'VARCHAR' },
  }),
);

export const NAME_MAPPING = 'schema.name-mapping.default';

export interface NameMapping {
  readonly 'field-id'?: number | null | undefined;
  readonly names: readonly string[];
  readonly fields?: readonly NameMapping[] | null | undefined;
}

const Mappings: v.GenericSchema<readonly NameMapping[]> = v.array(
  v.object({
    'field-id': v.nullish(v.number()),
    names: v.array(v.string()),
    fields: v.nullish(v.lazy(() => Mappings)),
  }),
);

/** Undefined for a nested type, and for one that the kernel has no match for. */
export function primitiveOf(type: TypeJson | undefined): ScalarType | undefined {
  if (typeof type !== 'string') return undefined;
  const [, precision, scale] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(type)?.map(Number) ?? [];
  const isDecimal = precision && precision <= MAX_PRECISION && Number(scale) <= precision;
  const name = isDecimal
    ? `DECIMAL(${precision},${scale})`
    : PRIMITIVES.get(type.replace(/^fixed\[\s*\d+\s*\]$/, 'binary'));
  return name === undefined ? undefined : scalarType(name);
}

export function nameMappingOf({ metadata, origin }: IcebergTable): readonly NameMapping[] | undefined {
  const text = metadata.properties[NAME_MAPPING];
  if (text === undefined) return undefined;
  const read = v.safeParse(v.pipe(v.string(), v.parseJson(), Mappings), text);
  if (read.success) return read.output;
  throw cannotRead('BAD_DATA', origin, `its property ${NAME_MAPPING} is damaged`);
}

/** SQL that casts to the type, for a value in Iceberg's JSON. */
function literalSql(value: unknown, type: LakeType): string {
  const typed = (item: unknown, own: LakeType): string => `CAST(${literalSql(item, own)} AS ${printType(own)})`;
  const listOf = (items: unknown, own: LakeType): string =>
    `CAST([${[items ?? []]
      .flat()
      .map((item) => typed(item, own))
      .join(', ')}] AS ${printType(own)}[])`;
  if (value === null || value === undefined) return 'NULL';
  if (type.kind === 'scalar')
    return type.family === 'blob' ? `unhex(${quoteText(String(value))})` : quoteText(String(value));
  if (type.kind === 'list') return listOf(value, type.element);
  const members = value as Readonly<Record<string, unknown>>;
  if (type.kind === 'map') return `map(${listOf(members.keys, type.key)}, ${listOf(members.values, type.value)})`;
  const fields = type.fields.map(({ name, id = '', type: own, defaultSql = 'NULL' }) => {
    const sql = id in members ? typed(members[id], own) : `CAST(${defaultSql} AS ${printType(own)})`;
    return `${quoteName(name)} := ${sql}`;
  });
  return `struct_pack(${fields.join(', ')})`;
}

/** Refuses by name what the kernel cannot hold. */
export function lakeFieldsOf(fields: readonly FieldJson[], table: IcebergTable): LakeField[] {
  const namesById = new Map<number | null | undefined, readonly string[]>();
  const note = (mappings: readonly NameMapping[]): void => {
    for (const mapping of mappings) {
      namesById.set(mapping['field-id'], mapping.names);
      note(mapping.fields ?? []);
    }
  };
  note(nameMappingOf(table) ?? []);
  const refuse = (feature: string): never => {
    throw unsupportedFeature(table.name, feature);
  };
  const typeOf = (type: TypeJson, column: string, depth: number): LakeType => {
    if (typeof type === 'string')
      return primitiveOf(type) ?? refuse(`the column ${column} of the type ${type.slice(0, 80)}`);
    if (depth > MAX_FIELD_DEPTH) refuse(`types that nest more than ${MAX_FIELD_DEPTH} deep`);
    if (type.type === 'struct') return { kind: 'struct', fields: fieldsOf(type.fields, `${column}.`, depth + 1) };
    if (type.type === 'list') return { kind: 'list', element: typeOf(type.element, column, depth + 1) };
    return { kind: 'map', key: typeOf(type.key, column, depth + 1), value: typeOf(type.value, column, depth + 1) };
  };
  const fieldsOf = (members: readonly FieldJson[], prefix: string, depth: number): LakeField[] => {
    const found = members.map(({ id, name, type: json, 'initial-default': initial = null }): LakeField => {
      const type = typeOf(json, prefix + name, depth);
      // A column of the type `unknown` is NULL whatever a file holds.
      if (json === 'unknown') return { name, type, id: -id, storedNames: [] };
      return {
        name,
        type,
        id,
        storedNames: namesById.get(id) ?? [],
        defaultSql: initial === null ? undefined : literalSql(initial, type),
      };
    });
    const problem = problemOfFields(found);
    return problem ? refuse(problem) : found;
  };
  return fieldsOf(fields, '', 0);
}

/** The field with this id and the structs' fields that lead to it, the outermost first. Lists and maps are not searched. */
export function pathOfField(id: number | undefined, fields: readonly FieldJson[]): FieldJson[] | undefined {
  for (const field of fields) {
    if (field.id === id) return [field];
    const { type } = field;
    const below = typeof type !== 'string' && type.type === 'struct' ? pathOfField(id, type.fields) : undefined;
    if (below) return [field, ...below];
  }
  return undefined;
}

/** As `pathOfField`, in the first schema given or else the newest that has it: a dropped field may still partition or delete rows. */
export function pathInAnySchema(
  id: number | undefined,
  metadata: Metadata,
  first = currentSchema(metadata),
): FieldJson[] | undefined {
  const owner = [first, ...metadata.schemas.toReversed()].find(({ fields }) => pathOfField(id, fields));
  return owner && pathOfField(id, owner.fields);
}
