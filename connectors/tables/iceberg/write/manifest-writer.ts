import { randomBytes, randomUUID } from 'node:crypto';
import { groupBy, mapBounded, sumBy } from '../../../../base/index.ts';
import { containerOf } from '../../../formats/avro/write-container.ts';
import { writerFor } from '../../../storage/index.ts';
import type { StorageContext } from '../../../storage/storage.ts';
import {
  CONTENT,
  type FieldSummary,
  type ManifestEntry,
  type ManifestFile,
  STATUS,
  wholeFileOf,
} from '../manifests.ts';
import { currentSchema, FIRST_PARTITION_ID, type Snapshot } from '../metadata.ts';
import type { TypedSpec } from '../partitioning.ts';
import { type IcebergTable, locate, recordedRoot } from '../table.ts';
import { bytesOfValue, compareValues, type Value } from '../values.ts';
import { unwritable } from './commit.ts';
import {
  avroNames,
  MANIFEST_LIST,
  manifestSchemaOf,
  type PartitionColumn,
  partitionRecord,
} from './manifest-schemas.ts';

const ENTRIES_IN_MANIFEST = 5000;

export interface ListedEntry {
  readonly entry: ManifestEntry;
  readonly status: (typeof STATUS)[keyof typeof STATUS];
}

function columnsOf({ fields }: TypedSpec, table: IcebergTable): PartitionColumn[] {
  const names = avroNames(fields.map(({ name }) => name));
  return fields.map(({ type, transform, 'field-id': id }, at) => {
    if (!type) throw unwritable(table, `the partition transform ${transform}`);
    return { id: id ?? FIRST_PARTITION_ID + at, name: names[at] as string, type };
  });
}

function summaryOf(values: ReadonlyArray<Value | null | undefined>, { type }: PartitionColumn): FieldSummary {
  const ordered = values.filter((value): value is Value => (value ?? null) !== null && !Number.isNaN(value));
  const [low, high] = [ordered.sort(compareValues)[0], ordered.at(-1)];
  return {
    contains_null: values.includes(null),
    contains_nan: values.some(Number.isNaN),
    lower_bound: low === undefined ? null : bytesOfValue(low, type),
    upper_bound: high === undefined ? null : bytesOfValue(high, type),
  };
}

/** By the first partition value, so that a query of one partition reads few of many manifests. */
function compareEntries({ entry: a }: ListedEntry, { entry: b }: ListedEntry): number {
  const [x = null, y = null] = [a.partition.values[0], b.partition.values[0]];
  return x === null || y === null ? Number(y === null) - Number(x === null) : compareValues(x, y);
}

/** Writes the manifests and the manifest lists of one snapshot, over all attempts to commit it. */
export class ManifestWriter {
  readonly snapshotId = randomBytes(8).readBigUInt64BE() >> 1n;
  readonly #table: IcebergTable;
  readonly #context: StorageContext;
  readonly #prefix = randomUUID();
  readonly #written: string[] = [];
  /** By the path of each list: that path, and those of its manifests. */
  readonly #needed = new Map<string | undefined, readonly string[]>();

  constructor(table: IcebergTable, context: StorageContext) {
    this.#table = table;
    this.#context = context;
  }

