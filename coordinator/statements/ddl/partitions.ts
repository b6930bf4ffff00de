import { invalid, SpringbokError } from '../../../base/index.ts';
import { castPartitions, listPartitions, type Partition, removePartitions } from '../../../connectors/index.ts';
import { type AddedPartition, declare, purgesFiles, type TableDefinition } from '../../catalog/definitions.ts';
import { showPlace } from '../../catalog/locate.ts';
import { changedMeanwhile, type Found, type FoundTable } from '../../catalog/table-target.ts';
import type { PartitionSpec } from '../../sql/parser/statement.ts';
import type { Command, DdlContext } from '../context.ts';
import { changeTable, changeTableAndFiles, listTable, whileUnchanged } from './change-table.ts';
import { indexOfColumn } from './columns.ts';
import { requireAlteredTable } from './names.ts';
import { checkedLocation, provideFolder } from './table-folders.ts';

type Values = ReadonlyArray<string | null>;
/** One for each partition column. Undefined matches any value. */
export type Selector = ReadonlyArray<string | null | undefined>;

export function selects(selector: Selector, values: Values): boolean {
  return selector.every((wanted, index) => wanted === undefined || wanted === values[index]);
}

/** With each value in the one spelling that its type has for it. */
export async function selectorOf(spec: PartitionSpec, table: TableDefinition, ddl: DdlContext): Promise<Selector> {
  const { partitionColumns } = table;
  for (const [index, { name }] of spec.entries()) {
    if (indexOfColumn(partitionColumns, name) < 0) invalid(`${name} is not a partition column of ${table.name}`);
    if (indexOfColumn(spec, name) !== index) invalid(`The partition column ${name} is named twice`);
  }
  const values = partitionColumns.map(({ name }) => spec[indexOfColumn(spec, name)]?.value);
  const spelled = { values: values.map((value) => (value === '' ? null : (value ?? null))), origin: shown(spec) };
  const [cast] = await castPartitions(table.name, partitionColumns, [spelled], ddl.context);
  return values.map((value, index) => (value === undefined ? undefined : (cast?.values[index] ?? null)));
}

function hasPartition(table: TableDefinition, listed: readonly Partition[], selector: Selector): boolean {
  return [...listed, ...table.partitions].some(({ values }) => selects(selector, values));
}

function noSuchPartition({ place }: Found, spec: PartitionSpec): SpringbokError {
  return new SpringbokError('NOT_FOUND', `${showPlace(place)} has no partition ${shown(spec)}`);
}

const shown = (spec: PartitionSpec): string => spec.map(({ name, value }) => `${name}=${value ?? 'NULL'}`).join('/');

export async function wholePartition(spec: PartitionSpec, table: TableDefinition, ddl: DdlContext): Promise<Values> {
  const selector = await selectorOf(spec, table, ddl);
  const missing = table.partitionColumns[selector.indexOf(undefined)];
  return missing ? invalid(`The partition needs a value for ${missing.name}`) : (selector as Values);
}

/** A folder that has files is a partition already, so adding it again changes nothing. */
export const addPartitions: Command<'addPartitions'> = async (statement, ddl) => {
  const found = await requireAlteredTable(statement, ddl);
  const additions: Array<AddedPartition & { spec: PartitionSpec }> = [];
  for (const { spec, location: typed } of statement.partitions) {
    const values = await wholePartition(spec, found.relation, ddl);
    additions.push({ spec, values, location: typed === undefined ? undefined : await checkedLocation(typed, ddl) });
  }
  for (const { location } of additions) if (location !== undefined) await provideFolder(location, ddl);
  await changeTable(found, ddl, listTable, (table, listed) => {
    for (const { spec, values, location } of additions) {
      const isAdded = table.partitions.some((other) => selects(values, other.values));
      const wouldHide =
        location !== undefined && listed.some((other) => selects(values, other.values) && other.location !== location);
      if (!isAdded && !wouldHide) table.partitions.push({ values, location });
      else if (!statement.leaves) invalid(`${showPlace(found.place)} already has the partition ${shown(spec)}`);
    }
  });
};

export const dropPartitions: Command<'dropPartitions'> = async (statement, ddl) => {
  const { mayLack, partition: spec } = statement;
  const found = await requireAlteredTable(statement, ddl);
  const purges = statement.purges || purgesFiles(found.relation);
  const { place, relation } = found;
  const selector = await selectorOf(spec, relation, ddl);
  const isKept = ({ values }: AddedPartition): boolean => !selects(selector, values);
  const without = (table: TableDefinition): TableDefinition => ({
    ...table,
    partitions: table.partitions.filter(isKept),
  });
  // Files elsewhere were never the table's own, so only those in its folder are deleted. Their folder may be gone.
  const remaining = declare(place.database, without(relation));
  const findInFolder = async (): Promise<Partition | undefined> =>
    (await listPartitions(remaining, ddl.context)).find(({ values }) => selects(selector, values));
  const inFolder = await whileUnchanged(found, ddl, findInFolder);
  if (!inFolder && !hasPartition(relation, [], selector)) {
    if (mayLack) return;
    throw noSuchPartition(found, spec);
  }
  if (inFolder && relation.isExternal) {
    const rule = `An external table keeps its files, and '${inFolder.location}' is a partition as long as it has any`;
    invalid(`${rule}. Move it away, or delete its files with TRUNCATE ${showPlace(place)} PARTITION (...)`);
  }
  if (inFolder) {
    await changeTableAndFiles(found, without, ddl, (guard) =>
      removePartitions({ table: remaining, guard, purges }, selector, ddl.context, ddl.executor.tell),
    );
    return;
  }
  const check = async (): Promise<void> => {
    if (await findInFolder()) throw changedMeanwhile(found);
  };
  await changeTable(found, ddl, check, (table) => Object.assign(table, without(table)));
};

export const movePartition: Command<'movePartition'> = async (statement, ddl) => {
  const { partition: spec, location: typed } = statement;
  const found = await requireAlteredTable(statement, ddl);
  const values = await wholePartition(spec, found.relation, ddl);
  const location = await checkedLocation(typed, ddl);
  await provideFolder(location, ddl);
  // An added partition needs no listing, which would fail if its old folder is gone.
  const list = async (newest: FoundTable): Promise<Partition[]> =>
    hasPartition(newest.relation, [], values) ? [] : listTable(newest, ddl);
  await changeTable(found, ddl, list, (table, listed) => {
    if (!hasPartition(table, listed, values)) throw noSuchPartition(found, spec);
    table.partitions = [...table.partitions.filter((other) => !selects(values, other.values)), { values, location }];
  });
};

/** Each query finds the partitions that have files, so there is nothing to recover. */
export const recoverPartitions: Command<'recoverPartitions'> = async (statement, ddl) => {
  await requireAlteredTable(statement, ddl);
};
