import {
  type Column,
  type DataType,
  fieldSql,
  invalid,
  parseType,
  printType,
  quoteName,
  type Selected,
  sumBy,
  unique,
} from '../../../base/index.ts';
import {
  exactCast,
  FILE_COLUMN,
  POSITION_COLUMN,
  type Rewrite,
  type RowFinder,
  type RowLayout,
  type StagedRows,
  type Table,
  type TableChange,
} from '../../../connectors/index.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { DdlContext } from '../context.ts';
import { collectRows, specOverTables } from '../subqueries.ts';
import { writeBound } from '../writes/write-query.ts';
import type { Clause } from './clauses.ts';
import type { Change, ChangeQuery } from './find-changes.ts';

// The changes are staged, counted by file, and then joined with the files that they touch. A row that stays keeps its
// place among its neighbours, so files that were sorted can still be pruned.

export type Counts = Readonly<Record<'update' | 'delete' | 'insert', number>>;

interface FileCounts extends Counts {
  /** Null for new rows. */
  readonly file: number | null;
  /** How many rows came again. */
  readonly repeats: number;
}

const assignedColumns = ({ clauses }: ChangeQuery): number[] =>
  unique(clauses.flatMap(({ values }) => [...values.keys()]));

/** What is staged: the row's ids, its clause, and the new value of each column that any clause sets. */
function stagedColumns(query: ChangeQuery, columns: readonly Column[]): Column[] {
  return [
    { name: 'file', type: FILE_COLUMN.type },
    { name: 'place', type: POSITION_COLUMN.type },
    { name: 'clause', type: 'INTEGER' },
    ...assignedColumns(query).map((at) => ({ name: `c${at}`, type: (columns[at] as Column).type })),
  ];
}

function layoutOf(query: ChangeQuery, columns: readonly Column[]): RowLayout {
  return (given) => {
    const [file, place, change] = given as [Selected, Selected, Selected];
    const struct = parseType(change.type);
    const types = struct.kind === 'struct' ? struct.fields.map(({ type }) => type) : [];
    const clause = fieldSql(change.sql, 0);
    const newValueOf = (at: number): string => {
      const column = columns[at] as Column;
      const arms = query.fields.flatMap((field, index) => {
        if (field.column !== at) return [];
        const type = types[index + 1] as DataType;
        const value = { name: column.name, type: printType(type), sql: fieldSql(change.sql, index + 1) };
        return `WHEN ${field.clause.number} THEN ${exactCast(value, column, type)}`;
      });
      return arms.length > 0 ? `CASE ${clause} ${arms.join(' ')} END` : 'NULL';
    };
    const values = [file.sql, place.sql, clause, ...assignedColumns(query).map(newValueOf)];
    const stored = stagedColumns(query, columns).map((one, at) => ({
      ...one,
      sql: `CAST(${values[at]} AS ${one.type})`,
    }));
    return { stored, keys: [] };
  };
}

/** The condition that a staged row is of one of these clauses. */
function isAmong(clauses: readonly Clause[]): string {
  return clauses.length > 0 ? `c.clause IN (${clauses.map(({ number }) => number)})` : 'false';
}

const doing = ({ clauses }: ChangeQuery, action: Clause['action']): Clause[] =>
  clauses.filter((clause) => clause.action === action);

async function countByFile(change: Change, query: ChangeQuery, changes: Table, ddl: DdlContext): Promise<FileCounts[]> {
  const counts = (['update', 'delete', 'insert'] as const).map(
    (action) => `CAST(count(*) FILTER (${isAmong(doing(query, action))}) AS DOUBLE) AS "${action}"`,
  );
  const mayRepeat = change.kind !== 'delete' || change.from.length > 0;
  const repeats = mayRepeat ? 'count(place) - count(DISTINCT place)' : '0';
  const sql = `SELECT file, ${counts.join(', ')}, CAST(${repeats} AS DOUBLE) AS repeats FROM changes AS c GROUP BY file ORDER BY file`;
  const files = (await collectRows(specOverTables(sql, { changes }, ddl), ddl.executor)) as unknown as FileCounts[];
  if (change.kind === 'delete') return files.map((file) => ({ ...file, delete: file.delete - file.repeats }));
  if (files.every((file) => file.repeats === 0)) return files;
  const problem = `A row of ${change.table.join('.')} matches several rows of the ${change.kind === 'merge' ? 'source' : 'join'}`;
  return invalid(
    `${problem}, so nothing was changed. Keep one for each key, as with QUALIFY row_number() OVER (...) = 1`,
  );
}

