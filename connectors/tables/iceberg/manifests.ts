import * as v from 'valibot';
import { getOrCreate, mapBounded, type SpringbokError } from '../../../base/index.ts';
import { readHeader } from '../../formats/avro/container.ts';
import { fileError } from '../../formats/avro/errors.ts';
import { type PlainRecord, readPlainRecords } from '../../formats/avro/plain-records.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { StorageContext } from '../../storage/storage.ts';
import { findNamedFile, parsedOnce } from '../lake/named-files.ts';
import type { Snapshot } from './metadata.ts';
import { type Partition, partitionKeyOf, partitionOf, specWithId } from './partitioning.ts';
import { type IcebergTable, locate } from './table.ts';
import { valueOfAvro } from './values.ts';

export const PARALLEL_MANIFESTS = 16;
export const STATUS = { existing: 0, added: 1, deleted: 2 } as const;
/** A manifest of `data` lists data files, and any other delete files. */
export const CONTENT = { data: 0, positions: 1, keys: 2 } as const;

/** These take nearly all of a manifest's bytes, and most queries need them of few files. */
const STATISTICS = new Set([
  'column_sizes',
  'value_counts',
  'null_value_counts',
  'nan_value_counts',
  'distinct_counts',
  'lower_bounds',
  'upper_bounds',
  'split_offsets',
]);
const ENTRY_BYTES = 600;

const Long = v.union([v.number(), v.bigint()]);
const Count = v.pipe(Long, v.transform(Number), v.minValue(0));
const Id = v.pipe(
  Long,
  v.transform((id) => BigInt(id)),
);
const Bytes = v.nullish(v.custom<Buffer>(Buffer.isBuffer));

const Summary = v.object({
  contains_null: v.boolean(),
  contains_nan: v.nullish(v.boolean()),
  lower_bound: Bytes,
  upper_bound: Bytes,
});

const ManifestFile = v.object({
  manifest_path: v.string(),
  manifest_length: Count,
  partition_spec_id: v.number(),
  content: v.nullish(v.picklist([0, 1]), CONTENT.data),
  sequence_number: v.nullish(Count, 0),
  min_sequence_number: v.nullish(Count, 0),
  added_snapshot_id: v.nullish(Id),
  added_files_count: v.nullish(Count),
  existing_files_count: v.nullish(Count),
  deleted_files_count: v.nullish(Count),
  added_rows_count: v.nullish(Count),
  existing_rows_count: v.nullish(Count),
  deleted_rows_count: v.nullish(Count),
  partitions: v.nullish(v.array(Summary)),
  key_metadata: Bytes,
});

const EntryRecord = v.object({
  status: v.picklist([0, 1, 2]),
  snapshot_id: v.nullish(Id),
  sequence_number: v.nullish(Count),
  file_sequence_number: v.nullish(Count),
  data_file: v.object({
    content: v.nullish(v.picklist([0, 1, 2]), CONTENT.data),
    file_path: v.string(),
    file_format: v.string(),
    partition: v.custom<Readonly<Record<string, unknown>>>((value) => typeof value === 'object' && value !== null),
    record_count: v.pipe(Long, v.transform(Number)),
    file_size_in_bytes: Count,
    key_metadata: Bytes,
    equality_ids: v.nullish(v.array(Count)),
    referenced_data_file: v.nullish(v.string()),
    content_offset: v.nullish(Count),
    content_size_in_bytes: v.nullish(Count),
  }),
});

/** A manifest as its list describes it. */
export type ManifestFile = v.InferOutput<typeof ManifestFile>;
export type FieldSummary = v.InferOutput<typeof Summary>;
type ById<Value> = ReadonlyArray<{ readonly key: number; readonly value: Value }> | null | undefined;

/** The fields of a data file's record that are decoded on demand. */
export interface FileStatistics {
  readonly column_sizes?: ById<number | bigint>;
  readonly value_counts?: ById<number | bigint>;
  readonly null_value_counts?: ById<number | bigint>;
  readonly nan_value_counts?: ById<number | bigint>;
  readonly lower_bounds?: ById<Buffer>;
  readonly upper_bounds?: ById<Buffer>;
}

/** A data file or a delete file that is part of a snapshot. */
export interface ManifestEntry {
  readonly file: Omit<v.InferOutput<typeof EntryRecord>['data_file'], 'partition'>;
  readonly partition: Partition;
  readonly snapshotId: bigint | undefined;
  readonly sequence: number;
  readonly fileSequence: number;
  readonly record: Pick<PlainRecord, 'whole'>;
}

/** The files of one partition in one manifest. */
export interface EntryGroup extends Partition {
  readonly entries: ManifestEntry[];
}

/** All of a file's record, as the manifest has it. */
export const wholeFileOf = ({ record }: ManifestEntry): FileStatistics =>
  (record.whole() as { data_file: FileStatistics }).data_file;

export const valueById = <Value>(list: ById<Value>, id: number): Value | undefined =>
  list?.find(({ key }) => key === id)?.value;

