import { type Group, groupBy, mapBounded, sumBy, unique } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { Conflict } from '../../storage/commit/conflict.ts';
import { versionsOf } from '../../storage/commit/record.ts';
import { cannotWrite } from '../../storage/failures.ts';
import { dataFilesOf } from '../declared/data-files.ts';
import { listPartitions, type Partition } from '../declared/partitions.ts';
import { pathColumnsOf, snapshotOfListed, virtualColumnsOf } from '../declared/snapshot.ts';
import type { StoredFile } from '../declared/stored-files.ts';
import type { PathValue } from '../partition-values.ts';
import { prunePartitions } from '../scan/prune-partitions.ts';
import {
  FILE_BYTES,
  type Rewrite,
  type RowLayout,
  type TableChange,
  type TableTarget,
  type TableWrite,
  type Tell,
} from '../table-write.ts';
import { type DeclaredWriter, encodingOf, openDeclaredWriter } from '../write/declared-writer.ts';
import { beginFolderWrite } from '../write/folder-write.ts';
import type { PartitionFiles } from '../write/partition-files.ts';
import { keyOf } from '../write/partition-keys.ts';
import { refuseUndeclared } from './undeclared.ts';

type Values = readonly PathValue[];

/** Those of the partitions that one of the scans would read. */
async function scannedAmong<One extends { readonly values: Values }>(
  partitions: readonly One[],
  scans: readonly ScanRequest[],
  { table }: DeclaredWriter,
  context: PlanContext,
): Promise<One[]> {
  const all = partitions.map(({ values }) => values);
  const columns = pathColumnsOf(table.partitionColumns, all);
  const kept = await mapBounded(scans, 1, (scan) => prunePartitions(all.length, columns, scan, context));
  return unique(kept.flat()).map((index) => partitions[index] as One);
}

/** The partitions in which a file has come, gone or changed. */
function differing(before: readonly Partition[], now: readonly Partition[]): Partition[] {
  const [old, current] = [before, now].map((listed) => groupBy(listed, ({ values }) => keyOf(values)));
  const versionsIn = (listing: typeof old, { values }: Partition): string =>
    versionsOf(listing?.get(keyOf(values)) ?? []);
  return [...before, ...now].filter((partition) => versionsIn(old, partition) !== versionsIn(current, partition));
}

/** Throws unless removing these files removes their rows, and no others. */
async function removalOf(
  replaced: readonly StoredFile[],
  listed: readonly Partition[],
  writer: DeclaredWriter,
  context: PlanContext,
): Promise<PartitionFiles[]> {
  const owners = groupBy(
    listed.flatMap((partition) => partition.files.map(({ location }) => ({ location, partition }))),
    ({ location }) => location,
  );
  const byPartition = groupBy(replaced, ({ file: { location } }) => {
    const [{ partition }, other] = owners.get(location) as Group<{ location: string; partition: Partition }>;
    if (other) throw cannotWrite('UNSUPPORTED', location, `several partitions of ${writer.table.name} read it`);
    return partition;
  });
  return mapBounded([...byPartition], 4, async ([{ values, format }, own]) => {
    const files = own.map(({ file }) => file);
    const data = new Set(await dataFilesOf(files, format.name, context));
    const other = files.find((file) => !data.has(file));
    if (other) throw cannotWrite('INVALID_QUERY', other.location, 'it is not named as a data file of its table');
    return { values, files, root: writer.rootOf(values) };
  });
}

/** Copy-on-write for a table in Hive's layout. A write that only touches partitions which it has not read is no conflict. */
export async function openDeclaredChange(
  target: TableTarget,
  context: PlanContext,
  tell: Tell,
): Promise<TableChange<StoredFile>> {
  const writer = await openDeclaredWriter(target, context, tell);
  const { table } = writer;
  const encoding = await encodingOf(table);
  const listed = await listPartitions(table, context).finally(() => target.guard?.confirm(''));

  async function checkFiles({ replaced, scans }: Rewrite<StoredFile>): Promise<void> {
    const now = await writer.listNow();
    const present = new Set(now.flatMap(({ files }) => files.map((file) => versionsOf([{ files: [file] }]))));
    const isKept = replaced.every(({ file }) => present.has(versionsOf([{ files: [file] }])));
    if (isKept && (await scannedAmong(differing(listed, now), scans, writer, context)).length === 0) return;
    throw new Conflict(`Another write changed ${table.name} meanwhile`, table.location);
  }

  async function beginWrite(rewrite: Rewrite<StoredFile>): Promise<TableWrite> {
    const removal = await removalOf(rewrite.replaced, listed, writer, context);
    const scanned = await scannedAmong(table.partitions, rewrite.scans, writer, context);
    const layout: RowLayout = (given) => ({
      stored: given.slice(0, table.columns.length),
      keys: given.slice(table.columns.length),
    });
    // One file for each task keeps the rows' order, but would grow with every rewrite of a large table.
    const isLarge = sumBy(rewrite.replaced, ({ file }) => file.size) > FILE_BYTES;
    const options = isLarge ? { ...encoding.options, FILE_SIZE_BYTES: FILE_BYTES } : encoding.options;
    const change = {
      ...writer.changeOf(),
      listReplaced: async () => removal,
      rewrites: {
        check: () => checkFiles(rewrite),
        readRoots: unique([table.location, ...scanned.map(({ values }) => writer.rootOf(values))]),
      },
    };
    const write = await beginFolderWrite(change, writer.rowsOf({ ...encoding, options }, layout), context, tell);
    const commit: TableWrite['commit'] = async (files) => {
      await write.commit(files);
      const gone = new Set(rewrite.replaced.map(({ file }) => file.location));
      const filled = new Set([
        ...files.map(({ partition }) => keyOf(partition)),
        ...listed.flatMap(({ files, values }) =>
          files.every(({ location }) => gone.has(location)) ? [] : keyOf(values),
        ),
      ]);
      await target.onEmptied?.(removal.map(({ values }) => values).filter((values) => !filled.has(keyOf(values))));
    };
    return { ...write, commit };
  }

  return {
    snapshot: await snapshotOfListed(table, listed, { mentionedNames: new Set() }, context),
    virtualColumns: virtualColumnsOf(table),
    location: table.location,
    partitionOf: ({ values }) => keyOf(values),
    forRewriting: (file) => refuseUndeclared(file, table),
    async checkUnchanged(rewrite) {
      await checkFiles(rewrite).finally(() => target.guard?.confirm(''));
    },
    beginWrite,
  };
}
