import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import { environmentOfView, expandView } from '../../analyzer/expand-view.ts';
import { queryEnvironmentOf } from '../../analyzer/resolve-table.ts';
import type { ViewDefinition } from '../../catalog/definitions.ts';
import { type OwnPlace, relationAt } from '../../catalog/locate.ts';
import { readProperties } from '../../sql/parser/storage-clauses.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { checkColumnNames, indexOfColumn } from './columns.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { createTable } from './create-table.ts';
import { type Creation, type IfTaken, identityFor, mayCreate, record } from './creation.ts';
import { createDatabase } from './databases.ts';
import { placeForNew } from './names.ts';

/** What follows a view's name. */
export async function createView(
  reader: TokenReader,
  place: OwnPlace,
  ifTaken: IfTaken,
  ddl: DdlContext,
): Promise<Outcome> {
  const readColumn = (): { name: string; comment: string | undefined } => ({
    name: reader.name("a column's name"),
    comment: reader.accept('COMMENT') && reader.text(),
  });
  const listed = reader.sees('(') ? reader.list(readColumn) : [];
  const comment = reader.accept('COMMENT') && reader.text();
  const properties = reader.accept('TBLPROPERTIES') ? readProperties(reader) : {};
  reader.expect('AS');
  const { text, inPlace } = reader.query();
  const creation: Creation = { place, kind: 'view', ifTaken };
  if (!mayCreate(creation, await relationAt(place, ddl))) return {};

  const { dialect, database } = ddl.settings;
  const origin = { dialect, database, workingDirectory: ddl.context.workingDirectory };
  const outer = ddl.queryEnvironment(ddl.context).catalog;
  const catalog = environmentOfView(place, origin, outer);
  const bound = await bindUserQuery(inPlace, dialect, queryEnvironmentOf(catalog));
  if (listed.length > bound.columns.length)
    invalid(`The view names ${listed.length} columns, and its query has ${bound.columns.length}`);
  const columns = bound.columns.map(({ name, type }, index) => ({ name, type, ...listed[index] }));
  checkColumnNames(columns);
  // A name that the query gives twice cannot tell its columns apart.
  const queryColumns = bound.columns.map(({ name }, index) =>
    indexOfColumn(bound.columns, name) === index ? name : '',
  );
  const view: ViewDefinition = {
    kind: 'view',
    ...identityFor(place),
    ...origin,
    sql: text,
    queryColumns,
    columns,
    comment,
    properties,
  };
  // Some statements bind and yet cannot stand inside a query.
  await bindUserQuery(await expandView(place, view, outer), 'standard', queryEnvironmentOf(catalog));
  await ddl.tables.storeOf(place.database).update((data) => record(data, creation, view));
  return {};
}

export async function create(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('DATABASE', 'SCHEMA')) return createDatabase(reader, ddl);
  const replaces = reader.accept('OR REPLACE');
  const isTemporary = reader.accept('TEMPORARY', 'TEMP') !== undefined;
  const word =
    reader.accept('TABLE', 'EXTERNAL TABLE', 'VIEW') ??
    reader.unsupported('Only a DATABASE, a TABLE or a VIEW can be created');
  const leaves = reader.accept('IF NOT EXISTS');
  if (leaves && replaces) invalid('OR REPLACE and IF NOT EXISTS contradict each other');
  const ifTaken = replaces ? 'replace' : leaves ? 'leave' : 'refuse';
  const place = await placeForNew(reader.path(), isTemporary, ddl);
  if (word === 'VIEW') return createView(reader, place, ifTaken, ddl);
  return createTable(reader, { place, kind: 'table', ifTaken }, word !== 'TABLE', ddl);
}
