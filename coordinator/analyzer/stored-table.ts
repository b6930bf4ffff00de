import { sumBy } from '../../base/index.ts';
import {
  type DeclaredTable,
  findTableFormat,
  listDeclared,
  type Partition,
  type PlanContext,
  type ResolveRequest,
  resolveDeclared,
  storageFor,
  type Table,
} from '../../connectors/index.ts';
import { cachingOf } from '../catalog/caching.ts';
import { declare, foldersOf, isStoredAlike, type Relation, type TableDefinition } from '../catalog/definitions.ts';
import { type NameScope, type OwnPlace, relationAt } from '../catalog/locate.ts';
import { relationIn } from '../catalog/pending-change.ts';
import type { Resolving } from './environment.ts';

type Scope = NameScope & { readonly context: PlanContext };

export function bytesOf(partitions: readonly Partition[]): number {
  return sumBy(partitions, ({ files }) => sumBy(files, ({ size }) => size));
}

function withStatistics(database: string, definition: TableDefinition): DeclaredTable {
  const { rows = 0, bytes } = definition.statistics ?? {};
  return { ...declare(database, definition), rowsPerByte: bytes ? rows / bytes : undefined };
}

/** Undefined unless the table's own metadata says which columns and files it has. */
function resolveTracked(
  database: string,
  { name, location, format, isExternal }: TableDefinition,
  request: ResolveRequest,
  context: PlanContext,
): Promise<Table> | undefined {
  const { snapshot } = context;
  // DROP leaves the folder of a table that a query has pinned.
  const pin = async (): Promise<void> =>
    snapshot?.pin([{ root: location, number: 0, isDone: true, entries: [] }], context);
  return findTableFormat(format.name)
    ?.load()
    .then(async ({ resolveAt }) => {
      if (!isExternal) await snapshot?.once(`pin ${location}`, pin);
      return resolveAt({ name: `${database}.${name}`, location }, request, context);
    });
}

/** From now on a missing folder is an error. A catalog that cannot be written stays as it is. */
async function noteFolders(place: OwnPlace, table: TableDefinition, { tables, context }: Scope): Promise<void> {
  for (const folder of foldersOf(table)) {
    if (!(await (await storageFor(folder)).stat(folder, context))) return;
  }
  await tables.storeOf(place.database).update((data) => {
    const newest = relationIn(data, place);
    if (isStoredAlike(table, newest)) newest.mayLackFolders = undefined;
  });
}

/** A view, or a table whose files the query's snapshot has listed while this was its definition. */
export async function listedRelation(place: OwnPlace, scope: Scope): Promise<Relation | undefined> {
  let relation = await relationAt(place, scope);
  while (relation?.kind === 'table') {
    const table = relation;
    const [listing] = await Promise.allSettled([
      resolveTracked(place.database, table, { mentionedNames: new Set() }, scope.context) ??
        listDeclared(withStatistics(place.database, table), scope.context),
    ]);
    relation = await relationAt(place, scope);
    if (!isStoredAlike(table, relation)) continue;
    if (listing.status === 'rejected') throw listing.reason;
    if (table.mayLackFolders) await noteFolders(place, table, scope).catch(() => undefined);
    return table;
  }
  return relation;
}

/** A table of the catalog, with what COMPUTE STATS found in the place of guesses. */
export async function resolveStored(database: string, definition: TableDefinition, catalog: Resolving): Promise<Table> {
  const table = await (resolveTracked(database, definition, catalog, catalog.context) ??
    resolveDeclared(withStatistics(database, definition), catalog, catalog.context));
  const counts = definition.statistics?.columns ?? [];
  return {
    ...table,
    caching: cachingOf(definition),
    distinctCounts: new Map(counts.map(({ name, distinct }) => [name, distinct])),
  };
}
