import { type Column, counted, invalid, SpringbokError } from '../../../base/index.ts';
import {
  castPartitions,
  listPartitions,
  type Partition,
  type PartitionFilter,
  removePartitions,
} from '../../../connectors/index.ts';
import { type AddedPartition, declare, purgesFiles, type TableDefinition } from '../../catalog/definitions.ts';
import { locate, type Place, showPlace } from '../../catalog/locate.ts';
import { changedMeanwhile, type FoundTable } from '../../catalog/table-target.ts';
import type { PartitionConditions, PartitionSpec, Statement } from '../../sql/parser/statement.ts';
import type { Command, DdlContext } from '../context.ts';
import { requireInSource } from '../source-tables.ts';
import { changeTable, changeTableAndFiles, listTable, whileUnchanged } from './change-table.ts';
import { indexOfColumn } from './columns.ts';
import { requireAlteredTable } from './names.ts';
import { filterOf } from './partition-filter.ts';
import { checkedLocation, provideFolder } from './table-folders.ts';

type Partitioned = { readonly name: string; readonly partitionColumns: readonly Column[] };
type Values = ReadonlyArray<string | null>;
/** One for each partition column. Undefined matches any value. */
export type Selector = ReadonlyArray<string | null | undefined>;

export function selects(selector: Selector, values: Values): boolean {
  return selector.every((wanted, index) => wanted === undefined || wanted === values[index]);
}

/** With each value in the one spelling that its type has for it. */
export async function selectorOf(spec: PartitionSpec, table: Partitioned, ddl: DdlContext): Promise<Selector> {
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

function noSuchPartition(place: Place, spec: PartitionSpec | PartitionConditions): SpringbokError {
  const which = 'clauses' in spec ? 'that meets the conditions' : shown(spec);
  return new SpringbokError('NOT_FOUND', `${showPlace(place)} has no partition ${which}`);
}

const shown = (spec: PartitionSpec): string => spec.map(({ name, value }) => `${name}=${value ?? 'NULL'}`).join('/');

export async function wholePartition(spec: PartitionSpec, table: Partitioned, ddl: DdlContext): Promise<Values> {
  const selector = await selectorOf(spec, table, ddl);
  const missing = table.partitionColumns[selector.indexOf(undefined)];
  return missing ? invalid(`The partition needs a value for ${missing.name}`) : (selector as Values);
}

async function additionsOf(
  { partitions }: Statement<'addPartitions'>,
  table: Partitioned,
  ddl: DdlContext,
): Promise<Array<AddedPartition & { spec: PartitionSpec }>> {
  const additions: Array<AddedPartition & { spec: PartitionSpec }> = [];
  for (const { spec, location: typed } of partitions) {
    const values = await wholePartition(spec, table, ddl);
    additions.push({ spec, values, location: typed === undefined ? undefined : await checkedLocation(typed, ddl) });
  }
  for (const { location } of additions) if (location !== undefined) await provideFolder(location, ddl);
  return additions;
}

/** In the catalog, a folder that has files is a partition already, so adding it again changes nothing. */
export const addPartitions: Command<'addPartitions'> = async (statement, ddl) => {
  const place = await locate(statement.path, ddl);
  if (place.kind === 'source') {
    const table = await requireInSource(place, ddl);
    await table.addPartitions(await additionsOf(statement, table, ddl), statement.leaves);
    return;
  }
  const found = await requireAlteredTable(statement, ddl);
  const additions = await additionsOf(statement, found.relation, ddl);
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

async function droppedBy(
  { partition }: Statement<'dropPartitions'>,
  table: Partitioned,
  ddl: DdlContext,
): Promise<PartitionFilter> {
  if ('clauses' in partition) {
    if (table.partitionColumns.length === 0) invalid(`${table.name} has no partitions`);
    return filterOf(partition, table.partitionColumns, ddl);
  }
  const selector = await selectorOf(partition, table, ddl);
  return async (partitions) => partitions.filter(({ values }) => selects(selector, values));
}

export const dropPartitions: Command<'dropPartitions'> = async (statement, ddl) => {
  const { mayLack, partition: spec } = statement;
  const place = await locate(statement.path, ddl);
  if (place.kind === 'source') {
    const table = await requireInSource(place, ddl);
    const count = await table.dropPartitions(await droppedBy(statement, table, ddl), statement.purges);
    if (count === 0 && !mayLack) throw noSuchPartition(place, spec);
    return { info: `Dropped ${counted(count, 'partition')}` };
  }
  const found = await requireAlteredTable(statement, ddl);
  const purges = statement.purges || purgesFiles(found.relation);
  const { relation } = found;
  const filter = await droppedBy(statement, relation, ddl);
  const added = await filter(relation.partitions);
  const isKept = ({ values }: AddedPartition): boolean => !added.some((dropped) => selects(dropped.values, values));
  const without = (table: TableDefinition): TableDefinition => ({
    ...table,
    partitions: table.partitions.filter(isKept),
  });
  // Files elsewhere were never the table's own, so only those in its folder are deleted. Their folder may be gone.
  const remaining = declare(place.database, without(relation));
  const findInFolder = async (): Promise<Partition | undefined> =>
    (await filter(await listPartitions(remaining, ddl.context)))[0];
  const inFolder = await whileUnchanged(found, ddl, findInFolder);
  if (!inFolder && added.length === 0) {
    if (mayLack) return;
    throw noSuchPartition(found.place, spec);
  }
  if (inFolder && relation.isExternal) {
    const rule = `An external table keeps its files, and '${inFolder.location}' is a partition as long as it has any`;
    invalid(`${rule}. Move it away, or delete its files with TRUNCATE ${showPlace(place)} PARTITION (...)`);
  }
  if (inFolder) {
    await changeTableAndFiles(found, without, ddl, (guard) =>
      removePartitions({ table: remaining, guard, purges }, filter, ddl.context, ddl.executor.tell),
    );
    return;
  }
  const check = async (newest: FoundTable): Promise<void> => {
    if ((await findInFolder()) || (await filter(newest.relation.partitions)).some(isKept))
      throw changedMeanwhile(found);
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
    if (!hasPartition(table, listed, values)) throw noSuchPartition(found.place, spec);
    table.partitions = [...table.partitions.filter((other) => !selects(values, other.values)), { values, location }];
  });
};

/** Each query finds the partitions that have files, so there is nothing to recover. */
export const recoverPartitions: Command<'recoverPartitions'> = async (statement, ddl) => {
  await requireAlteredTable(statement, ddl);
};