/** The rows of the table `old` after the changes. `emptied` are files that lose all their rows, and are not in `old`. */
function survivorsSql(query: ChangeQuery, columns: readonly Column[], emptied: readonly number[]): string {
  const updates = doing(query, 'update');
  const items = columns.map(({ name }, at) => {
    const setting = updates.filter(({ values }) => values.has(at));
    const old = `old.${quoteName(name)}`;
    return setting.length > 0 ? `CASE WHEN ${isAmong(setting)} THEN c.c${at} ELSE ${old} END` : old;
  });
  const isRead = emptied.length > 0 ? ` AND c.file NOT IN (${emptied})` : '';
  const changed = `(FROM changes AS c WHERE ${isAmong([...updates, ...doing(query, 'delete')])}${isRead}) AS c`;
  const isSameRow = `old.${quoteName(FILE_COLUMN.name)} = c.file AND old.${quoteName(POSITION_COLUMN.name)} = c.place`;
  const join =
    updates.length > 0
      ? `LEFT JOIN ${changed} ON ${isSameRow} WHERE (${isAmong(doing(query, 'delete'))}) IS NOT TRUE`
      : `ANTI JOIN ${changed} ON ${isSameRow}`;
  return `SELECT ${items.join(', ')} FROM old ${join}`;
}

function newRowsSql(query: ChangeQuery, columns: readonly Column[]): string {
  const assigned = new Set(assignedColumns(query));
  const items = columns.map(({ type }, at) => (assigned.has(at) ? `c.c${at}` : `CAST(NULL AS ${type})`));
  return `SELECT ${items.join(', ')} FROM changes AS c WHERE ${isAmong(doing(query, 'insert'))}`;
}

/** Runs a query of ours into the place of some files. Without a query, the files are only removed. */
async function replaceFiles(
  table: TableChange,
  rewrite: Rewrite,
  selects: readonly string[],
  tables: Readonly<Record<string, Table>>,
  ddl: DdlContext,
): Promise<void> {
  const write = await table.beginWrite(rewrite);
  if (selects.length === 0) return write.commit([]).catch(write.abort);
  const names = table.snapshot.columns.map(({ name }) => quoteName(name));
  const sql = `FROM (${selects.join(' UNION ALL ')}) AS rewritten(${names.join(', ')})`;
  await writeBound(specOverTables(sql, tables, ddl).bind, write, ddl);
}

export interface ChangeRun {
  readonly change: Change;
  readonly query: ChangeQuery;
  readonly table: TableChange;
  readonly finder: RowFinder;
  readonly staged: StagedRows;
}

/** The profile is that of the query that finds the rows. */
export async function applyChanges(
  { change, query, table, finder, staged }: ChangeRun,
  ddl: DdlContext,
): Promise<{ counts: Counts; profile: QueryProfile }> {
  const { columns } = table.snapshot;
  const { profile, files } = await ddl.executor.write(query.bind, staged.destinationOf(layoutOf(query, columns)));
  const changes = await staged.read(files, stagedColumns(query, columns), profile.rows);
  const counted = profile.rows > 0 ? await countByFile(change, query, changes, ddl) : [];
  const total = (action: keyof Counts): number => sumBy(counted, (file) => file[action]);
  const counts = { update: total('update'), delete: total('delete'), insert: total('insert') };

  const touched = counted.flatMap(({ file: number, update, delete: deleted }) => {
    if (number === null || update + deleted === 0) return [];
    const file = finder.fileAt(number);
    return [{ file, number, isEmptied: deleted === finder.storedRowsOf(file) }];
  });
  const rewrite = { operation: change.kind, replaced: touched.map(({ file }) => file), scans: finder.scans };
  const read = new Map(touched.flatMap(({ file, number, isEmptied }) => (isEmptied ? [] : [[file, number] as const])));
  const emptied = touched.flatMap(({ number, isEmptied }) => (isEmptied ? [number] : []));
  const selects = [
    ...(read.size > 0 ? [survivorsSql(query, columns, emptied)] : []),
    ...(counts.insert > 0 ? [newRowsSql(query, columns)] : []),
  ];
  if (touched.length + counts.insert === 0) await table.checkUnchanged(rewrite);
  else await replaceFiles(table, rewrite, selects, { changes, old: finder.tableOf(read) }, ddl);
  return { counts, profile: { ...profile, rows: counts.update + counts.delete + counts.insert } };
}
