import { SpringbokError } from '../../../base/index.ts';
import { isLineFormat } from '../../../connectors/tables/declared/declared-table.ts';
import { allColumnsOf, type ColumnDefinition, type TableDefinition } from '../../catalog/definitions.ts';
import { showPlace } from '../../catalog/locate.ts';
import type { Found } from '../../catalog/table-target.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { changeTable, hasFilesNow } from './change-table.ts';
import { checkColumnNames, indexOfColumn, readColumn, withStoredTypes } from './columns.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';

// No file is rewritten. So a change is refused if the files that are there would then give a column other values.

type Change = (table: TableDefinition, hasFiles: boolean) => ColumnDefinition[];

const isByPosition = ({ format }: TableDefinition): boolean => isLineFormat(format.name);

function refuseWithFiles(reason: string): never {
  const remedy = 'Use a view, or CREATE OR REPLACE TABLE ... AS SELECT';
  throw new SpringbokError('UNSUPPORTED', `${reason}. ${remedy}`);
}

function positionOf(name: string, table: TableDefinition): number {
  if (indexOfColumn(table.partitionColumns, name) >= 0)
    invalid(`${name} is a partition column, which cannot be changed`);
  const position = indexOfColumn(table.columns, name);
  if (position < 0) throw new SpringbokError('NOT_FOUND', `${table.name} has no column named ${name}`);
  return position;
}

function changeOne(name: string, to: Partial<ColumnDefinition>): Change {
  return (table, hasFiles) => {
    const position = positionOf(name, table);
    if (hasFiles && !isByPosition(table) && (to.name ?? name).toLowerCase() !== name.toLowerCase()) {
      refuseWithFiles(`The files hold ${name} under that name, so it would be NULL under another`);
    }
    const old = table.columns[position] as ColumnDefinition;
    return table.columns.with(position, { ...old, ...to, comment: to.comment ?? old.comment });
  };
}

function replaceAll(columns: ColumnDefinition[]): Change {
  return (table, hasFiles) => {
    const moved = columns.find(({ name }, position) => ![-1, position].includes(indexOfColumn(table.columns, name)));
    if (moved && hasFiles && isByPosition(table))
      refuseWithFiles(`Text files hold columns by position, so ${moved.name} would take the values of another`);
    return columns;
  };
}

async function readChange(reader: TokenReader, ddl: DdlContext): Promise<Change> {
  const readColumns = (): Promise<ColumnDefinition[]> =>
    withStoredTypes(reader.sees('(') ? reader.list(() => readColumn(reader)) : [readColumn(reader)], ddl);
  const verb =
    reader.accept('ADD', 'REPLACE', 'DROP', 'CHANGE', 'RENAME', 'ALTER') ??
    reader.expected('RENAME, ADD, DROP, CHANGE, REPLACE or SET');
  const isLenientFirst = reader.accept('IF NOT EXISTS');
  reader.accept('COLUMNS', 'COLUMN');
  const isLenient = isLenientFirst ?? reader.accept('IF NOT EXISTS', 'IF EXISTS');
  if (verb === 'ADD' || verb === 'REPLACE') {
    const columns = await readColumns();
    if (verb === 'REPLACE') return replaceAll(columns);
    return (table) => [
      ...table.columns,
      ...columns.filter(({ name }) => !isLenient || indexOfColumn(allColumnsOf(table), name) < 0),
    ];
  }
  const name = reader.name("a column's name");
  if (verb === 'CHANGE') return changeOne(name, (await readColumns())[0] ?? {});
  if (verb === 'RENAME') {
    reader.expect('TO');
    return changeOne(name, { name: reader.name("a column's name") });
  }
  if (verb === 'ALTER') {
    reader.expect('TYPE', 'SET DATA TYPE', 'SET TYPE');
    const [{ type } = { type: '' }] = await withStoredTypes([{ name, type: reader.type() }], ddl);
    return changeOne(name, { type });
  }
  return (table, hasFiles) => {
    if (isLenient && indexOfColumn(allColumnsOf(table), name) < 0) return table.columns;
    const position = positionOf(name, table);
    if (table.columns.length === 1) invalid("A table's last column cannot be dropped");
    if (hasFiles && isByPosition(table))
      refuseWithFiles(`Text files hold columns by position, so another would take the values of ${name}`);
    return table.columns.toSpliced(position, 1);
  };
}

export async function alterColumns(
  reader: TokenReader,
  found: Found<TableDefinition>,
  ddl: DdlContext,
): Promise<Outcome> {
  const change = await readChange(reader, ddl);
  reader.accept('CASCADE', 'RESTRICT');
  reader.end();
  await changeTable(found, ddl, hasFilesNow, (table, hasFiles) => {
    const columns = change(table, hasFiles);
    checkColumnNames([...columns, ...table.partitionColumns]);
    const wasDropped = hasFiles && !isByPosition(table) ? table.droppedColumns : [];
    const revived = columns.find(({ name }) => wasDropped.includes(name.toLowerCase()));
    if (revived)
      refuseWithFiles(
        `The files of ${showPlace(found.place)} still hold the values of the dropped column ${revived.name}`,
      );
    const dropped = table.columns.filter(({ name }) => indexOfColumn(columns, name) < 0);
    table.droppedColumns = hasFiles ? [...wasDropped, ...dropped.map(({ name }) => name.toLowerCase())] : [];
    table.columns = columns;
  });
  return {};
}
