import { mapBounded, sumBy } from '../../../../base/index.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { OutcomeUnknown } from '../../../storage/commit/conflict.ts';
import { cleanUpSignal } from '../../../storage/timeouts.ts';
import { DeleteIndex } from '../deletes.ts';
import {
  CONTENT,
  hasLiveFiles,
  type ManifestEntry,
  type ManifestFile,
  PARALLEL_MANIFESTS,
  readEntries,
  readManifestList,
  STATUS,
} from '../manifests.ts';
import { currentSnapshot, type Snapshot, snapshotWithId } from '../metadata.ts';
import type { IcebergTable, OpenTable, Update } from '../table.ts';
import { checkVersion, commitUpdates, conflictOver } from './commit.ts';
import { ManifestWriter } from './manifest-writer.ts';
import { nextMoment, setMain, withUpdates } from './updates.ts';

/** Once a snapshot has so many manifests with few files, the next commit merges them. */
const SMALL_MANIFESTS = 100;
const FEW_FILES = 1000;

export interface SnapshotChange {
  readonly added: readonly ManifestEntry[];
  /** Which data files go, if any may. */
  readonly removes?: ((entry: ManifestEntry) => boolean) | undefined;
  /** The table's rows stay the same. */
  readonly keepsRows?: boolean;
  /** For a table that is made or replaced: what is committed first. The snapshot then has no parent. */
  readonly redefinition?: readonly Update[] | undefined;
  /** Throws a `Conflict` if the commits since the write began rule it out. */
  check?(current: IcebergTable): Promise<void>;
}

const isData = ({ file }: ManifestEntry): boolean => file.content === CONTENT.data;

/** The data files that go, and the delete files that then apply to no other. */
function removedOf(entries: readonly ManifestEntry[], removes: (entry: ManifestEntry) => boolean): ManifestEntry[] {
  const remaining = entries.filter((entry) => isData(entry) && !removes(entry));
  const index = new DeleteIndex(entries.filter((entry) => !isData(entry)));
  const needed = new Set([
    ...remaining,
    ...remaining.flatMap((entry) => index.positionDeletesOf(entry)),
    ...index.keyDeletesOf(remaining),
  ]);
  return entries.filter((entry) => !needed.has(entry));
}

/** The parent's manifests as the new snapshot has them, and the files that it removes. */
async function carryOver(
  parent: Snapshot | undefined,
  table: IcebergTable,
  { removes }: SnapshotChange,
  writer: ManifestWriter,
  context: PlanContext,
): Promise<{ manifests: ManifestFile[]; removed: ManifestEntry[] }> {
  const live = (await readManifestList(parent, table, context)).filter(hasLiveFiles);
  const small = live.filter((one) => Number(one.added_files_count) + Number(one.existing_files_count) < FEW_FILES);
  const merges =
    small.length >= SMALL_MANIFESTS && table.metadata.properties['commit.manifest-merge.enabled'] !== 'false';
  // Version 1 may have left out what version 2 requires of a list.
  const isDue = (one: ManifestFile): boolean =>
    (merges && small.includes(one)) ||
    (one.added_snapshot_id ?? null) === null ||
    (one.added_rows_count ?? null) === null;
  const read = await mapBounded(removes ? live : live.filter(isDue), PARALLEL_MANIFESTS, async (manifest) => ({
    manifest,
    entries: await readEntries([manifest], table, context),
  }));
  const all = read.flatMap(({ entries }) => entries);
  const removed = new Set(removes ? removedOf(all, removes) : []);
  const rewritten = read.filter(({ manifest, entries }) => isDue(manifest) || entries.some((one) => removed.has(one)));
  const listed = rewritten.flatMap(({ entries }) =>
    entries.map((entry) => ({ entry, status: removed.has(entry) ? STATUS.deleted : STATUS.existing })),
  );
  const replaced = new Set(rewritten.map(({ manifest }) => manifest));
  return {
    manifests: [...(await writer.manifests(listed)), ...live.filter((manifest) => !replaced.has(manifest))],
    removed: [...removed],
  };
}

