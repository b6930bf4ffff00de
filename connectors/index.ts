// The one entry to this folder for the layers above it. What is exported with `from` loads at the start, so it must be
// light. Readers, writers and drivers load on first use.

import { loadOnce } from '../base/index.ts';

export { type LockedFolder, tryToLock } from './cache/folder-lock.ts';
export { openFileCache } from './cache/open-cache.ts';
export { exactCast } from './casts/exact-cast.ts';
export { isMisprinted, refusal } from './casts/refuse-values.ts';
export { storedTypeOf } from './casts/stored-type.ts';
export type {
  AggregateRequest,
  AsOf,
  Caching,
  JoinSide,
  ResolveRequest,
  ScanPlan,
  ScanRequest,
  SortColumn,
  Split,
  SplitIdentity,
  Table,
} from './contracts/connector.ts';
export type { FileCache, Inspection, PlanContext, ReadContext } from './contracts/context.ts';
export type { ColumnPath, Comparison, Filter, Literal } from './contracts/filter.ts';
export { createReadContext } from './contracts/read-context.ts';
export { avroFormatOf } from './formats/avro/descriptor.ts';
export * from './formats/index.ts';
export { kernelPath } from './formats/scan-sql.ts';
export * from './sources/registry.ts';
export type {
  IcebergCatalog,
  IcebergNames,
  Source,
  SourceCatalog,
  SourceTable,
  SourceView,
  TableWriter,
} from './sources/source.ts';
export * from './storage/access/access.ts';
export { spellingsOf } from './storage/access/local-paths.ts';
export { Conflict, OutcomeUnknown } from './storage/commit/conflict.ts';
export { readHead } from './storage/commit/log.ts';
export { versionsOf } from './storage/commit/record.ts';
export { QuerySnapshot } from './storage/commit/snapshot.ts';
export { cannotWrite, notFound, reasonOf } from './storage/failures.ts';
export type { HadoopConfiguration } from './storage/hdfs/configuration.ts';
export * from './storage/index.ts';
export { splitAddress, splitLocation } from './storage/locations.ts';
export * from './storage/scan-metrics.ts';
export * from './storage/storage.ts';
export { backOff, cleanUpSignal, waitFor } from './storage/timeouts.ts';
export { hasEnded, withWriteId } from './storage/write-ids.ts';
export type { RowFinder } from './tables/change/row-finder.ts';
export type { StagedRows } from './tables/change/staged-rows.ts';
export * from './tables/declared/declared-table.ts';
export { type Properties, propertiesOf, storedFormatOf } from './tables/declared/hive-properties.ts';
export type { Partition } from './tables/declared/partitions.ts';
export type { OpenTable } from './tables/iceberg/table.ts';
export type { Alteration } from './tables/iceberg/write/alter.ts';
export type { IcebergDefinition, PartitionTerm } from './tables/iceberg/write/definition.ts';
export type { RowsWrite } from './tables/iceberg/write/table-write.ts';
export type { PathValue } from './tables/partition-values.ts';
export type { Sink, SinkReport, TaskOutcome, WrittenFile } from './tables/sinks.ts';
export * from './tables/table-formats.ts';
export type { DataFile } from './tables/table-snapshot.ts';
export type {
  Destination,
  Rewrite,
  RowLayout,
  TableChange,
  TableGuard,
  TableTarget,
  TableWrite,
} from './tables/table-write.ts';
export { FILE_BYTES, FILE_COLUMN, POSITION_COLUMN } from './tables/table-write.ts';
export type { DeclaredWriter, PartitionFilter, PartitionPattern, Refill } from './tables/write/declared-writer.ts';
export type { PathTarget, PathWriteRequest, WriteMode } from './tables/write/path-writer.ts';

/** An async function whose module loads when it is first called, which keeps the start quick. */
function onFirstUse<Module extends Record<Name, (...values: never[]) => Promise<unknown>>, Name extends keyof Module>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] {
  const loaded = loadOnce(load);
  return (async (...values: never[]) => (await loaded())[name](...values)) as Module[Name];
}

