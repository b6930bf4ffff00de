import { type Column, invalid, isMachineInteger, isOf, NULL_TYPE, SpringbokError } from '../../../base/index.ts';
import { storedTypeOf } from '../../../connectors/index.ts';
import type { ColumnDefinition } from '../../catalog/definitions.ts';
import type { DdlContext } from '../context.ts';
import { columnsOfQuery } from '../subqueries.ts';

type Definitions = readonly ColumnDefinition[];

const MAX_COLUMNS = 10_000;

const mayPartition = (type: string): boolean =>
  isOf(type, 'decimal', 'float', 'boolean', 'varchar', 'date') || type === 'TIMESTAMP' || isMachineInteger(type);

export function indexOfColumn(columns: readonly { readonly name: string }[], name: string): number {
  return columns.findIndex((column) => column.name.toLowerCase() === name.toLowerCase());
}

export function checkColumnNames(columns: readonly Pick<Column, 'name'>[]): void {
  if (columns.length > MAX_COLUMNS)
    throw new SpringbokError('LIMIT_EXCEEDED', `A table has at most ${MAX_COLUMNS} columns`);
  const seen = new Set<string>();
  for (const { name } of columns) {
    if (name === '' || name.includes('\0')) invalid("A column's name cannot be empty or hold a NUL character");
    if (seen.has(name.toLowerCase())) invalid(`There would be two columns named ${name}. Give one another name`);
    seen.add(name.toLowerCase());
  }
}

export function checkPartitionColumns(columns: readonly Column[]): void {
  const unfit = columns.find(({ type }) => !mayPartition(type));
  const fit = 'a number, text, BOOLEAN, DATE or TIMESTAMP';
  if (unfit) invalid(`The partition column ${unfit.name} cannot be ${unfit.type}. It is ${fit}`);
}

/** With each type checked, and spelled as the kernel prints the type that it is stored as. */
export async function withStoredTypes(
  columns: Definitions,
  ddl: DdlContext,
  storedAs = storedTypeOf,
): Promise<ColumnDefinition[]> {
  const respell = async (some: Definitions): Promise<ColumnDefinition[]> => {
    const types = [...new Set(some.map(({ type }) => type))];
    const sql = `SELECT ${types.map((type) => (type === NULL_TYPE ? 'NULL' : `CAST(NULL AS ${type})`)).join(', ')}`;
    const bound = await columnsOfQuery(sql, ddl, 'standard').catch((error: unknown) => {
      throw error instanceof SpringbokError ? new SpringbokError(error.code, error.problem) : error;
    });
    return some.map((column) => ({ ...column, type: (bound[types.indexOf(column.type)] as Column).type }));
  };
  if (columns.length === 0) return [];
  return respell((await respell(columns)).map((column) => ({ ...column, type: storedAs(column) })));
}
