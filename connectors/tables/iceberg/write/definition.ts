import { isDeepStrictEqual } from 'node:util';
import {
  type Column,
  type DataType,
  invalid,
  isOf,
  maxOf,
  parseType,
  printType,
  type ScalarType,
  SpringbokError,
  sameLetters,
  scalarOf,
} from '../../../../base/index.ts';
import { storedTypeOf } from '../../../casts/stored-type.ts';
import {
  currentSchema,
  currentSpec,
  type FieldJson,
  type Metadata,
  type PartitionField,
  type TypeJson,
} from '../metadata.ts';
import { PRIMITIVES, pathOfField, primitiveOf } from '../schema.ts';
import type { Update } from '../table.ts';
import { parseTransform, type Transform } from '../transforms.ts';
import { WRITTEN_VERSION } from './commit.ts';
import { lastPartitionId } from './updates.ts';

// From a statement's columns, partitioning and properties to the updates that give them to a table.

export interface CommentedColumn extends Column {
  readonly comment?: string | undefined;
}

export interface PartitionTerm {
  readonly column: string;
  /** In Iceberg's spelling, such as `bucket[8]`. */
  readonly transform: string;
}

export interface IcebergDefinition {
  readonly columns: readonly CommentedColumn[];
  readonly partitioning: readonly PartitionTerm[];
  readonly properties: Readonly<Record<string, string>>;
}

const ICEBERG_NAMES: Readonly<Record<string, string>> = {
  ...Object.fromEntries([...PRIMITIVES].toReversed().map(([name, type]) => [type, name])),
  // Version 2 has no nanoseconds, so a value that has any fails when it is written.
  ...{ TINYINT: 'int', SMALLINT: 'int', TIMESTAMP_NS: 'timestamp', TIMESTAMPTZ_NS: 'timestamptz' },
};

const RESERVED_PROPERTY = /^(uuid|snapshot-count|current-(snapshot-.*|schema)|default-(partition-spec|sort-order))$/;

function primitiveFor({ name: type }: ScalarType, column: string): string {
  const stored = type in ICEBERG_NAMES ? type : storedTypeOf({ name: column, type });
  const decimal = scalarOf(stored, 'decimal');
  return decimal ? `decimal(${decimal.precision}, ${decimal.scale})` : (ICEBERG_NAMES[stored] as string);
}

function promotes(from: TypeJson, to: string): boolean {
  const [narrow, wide] = [primitiveOf(from), primitiveOf(to)];
  if (narrow?.family === 'decimal' && wide?.family === 'decimal')
    return narrow.scale === wide.scale && narrow.precision <= wide.precision;
  return (from === 'int' && to === 'long') || (from === 'float' && to === 'double');
}

/** Makes Iceberg's fields. Those that were there before keep their ids, and others get ids that no field has had. */
export class FieldMaker {
  lastId: number;

  constructor(metadata: Metadata) {
    this.lastId = metadata['last-column-id'];
  }

  fieldsOf(columns: readonly CommentedColumn[], before: readonly FieldJson[]): FieldJson[] {
    return columns.map(({ name, type, comment }) => {
      const old = before.find((field) => sameLetters(field.name, name));
      return { ...this.fieldOf(name, parseType(type), old), doc: comment ?? old?.doc ?? undefined };
    });
  }