  /** The sequence numbers of the manifests, and of the files that they add, are left to the list. */
  manifests(entries: readonly ListedEntry[]): Promise<ManifestFile[]> {
    const kinds = groupBy(entries, ({ entry }) => `${entry.partition.spec.id} ${entry.file.content === CONTENT.data}`);
    const parts = [...kinds.values()].flatMap((kind) => {
      const sorted = kind.length > ENTRIES_IN_MANIFEST ? kind.toSorted(compareEntries) : kind;
      const count = Math.ceil(sorted.length / ENTRIES_IN_MANIFEST);
      return Array.from({ length: count }, (_, at) =>
        sorted.slice(at * ENTRIES_IN_MANIFEST, (at + 1) * ENTRIES_IN_MANIFEST),
      );
    });
    return mapBounded(parts, 4, (part) => this.#manifest(part));
  }

  /** Gives the list's path. */
  async list(manifests: readonly ManifestFile[], sequence: number, parent: Snapshot | undefined): Promise<string> {
    const records = manifests.map((manifest) =>
      manifest.added_snapshot_id === this.snapshotId
        ? {
            ...manifest,
            sequence_number: sequence,
            min_sequence_number: Math.min(manifest.min_sequence_number, sequence),
          }
        : manifest,
    );
    const bytes = containerOf(MANIFEST_LIST, records, {
      'snapshot-id': String(this.snapshotId),
      'parent-snapshot-id': String(parent?.['snapshot-id'] ?? null),
      'sequence-number': String(sequence),
      'format-version': '2',
    });
    const path = await this.#put(`snap-${this.snapshotId}-${this.#written.length}-${this.#prefix}`, bytes);
    this.#needed.set(path, [path, ...manifests.map((manifest) => manifest.manifest_path)]);
    return path;
  }

  /** Removes all that was written, but for what the committed list needs. */
  async cleanUp(committedList: string | undefined, context: StorageContext): Promise<void> {
    const needed = new Set(this.#needed.get(committedList));
    const writer = await writerFor(this.#table.location);
    await mapBounded(this.#written, 8, async (path) => {
      if (!needed.has(path)) await writer.removeFile(locate(this.#table, path), context).catch(() => undefined);
    });
  }

  async #manifest(entries: readonly ListedEntry[]): Promise<ManifestFile> {
    const { partition, file } = (entries[0] as ListedEntry).entry;
    const columns = columnsOf(partition.spec, this.#table);
    const records = entries.map(({ entry, status }) => ({
      status,
      snapshot_id: (status === STATUS.existing ? entry.snapshotId : undefined) ?? this.snapshotId,
      ...(status !== STATUS.added && { sequence_number: entry.sequence, file_sequence_number: entry.fileSequence }),
      data_file: { ...wholeFileOf(entry), ...entry.file, partition: partitionRecord(columns, entry.partition.values) },
    }));
    const schema = currentSchema(this.#table.metadata);
    const fields = partition.spec.fields.map(({ parsed, type, ...own }, at) => ({
      ...own,
      'field-id': columns[at]?.id,
    }));
    const bytes = containerOf(manifestSchemaOf(columns), records, {
      schema: JSON.stringify({ ...schema, type: 'struct' }),
      'schema-id': String(schema['schema-id']),
      'partition-spec': JSON.stringify(fields),
      'partition-spec-id': String(partition.spec.id),
      'format-version': '2',
      content: file.content === CONTENT.data ? 'data' : 'deletes',
    });
    const byStatus = (status: number): ManifestEntry[] =>
      entries.flatMap((listed) => (listed.status === status ? [listed.entry] : []));
    const counts = Object.entries(STATUS).flatMap(([name, status]) => [
      [`${name}_files_count`, byStatus(status).length],
      [`${name}_rows_count`, sumBy(byStatus(status), (entry) => entry.file.record_count)],
    ]);
    return {
      ...Object.fromEntries(counts),
      manifest_path: await this.#put(`${this.#prefix}-m${this.#written.length}`, bytes),
      manifest_length: bytes.length,
      partition_spec_id: partition.spec.id,
      content: file.content === CONTENT.data ? 0 : 1,
      sequence_number: Infinity,
      min_sequence_number: Math.min(...byStatus(STATUS.existing).map(({ sequence }) => sequence)),
      added_snapshot_id: this.snapshotId,
      partitions: columns.map((column, at) =>
        summaryOf(
          entries.map(({ entry }) => entry.partition.values[at]),
          column,
        ),
      ),
    };
  }

  async #put(name: string, bytes: Buffer): Promise<string> {
    const path = `${recordedRoot(this.#table)}/metadata/${name}.avro`;
    this.#written.push(path);
    await (await writerFor(this.#table.location)).put(locate(this.#table, path), bytes, 'replace', this.#context);
    return path;
  }
}
