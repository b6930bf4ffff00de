import { isDeepStrictEqual } from 'node:util';
import { invalid, quoteText, type Selected } from '../../../base/index.ts';
import {
  beginIcebergWrite,
  Conflict,
  describeIceberg,
  exactCast,
  type OpenTable,
  type RowsWrite,
} from '../../../connectors/index.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Insert, Statement } from '../../sql/parser/statement.ts';
import type { DdlContext, Outcome } from '../context.ts';
import { assignColumns, findColumn } from '../writes/assign-columns.ts';
import { textOfConstant } from '../writes/insert-files.ts';
import { reported, writeQuery } from '../writes/write-query.ts';

/** The columns that PARTITION (...) gives a value. It may name only those that partition the table as they are. */
async function constantsOf({ partition }: Insert, { table }: OpenTable, ddl: DdlContext): Promise<Selected[]> {
  if (partition.length === 0) return [];
  const { columns, partitioning } = await describeIceberg(table, ddl.context);
  const constants: Selected[] = [];
  for (const { name, value } of partition) {
    const column = findColumn(columns, name);
    if (!column || !partitioning.some((term) => term.column === column.name && term.transform === 'identity'))
      invalid(`Table ${table.name} has no partition column '${name}'. Leave PARTITION out: each row finds its own`);
    if (value === undefined) continue;
    const text = await textOfConstant(value, ddl);
    const sql = `CAST(${text === null ? 'NULL' : quoteText(text)} AS VARCHAR)`;
    constants.push({ ...column, sql: exactCast({ name, type: 'VARCHAR', sql }, column) });
  }
  return constants;
}

export async function writeRows(
  insert: Insert,
  mode: RowsWrite['mode'],
  open: OpenTable,
  ddl: DdlContext,
): Promise<QueryProfile> {
  const constants = await constantsOf(insert, open, ddl);
  const valuesOf: RowsWrite['valuesOf'] = (given, all) => {
    const names = given.map(({ name }) => name);
    if (insert.listsOwnColumns && !isDeepStrictEqual(names, insert.columns))
      throw new Conflict("Another statement changed the query's columns meanwhile");
    const partitionColumns = insert.partition.flatMap(({ name }) => findColumn(all, name) ?? []);
    const columns = all.filter((column) => !partitionColumns.includes(column));
    const targets = assignColumns({ name: open.table.name, columns, partitionColumns }, insert, given);
    return all.map((column) => {
      const source = given[targets.indexOf(column)];
      const constant = constants.find(({ name }) => name === column.name)?.sql ?? `CAST(NULL AS ${column.type})`;
      return { ...column, sql: source ? exactCast(source, column) : constant };
    });
  };
  return reported(open.table.name, ddl, async () =>
    writeQuery(insert.query, await beginIcebergWrite(open, { mode, valuesOf, constants }, ddl.context), ddl),
  );
}

export async function insertIntoIceberg(
  insert: Statement<'insert'>,
  open: OpenTable,
  ddl: DdlContext,
): Promise<Outcome> {
  return { keepsState: true, profile: await writeRows(insert, insert.overwrites ? 'overwrite' : 'append', open, ddl) };
}
