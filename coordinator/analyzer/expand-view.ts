import { invalid, quoteName, quoteText, SpringbokError } from '../../base/index.ts';
import { absoluteLocation, type SourceView } from '../../connectors/index.ts';
import { TEMPORARY_DATABASE, type ViewDefinition } from '../catalog/definitions.ts';
import {
  findNamed,
  type OwnPlace,
  type Place,
  relationAt,
  type SourcePlace,
  showPlace,
  wholePathOf,
} from '../catalog/locate.ts';
import { applyEdits, type Edit } from '../sql/edited-sql.ts';
import { PlacedError } from '../sql/placed-error.ts';
import { findTableReferences, type TableReference } from '../sql/table-references.ts';
import { isVersionFunction, targetArgument, targetOfArgument } from '../sql/time-travel.ts';
import type { QueryEnvironment } from './environment.ts';
import { isTableFunction, locationsOf, stemOf } from './table-functions.ts';

const MAX_DEPTH = 32;
const MAX_LENGTH = 4 << 20;
/** A name of another form was probably made up from an expression, and another release may spell it otherwise. */
const GIVEN_NAME = /^[\p{L}\d_ ]+$/u;

/** What the view's own text is resolved in. */
export function environmentOfView(
  place: Place,
  { database, workingDirectory }: Pick<ViewDefinition, 'database' | 'workingDirectory'>,
  environment: QueryEnvironment,
): QueryEnvironment {
  const name = showPlace(place);
  const { outerViews = [] } = environment;
  if (outerViews.includes(name)) invalid(`The view ${name} would read itself`);
  if (outerViews.length >= MAX_DEPTH) {
    throw new SpringbokError('LIMIT_EXCEEDED', `Views are nested more than ${MAX_DEPTH} deep at ${name}`);
  }
  return {
    ...environment,
    database,
    given: undefined,
    hidesTemporary: place.kind === 'source' || place.database !== TEMPORARY_DATABASE,
    outerViews: [...outerViews, name],
    context: { ...environment.context, workingDirectory },
  };
}

/** The reference as any query can make it: whatever its database, its folder and the names of its CTEs. */
async function spellOut({ target, hasAlias }: TableReference, environment: QueryEnvironment): Promise<string> {
  const pathOf = (location: string): string =>
    quoteText(absoluteLocation(location, environment.context.workingDirectory));
  const named = (sql: string, name: string): string => (hasAlias ? sql : `${sql} AS ${quoteName(name)}`);
  if (target.kind === 'function' && isVersionFunction(target.name)) {
    const place = await findNamed(targetOfArgument(target.positional[0]), environment);
    const isString = place.kind === 'files';
    const path = isString
      ? [absoluteLocation(place.location, environment.context.workingDirectory)]
      : wholePathOf(place);
    const options = target.named.map(([name, sql]) => `, ${name} => ${sql}`);
    return `${target.name}(${targetArgument({ kind: 'name', path, isQuoted: true, isString })}${options.join('')})`;
  }
  if (target.kind === 'function') {
    const paths = (await locationsOf(target, environment)).map(pathOf);
    const options = target.named.map(([name, sql]) => `, ${quoteName(name)} => ${sql}`);
    return `${target.name}([${paths.join(', ')}]${options.join('')})`;
  }
  const place = await findNamed(target, environment);
  if (place.kind === 'files') return named(pathOf(place.location), stemOf(place.location));
  if (place.kind === 'source') return wholePathOf(place).map(quoteName).join('.');
  const relation = await relationAt(place, environment);
  if (relation?.kind === 'view') return named(`(${await expandView(place, relation, environment)})`, place.name);
  return wholePathOf(place).map(quoteName).join('.');
}

/** Kernel SQL that can stand in the place of the view's name. */
export async function expandView(place: OwnPlace, view: ViewDefinition, outer: QueryEnvironment): Promise<string> {
  const environment = environmentOfView(place, view, outer);
  const expanded = environment.expandedViews.get(view.id) ?? (await expand(place, view, environment));
  environment.expandedViews.set(view.id, expanded);
  return expanded;
}

/** As `expandView`, for a view that another engine has stored in a source. Its columns get the types that were recorded. */
export async function expandSourceView(place: SourcePlace, view: SourceView, outer: QueryEnvironment): Promise<string> {
  const { source } = place;
  const name = showPlace(place).toLowerCase();
  const origin = { database: `${source}.${view.database}`, workingDirectory: outer.context.workingDirectory };
  const environment: QueryEnvironment = {
    ...environmentOfView({ ...place, path: place.path.map((part) => part.toLowerCase()) }, origin, outer),
    onlyIn: { kind: 'source', source, path: [view.database] },
    viewWriter: view.writer === 'impala' ? undefined : view.writer,
  };
  const rows =
    environment.expandedViews.get(name) ??
    (await expand(place, { ...view, dialect: 'impala' }, environment).catch((error: unknown) => {
      if (!(error instanceof PlacedError)) throw error;
      throw new SpringbokError(error.code, `Cannot read the view ${name}: ${error.problem}`);
    }));
  environment.expandedViews.set(name, rows);
  const typed = view.columns.map(
    (column) => `CAST(${quoteName(column.name)} AS ${column.type}) AS ${quoteName(column.name)}`,
  );
  return `SELECT ${typed.join(', ')} FROM (${rows}) AS untyped`;
}

type ViewText = Pick<ViewDefinition, 'sql' | 'dialect' | 'queryColumns'> & Pick<SourceView, 'columns'>;

async function expand(place: Place, view: ViewText, environment: QueryEnvironment): Promise<string> {
  const { binder, context } = environment;
  const sql = await environment.toKernelSql(view.sql, view.dialect, environment);
  const edits: Edit[] = [];
  let length = sql.length;
  const spelled = new Map<string, string>();
  for (const reference of findTableReferences(sql, await binder.parse(sql, context.statement), isTableFunction)) {
    const key = JSON.stringify([reference.target, reference.hasAlias]);
    const replacement = spelled.get(key) ?? (await spellOut(reference, environment));
    spelled.set(key, replacement);
    edits.push({ ...reference, replacement });
    length += replacement.length;
    if (length > MAX_LENGTH) {
      const message = `The view ${showPlace(place)} is longer than ${MAX_LENGTH >> 20} MiB with the views that it reads`;
      throw new SpringbokError('LIMIT_EXCEEDED', message);
    }
  }
  const items = view.columns.map(({ name }, index) => {
    const own = view.queryColumns[index] ?? '';
    return `${GIVEN_NAME.test(own) ? `view_query.${quoteName(own)}` : `#${index + 1}`} AS ${quoteName(name)}`;
  });
  return `SELECT ${items.join(', ')} FROM (${applyEdits(sql, edits)}) AS view_query`;
}
