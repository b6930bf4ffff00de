import type { Column } from '../../../base/index.ts';
import { displayLocation } from '../../../connectors/storage/index.ts';
import { type DeclaredTable, listPartitions, type Partition } from '../../../connectors/tables/declared/index.ts';
import { bytesOf } from '../../analyzer/stored-table.ts';
import { allColumnsOf, type TableDefinition } from '../../catalog/definitions.ts';
import type { OwnPlace } from '../../catalog/locate.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { rowsAsQuery } from '../../sql/rows-as-query.ts';
import { textColumns } from '../../sql/text-columns.ts';
import { listTable } from '../ddl/change-table.ts';
import { indexOfColumn } from '../ddl/columns.ts';
import { type DdlContext, invalid } from '../ddl/context.ts';
import { readPartitionSpec, selectorOf, selects } from '../ddl/partitions.ts';
import { countedRows } from '../ddl/statistics.ts';
import { findDescribed } from './described.ts';
import { hiveTypeOf } from './hive-types.ts';
import { FORMAT_WORDS } from './show-create.ts';

const counts = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'BIGINT' }));
/** As Impala shows it. */
const UNKNOWN = -1;

async function findTable(
  path: readonly string[],
  ddl: DdlContext,
): Promise<{ table: TableDefinition; declared: DeclaredTable; place: OwnPlace | undefined }> {
  const { relation, declared, place } = await findDescribed(path, ddl);
  return relation.kind === 'table' && declared
    ? { table: relation, declared, place }
    : invalid(`${path.join('.')} is a view, not a table`);
}

async function readPartitions(
  reader: TokenReader,
  ddl: DdlContext,
  path = reader.path(),
): Promise<{ table: TableDefinition; partitions: Partition[] }> {
  const spec = reader.accept('PARTITION') ? readPartitionSpec(reader) : [];
  reader.end();
  const { table, declared, place } = await findTable(path, ddl);
  const selector = await selectorOf(spec, table, ddl);
  const listed = await (place ? listTable({ place, relation: table }, ddl) : listPartitions(declared, ddl.context));
  const empty = table.partitions
    .filter(({ values }) => !listed.some((other) => selects(values, other.values)))
    .map(({ values }) => ({ values, location: '', format: table.format, files: [] }));
  return { table, partitions: [...listed, ...empty].filter(({ values }) => selects(selector, values)) };
}

/** What follows SHOW PARTITIONS or SHOW TABLE STATS. */
export async function partitionsQuery(reader: TokenReader, needsPartitions: boolean, ddl: DdlContext): Promise<string> {
  const { table, partitions } = await readPartitions(reader, ddl);
  const { partitionColumns, statistics } = table;
  if (needsPartitions && partitionColumns.length === 0)
    invalid(`${table.name} is not partitioned. SHOW TABLE STATS lists its size`);
  const rows = partitions.map((partition) => {
    const { values, files, format, location } = partition;
    const bytes = bytesOf([partition]);
    const count = countedRows(statistics, values, bytes) ?? UNKNOWN;
    return [
      ...values,
      count,
      files.length,
      bytes,
      FORMAT_WORDS[format.name],
      location ? displayLocation(location) : null,
    ];
  });
  const own = [...counts('#rows', '#files', 'size'), ...textColumns('format', 'location')].map((column) =>
    indexOfColumn(partitionColumns, column.name) < 0 ? column : { ...column, name: `#${column.name}` },
  );
  const order = partitionColumns.map((_, position) => position + 1).join(', ');
  return `FROM (${rowsAsQuery([...partitionColumns, ...own], rows)})${order && ` ORDER BY ${order}`}`;
}

export async function tableFilesQuery(reader: TokenReader, path: string[], ddl: DdlContext): Promise<string> {
  const { table, partitions } = await readPartitions(reader, ddl, path);
  const rows = partitions.flatMap(({ files, values }) => {
    const partition = table.partitionColumns.map(({ name }, at) => `${name}=${values[at] ?? 'NULL'}`).join('/');
    return files.map(({ location, size }) => [displayLocation(location), size, partition]);
  });
  return rowsAsQuery([...textColumns('path'), ...counts('size'), ...textColumns('partition')], rows);
}

/** What follows SHOW COLUMN STATS. */
export async function columnStatisticsQuery(reader: TokenReader, ddl: DdlContext): Promise<string> {
  const path = reader.path();
  reader.end();
  const { table } = await findTable(path, ddl);
  const counted = table.statistics?.columns ?? [];
  const rows = allColumnsOf(table).map(({ name, type }) => {
    const { distinct = UNKNOWN, nulls = UNKNOWN } = counted[indexOfColumn(counted, name)] ?? {};
    return [name, hiveTypeOf(type), distinct, nulls];
  });
  return rowsAsQuery([...textColumns('column', 'type'), ...counts('#distinct values', '#nulls')], rows);
}
