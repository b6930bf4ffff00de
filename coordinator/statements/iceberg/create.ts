import { fallBackTo, invalid, SpringbokError } from '../../../base/index.ts';
import {
  beginIcebergWrite,
  checkMayWrite,
  describeIceberg,
  findTableFormat,
  type IcebergDefinition,
  type IcebergNames,
  isVacant,
  type OpenTable,
  type Properties,
  stageIcebergAt,
} from '../../../connectors/index.ts';
import { withCaching } from '../../catalog/caching.ts';
import { type ColumnDefinition, plainColumn } from '../../catalog/definitions.ts';
import { ICEBERG, icebergCatalogAt, openIceberg, openOwnIceberg } from '../../catalog/iceberg-tables.ts';
import { locate, type OwnPlace, type Place, relationAt, type SourcePlace, showPlace } from '../../catalog/locate.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import type { DdlContext, Outcome, Plain } from '../context.ts';
import { updateRelation } from '../ddl/change-table.ts';
import { checkColumnNames, indexOfColumn, withStoredTypes } from '../ddl/columns.ts';
import { createElsewhere } from '../ddl/create-table.ts';
import { type Creation, identityFor, mayCreate } from '../ddl/creation.ts';
import { placeForNew } from '../ddl/names.ts';
import { originOf, takeOwnership } from '../ddl/new-table.ts';
import { checkedLocation } from '../ddl/table-folders.ts';
import { writeRows } from './insert.ts';

type Create = Statement<'createTable'>;

const CATALOG_PROPERTY = /^(external(\.table\.purge)?|auto\.purge|skip\.trash|cache_(pool|replication|partitions))$/i;

/** Those that our catalog keeps, and those that belong in the table's metadata. */
export function splitProperties(properties: Properties): [ofCatalog: Properties, ofTable: Properties] {
  const among = (isOfCatalog: boolean): Properties =>
    Object.fromEntries(Object.entries(properties).filter(([key]) => CATALOG_PROPERTY.test(key) === isOfCatalog));
  return [among(true), among(false)];
}

async function modelOf({ like }: Create, ddl: DdlContext): Promise<IcebergDefinition | undefined> {
  const open = like && 'table' in like ? await openIceberg(await locate(like.table, ddl), ddl) : undefined;
  return open && describeIceberg(open.table, ddl.context);
}

/** Also gives the names of the query's columns. */
async function definitionOf(
  clauses: Create,
  ddl: DdlContext,
): Promise<{ defined: IcebergDefinition; order: string[] }> {
  const { partitionedBy, query } = clauses;
  const model = await modelOf(clauses, ddl);
  const origin = model ? { columns: [...model.columns] } : await originOf({ ...clauses, location: undefined }, ddl);
  const given = [...origin.columns, ...(origin.partitionColumns ?? [])];
  const typed = partitionedBy?.flatMap((item) => (typeof item !== 'string' && 'type' in item ? item : [])) ?? [];
  const added = clauses.columns
    ? typed
    : typed.filter(({ name }) => query === undefined && indexOfColumn(given, name) < 0);
  const all = [...given.map((column) => typed[indexOfColumn(typed, column.name)] ?? column), ...added];
  checkColumnNames(all);
  const terms = (partitionedBy ?? origin.partitionColumns)?.map((item) =>
    typeof item !== 'string' && 'transform' in item
      ? item
      : { column: typeof item === 'string' ? item : item.name, transform: 'identity' },
  );
  const comment = clauses.comment ?? origin.comment;
  const defined = {
    columns: await withStoredTypes(all, ddl, ({ type }) => type),
    partitioning: terms ?? model?.partitioning ?? [],
    properties: { ...splitProperties(clauses.properties)[1], ...(comment !== undefined && { comment }) },
  };
  return { defined, order: origin.columns.map(({ name }) => name) };
}

/** Commits a staged table, or the replacement of one, with the statement's rows. */
async function fill(
  open: OpenTable,
  mode: 'create' | IcebergDefinition,
  { query }: Create,
  order: readonly string[],
  ddl: DdlContext,
): Promise<QueryProfile | undefined> {
  if (query !== undefined)
    return writeRows(
      { overwrites: false, partition: [], query, columns: order, listsOwnColumns: true },
      mode,
      open,
      ddl,
    );
  if (mode === 'create') await open.store.commit(open.table, [], ddl.context);
  else await (await beginIcebergWrite(open, { mode, valuesOf: (given) => given }, ddl.context)).commit([]);
  return undefined;
}

