import { listPartitions } from '../../connectors/tables/index.ts';
import { castPartitions } from '../../connectors/tables/partition-values.ts';
import { SpringbokError } from '../../kernel/index.ts';
import { type AddedPartition, declare, type TableDefinition } from '../catalog/definitions.ts';
import { showPlace } from '../catalog/locate.ts';
import { removeRows } from '../writes/index.ts';
import { indexOfColumn } from './columns.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { type Found, updateRelation } from './names.ts';
import { checkedLocation } from './storage-clauses.ts';
import type { TokenReader } from './token-reader.ts';

type Values = ReadonlyArray<string | null>;
export type PartitionSpec = ReadonlyArray<{ readonly name: string; readonly value: string | null }>;
/** One for each partition column. Undefined matches any value. */
export type Selector = ReadonlyArray<string | null | undefined>;

/** What follows PARTITION. */
export function readPartitionSpec(reader: TokenReader): PartitionSpec {
  return reader.list(() => {
    const name = reader.name("a partition column's name");
    if (reader.accept('IS NULL')) return { name, value: null };
    if (!reader.accept('=')) reader.unsupported('A partition is named as column = constant');
    return { name, value: reader.constant() };
  });
}

export function selects(selector: Selector, values: Values): boolean {
  return selector.every((wanted, index) => wanted === undefined || wanted === values[index]);
}

/** With each value in the one spelling that its type has for it. */
export async function selectorOf(
  spec: PartitionSpec,
  table: Pick<TableDefinition, 'name' | 'partitionColumns'>,
  ddl: DdlContext,
): Promise<Selector> {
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

async function existingPartitions({ place, relation }: Found<TableDefinition>, ddl: DdlContext): Promise<Values[]> {
  const listed = await listPartitions(declare(place.database, relation), ddl.context);
  return [...listed, ...relation.partitions].map(({ values }) => values);
}

const shown = (spec: PartitionSpec): string => spec.map(({ name, value }) => `${name}=${value ?? 'NULL'}`).join('/');

export async function wholePartition(spec: PartitionSpec, table: TableDefinition, ddl: DdlContext): Promise<Values> {
  const selector = await selectorOf(spec, table, ddl);
  const missing = table.partitionColumns[selector.indexOf(undefined)];
  return missing ? invalid(`The partition needs a value for ${missing.name}`) : (selector as Values);
}

/** What follows ADD. A folder that has files is a partition already, so adding it again changes nothing. */
export async function addPartitions(
  reader: TokenReader,
  found: Found<TableDefinition>,
  ddl: DdlContext,
): Promise<Outcome> {
  const leaves = reader.accept('IF NOT EXISTS');
  const given: Array<{ spec: PartitionSpec; typed: string | undefined }> = [];
  do {
    reader.expect('PARTITION');
    given.push({
      spec: readPartitionSpec(reader),
      typed: reader.accept('LOCATION') && reader.text("a folder's path in quotes"),
    });
    reader.accept(',');
  } while (reader.next);

  const listed = await listPartitions(declare(found.place.database, found.relation), ddl.context);
  const additions: Array<AddedPartition & { spec: PartitionSpec }> = [];
  for (const { spec, typed } of given) {
    const values = await wholePartition(spec, found.relation, ddl);
    additions.push({ spec, values, location: typed === undefined ? undefined : await checkedLocation(typed, ddl) });
  }
  await updateRelation(found, ddl, (table) => {
    for (const { spec, values, location } of additions) {
      const isAdded = table.partitions.some((other) => selects(values, other.values));
      const wouldHide =
        location !== undefined && listed.some((other) => selects(values, other.values) && other.location !== location);
      if (!isAdded && !wouldHide) table.partitions.push({ values, location });
      else if (!leaves) invalid(`${showPlace(found.place)} already has the partition ${shown(spec)}`);
    }
  });
  return {};
}

/** What follows DROP. */
export async function dropPartitions(
  reader: TokenReader,
  found: Found<TableDefinition>,
  ddl: DdlContext,
): Promise<Outcome> {
  const mayLack = reader.accept('IF EXISTS');
  reader.expect('PARTITION');
  const spec = readPartitionSpec(reader);
  reader.accept('PURGE');
  reader.end();
  const { place, relation } = found;
  const selector = await selectorOf(spec, relation, ddl);
  if (!(await existingPartitions(found, ddl)).some((values) => selects(selector, values))) {
    if (mayLack) return {};
    throw new SpringbokError('NOT_FOUND', `${showPlace(place)} has no partition ${shown(spec)}`);
  }
  const isKept = ({ values }: AddedPartition): boolean => !selects(selector, values);
  // Files elsewhere were never the table's own, so only those in its folder are deleted.
  const remaining = declare(place.database, { ...relation, partitions: relation.partitions.filter(isKept) });
  const inFolder = (await listPartitions(remaining, ddl.context)).find(({ values }) => selects(selector, values));
  if (inFolder && relation.isExternal) {
    const remedy = `Move it away, or delete its files with TRUNCATE ${showPlace(place)} PARTITION (...)`;
    invalid(
      `An external table keeps its files, and '${inFolder.location}' is a partition as long as it has any. ${remedy}`,
    );
  }
  if (inFolder) await removeRows(remaining, selector, ddl);
  await updateRelation(found, ddl, (table) => Object.assign(table, { partitions: table.partitions.filter(isKept) }));
  return {};
}

/** What follows PARTITION. */
export async function movePartition(
  reader: TokenReader,
  found: Found<TableDefinition>,
  ddl: DdlContext,
): Promise<Outcome> {
  const spec = readPartitionSpec(reader);
  reader.expect('SET LOCATION');
  const typed = reader.text("a folder's path in quotes");
  reader.end();
  const values = await wholePartition(spec, found.relation, ddl);
  const location = await checkedLocation(typed, ddl);
  if (!(await existingPartitions(found, ddl)).some((other) => selects(values, other))) {
    throw new SpringbokError('NOT_FOUND', `${showPlace(found.place)} has no partition ${shown(spec)}`);
  }
  await updateRelation(found, ddl, (table) => {
    table.partitions = [...table.partitions.filter((other) => !selects(values, other.values)), { values, location }];
  });
  return {};
}
