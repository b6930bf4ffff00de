import { gunzipSync } from 'node:zlib';
import * as v from 'valibot';
import { messageOf, parseExactJson, SpringbokError } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import { parsedOnce, readWholeFile } from '../lake/named-files.ts';

// A table's metadata in the spelling of its JSON. What is not known here is kept, so that a commit loses none of it.

export interface FieldJson {
  readonly id: number;
  readonly name: string;
  readonly required: boolean;
  readonly type: TypeJson;
  readonly doc?: string | null | undefined;
  readonly 'initial-default'?: unknown;
}

export type TypeJson =
  | string
  | { readonly type: 'struct'; readonly fields: readonly FieldJson[] }
  | {
      readonly type: 'list';
      readonly 'element-id': number;
      readonly element: TypeJson;
      readonly 'element-required': boolean;
    }
  | {
      readonly type: 'map';
      readonly 'key-id': number;
      readonly key: TypeJson;
      readonly 'value-id': number;
      readonly value: TypeJson;
      readonly 'value-required': boolean;
    };

const NEWEST_VERSION = 3;
const MAX_UNPACKED_BYTES = 256 << 20;
export const FIRST_PARTITION_ID = 1000;

const Int = v.pipe(v.number(), v.integer());
const Id = v.pipe(
  v.union([Int, v.bigint()]),
  v.transform((id) => BigInt(id)),
);
const Texts = v.record(v.string(), v.pipe(v.unknown(), v.transform(String)));

const Type: v.GenericSchema<TypeJson> = v.lazy((given) =>
  typeof given === 'string'
    ? v.string()
    : v.variant('type', [
        v.looseObject({ type: v.literal('struct'), fields: v.array(Field) }),
        v.looseObject({ type: v.literal('list'), 'element-id': Int, element: Type, 'element-required': v.boolean() }),
        v.looseObject({
          type: v.literal('map'),
          'key-id': Int,
          key: Type,
          'value-id': Int,
          value: Type,
          'value-required': v.boolean(),
        }),
      ]),
);
const Field: v.GenericSchema<FieldJson> = v.looseObject({
  id: Int,
  name: v.string(),
  required: v.boolean(),
  type: Type,
  doc: v.nullish(v.string()),
});

const Schema = v.looseObject({
  'schema-id': v.optional(Int, 0),
  fields: v.array(Field),
  'identifier-field-ids': v.optional(v.array(Int)),
});

const PartitionField = v.looseObject({
  'source-id': v.optional(Int),
  'field-id': v.optional(Int),
  name: v.string(),
  transform: v.string(),
});
const Spec = v.looseObject({ 'spec-id': Int, fields: v.array(PartitionField) });

const Snapshot = v.looseObject({
  'snapshot-id': Id,
  'parent-snapshot-id': v.nullish(Id),
  'sequence-number': v.optional(Int),
  'timestamp-ms': Int,
  'manifest-list': v.optional(v.string()),
  manifests: v.optional(v.array(v.string())),
  summary: v.nullish(Texts),
  'schema-id': v.nullish(Int),
});

const Reference = v.looseObject({
  'snapshot-id': Id,
  type: v.picklist(['branch', 'tag']),
  'min-snapshots-to-keep': v.nullish(Int),
});
const Statistics = v.looseObject({ 'snapshot-id': Id, 'statistics-path': v.string() });

const Metadata = v.looseObject({
  'format-version': Int,
  'table-uuid': v.nullish(v.string()),
  location: v.string(),
  'last-sequence-number': v.optional(Int, 0),
  'last-updated-ms': Int,
  'last-column-id': Int,
  schemas: v.array(Schema),
  'current-schema-id': Int,
  'partition-specs': v.array(Spec),
  'default-spec-id': Int,
  'last-partition-id': v.nullish(Int),
  properties: v.nullish(Texts, {}),
  'current-snapshot-id': v.nullish(Id),
  snapshots: v.nullish(v.array(Snapshot), []),
  'snapshot-log': v.nullish(v.array(v.object({ 'snapshot-id': Id, 'timestamp-ms': Int })), []),
  'metadata-log': v.nullish(v.array(v.object({ 'metadata-file': v.string(), 'timestamp-ms': Int })), []),
  'sort-orders': v.nullish(
    v.array(v.looseObject({ fields: v.array(v.looseObject({ 'source-id': v.optional(Int) })) })),
  ),
  refs: v.nullish(v.record(v.string(), Reference), {}),
  statistics: v.nullish(v.array(Statistics), []),
  'partition-statistics': v.nullish(v.array(Statistics), []),
  'encryption-keys': v.nullish(v.array(v.unknown())),
});

