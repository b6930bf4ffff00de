import { type Column, counted, invalid } from '../../../base/index.ts';
import type { Insert } from '../../sql/parser/statement.ts';

/** The exact spelling wins. */
export function findColumn<Found extends Column>(columns: readonly Found[], name: string): Found | undefined {
  return (
    columns.find((column) => column.name === name) ??
    columns.find((column) => column.name.toLowerCase() === name.toLowerCase())
  );
}

export interface Target<Found extends Column> {
  readonly name: string;
  readonly columns: readonly Found[];
  readonly partitionColumns: readonly Found[];
}

export function partitionColumnNamed<Found extends Column>(table: Target<Found>, name: string): Found {
  return findColumn(table.partitionColumns, name) ?? invalid(`Table ${table.name} has no partition column '${name}'`);
}

/** The table's column that each of the query's goes to. */
export function assignColumns<Found extends Column>(
  table: Target<Found>,
  insert: Insert,
  given: readonly Column[],
): Found[] {
  const named = (name: string): Found =>
    findColumn([...table.columns, ...table.partitionColumns], name) ??
    invalid(`Table ${table.name} has no column '${name}'`);
  const keys = insert.partition.map(({ name, value }) => ({ column: partitionColumnNamed(table, name), value }));
  const fixed = keys.flatMap(({ column, value }) => (value === undefined ? [] : [column]));
  const dynamic = keys.flatMap(({ column, value }) => (value === undefined ? [column] : []));
  const unlisted = keys.length > 0 ? table.columns : [...table.columns, ...table.partitionColumns];
  const targets =
    insert.columns === 'byName'
      ? given.map(({ name }) => named(name))
      : [...(insert.columns?.map(named) ?? unlisted), ...dynamic];

  const all = [...targets, ...fixed];
  const twice = all.find((column, index) => all.indexOf(column) !== index);
  if (twice) invalid(`Column '${twice.name}' is given twice`);
  const missing = table.partitionColumns.find((column) => !all.includes(column));
  if (missing) invalid(`The partition column '${missing.name}' needs a value. Name it in PARTITION (...)`);
  if (targets.length === given.length) return targets;
  const names = targets.map(({ name }) => name).join(', ');
  return invalid(
    `The INSERT into ${table.name} needs ${counted(targets.length, 'column')} (${names}), and its query gives ${given.length}`,
  );
}
