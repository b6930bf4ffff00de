import { groupBy, mapBounded } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { LakeField } from '../lake/fields.ts';
import { keptByConstants } from '../lake/pruning.ts';
import { DeleteIndex } from './deletes.ts';
import {
  CONTENT,
  type EntryGroup,
  hasLiveFiles,
  type ManifestEntry,
  type ManifestFile,
  PARALLEL_MANIFESTS,
  readManifest,
} from './manifests.ts';
import { specWithId } from './partitioning.ts';
import { Pruner } from './prune.ts';
import type { IcebergTable } from './table.ts';

export interface PlannedFiles {
  /** The oldest first. */
  readonly data: readonly ManifestEntry[];
  readonly deletes: DeleteIndex;
  readonly manifestsRead: number;
}

/** The files of these manifests that may hold rows for a request, or delete them. */
export async function planFiles(
  manifests: readonly ManifestFile[],
  table: IcebergTable,
  columns: readonly LakeField[],
  request: ScanRequest,
  context: ReadContext,
): Promise<PlannedFiles> {
  const pruner = new Pruner(request.filters, columns);
  const kept = manifests.filter(
    (manifest) =>
      hasLiveFiles(manifest) && pruner.keepsManifest(manifest, specWithId(table, manifest.partition_spec_id)),
  );
  const groupsOf = async (isData: boolean): Promise<EntryGroup[]> => {
    const own = kept.filter(({ content }) => (content === CONTENT.data) === isData);
    const groups = await mapBounded(own, PARALLEL_MANIFESTS, (manifest) => readManifest(manifest, table, context));
    return groups.flatMap((some) => pruner.keptPartitions(some));
  };
  const groups = await groupsOf(true);
  // The filters have been applied, so only a condition that they cannot express is worth the kernel's time.
  const isWorthAsking = groups.some(({ key }) => key !== groups[0]?.key);
  const bySpec = [...groupBy(groups, ({ spec }) => spec.id).values()];
  const passed = isWorthAsking
    ? (await mapBounded(bySpec, 1, (own) => keptByConstants(own, columns, { ...request, filters: [] }, context))).flat()
    : groups;
  const data = passed
    .flatMap(({ entries }) => entries.filter(pruner.keepsFile))
    .sort((a, b) => a.sequence - b.sequence);
  const deletes = data.length > 0 ? (await groupsOf(false)).flatMap(({ entries }) => entries) : [];
  return { data, deletes: new DeleteIndex(deletes), manifestsRead: kept.length };
}
