import { type Column, invalid } from '../../../base/index.ts';
import {
  type DeclaredTable,
  displayLocation,
  listFiles,
  listPartitions,
  type Partition,
  storageKeyword,
} from '../../../connectors/index.ts';
import { bytesOf } from '../../analyzer/stored-table.ts';
import { allColumnsOf, type Statistics, type TableDefinition } from '../../catalog/definitions.ts';
import { locate, relationAt } from '../../catalog/locate.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import type { Command, DdlContext, Outcome } from '../context.ts';
import { listTable } from '../ddl/change-table.ts';
import { indexOfColumn } from '../ddl/columns.ts';
import { type Described, findDescribed } from '../ddl/described.ts';
import { selectorOf, selects } from '../ddl/partitions.ts';
import { hiveTypeOf } from './hive-types.ts';

type DescribedTable = Described & { readonly relation: TableDefinition; readonly declared: DeclaredTable };

export const counts = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'BIGINT' }));
/** As Impala shows it. */
const UNKNOWN = -1;

async function findTable(path: readonly string[], ddl: DdlContext): Promise<DescribedTable> {
  const described = await findDescribed(path, ddl);
  return described.declared ? (described as DescribedTable) : invalid(`${path.join('.')} is a view, not a table`);
}

async function findPartitions(
  { path, partition: spec }: Statement<'showPartitions' | 'showFiles'>,
  ddl: DdlContext,
): Promise<{ table: TableDefinition; partitions: Partition[] }> {
  const { relation: table, declared, place } = await findTable(path, ddl);
  const selector = await selectorOf(spec, table, ddl);
  const listed = await (place ? listTable({ place, relation: table }, ddl) : listPartitions(declared, ddl.context));
  const empty = table.partitions
    .filter(({ values }) => !listed.some((other) => selects(values, other.values)))
    .map(({ values }) => ({ values, location: '', format: table.format, files: [] }));
  return { table, partitions: [...listed, ...empty].filter(({ values }) => selects(selector, values)) };
}

/** The count of a partition's rows, while its files have the size that they had when it was made. */
function countedRows(statistics: Statistics | undefined, { values }: Partition, bytes: number): number | undefined {
  if (statistics && bytes === 0) return 0;
  return statistics?.partitions.find((one) => one.bytes === bytes && selects(values, one.values))?.rows;
}

export const showPartitions: Command<'showPartitions'> = async (statement, ddl) => {
  const { table, partitions } = await findPartitions(statement, ddl);
  const { partitionColumns, statistics } = table;
  if (statement.needsPartitions && partitionColumns.length === 0)
    invalid(`${table.name} is not partitioned. SHOW TABLE STATS lists its size`);
  const rows = partitions.map((partition) => {
    const { values, files, format, location } = partition;
    const bytes = bytesOf([partition]);
    const count = countedRows(statistics, partition, bytes) ?? UNKNOWN;
    const folder = location ? displayLocation(location) : null;
    return [...values, count, files.length, bytes, storageKeyword(format.name), folder];
  });
  const own = [...counts('#rows', '#files', 'size'), ...textColumns('format', 'location')].map((column) =>
    indexOfColumn(partitionColumns, column.name) < 0 ? column : { ...column, name: `#${column.name}` },
  );
  const order = partitionColumns.map((_, position) => position + 1).join(', ');
  return { query: `FROM (${rowsAsQuery([...partitionColumns, ...own], rows)})${order && ` ORDER BY ${order}`}` };
};

async function showFolder(location: string, { context }: DdlContext): Promise<Outcome> {
  const columns = [...textColumns('name', 'kind'), ...counts('size'), { name: 'modified', type: 'TIMESTAMPTZ' }];
  const rows = (await listFiles(location, context)).map(({ name, kind, size, modified }) => [
    name,
    kind,
    kind === 'file' ? size : null,
    modified === undefined ? null : new Date(modified),
  ]);
  return { query: rowsAsQuery(columns, rows) };
}

/** Of a table, or else of a folder. */
export const showFiles: Command<'showFiles'> = async (statement, ddl) => {
  const { path, location, partition: spec } = statement;
  const place = path.length > 0 && path[0]?.toLowerCase() !== 'dfs' ? await locate(path, ddl) : undefined;
  const isTable = place && (path.length > 1 || place.kind === 'source' || (await relationAt(place, ddl)));
  if (!isTable && spec.length === 0) return showFolder(location, ddl);
  const { table, partitions } = await findPartitions(statement, ddl);
  const rows = partitions.flatMap(({ files, values }) => {
    const partition = table.partitionColumns.map(({ name }, at) => `${name}=${values[at] ?? 'NULL'}`).join('/');
    return files.map(({ location, size }) => [displayLocation(location), size, partition]);
  });
  return { query: rowsAsQuery([...textColumns('path'), ...counts('size'), ...textColumns('partition')], rows) };
};

export const showColumnStats: Command<'showColumnStats'> = async ({ path }, ddl) => {
  const { relation: table } = await findTable(path, ddl);
  const counted = table.statistics?.columns ?? [];
  const rows = allColumnsOf(table).map(({ name, type }) => {
    const { distinct = UNKNOWN, nulls = UNKNOWN } = counted[indexOfColumn(counted, name)] ?? {};
    return [name, hiveTypeOf(type), distinct, nulls];
  });
  return { query: rowsAsQuery([...textColumns('column', 'type'), ...counts('#distinct values', '#nulls')], rows) };
};