  fieldOf(name: string, type: DataType, old: FieldJson | undefined, column = name): FieldJson {
    if (name === '') invalid(`A field of the column ${column} has no name. Name it, as in {'a': 1}`);
    const own = old ?? { id: ++this.lastId, required: false };
    return { ...own, name, type: this.#typeOf(type, old?.type, column) };
  }

  #typeOf(type: DataType, old: TypeJson | undefined, column: string): TypeJson {
    const refuse = (): never => {
      const allowed =
        'Iceberg widens INT to BIGINT, FLOAT to DOUBLE and a DECIMAL to more digits, and adds and drops fields';
      throw new SpringbokError('UNSUPPORTED', `The column ${column} cannot change to ${printType(type)}. ${allowed}`);
    };
    if (type.kind === 'scalar') {
      const name = primitiveFor(type, column);
      if (old !== undefined && primitiveOf(old)?.name === primitiveOf(name)?.name) return old;
      return old === undefined || promotes(old, name) ? name : refuse();
    }
    if (typeof old === 'string' || (old && old.type !== type.kind)) return refuse();
    if (type.kind === 'struct') {
      const before = old?.type === 'struct' ? old.fields : [];
      const oldNamed = (name: string): FieldJson | undefined => before.find((field) => sameLetters(field.name, name));
      const fields = type.fields.map(({ name, type: own }) => this.fieldOf(name, own, oldNamed(name), column));
      return { type: 'struct', fields };
    }
    if (type.kind === 'list') {
      const list = old?.type === 'list' ? old : undefined;
      const rest = list ?? ({ type: 'list', 'element-id': ++this.lastId, 'element-required': false } as const);
      return { ...rest, element: this.#typeOf(type.element, list?.element, column) };
    }
    const map = old?.type === 'map' ? old : undefined;
    const rest =
      map ?? ({ type: 'map', 'key-id': ++this.lastId, 'value-id': ++this.lastId, 'value-required': false } as const);
    const key = this.#typeOf(type.key, map?.key, column);
    if (map && !isDeepStrictEqual(key, map.key)) invalid(`The keys of a map in the column ${column} cannot change`);
    return { ...rest, key, value: this.#typeOf(type.value, map?.value, column) };
  }
}

/** A catalog gives a schema that the table has had before its old id, so we do too. */
export function schemaUpdates(
  fields: readonly FieldJson[],
  lastId: number,
  metadata: Metadata,
  identifiers: number[] | undefined,
): Update[] {
  const plain = (own: unknown): unknown => JSON.parse(JSON.stringify(own));
  const known = metadata.schemas.find((schema) =>
    isDeepStrictEqual(plain([schema.fields, schema['identifier-field-ids'] ?? []]), plain([fields, identifiers ?? []])),
  );
  if (known && known === currentSchema(metadata)) return [];
  if (known) return [{ action: 'set-current-schema', 'schema-id': known['schema-id'] }];
  const id = maxOf(metadata.schemas, (schema) => schema['schema-id'], -1) + 1;
  const schema = { type: 'struct', 'schema-id': id, fields: [...fields], 'identifier-field-ids': identifiers };
  return [
    { action: 'add-schema', schema, 'last-column-id': lastId },
    { action: 'set-current-schema', 'schema-id': -1 },
  ];
}

function takes({ name }: Transform, type: ScalarType): boolean {
  if (name === 'identity' || name === 'void') return true;
  if (name === 'bucket') return !isOf(type, 'boolean', 'float');
  if (name === 'truncate') return isOf(type, 'integer', 'decimal', 'varchar', 'blob');
  return isOf(type, 'timestamp') || (name !== 'hour' && isOf(type, 'date'));
}

const SUFFIXES: Readonly<Record<string, string>> = { identity: '', truncate: '_trunc', void: '_null' };

export function specUpdates(
  terms: readonly PartitionTerm[],
  fields: readonly FieldJson[],
  metadata: Metadata,
): Update[] {
  const specs = metadata['partition-specs'];
  const all = specs.flatMap((spec) => spec.fields);
  const seen = new Set<string>();
  let lastId = lastPartitionId(metadata);
  const made = terms.map(({ column, transform: text }): PartitionField => {
    const source = fields.find(({ name }) => sameLetters(name, column));
    if (!source) invalid(`The partition column ${column} is not among the columns`);
    const [transform, type] = [parseTransform(text), primitiveOf(source.type)];
    if (!transform || !type || !takes(transform, type))
      invalid(`The column ${column} cannot be partitioned by ${text}: it is ${type?.name ?? 'nested'}`);
    const kind = `${source.id} ${text.replace(/^(year|month|day|hour)$/, 'time')}`;
    if (seen.has(kind)) invalid(`The column ${column} is partitioned twice in one way`);
    seen.add(kind);
    const isOwnName = (name: string): boolean =>
      fields.every((field) => field.name !== name || (field === source && transform.name === 'identity'));
    const known = all.find((one) => one['source-id'] === source.id && one.transform === text && isOwnName(one.name));
    if (known) return known;
    const name = source.name + (SUFFIXES[transform.name] ?? `_${transform.name}`);
    const isFree = isOwnName(name) && all.every((other) => other.name !== name);
    const id = ++lastId;
    all.push({ 'source-id': source.id, 'field-id': id, name: isFree ? name : `${name}_${id}`, transform: text });
    return all.at(-1) as PartitionField;
  });
  const known = specs.find((spec) => isDeepStrictEqual(spec.fields, made));
  if (known)
    return known === currentSpec(metadata) ? [] : [{ action: 'set-default-spec', 'spec-id': known['spec-id'] }];
  return [
    { action: 'add-spec', spec: { 'spec-id': maxOf(specs, (spec) => spec['spec-id'], -1) + 1, fields: made } },
    { action: 'set-default-spec', 'spec-id': -1 },
  ];
}

export function propertyUpdates(given: IcebergDefinition['properties'], metadata: Metadata): Update[] {
  const { 'format-version': version, ...updates } = given;
  const reserved = Object.keys(updates).find((key) => RESERVED_PROPERTY.test(key) || key.startsWith('encryption.'));
  if (reserved) invalid(`The property ${reserved} cannot be set`);
  if (version !== undefined && version !== String(WRITTEN_VERSION))
    throw new SpringbokError(
      'UNSUPPORTED',
      `Iceberg's format version ${WRITTEN_VERSION} is written, and not ${version}`,
    );
  const upgrades = version !== undefined && metadata['format-version'] < WRITTEN_VERSION;
  return [
    ...(upgrades ? [{ action: 'upgrade-format-version', 'format-version': WRITTEN_VERSION } as const] : []),
    ...(Object.keys(updates).length > 0 ? [{ action: 'set-properties', updates } as const] : []),
  ];
}

/** The ids that the table's sort order needs. */
export const sortedIds = (metadata: Metadata): Array<number | undefined> =>
  metadata['sort-orders']
    ?.find((order) => order['order-id'] === metadata['default-sort-order-id'])
    ?.fields.map((field) => field['source-id']) ?? [];

/** For a new table, or one that is replaced. A column with the name and the type of an old one is that column. */
export function definingUpdates(
  { columns, partitioning, properties }: IcebergDefinition,
  metadata: Metadata,
): Update[] {
  const maker = new FieldMaker(metadata);
  const before = metadata.schemas.length > 0 ? currentSchema(metadata).fields : [];
  const fields = columns.flatMap((column) => {
    const old = before.filter(
      ({ type }) => primitiveOf(type)?.name === column.type && !String(type).startsWith('fixed'),
    );
    return maker.fieldsOf(
      [column],
      old.map((field) => ({ ...field, required: false, doc: undefined })),
    );
  });
  if (sortedIds(metadata).some((id) => !pathOfField(id, fields)))
    invalid('The table is sorted by a column that its replacement lacks. Drop the table first');
  return [
    ...schemaUpdates(fields, maker.lastId, metadata, undefined),
    ...specUpdates(partitioning, fields, metadata),
    ...propertyUpdates(properties, metadata),
  ];
}
