import type { Table } from '../../contracts/connector.ts';
import { isLocal, isOnHdfs } from '../../storage/locations.ts';
import type { DataFile, TableSnapshot } from '../table-snapshot.ts';
import { planScan } from './plan-scan.ts';

/** What the planner sees of any table of files. */
export function tableOfSnapshot<File extends DataFile>(snapshot: TableSnapshot<File>): Table {
  const { name, columns, estimatedRows, locations, pathColumns, inspectedFiles: files = [] } = snapshot;
  const format = files[0]?.format;
  return {
    name,
    columns,
    estimatedRows,
    readsInPlace: !snapshot.isPartitioned && locations.every(isLocal),
    isOnHdfs: locations.some(isOnHdfs),
    mayPruneBy: (path) => !format || !snapshot.isStoredAsIs(path[0]) || Boolean(format.isClusteredBy?.(files, path)),
    guessDistinct(column) {
      const fromPath = pathColumns.find(({ name }) => name === column);
      return fromPath ? new Set(fromPath.values).size : format?.guessDistinct?.(files, column);
    },
    positionOf: (column, value) => format?.positionOf?.(files, column, value),
    planScan: (request, context) => planScan(snapshot, request, context),
  };
}
