import { type Column, counted, fallBackTo, quoteText, SpringbokError } from '../../../base/index.ts';
import {
  type Alteration,
  alterIceberg,
  beginIcebergWrite,
  expireSnapshots,
  findTableFormat,
  type OpenTable,
} from '../../../connectors/index.ts';
import { asOfValue } from '../../analyzer/table-versions.ts';
import { ICEBERG, icebergCatalogAt, isTracked, openOwnIceberg } from '../../catalog/iceberg-tables.ts';
import { inDatabase, locate, type Place, relationAt, showPlace } from '../../catalog/locate.ts';
import type { Statement, StatementKind } from '../../sql/parser/statement.ts';
import type { DdlContext, Outcome, Plain } from '../context.ts';
import { updateRelation } from '../ddl/change-table.ts';
import { indexOfColumn, withStoredTypes } from '../ddl/columns.ts';
import { findDescribed } from '../ddl/described.ts';
import { withField } from '../ddl/fields.ts';
import { textOfConstant } from '../writes/insert-files.ts';
import { createTracked, splitProperties } from './create.ts';
import { insertIntoIceberg } from './insert.ts';
import { showFiles, showPartitions } from './show.ts';

/** These are the same for any table of the catalog, or find their own way to Iceberg. */
const SHARED: readonly StatementKind[] = [
  ...(['drop', 'rename', 'setCached', 'dropStats', 'showColumnStats', 'describe', 'describeFormatted'] as const),
  ...(['showCreate', 'delete', 'update', 'merge', 'optimize', 'computeStats', 'refresh'] as const),
];

const unsupported = (problem: string): never => {
  throw new SpringbokError('UNSUPPORTED', problem);
};

/** Brings the catalog's copy of a table's columns up to date. No result depends on the copy. */
async function copyColumns(place: Place, ddl: DdlContext): Promise<void> {
  if (place.kind !== 'own') return;
  const { relation } = await findDescribed(['springbok', place.database, place.name], ddl);
  await updateRelation({ place, relation }, ddl, (table) => {
    Object.assign(table, { columns: relation.columns, comment: relation.comment });
  });
}

async function alterationOf(statement: Statement, ddl: DdlContext): Promise<Alteration | undefined> {
  if (statement.kind === 'setPartitionSpec') return { action: 'partition', partitioning: statement.partitioning };
  if (statement.kind === 'commentOn') {
    const { subject, path, comment } = statement;
    if (subject === 'column') return { action: 'comment', name: path.at(-1) ?? '', comment };
    return {
      action: 'properties',
      set: comment === undefined ? {} : { comment },
      unset: comment === undefined ? ['comment'] : [],
    };
  }
  if (statement.kind !== 'alterColumns') return undefined;
  const { change } = statement;
  if (change.action === 'drop') return change;
  if (change.action === 'addFields') {
    const typed = await withStoredTypes(change.fields, ddl, ({ type }) => type);
    const add = (columns: readonly Column[], field: Column, at: number): readonly Column[] => {
      const parents = change.fields[at]?.parents ?? [];
      const position = indexOfColumn(columns, parents[0] ?? field.name);
      const column = columns[position];
      if (parents.length === 0) return column && change.isLenient ? columns : [...columns, field];
      if (!column) throw new SpringbokError('NOT_FOUND', `There is no column named ${parents[0]}`);
      return columns.with(position, { ...column, type: withField(column, parents, field, change.isLenient) });
    };
    return { action: 'revise', revised: (columns) => typed.reduce(add, columns) };
  }
  if (change.action !== 'change')
    return { ...change, columns: await withStoredTypes(change.columns, ddl, ({ type }) => type) };
  if (change.to.type === undefined) return change;
  const [typed] = await withStoredTypes([{ name: change.name, type: change.to.type }], ddl, ({ type }) => type);
  return { ...change, to: { ...change.to, type: typed?.type } };
}

async function execute(
  { action, argument }: Statement<'executeAction'>,
  open: OpenTable,
  ddl: DdlContext,
): Promise<Outcome> {
  const text = (await textOfConstant(argument, ddl)) ?? '';
  const isId = action === 'rollback' && /^-?\d+$/.test(text);
  const asOf = await asOfValue(text ? quoteText(text) : 'NULL', !isId, action, ddl.queryEnvironment(ddl.context));
  if (action === 'rollback' || !('time' in asOf)) {
    await alterIceberg(open, { action: 'rollback', to: asOf }, ddl.context);
    return { keepsState: true };
  }
  const { snapshots, deletedFiles, keptFiles } = await expireSnapshots(open, asOf.time, ddl.context);
  const kept = `. Kept ${counted(keptFiles, 'file')} that lay outside the table's folder or could not be deleted`;
  const info = `Expired ${counted(snapshots, 'snapshot')} and deleted ${counted(deletedFiles, 'file')}`;
  return { keepsState: true, info: info + (keptFiles > 0 ? kept : '') };
}

