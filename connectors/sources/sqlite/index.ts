import { foldName, SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { alsoAllowing } from '../../storage/access/access.ts';
import { absoluteLocation, displayLocation } from '../../storage/index.ts';
import { archivePaths } from '../../tables/listing/archives.ts';
import { CLIENT_FILE_PREFIX } from '../own-login.ts';
import type { Source } from '../source.ts';
import { parseCreateTable } from './create-table.ts';
import { type Database, openDatabase } from './database.ts';
import { profileOf } from './inspect.ts';
import { withPages } from './pages.ts';
import { readSchema, type SchemaEntry } from './schema.ts';
import { tableOf } from './table.ts';

export { connector } from './scan.ts';

/** SQLite's name for the one schema of a file. */
const MAIN = 'main';

interface Opened {
  readonly database: Database;
  readonly entries: readonly SchemaEntry[];
}

export function createSource(sourceName: string, url: string): Source {
  const isOpened = !url.startsWith(CLIENT_FILE_PREFIX);
  const typed = isOpened ? url : url.slice(CLIENT_FILE_PREFIX.length);
  /** All tables of a query are of one commit. Copies of a context share their clean-ups, which free the copy of the log. */
  const openedByQuery = new WeakMap<PlanContext['onCleanUp'], Promise<Opened>>();

  async function open(query: PlanContext): Promise<Opened & { context: PlanContext }> {
    const location = absoluteLocation(typed, query.workingDirectory);
    const context = isOpened ? alsoAllowing(query, archivePaths(location)[0]?.archive ?? location) : query;
    const opening =
      openedByQuery.get(query.onCleanUp) ??
      openDatabase(location, context).then(async (database) => {
        return { database, entries: await withPages(database, context, (pages) => readSchema(pages, context.signal)) };
      });
    openedByQuery.set(query.onCleanUp, opening);
    return { ...(await opening), context };
  }

  const listed = (entries: readonly SchemaEntry[]): string[] =>
    entries
      .filter(({ name, root }) => root > 0 && !name.startsWith('sqlite_'))
      .map(({ name }) => name)
      .sort();

  return {
    displayUrl: displayLocation(typed),
    async close() {},

    async listTables(prefix, query) {
      const { entries } = await open(query);
      return prefix.length === 0 || foldName(prefix.join('.')) === MAIN
        ? listed(entries).map((name) => [MAIN, name])
        : [];
    },

    async resolve(path, _request, query) {
      const { database, entries, context } = await open(query);
      const wanted = foldName(path.slice(path.length > 1 && foldName(path[0] ?? '') === MAIN ? 1 : 0).join('.'));
      const entry = entries.find(({ name }) => foldName(name) === wanted);
      const name = [sourceName, ...path].join('.');
      if (!entry) {
        const known = listed(entries).slice(0, 30).join(', ') || 'none';
        throw new SpringbokError(
          'NOT_FOUND',
          `There is no table named ${name}. The tables of '${displayLocation(typed)}' are ${known}`,
        );
      }
      if (entry.root === 0) {
        const kind = entry.kind === 'view' ? 'a view' : 'a virtual table';
        throw new SpringbokError(
          'UNSUPPORTED',
          `${name} is ${kind}, whose rows only SQLite can compute. Query the tables below it`,
        );
      }
      const declared = await withPages(database, context, async () => parseCreateTable(entry.sql));
      const tree = { root: entry.root, hasRowids: declared.hasRowids, valueCount: declared.valueCount };
      return tableOf(
        name,
        { database, isOpened, tree },
        declared,
        await profileOf(database, entry.root, declared, context),
      );
    },
  };
}
