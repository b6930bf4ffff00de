import { invalid, messageOf, SpringbokError } from '../../base/index.ts';
import {
  absoluteLocation,
  checkPermission,
  displayLocation,
  FORMATS,
  isRestricted,
  listSheets,
  matchLocation,
  type PlanContext,
  resolveFiles,
} from '../../connectors/index.ts';
import { rowsAsQuery } from '../sql/rows-as-query.ts';
import type { FunctionTarget } from '../sql/table-references.ts';
import { isVersionFunction } from '../sql/time-travel.ts';
import { checkResolved } from './check-query.ts';
import type { Evaluator, Resolved, Resolving } from './environment.ts';

const SHEETS_FUNCTION = 'excel_sheets';

export const tableFunctions = (): string[] => [...FORMATS.flatMap(({ functions = [] }) => functions), SHEETS_FUNCTION];

export function isTableFunction(name: string): boolean {
  return tableFunctions().includes(name) || isVersionFunction(name);
}

/** `sales` for `data/sales.csv.gz`, `data/sales/` and `data/sales/*.parquet`. */
export function stemOf(location: string): string {
  const stems = displayLocation(location)
    .split('/')
    .map((part) => part.split('.', 1)[0]);
  return stems.findLast((stem) => stem && !/[*?[{]/.test(stem)) ?? 'files';
}

export async function valueOfArgument(
  sql: string,
  target: Pick<FunctionTarget, 'name'>,
  evaluator: Evaluator,
): Promise<unknown> {
  const { binder, context } = evaluator;
  // A bare word, as in `types = {id: VARCHAR}`, is text.
  const quoted = sql.replace(/^[a-z_]\w*$/i, (word) => (/^(true|false|null)$/i.test(word) ? word : `'${word}'`));
  const expression = `to_json(${quoted})`;
  try {
    const query = `SELECT ${expression}`;
    if (isRestricted(context.access)) checkResolved(query, await binder.parse(query, context.statement), []);
    return JSON.parse(await binder.evaluate(expression, context.statement));
  } catch (error) {
    context.signal.throwIfAborted();
    const cause = messageOf(error).split('\n', 1)[0];
    invalid(`The arguments of ${target.name} must be constants: ${cause}`);
  }
}

async function sheetsQuery(location: string, context: PlanContext): Promise<string> {
  const absolute = absoluteLocation(location, context.workingDirectory);
  const { base: file, isPattern } = await matchLocation(location, context);
  if (isPattern || file.kind !== 'file')
    throw new SpringbokError('NOT_FOUND', `There is no file at ${displayLocation(absolute)}`);
  await checkPermission(file, context);
  const columns = Object.entries({ name: 'VARCHAR', position: 'INTEGER', hidden: 'BOOLEAN', range: 'VARCHAR' });
  return rowsAsQuery(
    columns.map(([name, type]) => ({ name, type })),
    (await listSheets(file, context)).map(({ name, position, hidden, range }) => [name, position, hidden, range]),
  );
}

export async function locationsOf(target: FunctionTarget, environment: Evaluator): Promise<string[]> {
  const { name, positional } = target;
  const locations =
    positional.length === 1 ? [await valueOfArgument(positional[0] ?? '', target, environment)].flat() : [];
  if (locations.length === 0 || !locations.every((location) => typeof location === 'string')) {
    invalid(`${name} takes a path or a list of paths, then options as name => value`);
  }
  return locations;
}

export async function resolveFunction(target: FunctionTarget, environment: Resolving): Promise<Resolved> {
  const { name, named } = target;
  const { context, mentionedNames } = environment;
  const locations = await locationsOf(target, environment);
  if (name === SHEETS_FUNCTION) {
    if (locations.length > 1 || named.length > 0) invalid(`${name} takes one path`);
    return { name, query: await sheetsQuery(locations[0] ?? '', context) };
  }
  const entries = await Promise.all(
    named.map(async ([key, sql]) => [key, await valueOfArgument(sql, target, environment)]),
  );
  const format = FORMATS.find(({ functions }) => functions?.includes(name))?.name;
  const request = { locations, format, options: Object.fromEntries(entries), mentionedNames };
  return { name, table: await resolveFiles(request, context) };
}
