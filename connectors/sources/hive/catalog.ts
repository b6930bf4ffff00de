import { fallBackTo, invalid, SpringbokError } from '../../../base/index.ts';
import { checkMayWrite, hadoopUser } from '../../storage/access/access.ts';
import type { SourceCatalog } from '../source.ts';
import * as api from './api.ts';
import { TableChanges } from './changes.ts';
import { findTable, tableNameOf } from './find-table.ts';
import { type Metastore, refusedWith } from './metastore.ts';
import { forHadoop, hiveName, recordOf } from './records.ts';

/** Thrift's `PrincipalType.USER`. */
const USER = 1;

/** Gives false if the metastore answers with this exception. */
const unless = (exception: string, call: Promise<unknown>): Promise<boolean> =>
  call.then(
    () => true,
    (error: unknown) => (refusedWith(error, exception) ? false : Promise.reject(error)),
  );

export function catalogOf(metastore: Metastore): SourceCatalog {
  const { source } = metastore;
  const openTable: SourceCatalog['openTable'] = async (path, context) => {
    await metastore.checkMayChange(context);
    const record = await findTable(metastore, source, path, context.signal).catch(fallBackTo(undefined, 'NOT_FOUND'));
    return record && new TableChanges(metastore, record, context);
  };
  return {
    openTable,
    async createDatabase(name, { comment, location }, context) {
      // The metastore makes the folder.
      if (location !== undefined) await checkMayWrite(location, context.access);
      const owner = { owner: hadoopUser(context.access), ownerType: USER };
      const database = {
        name: hiveName(name, 'database'),
        comment,
        location: location && forHadoop(location),
        ...owner,
      };
      return unless('AlreadyExists', metastore.change(api.createDatabase, { database }, context));
    },
    async dropDatabase(typed, cascades, context) {
      const database = typed.toLowerCase();
      await metastore.checkMayChange(context);
      if (database === 'default') invalid('The default database cannot be dropped');
      if (!(await unless('NoSuchObject', metastore.call(api.getDatabase, { database }, context.signal)))) return false;
      const tables = await metastore.call(api.getAllTables, { database }, context.signal);
      const name = `${source}.${database}`;
      if (tables.length > 0 && !cascades)
        invalid(`The database ${name} is not empty. DROP DATABASE ${name} CASCADE drops its tables and views too`);
      for (const table of tables) await (await openTable([database, table], context))?.drop('remove');
      // The folder may hold the files of external tables.
      return unless(
        'NoSuchObject',
        metastore.change(api.dropDatabase, { database, deletesData: false, cascades: false }, context),
      );
    },
    async createTable(path, table, context) {
      const name = tableNameOf(source, path);
      const record = recordOf(name, table, context);
      if (!table.isExternal && table.location !== undefined) await checkMayWrite(table.location, context.access);
      if (!(await unless('NoSuchObject', metastore.call(api.getDatabase, name, context.signal))))
        throw new SpringbokError('NOT_FOUND', `There is no database named ${source}.${name.database}`);
      return unless('AlreadyExists', metastore.change(api.createTable, { record }, context));
    },
  };
}