async function runOnIceberg(
  statement: Statement,
  open: OpenTable,
  place: Place,
  plain: Plain,
  ddl: DdlContext,
): Promise<Outcome | undefined> {
  const { context } = ddl;
  const { name } = open.table;
  if ('partition' in statement && statement.kind !== 'insert' && Object.keys(statement.partition).length > 0)
    unsupported(`The partitions of the Iceberg table ${name} are not named. Use DELETE or SELECT with WHERE`);
  switch (statement.kind) {
    case 'insert':
      return insertIntoIceberg(statement, open, ddl);
    case 'executeAction':
      return execute(statement, open, ddl);
    case 'showFiles':
      return showFiles(open.table, context);
    case 'showPartitions':
      return showPartitions(open.table, context);
    case 'truncate': {
      const write = await beginIcebergWrite(open, { mode: 'truncate', valuesOf: (given) => given }, context);
      await write.commit([]);
      return undefined;
    }
    case 'setProperties': {
      const [ofCatalog, set] = place.kind === 'own' ? splitProperties(statement.set) : [{}, statement.set];
      if (Object.keys(ofCatalog).length > 0 && Object.keys(set).length > 0)
        unsupported(`Set ${Object.keys(ofCatalog).join(', ')} in a statement of its own, as the catalog keeps it`);
      const [unsetOfCatalog] = splitProperties(Object.fromEntries(statement.unset.map((key) => [key, ''])));
      if (place.kind === 'own' && Object.keys({ ...ofCatalog, ...unsetOfCatalog }).length > 0) await plain();
      if (Object.keys(ofCatalog).length === 0)
        await alterIceberg(open, { action: 'properties', set, unset: statement.unset }, context);
      break;
    }
    default: {
      const alteration = await alterationOf(statement, ddl);
      if (!alteration)
        return unsupported(`${name} is an Iceberg table, whose metadata keeps its format, folder and partitions`);
      await alterIceberg(open, alteration, context);
    }
  }
  await copyColumns(place, ddl).catch(() => undefined);
  return undefined;
}

async function runInSource(
  statement: Statement,
  place: Place & { kind: 'source' },
  plain: Plain,
  ddl: DdlContext,
): Promise<Outcome | undefined> {
  const { context } = ddl;
  const catalog = await icebergCatalogAt(place, ddl);
  const names = catalog?.names;
  const orNothing = 'mayLack' in statement && statement.mayLack ? fallBackTo(undefined, 'NOT_FOUND') : undefined;
  if (names && statement.kind === 'drop')
    return names.drop(place.path, statement.purges, context).catch(orNothing) as Promise<undefined>;
  if (names && statement.kind === 'rename') {
    const [first = '', ...rest] = statement.to;
    const to =
      rest.length === 0
        ? inDatabase({ ...place, path: place.path.slice(0, -1) }, first)
        : await locate(statement.to, ddl);
    if (to.kind !== 'source' || to.source !== place.source)
      return unsupported(`${showPlace(place)} cannot leave its source`);
    await names.rename(place.path, to.path, context);
    return undefined;
  }
  if (SHARED.includes(statement.kind)) return plain();
  const open = await catalog?.open(place.path, context).catch(orNothing);
  if (open) return runOnIceberg(statement, open, place, plain, ddl);
  return names ? undefined : plain();
}

export async function runTracked(
  statement: Statement,
  place: Place,
  plain: Plain,
  ddl: DdlContext,
): Promise<Outcome | undefined> {
  if (statement.kind === 'createTable') return createTracked(statement, place, plain, ddl);
  if (place.kind === 'source') return runInSource(statement, place, plain, ddl);
  const relation = await relationAt(place, ddl);
  if (statement.kind === 'computeStats' || statement.kind === 'refresh') await copyColumns(place, ddl);
  if (!isTracked(relation) || SHARED.includes(statement.kind)) return plain();
  if (relation.format.name === ICEBERG)
    return runOnIceberg(statement, await openOwnIceberg({ place, relation }, ddl), place, plain, ddl);
  if (statement.kind === 'commentOn' && statement.subject === 'relation') return plain();
  return unsupported(
    `${showPlace(place)} is ${findTableFormat(relation.format.name)?.description}, which can only be queried`,
  );
}
