import { type Column, emptySelect } from '../../../base/index.ts';
import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { isLocal } from '../../storage/index.ts';
import { isOnHdfs } from '../scan/locality.ts';
import type { PartitionedTable } from './choose-files.ts';
import type { DeclaredColumn, DeclaredTable } from './declared-table.ts';
import { estimateRows } from './estimate.ts';
import { withOpenedFolders } from './opened-folders.ts';
import { listPartitions, type Partition } from './partitions.ts';
import { planScan } from './plan-scan.ts';
import { FILE_COLUMN } from './reading.ts';

/** The columns with their types spelled as the kernel prints them, which is how files' types are known. */
export async function respellTypes(
  columns: readonly DeclaredColumn[],
  context: PlanContext,
): Promise<DeclaredColumn[]> {
  if (columns.length === 0) return [];
  const sql = emptySelect(columns);
  const describe = (): Promise<Column[]> => context.kernel.describe(sql, context.statement);
  const described = await (context.snapshot?.once(sql, describe) ?? describe());
  return columns.map((column, position) => ({ ...column, type: (described[position] as Column).type }));
}

export function visibleColumns({ columns, partitionColumns }: PartitionedTable, request: ResolveRequest): Column[] {
  const all = [...columns, ...partitionColumns].map(({ name, type }) => ({ name, type }));
  const isTaken = all.some(({ name }) => name.toLowerCase() === FILE_COLUMN.name);
  return request.mentionedNames.has(FILE_COLUMN.name) && !isTaken ? [...all, FILE_COLUMN] : all;
}

interface ListedTable extends Pick<DeclaredTable, 'columns' | 'partitionColumns'> {
  readonly partitions: readonly Partition[];
}

/** A query's snapshot keeps the listing, so asking again gives the same. */
export async function listDeclared(declared: DeclaredTable, context: PlanContext): Promise<ListedTable> {
  const [columns, partitionColumns] = await Promise.all([
    respellTypes(declared.columns, context),
    respellTypes(declared.partitionColumns, context),
  ]);
  return { columns, partitionColumns, partitions: await listPartitions({ ...declared, partitionColumns }, context) };
}

/** Lists the table's files now. Only those of the partitions that a scan keeps are opened. */
export async function resolveDeclared(
  declared: DeclaredTable,
  request: ResolveRequest,
  context: PlanContext,
): Promise<Table> {
  const { columns, partitionColumns, partitions } = await listDeclared(declared, context);
  const table: PartitionedTable = {
    columns,
    partitionColumns,
    openedFolders: declared.openedFolders,
    values: partitions.map(({ values }) => values),
    load: async (indexes) => indexes.map((index) => partitions[index] as Partition),
  };
  const files = partitions.flatMap((partition) => partition.files);
  return {
    name: declared.name,
    columns: visibleColumns(table, request),
    estimatedRows: await estimateRows(
      partitions,
      { ...declared, columns },
      withOpenedFolders(context, declared.openedFolders),
    ),
    readsInPlace: partitionColumns.length === 0 && files.every(({ location }) => isLocal(location)),
    isOnHdfs: files.some(({ location }) => isOnHdfs(location)),
    planScan: (scan, scanContext) => planScan(table, scan, scanContext),
  };
}
