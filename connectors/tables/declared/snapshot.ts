import { type Column, emptySelect, parseType, rewriteScalarsSql, sizedCache } from '../../../base/index.ts';
import type { ResolveRequest, ScanRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { columnsIn } from '../../contracts/filter.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { PathColumn, PathValue } from '../partition-values.ts';
import { withOpenedFolders } from '../scan/opened-folders.ts';
import { tableOfSnapshot } from '../scan/plan-scan.ts';
import type { FileInputs, TableSnapshot } from '../table-snapshot.ts';
import { conversionSql } from './conversion.ts';
import type { DeclaredColumn, DeclaredTable } from './declared-table.ts';
import { listPartitions, type Partition } from './partitions.ts';
import { estimateRows, inspectPartitions, readerOfStored, type StoredFile, tryInspecting } from './stored-files.ts';

/** The name under which a row's file is known, as in Hive. */
export const FILE_COLUMN: Column = { name: 'input__file__name', type: 'VARCHAR' };
/** A statement that only binds a larger table should not wait for all its footers. */
const MAX_FILES_FOR_STATISTICS = 100;

/** A table's partitions. Their values are known, and their files need not be until a scan keeps them. */
export interface PartitionList
  extends Pick<TableSnapshot<StoredFile>, 'estimatedRows' | 'locations' | 'inspectedFiles'> {
  /** The values of each partition, in the partitions' order. */
  readonly values: ReadonlyArray<readonly PathValue[]>;
  load(indexes: readonly number[], context: PlanContext): Promise<Partition[]>;
}

const spellings = sizedCache<readonly Column[]>(4 << 20);

/** The columns with their types spelled as the kernel prints them, which is how files' types are known. */
export async function respellTypes(
  columns: readonly DeclaredColumn[],
  context: PlanContext,
): Promise<DeclaredColumn[]> {
  if (columns.length === 0) return [];
  const sql = emptySelect(columns);
  const described = spellings.get(sql) ?? (await context.kernel.describe(sql, context.statement));
  spellings.set(sql, described, { size: sql.length });
  return columns.map((column, position) => ({ ...column, type: (described[position] as Column).type }));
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

/** Lists the table's files now. A scan opens only the files of the partitions that it keeps. */
export async function resolveDeclared(
  declared: DeclaredTable,
  request: ResolveRequest,
  given: PlanContext,
): Promise<Table> {
  const { partitions, ...columns } = await listDeclared(declared, given);
  return tableOfSnapshot(await snapshotOfListed({ ...declared, ...columns }, partitions, request, given));
}

/** The table's types must be spelled as the kernel prints them. */
export async function snapshotOfListed(
  table: DeclaredTable,
  partitions: readonly Partition[],
  request: ResolveRequest,
  given: PlanContext,
): Promise<TableSnapshot<StoredFile>> {
  const context = withOpenedFolders(given, table.openedFolders);
  const locations = partitions.flatMap(({ files }) => files.map(({ location }) => location));
  // Every scan of a table without partitions opens all its files, so the planner may as well know their statistics.
  const isWorthInspecting =
    table.partitionColumns.length === 0 &&
    locations.length <= MAX_FILES_FOR_STATISTICS &&
    (await readerOfStored(table.format)).hasStatistics;
  const inspectedFiles = isWorthInspecting ? await tryInspecting(partitions, table.columns, context) : undefined;
  const list: PartitionList = {
    locations,
    inspectedFiles,
    estimatedRows: inspectedFiles ? countedRows(inspectedFiles) : await estimateRows(partitions, table, context),
    values: partitions.map(({ values }) => values),
    load: async (indexes) => indexes.map((index) => partitions[index] as Partition),
  };
  return snapshotOf(table, list, request);
}

function countedRows(files: readonly StoredFile[]): number {
  return files.reduce((sum, { format, schema }) => sum + (format.hasStatistics ? schema.estimatedRows : 0), 0);
}

/** The table's types must be spelled as the kernel prints them. */
export function tableOfDeclared(table: DeclaredTable, list: PartitionList, request: ResolveRequest): Table {
  return tableOfSnapshot(snapshotOf(table, list, request));
}

/** The columns that a table has only for a statement that names them. */
export function virtualColumnsOf({ columns, partitionColumns }: DeclaredTable): Column[] {
  return [...columns, ...partitionColumns].some(({ name }) => name.toLowerCase() === FILE_COLUMN.name)
    ? []
    : [FILE_COLUMN];
}

export function pathColumnsOf(columns: readonly Column[], partitions: PartitionList['values']): PathColumn[] {
  return columns.map((column, at) => ({ ...column, values: partitions.map((own) => own[at] ?? null) }));
}

function snapshotOf(table: DeclaredTable, list: PartitionList, request: ResolveRequest): TableSnapshot<StoredFile> {
  const { name, partitionColumns, openedFolders } = table;
  const { values, estimatedRows, locations, inspectedFiles } = list;
  const declared = new Map(table.columns.map((column) => [column.name, column]));
  const columns = [...table.columns, ...partitionColumns].map(({ name, type }) => ({ name, type }));
  return {
    name,
    columns: [...columns, ...virtualColumnsOf(table).filter((column) => request.mentionedNames.has(column.name))],
    estimatedRows,
    locations,
    isPartitioned: partitionColumns.length > 0,
    partitionCount: values.length,
    pathColumns: pathColumnsOf(partitionColumns, values),
    inspectedFiles,
    openedFolders,
    async filesOf(kept, scan, context) {
      const { partitions, files } = await loadPartitions(table, list, kept, scan, context);
      const formats = [...new Set(partitions.map(({ format }) => format.name))];
      const notes = [
        ...(formats.length > 0 ? [`format: ${formats.join(', ')}`] : []),
        ...(partitionColumns.length > 0 ? [`partitions: ${partitions.length} of ${values.length}`] : []),
        `files: ${files.length}`,
      ];
      return { files, notes };
    },
    // A file's statistics are of its values with their padding.
    isStoredAsIs: (column) => declared.has(column) && !declared.get(column)?.isPadded,
    columnSql(column, own, file, inputs) {
      const stored = declared.get(column.name);
      // A partition column takes the partition's value even if the file has a column of its name, as in Hive.
      return stored ? storedSql(stored, own, file, inputs) : inputs.fromPath(column);
    },
    pathValue(file, column) {
      const position = partitionColumns.findIndex(({ name }) => name === column);
      return position < 0 ? file.shown : (file.values[position] ?? null);
    },
  };
}

/** Loads and inspects partitions, and under a limit only the first that hold enough rows. */
async function loadPartitions(
  { columns, partitionColumns, openedFolders }: DeclaredTable,
  { load, inspectedFiles }: PartitionList,
  kept: readonly number[],
  { limit, filters }: ScanRequest,
  context: PlanContext,
): Promise<{ partitions: Partition[]; files: StoredFile[] }> {
  const isPartitionColumn = (name: string): boolean => partitionColumns.some((column) => column.name === name);
  const keepsEveryRow = filters.flatMap(columnsIn).every(isPartitionColumn);
  let missingRows = limit?.orderBy.length === 0 && keepsEveryRow ? limit.rows : Infinity;
  let partitions: Partition[] = [];
  let files: StoredFile[] = [];
  const firstCount = missingRows === Infinity ? kept.length : 1;
  for (let start = 0, count = firstCount; start < kept.length && missingRows > 0; start += count, count *= 8) {
    const loaded = await load(kept.slice(start, start + count), context);
    // Only a table of one partition has been inspected already.
    const inspected =
      inspectedFiles ?? (await inspectPartitions(loaded, columns, withOpenedFolders(context, openedFolders)));
    missingRows -= countedRows(inspected);
    [partitions, files] = [partitions.concat(loaded), files.concat(inspected)];
  }
  return { partitions, files };
}

/** A declared column from a file's own, which may be missing or of another type. */
function storedSql(column: DeclaredColumn, own: Column | undefined, file: StoredFile, inputs: FileInputs): string {
  const { name, type, hasDefault, isPadded, paddedScalars } = column;
  if (hasDefault && (!own || file.isText)) {
    const problem = `it may lack column '${name}', whose default value is not supported`;
    throw cannotRead('UNSUPPORTED', file.file.location, problem);
  }
  if (!own) return `CAST(NULL AS ${type})`;
  let value = inputs.stored(own);
  if (own.type !== type) {
    const { isText, schema } = file;
    const fileSql = inputs.fromPath(FILE_COLUMN);
    value = conversionSql(value, own.type, type, { column: name, fileSql, isText, writerZone: schema.writerZone });
  }
  if (!isPadded) return value;
  return rewriteScalarsSql(value, parseType(type), (text, _, at) =>
    (paddedScalars?.[at] ?? true) ? `rtrim(${text}, ' ')` : text,
  );
}