async function createInSource(
  clauses: Create,
  place: SourcePlace,
  names: IcebergNames,
  ddl: DdlContext,
): Promise<Outcome> {
  const { context } = ddl;
  if ((clauses.format ?? ICEBERG) !== ICEBERG) invalid(`The source ${place.source} holds only Iceberg tables`);
  const old = await openIceberg(place, ddl).catch(fallBackTo(undefined, 'NOT_FOUND'));
  if (old && clauses.ifTaken === 'leave') return {};
  if (old && clauses.ifTaken === 'refuse') invalid(`There is already a table named ${showPlace(place)}`);
  const location = clauses.location === undefined ? undefined : await checkedLocation(clauses.location, ddl);
  const { defined, order } = await definitionOf(clauses, ddl);
  if (old && (location ?? old.table.location) !== old.table.location)
    invalid(`${showPlace(place)} cannot move to another LOCATION. Drop it first`);
  if (old) return { profile: await fill(old, defined, clauses, order, ddl) };
  if (location) await checkMayWrite(location, context.access);
  if (location && !(await isVacant(location, context))) invalid(`'${location}' is not empty. Choose another location`);
  const isStaged = clauses.query !== undefined;
  const open = await names.create(place.path, { ...defined, location, isStaged }, context);
  return { profile: isStaged ? await fill(open, 'create', clauses, order, ddl) : undefined };
}

/** The columns of the table that a folder already holds. */
async function columnsAt(
  location: string,
  format: string,
  clauses: Create,
  ddl: DdlContext,
): Promise<ColumnDefinition[]> {
  const module = await findTableFormat(format)?.load();
  const table = await module?.resolveAt(
    { name: `'${location}'`, location },
    { mentionedNames: new Set() },
    ddl.context,
  );
  const columns = table?.columns.map(plainColumn) ?? [];
  const spelled = (some: readonly ColumnDefinition[]): string =>
    some
      .map(({ name, type }) => `${name} ${type}`)
      .join()
      .toLowerCase();
  const declared = clauses.columns || clauses.like ? (await definitionOf(clauses, ddl)).defined.columns : columns;
  if (spelled(declared) !== spelled(columns))
    invalid(`The table in '${location}' has other columns. Leave the columns out`);
  return columns;
}

async function createOwn(
  clauses: Create,
  format: string,
  place: OwnPlace,
  ddl: DdlContext,
): Promise<Outcome | undefined> {
  const creation: Creation = { place, kind: 'table', ifTaken: clauses.ifTaken };
  const existing = await relationAt(place, ddl);
  if (!mayCreate(creation, existing)) return undefined;
  const old = existing?.kind === 'table' ? { place, relation: existing } : undefined;
  const given = clauses.location === undefined ? undefined : await checkedLocation(clauses.location, ddl);
  const registers = given !== undefined && clauses.query === undefined && !(await isVacant(given, ddl.context));
  if (format !== ICEBERG && !registers)
    throw new SpringbokError(
      'UNSUPPORTED',
      `Cannot make ${findTableFormat(format)?.description}. Give the LOCATION of one that exists, or use STORED AS ICEBERG`,
    );
  const { defined, order } = registers
    ? {
        defined: { columns: await columnsAt(given, format, clauses, ddl), partitioning: [], properties: {} },
        order: [],
      }
    : await definitionOf(clauses, ddl);
  const properties = withCaching(splitProperties(clauses.properties)[0], {}, clauses.cached);
  const shape = {
    ...{ columns: [...defined.columns], comment: clauses.comment, statistics: undefined },
    ...takeOwnership(properties, clauses.isExternal || given !== undefined),
  };
  const isInPlace = given === undefined ? !old?.relation.isExternal : given === old?.relation.location;
  if (old?.relation.format.name === ICEBERG && isInPlace && !registers) {
    const profile = await fill(await openOwnIceberg(old, ddl), defined, clauses, order, ddl);
    // The rows are committed, so a failure here must not start the statement again.
    await updateRelation(old, ddl, (table) => Object.assign(table, shape)).catch(() => undefined);
    return { profile };
  }
  const table = {
    ...({ kind: 'table', format: { name: format } } as const),
    ...{ ...identityFor(place), ...shape, partitionColumns: [], partitions: [], droppedColumns: [] },
  };
  const make = async (location: string): Promise<QueryProfile | undefined> => {
    if (registers) return undefined;
    const staged = await stageIcebergAt({ name: showPlace(place), location }, defined, ddl.context);
    table.columns = [...(await describeIceberg(staged.table, ddl.context)).columns];
    return fill(staged, 'create', clauses, order, ddl);
  };
  return createElsewhere({ place, table, given, query: clauses.query, order, make }, creation, old, ddl);
}

export async function createTracked(
  clauses: Create,
  place: Place,
  plain: Plain,
  ddl: DdlContext,
): Promise<Outcome | undefined> {
  const names = clauses.isTemporary ? undefined : (await icebergCatalogAt(place, ddl))?.names;
  if (place.kind === 'source' && names) return createInSource(clauses, place, names, ddl);
  const format = clauses.format ?? ((await modelOf(clauses, ddl)) && ICEBERG);
  if (format === undefined || !findTableFormat(format)) return plain();
  return createOwn(clauses, format, await placeForNew(clauses.path, clauses.isTemporary, ddl), ddl);
}
