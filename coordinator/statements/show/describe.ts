import { displayLocation } from '../../../connectors/index.ts';
import { withoutPasswords } from '../../access/secrets.ts';
import { allColumnsOf, type ColumnDefinition } from '../../catalog/definitions.ts';
import { icebergCatalogAt, isTracked } from '../../catalog/iceberg-tables.ts';
import { locate, relationAt } from '../../catalog/locate.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import type { Command, DdlContext, Outcome } from '../context.ts';
import { indexOfColumn } from '../ddl/columns.ts';
import { type Described, findDescribed } from '../ddl/described.ts';
import { requireDatabase } from '../ddl/names.ts';
import { columnsOfQuery } from '../subqueries.ts';
import { formatKeyword, hiveTypeOf } from './hive-types.ts';

type Line = readonly [name: string, type?: string | undefined, comment?: string | undefined];

function asResult(lines: readonly Line[]): Outcome {
  const rows = lines.map(([name, type = '', comment = '']) => [name, type, comment]);
  return { query: rowsAsQuery(textColumns('name', 'type', 'comment'), rows) };
}

function columnLines(columns: readonly ColumnDefinition[], { settings }: DdlContext): Line[] {
  const spell = (type: string): string =>
    settings.dialect === 'impala' ? hiveTypeOf(type, (words) => words.toLowerCase()) : type;
  return columns.map(({ name, type, comment }) => [name, spell(type), comment]);
}

/** The sections and labels are Hive's, which scripts look for. */
function detailLines({ path, relation, partitioning = [] }: Described, ddl: DdlContext): Line[] {
  const section = (title: string, lines: readonly Line[]): Line[] =>
    lines.length > 0 ? [[''], [`# ${title}`], ...lines] : [];
  const labelled = (values: Readonly<Record<string, unknown>>): Line[] =>
    Object.entries(values).flatMap(([label, value]): Line[] =>
      value === undefined || value === '' ? [] : [[`${label}:`, String(value)]],
    );
  const common = { Database: path.at(-2), Comment: relation.comment, CreateTime: relation.created };
  const parameters = section('Table Parameters', Object.entries(relation.properties));
  if (relation.kind === 'view') {
    const view = { 'View Original Text': withoutPasswords(relation.sql), Dialect: relation.dialect };
    return [
      ...section('Detailed Table Information', labelled({ ...common, 'Table Type': 'VIRTUAL_VIEW' })),
      ...parameters,
      ...section('View Information', labelled(view)),
    ];
  }
  const { location, isExternal, statistics, format } = relation;
  const details = {
    Location: displayLocation(location),
    'Table Type': isExternal ? 'EXTERNAL_TABLE' : 'MANAGED_TABLE',
  };
  return [
    ...section('Partition Information', columnLines(relation.partitionColumns, ddl)),
    ...section(
      'Partition Transform Information',
      partitioning.map(({ column, transform }) => [column, transform.toUpperCase()]),
    ),
    ...section('Detailed Table Information', labelled({ ...common, ...details, numRows: statistics?.rows })),
    ...parameters,
    ...section('Storage Information', labelled({ Format: formatKeyword(format) })),
  ];
}

export const describeDatabase: Command<'describeDatabase'> = async ({ name }, ddl) => {
  const database = await requireDatabase(name, ddl);
  const row = [name, displayLocation(ddl.tables.folderOf(database)), database.comment ?? ''];
  return { query: rowsAsQuery(textColumns('name', 'location', 'comment'), [row]) };
};

export const describeFormatted: Command<'describeFormatted'> = async ({ path }, ddl) => {
  const described = await findDescribed(path, ddl);
  const columns = columnLines(described.relation.columns, ddl);
  return asResult([['# col_name', 'data_type', 'comment'], ...columns, ...detailLines(described, ddl)]);
};

/** Gives name, type and comment, as Impala does. */
export const describe: Command<'describe'> = async ({ path, query }, ddl) => {
  const place = path && path[0]?.toLowerCase() !== 'dfs' ? await locate(path, ddl) : undefined;
  const recorded = place?.kind === 'own' ? await relationAt(place, ddl) : undefined;
  const hasOwnColumns = path && place && (isTracked(recorded) || (await icebergCatalogAt(place, ddl))?.names);
  const relation = hasOwnColumns ? (await findDescribed(path, ddl)).relation : recorded;
  if (relation?.kind === 'table') return asResult(columnLines(allColumnsOf(relation), ddl));
  const commented = relation?.columns ?? [];
  const commentOf = (name: string): string | undefined => commented[indexOfColumn(commented, name)]?.comment;
  const columns = (await columnsOfQuery(query, ddl)).map((column) => ({ ...column, comment: commentOf(column.name) }));
  return asResult(columnLines(columns, ddl));
};
