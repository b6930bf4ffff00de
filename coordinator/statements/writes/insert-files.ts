import { isDeepStrictEqual } from 'node:util';
import type { Column, Selected } from '../../../base/index.ts';
import {
  Conflict,
  clearFolder,
  type DeclaredTable,
  type DeclaredWriter,
  exactCast,
  openDeclaredWriter,
  type PartitionPattern,
  type PathValue,
  type Refill,
  type RowLayout,
  type StoredFormat,
  type TableTarget,
} from '../../../connectors/index.ts';
import { toKernelSql } from '../../analyzer/bind-user-query.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Insert } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { assignColumns, partitionColumnNamed } from './assign-columns.ts';
import { reported, writeQuery } from './write-query.ts';

/** The text of a constant in the session's dialect. */
export async function textOfConstant(sql: string, ddl: DdlContext): Promise<string | null> {
  const environment = ddl.queryEnvironment(ddl.context);
  const query = await toKernelSql(`SELECT (${sql})`, ddl.settings.dialect, environment);
  return (await environment.firstColumnOf(query, environment))[0] ?? null;
}

async function fixedValues(writer: DeclaredWriter, { partition }: Insert, ddl: DdlContext): Promise<PartitionPattern> {
  const { table } = writer;
  const pattern: Array<PathValue | undefined> = table.partitionColumns.map(() => undefined);
  for (const { name, value } of partition) {
    const column = partitionColumnNamed(table, name);
    if (value === undefined) continue;
    const text = await textOfConstant(value, ddl);
    pattern[table.partitionColumns.indexOf(column)] = await writer.canonicalText(text, column);
  }
  return pattern;
}

function layoutOf(table: DeclaredTable, insert: Insert, fixed: PartitionPattern): RowLayout {
  return (given) => {
    const names = given.map(({ name }) => name);
    if (insert.listsOwnColumns && !isDeepStrictEqual(names, insert.columns))
      throw new Conflict("Another statement changed the query's columns meanwhile");
    const targets = assignColumns(table, insert, given);
    const filled = (column: Column): Selected => {
      const source = given[targets.indexOf(column)];
      return { ...column, sql: source ? exactCast(source, column) : `CAST(NULL AS ${column.type})` };
    };
    const keys = table.partitionColumns.map((column, index) => {
      const value = fixed[index];
      return value === undefined ? filled(column) : { value };
    });
    return { stored: table.columns.map(filled), keys };
  };
}

/** A `refill` takes the place of what the statement itself would replace. */
export async function insertFiles(
  target: TableTarget,
  insert: Insert,
  ddl: DdlContext,
  refill?: Refill,
): Promise<QueryProfile> {
  const writer = await openDeclaredWriter(target, ddl.context, ddl.executor.tell);
  const partition = await fixedValues(writer, insert, ddl);
  const layout = layoutOf(writer.table, insert, partition);
  const mode = refill ?? (insert.overwrites ? 'overwrite' : 'append');
  return writeQuery(insert.query, await writer.beginWrite({ partition, layout, mode }), ddl);
}

/**
 * Makes a query's rows all that a table's folder holds, in one commit. The query is in the session's dialect, and `columns`
 * are its names, from which the table was made. `oldFormat` is that of the files to remove. Without it, there must be none.
 */
export async function fillFolder(
  target: TableTarget,
  rows: { readonly query: string; readonly columns: readonly string[] } | undefined,
  oldFormat: StoredFormat | undefined,
  ddl: DdlContext,
): Promise<QueryProfile | undefined> {
  if (rows === undefined) {
    await clearFolder(target, { oldFormat }, ddl.context, ddl.executor.tell);
    return undefined;
  }
  const insert = { overwrites: false, partition: [], ...rows, listsOwnColumns: true };
  return reported(target.table.name, ddl, () => insertFiles(target, insert, ddl, { oldFormat }));
}
