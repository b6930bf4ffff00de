import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { cannotWrite } from '../../../connectors/storage/failures.ts';
import { displayLocation } from '../../../connectors/storage/index.ts';
import { dataFilesOf } from '../../../connectors/tables/declared/data-files.ts';
import type { StoredFormat } from '../../../connectors/tables/declared/index.ts';
import { listTableFolder } from '../../../connectors/tables/listing/listing.ts';
import type { TableTarget } from '../../catalog/table-target.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { StatementContext } from '../context.ts';
import { stagingNothing, writeFolder } from './folder-write.ts';
import type { Holding } from './holdings.ts';
import { insertFiles } from './insert-files.ts';
import { folderAt } from './places.ts';
import { reported } from './stage-query.ts';

export { removePartitions } from './insert-files.ts';
export { checkMayRemoveFolder, removeFolder } from './remove-folder.ts';

/**
 * Makes a query's rows all that a table's folder holds, in one commit. The query is in the session's dialect, and `columns`
 * are its names, from which the table was made. `oldFormat` is that of the files to remove. Without it, there must be none.
 */
export async function fillFolder(
  target: TableTarget,
  rows: { readonly query: string; readonly columns: readonly string[] } | undefined,
  oldFormat: StoredFormat | undefined,
  statement: StatementContext,
  context: PlanContext,
): Promise<QueryProfile | undefined> {
  const { name, format, location } = target.table;
  const root = folderAt(location, context);
  const list = async (): Promise<Holding[]> => {
    const listed = ((await listTableFolder(root, context)) ?? []).map(({ file }) => file);
    const old = new Set(oldFormat ? await dataFilesOf(listed, oldFormat.name, context) : []);
    const [stray] = await dataFilesOf(
      listed.filter((file) => !old.has(file)),
      format.name,
      context,
    );
    if (stray)
      throw cannotWrite(
        'INVALID_QUERY',
        root,
        `'${displayLocation(stray.location)}' would add rows to ${name}. Move it away first`,
      );
    return [{ values: [], root, files: [...old] }];
  };
  const replacing = { list, replaces: () => true };
  if (rows === undefined) {
    await writeFolder({ ...target, ...stagingNothing(root), replacing }, context, statement.executor.tell);
    return undefined;
  }
  const insert = { overwrites: false, partition: [], ...rows, listsOwnColumns: true };
  return reported(name, statement, () => insertFiles({ ...target, replacing }, insert, statement, context));
}
