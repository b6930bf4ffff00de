import { sumBy } from '../../../../base/index.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { FILE_COLUMN } from '../../declared/snapshot.ts';
import type { LakeFile } from '../../lake/inspect-entries.ts';
import { snapshotOfLake } from '../../lake/snapshot.ts';
import { NO_REQUEST } from '../../scan/plan-scan.ts';
import { FILE_BYTES, type Rewrite, type TableChange } from '../../table-write.ts';
import { type IcebergEntry, lakeOf } from '../lake.ts';
import type { ManifestEntry } from '../manifests.ts';
import type { IcebergTable, OpenTable } from '../table.ts';
import { reload } from './commit.ts';
import { checkSameDefinition } from './snapshots.ts';
import { beginFileWrite, checkAlike, checkMayAddFiles, stateOf } from './table-write.ts';

type File = LakeFile<IcebergEntry>;

function amongReplaced({ replaced }: Rewrite<File>): (entry: ManifestEntry) => boolean {
  const paths = new Set(replaced.map(({ entry }) => entry.listed.file.file_path));
  return ({ file }) => paths.has(file.file_path);
}

/** Copy-on-write. A commit whose files the statement's conditions exclude is no conflict. */
export async function openIcebergChange(open: OpenTable, context: PlanContext): Promise<TableChange<File>> {
  const { table } = open;
  await checkMayAddFiles(open, context);
  const snapshot = await snapshotOfLake(await lakeOf(table, undefined, context), context);

  async function check(rewrite: Rewrite<File>, current: IcebergTable): Promise<void> {
    checkSameDefinition(table, current);
    await checkAlike(table, current, (own) => stateOf(own, NO_REQUEST, context, amongReplaced(rewrite)));
    for (const scan of rewrite.scans) await checkAlike(table, current, (own) => stateOf(own, scan, context));
  }

  return {
    snapshot,
    virtualColumns: snapshot.columns.some(({ name }) => name.toLowerCase() === FILE_COLUMN.name) ? [] : [FILE_COLUMN],
    location: table.location,
    partitionOf: ({ entry }) => entry.listed.partition.key,
    isOutdated: ({ deletes, entry: { listed, index } }) =>
      deletes !== undefined ||
      index.keyDeletesOf([listed]).length > 0 ||
      listed.partition.spec.id !== table.metadata['default-spec-id'],
    checkUnchanged: async (rewrite) => check(rewrite, await reload(open, context)),
    beginWrite: (rewrite) =>
      beginFileWrite(
        open,
        {
          valuesOf: (given) => given,
          cutsFiles: sumBy(rewrite.replaced, ({ file }) => file.size) > FILE_BYTES,
          changeOf: async () => ({
            removes: amongReplaced(rewrite),
            keepsRows: rewrite.operation === 'optimize',
            check: (current) => check(rewrite, current),
          }),
        },
        context,
      ),
  };
}
