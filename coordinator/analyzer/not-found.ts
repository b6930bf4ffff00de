import { quoteText, SpringbokError } from '../../base/index.ts';
import { storageFor } from '../../connectors/index.ts';
import { INFORMATION_SCHEMA, TEMPORARY_DATABASE } from '../catalog/definitions.ts';
import type { NameScope, OwnPlace } from '../catalog/locate.ts';
import { LAST_RESULT } from '../catalog/temporary-space.ts';
import type { Evaluator } from './environment.ts';
import { INFORMATION_TABLES } from './information-schema.ts';

type Searched = NameScope & Evaluator;

/** Suggests the candidate, a `[name, how to write it]`, that is a few typing slips away. */
async function suggestion(
  typed: string,
  candidates: ReadonlyArray<readonly [string, string]>,
  { binder, context }: Searched,
): Promise<string | undefined> {
  const names = `from_json(${quoteText(JSON.stringify(candidates.map(([name]) => name)))}, '["VARCHAR"]')`;
  const measure = `list_transform(${names}, lambda name: damerau_levenshtein(name, ${quoteText(typed.slice(0, 200))}))`;
  const distances = JSON.parse(await binder.evaluate(measure, context.statement)) as number[];
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
  const near = least <= Math.max(1, typed.length / 3) && least < typed.length;
  return near ? `Did you mean ${candidates[distances.indexOf(least)]?.[1]}?` : undefined;
}

/** A file or folder of this name in the working folder, whatever its extension. */
async function fileNamed(typed: string, { context }: Searched): Promise<string | undefined> {
  const storage = await storageFor(context.workingDirectory);
  // A server's client may not be allowed to look there.
  const entries = await storage.list(context.workingDirectory, context).catch(() => []);
  return entries
    .map(({ name }) => name)
    .sort()
    .find((name) => `${name}.`.toLowerCase().startsWith(`${typed}.`.toLowerCase()));
}

async function lackOfDatabase(name: string, environment: Searched): Promise<string> {
  const sources = Object.keys(environment.sourceUrls);
  const names = [...(await environment.tables.databases()).map((database) => database.name), ...sources];
  const candidates = names.map((known) => [known.toLowerCase(), known] as const);
  const hint =
    (await suggestion(name, candidates, environment)) ??
    `SHOW DATABASES lists the databases (sources: ${sources.join(', ') || 'none'})`;
  return `There is no database or source named ${name}. ${hint}`;
}

export async function noSuchDatabase(name: string, environment: Searched): Promise<SpringbokError> {
  return new SpringbokError('NOT_FOUND', await lackOfDatabase(name, environment));
}

export async function noSuchTable(place: OwnPlace, typed: string, environment: Searched): Promise<SpringbokError> {
  const missing = (hint: string): SpringbokError =>
    new SpringbokError('NOT_FOUND', `There is no table named ${typed}. ${hint}`);
  if (place.database === TEMPORARY_DATABASE && environment.tables.lostNames.includes(place.name)) {
    return missing('This temporary table was lost when the coordinator restarted, or after a day without use');
  }
  if (place.name === LAST_RESULT) return missing('It is the last result in the shell, and there is none');
  if (place.database === INFORMATION_SCHEMA) return missing(`Its tables are ${INFORMATION_TABLES.join(', ')}`);
  const file = await fileNamed(typed, environment);
  if (file) return missing(`Did you mean ${quoteText(file)}, in quotes?`);
  const databases = await environment.tables.databases();
  const quotePath = "Put a file's or folder's path in single quotes";
  if (!databases.some(({ name }) => name === place.database)) {
    return missing(`${(await lackOfDatabase(place.database, environment)).replace(/[^?]$/, '$&.')} ${quotePath}`);
  }
  const isAtHand = (database: string): boolean => database === environment.database || database === TEMPORARY_DATABASE;
  const candidates = databases
    .toSorted((a, b) => Number(b.name === place.database) - Number(a.name === place.database))
    .flatMap(({ name: database, relations }) =>
      relations.map(({ name }) => [name, isAtHand(database) ? name : `${database}.${name}`] as const),
    );
  const sources = Object.keys(environment.sourceUrls).join(', ') || 'none';
  return missing(
    (await suggestion(place.name, candidates, environment)) ??
      `${quotePath}, or start with a source's name (sources: ${sources})`,
  );
}
