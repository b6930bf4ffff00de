import { invalid, SpringbokError } from '../../../base/index.ts';
import { isLineFormat } from '../../../connectors/index.ts';
import { allColumnsOf, type ColumnDefinition, type TableDefinition } from '../../catalog/definitions.ts';
import { showPlace } from '../../catalog/locate.ts';
import type { ColumnChange, Path } from '../../sql/parser/statement.ts';
import type { Command, DdlContext } from '../context.ts';
import { changeTable, hasFilesNow } from './change-table.ts';
import { checkColumnNames, indexOfColumn, withStoredTypes } from './columns.ts';
import { pathsIn, withField } from './fields.ts';
import { requireAlteredTable } from './names.ts';

// No file is rewritten. So a change is refused if the files that are there would then give a column other values.

type Change = (table: TableDefinition, hasFiles: boolean) => ColumnDefinition[];

const isByPosition = ({ format }: TableDefinition): boolean => isLineFormat(format.name);
/** The ORC files of early Hive do not name their columns. */
const mayBeByPosition = (table: TableDefinition): boolean => isByPosition(table) || table.format.name === 'orc';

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
    if (moved && hasFiles && mayBeByPosition(table))
      refuseWithFiles(
        `Text files and old ORC files hold columns by position, so ${moved.name} would take the values of another`,
      );
    return columns;
  };
}

function dropOne(name: string, isLenient: boolean): Change {
  return (table, hasFiles) => {
    if (isLenient && indexOfColumn(allColumnsOf(table), name) < 0) return table.columns;
    const position = positionOf(name, table);
    if (table.columns.length === 1) invalid("A table's last column cannot be dropped");
    if (hasFiles && mayBeByPosition(table))
      refuseWithFiles(
        `Text files and old ORC files hold columns by position, so another would take the values of ${name}`,
      );
    return table.columns.toSpliced(position, 1);
  };
}

function addFields(fields: ReadonlyArray<ColumnDefinition & { parents: Path }>, isLenient: boolean): Change {
  return (table) => {
    const columns = [...table.columns];
    for (const { parents, ...field } of fields) {
      if (parents[0] !== undefined) {
        const position = positionOf(parents[0], { ...table, columns });
        const column = columns[position] as ColumnDefinition;
        columns[position] = { ...column, type: withField(column, parents, field, isLenient) };
      } else if (!isLenient || indexOfColumn(allColumnsOf(table), field.name) < 0) columns.push(field);
    }
    return columns;
  };
}

async function changeOf(change: ColumnChange, ddl: DdlContext): Promise<Change> {
  if (change.action === 'drop') return dropOne(change.name, change.isLenient);
  if (change.action === 'change') {
    const { name, to } = change;
    const [typed] = await withStoredTypes(to.type === undefined ? [] : [{ name: to.name ?? name, type: to.type }], ddl);
    return changeOne(name, typed ? { ...to, type: typed.type } : to);
  }
  if (change.action === 'addFields') {
    const typed = await withStoredTypes(change.fields, ddl);
    return addFields(
      change.fields.map((field, at) => ({ ...field, ...typed[at] })),
      change.isLenient,
    );
  }
  const columns = await withStoredTypes(change.columns, ddl);
  if (change.action === 'replace') return replaceAll(columns);
  return (table) => [
    ...table.columns,
    ...columns.filter(({ name }) => !change.isLenient || indexOfColumn(allColumnsOf(table), name) < 0),
  ];
}

export const alterColumns: Command<'alterColumns'> = async (statement, ddl) => {
  const found = await requireAlteredTable(statement, ddl);
  const change = await changeOf(statement.change, ddl);
  await changeTable(found, ddl, hasFilesNow, (table, hasFiles) => {
    const columns = change(table, hasFiles);
    checkColumnNames([...columns, ...table.partitionColumns]);
    const wasDropped = hasFiles && !isByPosition(table) ? table.droppedColumns : [];
    const paths = new Set(pathsIn(columns));
    const revived = wasDropped.find((path) => paths.has(path));
    const name = showPlace(found.place);
    if (revived) refuseWithFiles(`The files of ${name} still hold the values of the dropped column ${revived}`);
    table.droppedColumns = hasFiles
      ? [...wasDropped, ...pathsIn(table.columns).filter((path) => !paths.has(path))]
      : [];
    table.columns = columns;
  });
};
