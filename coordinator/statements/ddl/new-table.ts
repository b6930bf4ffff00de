import { type Column, invalid, quoteText, SpringbokError } from '../../../base/index.ts';
import { findTableFormat, type Properties, storedAs, storedFormatOf } from '../../../connectors/index.ts';
import { withCaching } from '../../catalog/caching.ts';
import type { ColumnDefinition, TableDefinition } from '../../catalog/definitions.ts';
import { locate, relationAt } from '../../catalog/locate.ts';
import type { TableClauses } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { columnsOfQuery } from '../subqueries.ts';
import { checkColumnNames, checkPartitionColumns, indexOfColumn, withStoredTypes } from './columns.ts';
import { relationInSource } from './described.ts';
import { sqlOfPlace } from './names.ts';

export type TableShape = Pick<TableDefinition, 'columns' | 'partitionColumns' | 'format' | 'properties' | 'comment'>;

type Ownership = Pick<TableDefinition, 'properties' | 'isExternal'>;
type Origin = Pick<TableShape, 'columns'> & Partial<TableShape>;

function columnsOfFiles(format: string, location: string, withPartitions: boolean, ddl: DdlContext): Promise<Column[]> {
  const reader = storedAs(format).format.functions?.[0] ?? invalid('A text table needs a list of its columns');
  const query = `FROM ${reader}(${quoteText(location)}, hive_partitioning => ${withPartitions})`;
  return columnsOfQuery(query, ddl, 'standard');
}

/** Where the columns come from. */
export async function originOf(clauses: TableClauses, ddl: DdlContext): Promise<Origin> {
  const { columns, like, query, location, format = 'parquet' } = clauses;
  if (columns) return { columns };
  if (query) return { columns: await columnsOfQuery(query, ddl) };
  if (like && 'parquet' in like) return { columns: await columnsOfFiles('parquet', like.parquet, false, ddl) };
  if (like) {
    const place = await locate(like.table, ddl);
    const model = place.kind === 'own' ? await relationAt(place, ddl) : await relationInSource(place, ddl);
    return model?.kind === 'table' && !findTableFormat(model.format.name)
      ? model
      : { columns: await columnsOfQuery(`FROM ${sqlOfPlace(place)}`, ddl, 'standard') };
  }
  if (location === undefined)
    invalid('A new table needs a list of columns, LIKE, AS and a query, or the LOCATION of its files');
  const stored = await columnsOfFiles(format, location, false, ddl);
  const all = await columnsOfFiles(format, location, true, ddl);
  return { columns: stored, partitionColumns: all.slice(stored.length) };
}

/** Gives the stored columns, and the partition columns. */
function splitColumns(origin: Origin, clauses: TableClauses): [ColumnDefinition[], ColumnDefinition[]] {
  const { partitionedBy, query, columns } = clauses;
  if (!partitionedBy) return [origin.columns, origin.partitionColumns ?? []];
  const all = [...origin.columns, ...(origin.partitionColumns ?? [])];
  const partitionColumns = partitionedBy.map((column) => {
    if (typeof column !== 'string' && 'transform' in column)
      invalid('Only an Iceberg table is partitioned by a SPEC or a transform. Add STORED AS ICEBERG');
    const name = typeof column === 'string' ? column : column.name;
    const given = all[indexOfColumn(all, name)];
    if (!given && (query || typeof column === 'string'))
      invalid(`The partition column ${name} is not among the columns`);
    if (typeof column === 'string') return given as ColumnDefinition;
    if (given && columns) invalid(`${name} has a type in PARTITIONED BY, so leave it out of the other columns`);
    return column;
  });
  return [all.filter(({ name }) => indexOfColumn(partitionColumns, name) < 0), partitionColumns];
}

/** A statement that declares the columns of files which it does not describe is Hive's, and those files are text. */
function defaultFormat({ location, columns, query }: TableClauses, ddl: DdlContext): 'text' | 'parquet' {
  return location !== undefined && (columns || (query && ddl.settings.dialect === 'impala')) ? 'text' : 'parquet';
}

/** Also gives the names of all columns in the order that the query has them. */
export async function shapeOf(clauses: TableClauses, ddl: DdlContext): Promise<{ shape: TableShape; order: string[] }> {
  const origin = await originOf(clauses, ddl);
  checkColumnNames(origin.columns);
  const [stored, partitioning] = splitColumns(origin, clauses);
  if (stored.length === 0) invalid('A table needs a column besides its partition columns');
  checkColumnNames([...stored, ...partitioning]);
  const typed = await withStoredTypes([...stored, ...partitioning], ddl);
  const partitionColumns = typed.slice(stored.length);
  checkPartitionColumns(partitionColumns);
  const inherited = withCaching(origin.properties ?? {}, {}, clauses.cached);
  const properties = { ...inherited, ...clauses.properties };
  if (properties['avro.schema.url'] !== undefined && !clauses.columns) {
    throw new SpringbokError('UNSUPPORTED', 'avro.schema.url is not read. List the columns, or give only the LOCATION');
  }
  const format = storedFormatOf(clauses.format ?? origin.format?.name ?? defaultFormat(clauses, ddl), properties);
  await storedAs(format.name).checkColumns?.(format, stored);
  const comment = clauses.comment ?? origin.comment;
  return {
    shape: { columns: typed.slice(0, stored.length), partitionColumns, format, properties, comment },
    order: origin.columns.map(({ name }) => name),
  };
}

/** Takes the properties that say whose the files are out of the others. */
export function takeOwnership(properties: Properties, isExternal: boolean): Ownership {
  const flag = (name: string): boolean | undefined => {
    const value = Object.entries(properties).find(([key]) => key.toLowerCase() === name)?.[1];
    if (value !== undefined && !/^(true|false)$/i.test(value)) invalid(`The property ${name} is TRUE or FALSE`);
    return value === undefined ? undefined : value.toLowerCase() === 'true';
  };
  const purges = flag('external.table.purge');
  const others = Object.entries(properties).filter(([key]) => !/^external(\.table\.purge)?$/i.test(key));
  return {
    properties: Object.fromEntries(others),
    isExternal: purges === undefined ? (flag('external') ?? isExternal) : !purges,
  };
}
