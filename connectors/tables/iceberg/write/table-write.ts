import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Column, fallBackTo, fieldSql, invalid, type ScalarType, type Selected } from '../../../../base/index.ts';
import type { ScanRequest } from '../../../contracts/connector.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { OutcomeUnknown } from '../../../storage/commit/conflict.ts';
import { isLocal, storageFor, writerFor } from '../../../storage/index.ts';
import { cleanUpSignal } from '../../../storage/timeouts.ts';
import { columnsOfFields } from '../../lake/snapshot.ts';
import { NO_REQUEST } from '../../scan/plan-scan.ts';
import type { WrittenFile } from '../../sinks.ts';
import { FILE_BYTES, type RowLayout, type TableWrite } from '../../table-write.ts';
import { planRows } from '../../write/destination.ts';
import { checkMayChange } from '../../write/places.ts';
import { CONTENT, type ManifestEntry, readManifestList } from '../manifests.ts';
import { currentSchema, currentSnapshot, currentSpec, type FieldJson } from '../metadata.ts';
import { isUnpartitioned, type Partition, partitionOf, type TypedSpec, typedSpecOf } from '../partitioning.ts';
import { planFiles } from '../plan.ts';
import { lakeFieldsOf, pathOfField, primitiveOf } from '../schema.ts';
import { type IcebergTable, type OpenTable, recordedRoot } from '../table.ts';
import { checkVersion, conflictOver, unwritable } from './commit.ts';
import type { ColumnFacts, FileFacts } from './data-files.ts';
import { definingUpdates, type IcebergDefinition } from './definition.ts';
import { keyOf, valueOfKey } from './partition-sql.ts';
import { encodingOf, measuredFields, membersOf } from './row-encoding.ts';
import { commitSnapshot, type SnapshotChange } from './snapshots.ts';
import { withUpdates } from './updates.ts';

/** From a query's columns to the table's, in their order and types. It throws if they do not fit. */
export type ValuesOf = (given: readonly Selected[], columns: readonly Column[]) => readonly Selected[];

interface FileWrite extends Pick<SnapshotChange, 'redefinition'> {
  readonly valuesOf: ValuesOf;
  /** Without this, each task writes one file, which keeps the order of its rows. */
  readonly cutsFiles?: boolean;
  changeOf(added: readonly ManifestEntry[]): Promise<Pick<SnapshotChange, 'removes' | 'keepsRows' | 'check'>>;
}

const specOf = ({ metadata }: IcebergTable): TypedSpec => typedSpecOf(currentSpec(metadata), metadata);

function keysOf(values: ReadonlyArray<Selected | undefined>, table: IcebergTable): Array<Selected | undefined> {
  const { fields } = currentSchema(table.metadata);
  return specOf(table).fields.map(({ parsed, transform, 'source-id': id }) => {
    const path = pathOfField(id, fields);
    const type = primitiveOf(path?.at(-1)?.type);
    if (transform === 'void') return keyOf({ name: '', sql: 'NULL' }, { name: 'void' }, type as ScalarType);
    if (!parsed || !path || !type) throw unwritable(table, `the partition transform ${transform}`);
    const column = values[fields.indexOf(path[0] as FieldJson)];
    const inner = (sql: string, field: FieldJson, at: number): string =>
      fieldSql(sql, membersOf((path[at] as FieldJson).type).indexOf(field));
    return column && keyOf({ ...column, sql: path.slice(1).reduce(inner, column.sql) }, parsed, type);
  });
}

const partitionOfKeys = (keys: WrittenFile['partition'], spec: TypedSpec): Partition =>
  partitionOf(
    spec,
    keys.map((text, at) => valueOfKey(text, spec.fields[at]?.type as ScalarType)),
  );

function entryOf({ name, partition, facts }: WrittenFile, folder: string, spec: TypedSpec): ManifestEntry {
  const { rows, size, offsets, columns } = facts as FileFacts;
  const byId = (fact: keyof ColumnFacts): unknown[] =>
    columns.flatMap(({ id: key, [fact]: value }) =>
      value === undefined ? [] : { key, value: typeof value === 'string' ? Buffer.from(value, 'hex') : value },
    );
  const whole = (): unknown => ({
    data_file: {
      ...{ column_sizes: byId('bytes'), value_counts: byId('values'), null_value_counts: byId('nulls') },
      ...{ nan_value_counts: byId('nans'), lower_bounds: byId('lower'), upper_bounds: byId('upper') },
      split_offsets: offsets,
    },
  });
  const file = { file_path: `${folder}/${name}`, file_format: 'PARQUET', record_count: rows, file_size_in_bytes: size };
  return {
    ...{ file: { ...file, content: CONTENT.data }, partition: partitionOfKeys(partition, spec), record: { whole } },
    ...{ snapshotId: undefined, sequence: Infinity, fileSequence: Infinity },
  };
}

export async function checkMayAddFiles({ table, store }: OpenTable, context: PlanContext): Promise<void> {
  checkVersion(table);
  await store.checkWritable(table, context);
  await checkMayChange(table.location, context);
}