const damaged = (location: string, kind: string, reason: string): SpringbokError =>
  cannotRead('BAD_DATA', location, `it is not a valid Iceberg ${kind}: ${reason}`);

function checked<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  location: string,
  kind: string,
): v.InferOutput<Schema> {
  const { success, output, issues } = v.safeParse(schema, value, { abortEarly: true });
  if (!success) throw damaged(location, kind, `${v.getDotPath(issues[0])} is missing or wrong`);
  return output;
}

function checkUnencrypted(
  { key_metadata: key }: { readonly key_metadata?: Buffer | null | undefined },
  location: string,
): void {
  if (key?.length) throw cannotRead('UNSUPPORTED', location, 'it names encrypted files, which are not supported');
}

/** Version 1 may list a snapshot's manifests in the table's metadata. */
async function listedManifest(path: string, table: IcebergTable, context: StorageContext): Promise<ManifestFile> {
  const file = await findNamedFile(locate(table, path), table.name, context);
  const { properties } = await readHeader(file, context).catch((error: unknown) =>
    Promise.reject(fileError(file.location, error)),
  );
  const specId = Number(properties.get('partition-spec-id')?.toString() ?? 0);
  return v.parse(ManifestFile, { manifest_path: path, manifest_length: file.size, partition_spec_id: specId });
}

export async function readManifestList(
  snapshot: Snapshot | undefined,
  table: IcebergTable,
  context: StorageContext,
): Promise<readonly ManifestFile[]> {
  const path = snapshot?.['manifest-list'];
  if (path === undefined)
    return mapBounded(snapshot?.manifests ?? [], PARALLEL_MANIFESTS, (one) => listedManifest(one, table, context));
  const file = await findNamedFile(locate(table, path), table.name, context);
  return parsedOnce(file, async () => {
    const { records, bytes } = await readPlainRecords(file, new Set(), context);
    if (records.length === 0 && Number(snapshot?.summary?.['total-data-files']) > 0)
      throw damaged(file.location, 'manifest list', 'it is cut off');
    const value = records.map((record) => {
      // Java once had other names for the counts of files.
      const fields = Object.entries(record.value as object).map(([name, own]) => [
        name.replace('_data_files_', '_files_'),
        own,
      ]);
      return checked(ManifestFile, Object.fromEntries(fields), file.location, 'manifest list');
    });
    for (const manifest of value) checkUnencrypted(manifest, file.location);
    return { value, bytes: bytes + ENTRY_BYTES * value.length };
  });
}

export const hasLiveFiles = (manifest: ManifestFile): boolean =>
  manifest.added_files_count !== 0 || manifest.existing_files_count !== 0;

/** A manifest's live files, by partition. */
export async function readManifest(
  manifest: ManifestFile,
  table: IcebergTable,
  context: StorageContext,
): Promise<readonly EntryGroup[]> {
  const file = await findNamedFile(locate(table, manifest.manifest_path), table.name, context);
  // A file that is cut between two of Avro's blocks looks whole.
  if (file.size < manifest.manifest_length) throw damaged(file.location, 'manifest', 'it is cut off');
  const spec = specWithId(table, manifest.partition_spec_id);
  const reading = JSON.stringify([file.identity, manifest.sequence_number, spec]);
  return parsedOnce({ ...file, identity: reading }, async () => {
    const { records, bytes } = await readPlainRecords(file, STATISTICS, context);
    const groups = new Map<string, EntryGroup>();
    for (const { value, whole } of records) {
      const entry = checked(EntryRecord, value, file.location, 'manifest');
      if (entry.status === STATUS.deleted) continue;
      const { partition: stored, ...own } = entry.data_file;
      checkUnencrypted(own, file.location);
      if ((own.content === CONTENT.data) !== (manifest.content === CONTENT.data))
        throw damaged(file.location, 'manifest', 'it mixes data and deletes');
      const values = Object.values(stored).map((raw, at) => valueOfAvro(raw, spec.fields[at]?.type));
      if (values.length !== spec.fields.length)
        throw damaged(file.location, 'manifest', 'its partitions are not those of its spec');
      const partition = getOrCreate(groups, partitionKeyOf(spec, values), () => ({
        ...partitionOf(spec, values),
        entries: [],
      }));
      partition.entries.push({
        file: own,
        partition,
        snapshotId: entry.snapshot_id ?? manifest.added_snapshot_id ?? undefined,
        sequence: entry.sequence_number ?? manifest.sequence_number,
        fileSequence: entry.file_sequence_number ?? manifest.sequence_number,
        record: { whole },
      });
    }
    return { value: [...groups.values()], bytes: bytes + ENTRY_BYTES * (records.length + groups.size) };
  });
}

export async function readEntries(
  manifests: readonly ManifestFile[],
  table: IcebergTable,
  context: StorageContext,
): Promise<ManifestEntry[]> {
  const groups = await mapBounded(manifests.filter(hasLiveFiles), PARALLEL_MANIFESTS, (manifest) =>
    readManifest(manifest, table, context),
  );
  return groups.flat().flatMap(({ entries }) => entries);
}