const rowsOf = (content: number) => (entry: ManifestEntry) =>
  entry.file.content === content ? entry.file.record_count : 0;

/** What a summary counts, and its word for the loss of it. */
const MEASURES: ReadonlyArray<readonly [name: string, loss: string, of: (entry: ManifestEntry) => number]> = [
  ['data-files', 'deleted', (entry) => Number(isData(entry))],
  ['records', 'deleted', rowsOf(CONTENT.data)],
  ['files-size', 'removed', ({ file }) => file.file_size_in_bytes],
  ['delete-files', 'removed', (entry) => Number(!isData(entry))],
  ['position-deletes', 'removed', rowsOf(CONTENT.positions)],
  ['equality-deletes', 'removed', rowsOf(CONTENT.keys)],
];

function summaryOf(
  { added, keepsRows, redefinition }: SnapshotChange,
  removed: readonly ManifestEntry[],
  parent: Snapshot | undefined,
): Record<string, string> {
  const counts = MEASURES.flatMap(([name, loss, of]) => {
    const [more, less] = [sumBy(added, of), sumBy(removed, of)];
    const total = Number(parent ? parent.summary?.[`total-${name}`] : 0) + more - less;
    return [
      ...(more > 0 ? [[`added-${name}`, more]] : []),
      ...(less > 0 ? [[`${loss}-${name}`, less]] : []),
      ...(total >= 0 ? [[`total-${name}`, total]] : []),
    ];
  });
  const changing = added.length === 0 && !redefinition ? 'delete' : 'overwrite';
  return {
    operation: keepsRows ? 'replace' : removed.length === 0 ? 'append' : changing,
    ...Object.fromEntries(counts.map(([name, count]) => [name, String(count)])),
    'engine-name': 'springbok',
  };
}

/** Throws a `Conflict` unless files that were written for the one would be written so for the other. */
export function checkSameDefinition(base: IcebergTable, current: IcebergTable): void {
  const keys = ['format-version', 'current-schema-id', 'default-spec-id', 'last-column-id'] as const;
  if (keys.some((key) => base.metadata[key] !== current.metadata[key])) throw conflictOver(base);
}

export async function commitSnapshot(open: OpenTable, change: SnapshotChange, context: PlanContext): Promise<void> {
  const { redefinition } = change;
  const writer = new ManifestWriter(withUpdates(open.table, redefinition ?? []), context);
  const id = writer.snapshotId;
  let added: ManifestFile[] | undefined;
  let list: string | undefined;

  const updatesFor = async (current: IcebergTable): Promise<Update[]> => {
    // A catalog may refuse a repeated request that it has already granted.
    list = snapshotWithId(current.metadata, id)?.['manifest-list'];
    if (list) return [];
    checkSameDefinition(open.table, current);
    checkVersion(current);
    await change.check?.(current);
    const { metadata } = withUpdates(current, redefinition ?? []);
    const parent = redefinition ? undefined : currentSnapshot(metadata);
    const { manifests, removed } = await carryOver(parent, current, change, writer, context);
    if (change.added.length + removed.length === 0 && !redefinition) return [];
    added ??= await writer.manifests(change.added.map((entry) => ({ entry, status: STATUS.added })));
    const sequence = metadata['last-sequence-number'] + 1;
    list = await writer.list([...added, ...manifests], sequence, parent);
    const snapshot = {
      ...{ 'snapshot-id': id, 'parent-snapshot-id': parent?.['snapshot-id'], 'sequence-number': sequence },
      ...{ 'timestamp-ms': nextMoment(metadata), 'manifest-list': list, 'schema-id': metadata['current-schema-id'] },
      summary: summaryOf(change, removed, parent),
    };
    return [...(redefinition ?? []), { action: 'add-snapshot', snapshot }, setMain(metadata, id)];
  };

  const cleanUp = (kept: string | undefined): Promise<void> =>
    writer.cleanUp(kept, { ...context, signal: cleanUpSignal() });
  try {
    await commitUpdates(open, updatesFor, context);
  } catch (error) {
    await cleanUp(error instanceof OutcomeUnknown ? list : undefined);
    throw error;
  }
  await cleanUp(list);
}
