import { invalid, SpringbokError } from '../../../base/index.ts';
import { cleanUpSignal, isVacant, OutcomeUnknown } from '../../../connectors/index.ts';
import { type SourcePlace, showPlace } from '../../catalog/locate.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import type { DdlContext, Outcome } from '../context.ts';
import { catalogAt, requireInSource } from '../source-tables.ts';
import { insertFiles } from '../writes/insert-files.ts';
import { reported } from '../writes/write-query.ts';
import { shapeOf, takeOwnership } from './new-table.ts';
import { checkedLocation, provideFolder } from './table-folders.ts';

// Databases and tables of a source that keeps tables of files, as a metastore does.

export async function createDatabaseIn(
  source: string,
  statement: Statement<'createDatabase'>,
  ddl: DdlContext,
): Promise<undefined> {
  const { name, ifTaken, comment, location: typed } = statement;
  const catalog = await catalogAt({ kind: 'source', source, path: [name] }, ddl);
  const location = typed === undefined ? undefined : await checkedLocation(typed, ddl);
  if (!(await catalog.createDatabase(name, { comment, location }, ddl.context)) && ifTaken === 'refuse')
    invalid(`There is already a database named ${source}.${name}`);
}

export async function dropDatabaseIn(
  source: string,
  statement: Statement<'dropDatabase'>,
  ddl: DdlContext,
): Promise<undefined> {
  const { name, mayLack, cascades } = statement;
  const catalog = await catalogAt({ kind: 'source', source, path: [name] }, ddl);
  if (!(await catalog.dropDatabase(name, cascades, ddl.context)) && !mayLack)
    throw new SpringbokError('NOT_FOUND', `There is no database named ${source}.${name}`);
}

/** The source chooses the folder as it makes the table, so the table is there, empty, while its rows are written. */
export async function createTableIn(
  place: SourcePlace,
  clauses: Statement<'createTable'>,
  ddl: DdlContext,
): Promise<Outcome> {
  const [catalog, name, { context }] = [await catalogAt(place, ddl), showPlace(place), ddl];
  const { ifTaken, query } = clauses;
  if (ifTaken === 'replace')
    throw new SpringbokError(
      'UNSUPPORTED',
      `${name} cannot be replaced in one step. Use INSERT OVERWRITE, or DROP TABLE first`,
    );
  const taken = (): Outcome => (ifTaken === 'leave' ? {} : invalid(`There is already a table or view named ${name}`));
  if (await catalog.openTable(place.path, context)) return taken();
  const location = clauses.location === undefined ? undefined : await checkedLocation(clauses.location, ddl);
  const { shape, order } = await shapeOf(clauses, ddl);
  const ownership = takeOwnership(shape.properties, clauses.isExternal || location !== undefined);
  if (location !== undefined) await provideFolder(location, ddl);
  if (!(await catalog.createTable(place.path, { ...shape, ...ownership, location }, context))) return taken();
  if (query === undefined && ownership.isExternal) return {};
  try {
    const target = await (await requireInSource(place, ddl)).target();
    const folder = target.table.location;
    if ((query !== undefined || location === undefined) && !(await isVacant(folder, context)))
      invalid(`'${folder}' is not empty. Remove its files, or create a table over them with LOCATION and without AS`);
    if (query === undefined) return {};
    const insert = { overwrites: false, partition: [], query, columns: order, listsOwnColumns: true };
    return { profile: await reported(name, ddl, () => insertFiles(target, insert, ddl)) };
  } catch (error) {
    const made =
      error instanceof OutcomeUnknown
        ? undefined
        : catalog.openTable(place.path, { ...context, signal: cleanUpSignal() });
    await made?.then((table) => table?.drop('keep')).catch(() => undefined);
    throw error;
  }
}
