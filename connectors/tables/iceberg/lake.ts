import { getOrCreate, groupBy, mapBounded, sumBy, unique } from '../../../base/index.ts';
import type { AsOf, Version } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { constantKey, type LakeField, scalarType } from '../lake/fields.ts';
import type { KeyDeleteEntries, Lake, LakeEntry } from '../lake/lake.ts';
import { findNamedFile } from '../lake/named-files.ts';
import { noSuchVersion, versionAt } from '../lake/versions.ts';
import { withOpenedFolders } from '../scan/opened-folders.ts';
import type { PositionDeletes } from '../table-snapshot.ts';
import { type DeleteIndex, isVector } from './deletes.ts';
import { CONTENT, type ManifestEntry, type ManifestFile, readManifestList } from './manifests.ts';
import {
  ancestorsOf,
  currentSchema,
  currentSnapshot,
  type Metadata,
  type Schema,
  type Snapshot,
  snapshotWithId,
} from './metadata.ts';
import { isUnpartitioned } from './partitioning.ts';
import { planFiles } from './plan.ts';
import { lakeFieldsOf, NAME_MAPPING, pathInAnySchema } from './schema.ts';
import { type IcebergTable, locate } from './table.ts';

export interface IcebergEntry extends LakeEntry {
  readonly listed: ManifestEntry;
  /** Of the scan that found the file. */
  readonly index: DeleteIndex;
}

/** No file holds these. They decide which rows an equality delete applies to. */
const SEQUENCE: LakeField = { name: 'sequence', type: scalarType('BIGINT'), storedNames: [] };
const PARTITION: LakeField = { name: 'partition', type: scalarType('VARCHAR'), storedNames: [] };

const GUESSED_MANIFEST_ROWS = 100_000;

/** By the metadata, and then by a snapshot's id and a schema's. */
const versions = new WeakMap<Metadata, Map<string, { readonly columns: readonly LakeField[] }>>();

export function historyOf(metadata: Metadata): Version[] {
  const ancestors = new Set(
    ancestorsOf(metadata, metadata['current-snapshot-id']).map((snapshot) => snapshot['snapshot-id']),
  );
  const parents = new Map(
    metadata.snapshots.map((snapshot) => [snapshot['snapshot-id'], snapshot['parent-snapshot-id']]),
  );
  return metadata['snapshot-log'].map(({ 'snapshot-id': id, 'timestamp-ms': time }) => {
    return { id, time, parent: parents.get(id) ?? undefined, isAncestor: ancestors.has(id) };
  });
}

/** By its id, a branch's or a tag's name, or a moment. */
export function snapshotAsOf({ metadata, name }: IcebergTable, asOf: AsOf): Snapshot {
  const version = 'time' in asOf ? String(versionAt(historyOf(metadata), asOf.time, name).id) : asOf.version;
  const named =
    version === 'main'
      ? metadata['current-snapshot-id']
      : new Map(Object.entries(metadata.refs)).get(version)?.['snapshot-id'];
  const snapshot = snapshotWithId(metadata, named ?? (/^-?\d+$/.test(version) ? BigInt(version) : undefined));
  if (snapshot) return snapshot;
  throw noSuchVersion(version, name);
}

/** An old snapshot has the columns of its time. A branch has today's. */
function schemaAsOf({ metadata }: IcebergTable, snapshot: Snapshot | undefined, asOf: AsOf | undefined): Schema {
  const isBranch =
    !asOf || ('version' in asOf && (asOf.version === 'main' || metadata.refs[asOf.version]?.type === 'branch'));
  const own = isBranch ? undefined : metadata.schemas.find((schema) => schema['schema-id'] === snapshot?.['schema-id']);
  return own ?? currentSchema(metadata);
}

function liveRows({ added_rows_count: added, existing_rows_count: existing }: ManifestFile): number {
  return typeof added === 'number' && typeof existing === 'number' ? added + existing : GUESSED_MANIFEST_ROWS;
}