// Reading tables of files.
export const resolveFiles = onFirstUse(() => import('./tables/paths/snapshot.ts'), 'resolveFiles');
export const resolvePath = onFirstUse(() => import('./tables/paths/tracked-table.ts'), 'resolvePath');
export const resolveDeclared = onFirstUse(() => import('./tables/declared/snapshot.ts'), 'resolveDeclared');
export const listDeclared = onFirstUse(() => import('./tables/declared/snapshot.ts'), 'listDeclared');
export const listPartitions = onFirstUse(() => import('./tables/declared/partitions.ts'), 'listPartitions');
export const castPartitions = onFirstUse(() => import('./tables/declared/cast-partitions.ts'), 'castPartitions');
export const listFiles = onFirstUse(() => import('./tables/listing/listing.ts'), 'listFiles');
export const matchLocation = onFirstUse(() => import('./tables/listing/match-location.ts'), 'matchLocation');
export const inspectFile = onFirstUse(() => import('./tables/scan/profiles.ts'), 'inspectFile');
export const listSheets = onFirstUse(() => import('./formats/excel/index.ts'), 'listSheets');
export const foldersIn = onFirstUse(() => import('./storage/zip/folders.ts'), 'foldersIn');

// Writing tables of files.
export const openDeclaredWriter = onFirstUse(() => import('./tables/write/declared-writer.ts'), 'openDeclaredWriter');
export const removePartitions = onFirstUse(() => import('./tables/write/declared-writer.ts'), 'removePartitions');
export const clearFolder = onFirstUse(() => import('./tables/write/declared-writer.ts'), 'clearFolder');
export const findPathTarget = onFirstUse(() => import('./tables/write/path-writer.ts'), 'findPathTarget');
export const beginPathWrite = onFirstUse(() => import('./tables/write/path-writer.ts'), 'beginPathWrite');
export const writeWholeFile = onFirstUse(() => import('./tables/write/path-writer.ts'), 'writeWholeFile');
export const writeToSink = onFirstUse(() => import('./tables/write/deliver.ts'), 'writeToSink');
export const isVacant = onFirstUse(() => import('./tables/write/places.ts'), 'isVacant');
export const fenceFolders = onFirstUse(() => import('./tables/write/places.ts'), 'fenceFolders');
export const checkMayRemoveFolder = onFirstUse(() => import('./tables/write/remove-folder.ts'), 'checkMayRemoveFolder');
export const removeFolder = onFirstUse(() => import('./tables/write/remove-folder.ts'), 'removeFolder');
export const retryConflicts = onFirstUse(() => import('./tables/write/retry-conflicts.ts'), 'retryConflicts');
export const fenceWriters = onFirstUse(() => import('./storage/commit/commit.ts'), 'fenceWriters');

// Changing the rows of tables of files.
export const openDeclaredChange = onFirstUse(() => import('./tables/change/declared-change.ts'), 'openDeclaredChange');
export const openRowFinder = onFirstUse(() => import('./tables/change/row-finder.ts'), 'openRowFinder');
export const withStagedRows = onFirstUse(() => import('./tables/change/staged-rows.ts'), 'withStagedRows');

// Statements about Iceberg tables.
export const describeIceberg = onFirstUse(() => import('./tables/iceberg/describe.ts'), 'describeIceberg');
export const listIcebergFiles = onFirstUse(() => import('./tables/iceberg/describe.ts'), 'listIcebergFiles');
export const openIcebergAt = onFirstUse(() => import('./tables/iceberg/write/folder-store.ts'), 'openIcebergAt');
export const stageIcebergAt = onFirstUse(() => import('./tables/iceberg/write/folder-store.ts'), 'stageIcebergAt');
export const beginIcebergWrite = onFirstUse(() => import('./tables/iceberg/write/table-write.ts'), 'beginIcebergWrite');
export const openIcebergChange = onFirstUse(() => import('./tables/iceberg/write/change.ts'), 'openIcebergChange');
export const alterIceberg = onFirstUse(() => import('./tables/iceberg/write/alter.ts'), 'alterIceberg');
export const expireSnapshots = onFirstUse(() => import('./tables/iceberg/write/expire.ts'), 'expireSnapshots');

// What MapReduce needs of Hadoop.
export const loadHadoopConfiguration = onFirstUse(
  () => import('./storage/hdfs/configuration.ts'),
  'loadHadoopConfiguration',
);
export const resolveTarget = onFirstUse(() => import('./storage/hdfs/target.ts'), 'resolveTarget');
const loadPrivateFiles = loadOnce(() => import('./storage/hdfs/write/private-files.ts'));
export const makePrivateDirectory = onFirstUse(loadPrivateFiles, 'makePrivateDirectory');
export const writePrivateFile = onFirstUse(loadPrivateFiles, 'writePrivateFile');
export const renameUnlessTaken = onFirstUse(loadPrivateFiles, 'renameUnlessTaken');
export const removeTree = onFirstUse(loadPrivateFiles, 'removeTree');

export { unionAll } from './formats/scan-sql.ts';
