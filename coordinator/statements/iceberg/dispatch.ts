import { hasCode } from '../../../base/index.ts';
import { Conflict, findTableFormat, OutcomeUnknown } from '../../../connectors/index.ts';
import { icebergCatalogAt, isTracked } from '../../catalog/iceberg-tables.ts';
import { locate, type Place, relationAt, showPlace } from '../../catalog/locate.ts';
import type { Path, Statement } from '../../sql/parser/statement.ts';
import type { DdlContext, Outcome, Plain } from '../context.ts';

function subjectOf(statement: Statement): Path | undefined {
  if ('table' in statement) return statement.table;
  if (statement.kind === 'commentOn' && statement.subject === 'column') return statement.path.slice(0, -1);
  const isOfOthers = ['use', 'showTables', 'createView'].includes(statement.kind);
  const isOfTable = !('subject' in statement) || ['table', 'relation'].includes(statement.subject);
  return 'path' in statement && isOfTable && !isOfOthers ? statement.path : undefined;
}

/** Tells a table of the catalog that has its own metadata from any other that takes its name. */
async function trackedIdAt(place: Place, ddl: DdlContext): Promise<string | undefined> {
  const relation = place.kind === 'own' ? await relationAt(place, ddl) : undefined;
  return isTracked(relation) ? relation.id : undefined;
}

/** Runs a command, unless it is about a table with metadata of its own, for which this folder has the commands. */
export async function dispatch(statement: Statement, plain: Plain, ddl: DdlContext): Promise<Outcome | undefined> {
  const path = subjectOf(statement);
  // The plain command says what is wrong with a name.
  const place = path?.length ? await locate(path, ddl).catch(() => undefined) : undefined;
  if (!place) return plain();
  const id = await trackedIdAt(place, ddl);
  const isOurs =
    id !== undefined ||
    (statement.kind === 'createTable' && (findTableFormat(statement.format ?? '') || statement.like)) ||
    (await icebergCatalogAt(place, ddl));
  try {
    return await (isOurs ? (await import('./commands.ts')).runTracked(statement, place, plain, ddl) : plain());
  } catch (error) {
    const mayRepeat = !(error instanceof OutcomeUnknown || error instanceof Conflict || hasCode(error, 'CANCELLED'));
    if (mayRepeat && (await trackedIdAt(place, ddl)) !== id)
      throw new Conflict(`Another statement changed ${showPlace(place)} meanwhile`);
    throw error;
  }
}