function entriesOf(
  listed: readonly ManifestEntry[],
  index: DeleteIndex,
  hasKeyDeletes: boolean,
  table: IcebergTable,
): IcebergEntry[] {
  const found = new Map<string, Promise<FileInfo>>();
  const deletesOf = async (
    { file: own }: ManifestEntry,
    isBitmap: boolean,
    path: string,
    context: PlanContext,
  ): Promise<PositionDeletes> => {
    const file = await getOrCreate(found, own.file_path, () =>
      findNamedFile(locate(table, own.file_path), table.name, context),
    );
    if (!isBitmap) return { kind: 'list', file, format: own.file_format.toLowerCase(), path };
    const start = own.content_offset ?? 0;
    return {
      kind: 'vector',
      file,
      range: { start, end: start + (own.content_size_in_bytes ?? 0) },
      count: own.record_count,
    };
  };
  return listed.map((entry) => {
    const { file, partition, sequence } = entry;
    const deletes = file.content === CONTENT.data ? index.positionDeletesOf(entry) : [];
    return {
      listed: entry,
      index,
      location: locate(table, file.file_path),
      format: file.file_format.toLowerCase(),
      constants: hasKeyDeletes
        ? new Map([
            ...partition.constants,
            [constantKey(SEQUENCE), String(sequence)],
            [constantKey(PARTITION), partition.key],
          ])
        : partition.constants,
      leastRows: hasKeyDeletes ? 0 : Math.max(0, file.record_count - sumBy(deletes, (one) => one.file.record_count)),
      findDeletes:
        deletes.length > 0
          ? (context) => mapBounded(deletes, 4, (one) => deletesOf(one, isVector(one), file.file_path, context))
          : undefined,
    };
  });
}

function keyDeletesOf(
  entries: readonly IcebergEntry[],
  table: IcebergTable,
  schema: Schema,
): Array<KeyDeleteEntries<IcebergEntry>> {
  const byIndex = [...groupBy(entries, ({ index }) => index)];
  const deletes = unique(byIndex.flatMap(([index, own]) => index.keyDeletesOf(own.map(({ listed }) => listed))));
  const sets = groupBy(deletes, ({ file, partition }) => `${file.equality_ids} ${isUnpartitioned(partition.spec)}`);
  return [...sets.values()].map((set) => {
    const [{ file, partition }] = set;
    const keys = (file.equality_ids?.length ? file.equality_ids : [undefined]).map((id) => {
      const path = pathInAnySchema(id, table.metadata, schema);
      if (!path)
        throw cannotRead(
          'BAD_DATA',
          locate(table, file.file_path),
          'it deletes rows by a column that the table has never had',
        );
      // Only the leaf's type need be one that can be read.
      const outline = path.map((field, at) =>
        at < path.length - 1 ? { ...field, type: 'int', 'initial-default': null } : field,
      );
      return outline.flatMap((field) => lakeFieldsOf([field], table));
    });
    const columns = [[SEQUENCE], ...keys, ...(isUnpartitioned(partition.spec) ? [] : [[PARTITION]])];
    return { columns, entries: entriesOf(set, (entries[0] as IcebergEntry).index, true, table) };
  });
}

/** One snapshot of a table, by default the current one. */
export async function lakeOf(
  table: IcebergTable,
  asOf: AsOf | undefined,
  context: PlanContext,
): Promise<Lake<IcebergEntry>> {
  const { name, location, openedFolders, metadata } = table;
  const snapshot = asOf ? snapshotAsOf(table, asOf) : currentSnapshot(metadata);
  const schema = schemaAsOf(table, snapshot, asOf);
  const key = `${snapshot?.['snapshot-id']} ${schema['schema-id']}`;
  const version = getOrCreate(
    getOrCreate(versions, metadata, () => new Map()),
    key,
    () => ({ columns: lakeFieldsOf(schema.fields, table) }),
  );
  const manifests = await readManifestList(snapshot, table, withOpenedFolders(context, openedFolders));
  const ofData = manifests.filter(({ content }) => content === CONTENT.data);
  const fileCount = sumBy(
    ofData,
    (manifest) => Number(manifest.added_files_count ?? Number.NaN) + Number(manifest.existing_files_count),
  );
  return {
    ...{ name, location, openedFolders, version, columns: version.columns },
    needsIds: metadata.properties[NAME_MAPPING] === undefined,
    estimatedRows: sumBy(ofData, liveRows),
    isPartitioned: !metadata['partition-specs'].every(isUnpartitioned),
    async plan(request, scanContext) {
      const { data, deletes, manifestsRead } = await planFiles(manifests, table, version.columns, request, scanContext);
      const ofKeys = deletes.keyDeletesOf(data);
      const entries = entriesOf(data, deletes, ofKeys.length > 0, table);
      const deleteCount = ofKeys.length + new Set(data.flatMap((entry) => deletes.positionDeletesOf(entry))).size;
      const notes = [
        `format: iceberg${snapshot ? `, snapshot ${snapshot['snapshot-id']}` : ''}`,
        `manifests: ${manifestsRead} of ${manifests.length}`,
        `files: ${data.length}${data.length < fileCount ? ` of ${fileCount}, pruned by metadata` : ''}`,
        ...(deleteCount > 0 ? [`delete files: ${deleteCount}`] : []),
      ];
      return { entries, isWhole: data.length === fileCount, notes };
    },
    keyDeletesOf: (entries) => keyDeletesOf(entries, table, schema),
    history: async () => historyOf(metadata),
  };
}
