import { hadoopLocation } from '../../storage/locations.ts';
import { getConfigValue, getDatabase } from './api.ts';
import { type Metastore, MetastoreRefusal } from './metastore.ts';
import { Unreadable } from './refusal.ts';

const WAREHOUSE_SETTINGS = ['hive.metastore.warehouse.dir', 'hive.metastore.warehouse.external.dir'];

export function locationOf(path: string | undefined): string {
  const location = hadoopLocation(path ?? '');
  if (location) return location;
  throw new Unreadable(path ? `its location '${path}' is not absolute` : 'it has no location');
}

/** The folders that the metastore's operator, as opposed to whoever creates a table, has named as its warehouse. */
export async function warehouseFolders(metastore: Metastore, signal: AbortSignal): Promise<string[]> {
  try {
    const paths = await Promise.all(
      WAREHOUSE_SETTINGS.map((name) => metastore.call(getConfigValue, { name, fallback: '' }, signal)),
    );
    // A bare path is on Hadoop's default file system, which only the default database's location shows.
    const { location = '' } = await metastore.call(getDatabase, { database: 'default' }, signal);
    const fileSystem = /^(file:|hdfs:\/\/[^/]*)/.exec(location)?.[0];
    const qualified = paths.flatMap((path) => (path.startsWith('/') ? (fileSystem ? fileSystem + path : []) : path));
    return qualified.filter((path) => /^\w+:\//.test(path)).map((path) => locationOf(path).replace(/(?<=.)\/+$/, ''));
  } catch (error) {
    // A metastore may keep its settings to itself.
    if (error instanceof MetastoreRefusal) return [];
    throw error;
  }
}
