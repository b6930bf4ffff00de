import { mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { isRestricted } from '../../storage/access/access.ts';
import { openDeclaredChange } from '../../tables/change/declared-change.ts';
import type { Source } from '../source.ts';
import { getAllDatabases, getAllTables, getTablesByType, type HiveTable } from './api.ts';
import { catalogOf } from './catalog.ts';
import { TableChanges } from './changes.ts';
import { findTable } from './find-table.ts';
import { openInMetastore } from './iceberg-store.ts';
import { warehouseFolders } from './locations.ts';
import { Metastore } from './metastore.ts';
import { naming } from './refusal.ts';
import { MetastoreTable } from './table.ts';
import { METADATA_LOCATION, resolveTracked, trackedFormatOf } from './tracked-tables.ts';
import { viewOf } from './view.ts';

interface FoundRecord {
  readonly record: HiveTable;
  readonly place: { readonly name: string; readonly openedFolders: readonly string[] };
}

/** Only the coordinator talks to the metastore. Daemons read files, as for any declared table. */
export function createSource(name: string, url: string): Source {
  const metastore = new Metastore(name, url);
  const recordAt = async (path: readonly string[], { signal, access }: PlanContext): Promise<FoundRecord> => {
    const record = await findTable(metastore, name, path, signal);
    const openedFolders = isRestricted(access) ? await warehouseFolders(metastore, signal) : [];
    return { record, place: { name: `${name}.${record.database}.${record.name}`, openedFolders } };
  };
  const tableOf = ({ record, place }: FoundRecord): MetastoreTable =>
    new MetastoreTable(metastore, name, record, place.openedFolders);
  return {
    displayUrl: url,
    async resolve(path, request, context) {
      const found = await recordAt(path, context);
      if (found.record.kind === 'VIRTUAL_VIEW') return naming(found.place.name, () => viewOf(found.record));
      return (
        (await resolveTracked(found.record, found.place, request, context)) ?? tableOf(found).resolve(request, context)
      );
    },
    async declare(path, context) {
      const found = await recordAt(path, context);
      return trackedFormatOf(found.record) ? undefined : tableOf(found).declare(context);
    },
    catalog: catalogOf(metastore),
    iceberg: {
      async open(path, context) {
        const { record, place } = await recordAt(path, context);
        const isKeptHere = trackedFormatOf(record) === 'iceberg' && record.parameters?.has(METADATA_LOCATION);
        return isKeptHere ? openInMetastore(metastore, record, place, context) : undefined;
      },
    },
    async openChange(path, context, tell) {
      await metastore.checkMayChange(context);
      const { record } = await recordAt(path, context);
      return openDeclaredChange(await new TableChanges(metastore, record, context).target(), context, tell);
    },
    listDatabases: ({ signal }) => metastore.call(getAllDatabases, {}, signal),
    listViews: (database, { signal }) =>
      metastore.call(getTablesByType, { database: database.toLowerCase(), pattern: '*', kind: 'VIRTUAL_VIEW' }, signal),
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
