import { mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { isRestricted } from '../../storage/access/access.ts';
import type { Source } from '../source.ts';
import { getAllDatabases, getAllTables } from './api.ts';
import { findTable } from './find-table.ts';
import { warehouseFolders } from './locations.ts';
import { Metastore } from './metastore.ts';
import { MetastoreTable } from './table.ts';

/** Only the coordinator talks to the metastore. Daemons read files, as for any declared table. */
export function createSource(name: string, url: string): Source {
  const metastore = new Metastore(name, url);
  const tableAt = async (path: readonly string[], { signal, access }: PlanContext): Promise<MetastoreTable> => {
    const record = await findTable(metastore, name, path, signal);
    const openedFolders = isRestricted(access) ? await warehouseFolders(metastore, signal) : [];
    return new MetastoreTable(metastore, name, record, openedFolders);
  };
  return {
    displayUrl: url,
    resolve: async (path, request, context) => (await tableAt(path, context)).resolve(request, context),
    declare: async (path, context) => (await tableAt(path, context)).declare(context),
    async listTables(prefix, { signal }) {
      const [wantedDatabase, wantedTable] = prefix.map((part) => part.toLowerCase());
      const all = await metastore.call(getAllDatabases, {}, signal);
      const databases = all.filter((database) => (wantedDatabase ?? database) === database).sort();
      const paths = await mapBounded(databases, 4, async (database) => {
        const tables = await metastore.call(getAllTables, { database }, signal);
        return tables
          .filter((table) => (wantedTable ?? table) === table)
          .sort()
          .map((table) => [database, table]);
      });
      return paths.flat();
    },
    close: async () => metastore.close(),
  };
}
