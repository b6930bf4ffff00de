import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { readMetadata } from '../../tables/iceberg/metadata.ts';
import { resolveIceberg } from '../../tables/iceberg/resolve.ts';
import { type IcebergTable, tableInCatalog } from '../../tables/iceberg/table.ts';
import { findNamedFile } from '../../tables/lake/named-files.ts';
import { withOpenedFolders } from '../../tables/scan/opened-folders.ts';
import { findTableFormat, type TablePlace } from '../../tables/table-format.ts';
import type { HiveTable } from './api.ts';
import { locationOf } from './locations.ts';
import { naming, unsupported } from './refusal.ts';

// Of an Iceberg or Delta table, the metastore records only where its own metadata is.

export const METADATA_LOCATION = 'metadata_location';

type Place = Omit<TablePlace, 'location'>;

/** The name of the table's format, if that is one whose metadata says which files count. */
export function trackedFormatOf({ kind = '', parameters, storage }: HiveTable): 'iceberg' | 'delta' | undefined {
  if (kind.endsWith('_VIEW')) return undefined;
  const marks = ['table_type', 'storage_handler', 'spark.sql.sources.provider'].map((key) => parameters?.get(key));
  const marked = [...marks, storage?.inputFormat].join(' ');
  if (/\bdelta\b/i.test(marked)) return 'delta';
  return /iceberg/i.test(marked) ? 'iceberg' : undefined;
}

export async function loadIceberg(record: HiveTable, place: Place, given: PlanContext): Promise<IcebergTable> {
  const context = withOpenedFolders(given, place.openedFolders);
  const location = naming(place.name, () => locationOf(record.parameters?.get(METADATA_LOCATION)));
  return tableInCatalog(
    place,
    await readMetadata(await findNamedFile(location, place.name, context), context),
    location,
  );
}

/** Undefined for a table in Hive's own layout. */
export async function resolveTracked(
  record: HiveTable,
  place: Place,
  request: ResolveRequest,
  context: PlanContext,
): Promise<Table | undefined> {
  const format = findTableFormat(trackedFormatOf(record) ?? '');
  if (!format) return undefined;
  const { parameters, storage } = record;
  if (format.name === 'iceberg' && parameters?.has(METADATA_LOCATION))
    return resolveIceberg(place.name, () => loadIceberg(record, place, context), request, context);
  const keeper = parameters?.get('iceberg.catalog');
  const location = naming(place.name, () => {
    // The newest metadata file in the folder may be one that its catalog never took.
    if (keeper && !/^(hadoop\.(tables|catalog)|location_based_table)$/.test(keeper))
      unsupported(`it is kept by the Iceberg catalog ${keeper}`);
    // Spark gives a Delta table a placeholder for a location.
    const path = [...(storage?.serde?.parameters ?? [])].find(([key]) => key.toLowerCase() === 'path')?.[1];
    return locationOf(path ?? storage?.location).replace(/\/+$/, '');
  });
  return (await format.load()).resolveAt({ ...place, location }, request, context);
}