/** The files of a write have a folder of their own, so that a failed write is removed whole. */
export async function beginFileWrite(open: OpenTable, write: FileWrite, context: PlanContext): Promise<TableWrite> {
  await checkMayAddFiles(open, context);
  const table = withUpdates(open.table, write.redefinition ?? []);
  const { metadata, location } = table;
  const columns = await columnsOfFields(lakeFieldsOf(currentSchema(metadata).fields, table), context);
  const [encoding, spec, writer] = [encodingOf(table), specOf(table), await writerFor(location)];
  const layout: RowLayout = (given) => {
    const stored = write.valuesOf(given, columns);
    return { stored, keys: keysOf(stored, table) as Selected[] };
  };
  const fileBytes = Number(metadata.properties['write.target-file-size-bytes']);
  const sized = (write.cutsFiles || fileBytes > 0 || spec.fields.length > 0) && {
    FILE_SIZE_BYTES: fileBytes > 0 ? Math.ceil(fileBytes) : FILE_BYTES,
  };
  const id = randomUUID();
  const folder = `${location}/data/${id}`;
  const removeFolder = (): Promise<void> =>
    writer.removeTree(folder, { ...context, signal: cleanUpSignal() }).catch(() => undefined);
  return {
    async destinationOf(given) {
      const { select, encoding: options, partitionBy } = planRows({ encoding, layout }, given);
      for (const own of [`${location}/data`, folder]) await writer.makeSharedFolder(own, context);
      const sink = { format: 'iceberg', folder, layout: measuredFields(metadata), partitionBy };
      return {
        select,
        writers: isLocal(folder) ? ((await (await storageFor(folder)).stat(folder, context)) ?? 'coordinator') : 'any',
        sinkOf: (position) => ({ ...sink, kind: 'tracked', encoding: { ...options, ...sized }, position }),
      };
    },
    async commit(files) {
      const added = files.map((file) => entryOf(file, `${recordedRoot(table)}/data/${id}`, spec));
      await commitSnapshot(
        open,
        { ...(await write.changeOf(added)), added, redefinition: write.redefinition },
        context,
      );
      if (files.length === 0) await removeFolder();
    },
    async abort(error) {
      if (!(error instanceof OutcomeUnknown)) await removeFolder();
      throw error;
    },
  };
}

/** The data files that a request may read, each with the delete files that apply to it. */
export async function stateOf(
  table: IcebergTable,
  request: ScanRequest,
  context: PlanContext,
  isWatched: (entry: ManifestEntry) => boolean = () => true,
): Promise<Map<string, string[]>> {
  const manifests = await readManifestList(currentSnapshot(table.metadata), table, context);
  const columns = lakeFieldsOf(currentSchema(table.metadata).fields, table);
  const { data, deletes } = await planFiles(manifests, table, columns, request, context);
  const pathsOf = (entry: ManifestEntry): string[] =>
    [...deletes.positionDeletesOf(entry), ...deletes.keyDeletesOf([entry])].map(({ file }) => file.file_path).sort();
  return new Map(data.filter(isWatched).map((entry) => [entry.file.file_path, pathsOf(entry)]));
}

/** Throws a `Conflict` if `look` sees the two snapshots differently, or one of them has expired. */
export async function checkAlike(
  base: IcebergTable,
  current: IcebergTable,
  look: (table: IcebergTable) => Promise<unknown>,
): Promise<void> {
  if (base.metadata['current-snapshot-id'] === current.metadata['current-snapshot-id']) return;
  const isAlike = async (): Promise<boolean> => isDeepStrictEqual(await look(base), await look(current));
  if (!(await isAlike().catch(fallBackTo(false, 'NOT_FOUND')))) throw conflictOver(base);
}

export interface RowsWrite {
  /** `overwrite` replaces the partitions that get rows. `create` is for a staged table. A definition replaces the table. */
  readonly mode: 'append' | 'overwrite' | 'truncate' | 'create' | IcebergDefinition;
  readonly valuesOf: ValuesOf;
  /** The columns that have one value in all rows. If they fix the partition, it is overwritten even with no rows. */
  readonly constants?: readonly Selected[];
}

async function fixedPartition(
  table: IcebergTable,
  { constants = [] }: RowsWrite,
  context: PlanContext,
): Promise<string[]> {
  const values = currentSchema(table.metadata).fields.map(({ name }) => constants.find((one) => one.name === name));
  const keys = keysOf(values, table);
  if (keys.includes(undefined)) return [];
  const texts = keys.map((key, at) => `CAST(${key?.sql} AS VARCHAR) AS k${at}`);
  const [row = {}] = await context.kernel.rows<Record<string, string | null>>(`SELECT ${texts.join(', ')}`);
  return [partitionOfKeys(Object.values(row), specOf(table)).key];
}

export async function beginIcebergWrite(open: OpenTable, write: RowsWrite, context: PlanContext): Promise<TableWrite> {
  const [{ table }, { mode, valuesOf }] = [open, write];
  const spec = specOf(table);
  const isByPartition = mode === 'overwrite' && !isUnpartitioned(spec);
  const refuse = (reason: string): never =>
    invalid(
      `INSERT OVERWRITE cannot tell which rows of ${table.name} to replace: ${reason}. Use DELETE, TRUNCATE or MERGE`,
    );
  if (isByPartition && spec.fields.some(({ parsed }) => parsed?.name === 'bucket'))
    refuse('it is partitioned by buckets');
  const changeOf: FileWrite['changeOf'] = async (added) => {
    if (mode === 'append' || mode === 'create') return {};
    if (mode === 'truncate') return { removes: () => true };
    const fixed = isByPartition ? await fixedPartition(table, write, context) : [];
    const keys = new Set([...fixed, ...added.map(({ partition }) => partition.key)]);
    const removes = ({ partition }: ManifestEntry): boolean =>
      !isByPartition ||
      (partition.spec.id === spec.id ? keys.has(partition.key) : refuse('it has files of an earlier partition spec'));
    // The query may have read the rows that it replaces.
    const look = (own: IcebergTable): Promise<unknown> => stateOf(own, NO_REQUEST, context, removes);
    return { removes, check: (current) => checkAlike(table, current, look) };
  };
  const redefinition =
    typeof mode === 'object' ? definingUpdates(mode, table.metadata) : mode === 'create' ? [] : undefined;
  return beginFileWrite(open, { valuesOf, changeOf, redefinition }, context);
}