export type Metadata = v.InferOutput<typeof Metadata>;
export type Schema = v.InferOutput<typeof Schema>;
export type Spec = v.InferOutput<typeof Spec>;
export type PartitionField = v.InferOutput<typeof PartitionField>;
export type Snapshot = v.InferOutput<typeof Snapshot>;
export type Reference = v.InferOutput<typeof Reference>;

export const snapshotWithId = (metadata: Metadata, id: bigint | null | undefined): Snapshot | undefined =>
  metadata.snapshots.findLast((snapshot) => snapshot['snapshot-id'] === id);

export const currentSnapshot = (metadata: Metadata): Snapshot | undefined =>
  snapshotWithId(metadata, metadata['current-snapshot-id']);

export const currentSchema = (metadata: Metadata): Schema =>
  metadata.schemas.find((schema) => schema['schema-id'] === metadata['current-schema-id']) as Schema;

export const currentSpec = (metadata: Metadata): Spec =>
  metadata['partition-specs'].find((spec) => spec['spec-id'] === metadata['default-spec-id']) as Spec;

/** A snapshot and those before it that have not expired, the newest first. */
export function ancestorsOf(metadata: Metadata, id: bigint | null | undefined): Snapshot[] {
  const unseen = new Map(metadata.snapshots.map((snapshot) => [snapshot['snapshot-id'], snapshot]));
  const found: Snapshot[] = [];
  for (let next = unseen.get(id ?? -1n); next; next = unseen.get(next['parent-snapshot-id'] ?? -1n)) {
    found.push(next);
    unseen.delete(next['snapshot-id']);
  }
  return found;
}

/** Version 1 may have one schema and one spec in the place of the lists. */
function withLists(json: Readonly<Record<string, unknown>>): unknown {
  if (json['format-version'] !== 1) return json;
  const schemaId = (json.schema as Partial<Schema> | undefined)?.['schema-id'] ?? 0;
  return {
    ...json,
    ...(!json.schemas && { schemas: [json.schema], 'current-schema-id': schemaId }),
    ...(!json['partition-specs'] && {
      'partition-specs': [{ 'spec-id': 0, fields: json['partition-spec'] }],
      'default-spec-id': 0,
    }),
  };
}

/** `origin` is the file or the URL that errors name. */
export function checkedMetadata(json: unknown, origin: string): Metadata {
  const damaged = (reason: string): SpringbokError =>
    cannotRead('BAD_DATA', origin, `it is not valid Iceberg metadata: ${reason}`);
  const unsupported = (what: string): SpringbokError => cannotRead('UNSUPPORTED', origin, `${what} not supported`);
  if (typeof json !== 'object' || json === null) throw damaged('it is no JSON object');
  const version = (json as Record<string, unknown>)['format-version'];
  if (Number(version) > NEWEST_VERSION) throw unsupported(`Iceberg's format version ${version} is`);
  const { success, output, issues } = v.safeParse(Metadata, withLists(json as Record<string, unknown>), {
    abortEarly: true,
  });
  if (!success) throw damaged(`${v.getDotPath(issues[0])} is missing or wrong`);
  if (output['encryption-keys']?.length || output.properties['encryption.key-id'])
    throw unsupported('encrypted Iceberg tables are');
  // Java writes -1 for no snapshot.
  const current = output['current-snapshot-id'] === -1n ? undefined : (output['current-snapshot-id'] ?? undefined);
  const metadata = { ...output, 'current-snapshot-id': current };
  if (!currentSchema(metadata)) throw damaged('it lacks its current schema');
  if (!currentSpec(metadata)) throw damaged('it lacks its current partition spec');
  if (current !== undefined && !currentSnapshot(metadata)) throw damaged(`it lacks its current snapshot ${current}`);
  if (metadata.snapshots.some((snapshot) => snapshot['manifest-list'] === undefined && !snapshot.manifests))
    throw damaged('a snapshot has no manifest list');
  return metadata;
}

/** The statement must have access to the file. */
export function readMetadata(file: FileInfo, context: StorageContext): Promise<Metadata> {
  return parsedOnce(file, async () => {
    const stored = await readWholeFile(file, context);
    try {
      const isPacked = stored[0] === 0x1f && stored[1] === 0x8b;
      const text = (isPacked ? gunzipSync(stored, { maxOutputLength: MAX_UNPACKED_BYTES }) : stored).toString();
      return { value: checkedMetadata(parseExactJson(text), file.location), bytes: 4 * text.length };
    } catch (error) {
      if (error instanceof SpringbokError) throw error;
      // The parser's message quotes the text, and a table's properties may hold secrets.
      const reason = error instanceof SyntaxError ? 'it is not JSON, or it is cut off' : messageOf(error);
      throw cannotRead('BAD_DATA', file.location, `it is not valid Iceberg metadata: ${reason}`);
    }
  });
}
