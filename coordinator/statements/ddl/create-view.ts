import { invalid } from '../../../base/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import { environmentOfView, expandView } from '../../analyzer/expand-view.ts';
import type { ViewDefinition } from '../../catalog/definitions.ts';
import { type OwnPlace, relationAt } from '../../catalog/locate.ts';
import type { IfTaken, ViewClauses } from '../../sql/parser/statement.ts';
import type { Command, DdlContext } from '../context.ts';
import { checkColumnNames, indexOfColumn } from './columns.ts';
import { type Creation, identityFor, mayCreate, record } from './creation.ts';
import { placeForNew, requireAltered } from './names.ts';

async function defineView(
  place: OwnPlace,
  ifTaken: IfTaken,
  clauses: ViewClauses,
  ddl: DdlContext,
): Promise<undefined> {
  const { columns: listed, comment, properties, query } = clauses;
  const creation: Creation = { place, kind: 'view', ifTaken };
  if (!mayCreate(creation, await relationAt(place, ddl))) return;

  const { dialect, database } = ddl.settings;
  const origin = { dialect, database, workingDirectory: ddl.context.workingDirectory };
  const outer = ddl.queryEnvironment(ddl.context);
  const environment = environmentOfView(place, origin, outer);
  const bound = await bindUserQuery(query, dialect, environment);
  if (listed.length > bound.columns.length)
    invalid(`The view names ${listed.length} columns, and its query has ${bound.columns.length}`);
  const columns = bound.columns.map(({ name, type }, index) => ({ name, type, ...listed[index] }));
  checkColumnNames(columns);
  // A name that the query gives twice cannot tell its columns apart.
  const queryColumns = bound.columns.map(({ name }, index) =>
    indexOfColumn(bound.columns, name) === index ? name : '',
  );
  const definition = { sql: query, queryColumns, columns, comment, properties };
  const view: ViewDefinition = { kind: 'view', ...identityFor(place), ...origin, ...definition };
  // Some statements bind and yet cannot stand inside a query.
  await bindUserQuery(await expandView(place, view, outer), 'standard', environment);
  await ddl.tables.storeOf(place.database).update((data) => record(data, creation, view));
}

export const createView: Command<'createView'> = async (statement, ddl) =>
  defineView(await placeForNew(statement.path, statement.isTemporary, ddl), statement.ifTaken, statement, ddl);

export const alterView: Command<'alterView'> = async (statement, ddl) =>
  defineView((await requireAltered(statement, ddl)).place, 'replace', statement, ddl);
