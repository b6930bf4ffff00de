import { resolveIceberg } from '../../tables/iceberg/resolve.ts';
import type { Source } from '../source.ts';
import { RestCatalog } from './catalog.ts';
import { namesIn, namespacesIn } from './names.ts';

/** Only the coordinator talks to the catalog. Daemons read files, as for any table of files. */
export function createSource(name: string, url: string): Source {
  const catalog = new RestCatalog(name, url);
  return {
    displayUrl: catalog.displayUrl,
    resolve: (path, request, context) =>
      resolveIceberg(
        JSON.stringify([name, path]),
        async () => (await catalog.find(path, context)).table,
        request,
        context,
      ),
    catalog: namespacesIn(catalog, name),
    iceberg: {
      async open(path, context) {
        const { identifier, table } = await catalog.find(path, context);
        return { table, store: catalog.storeOf(identifier) };
      },
      names: namesIn(catalog),
    },
    async listTables(prefix, { signal }) {
      const start = prefix.flatMap((part) => part.split('.'));
      const tables = await catalog.list(start, signal);
      // A prefix may be a whole table's name.
      if (tables.length === 0 && prefix.length > 1) {
        const siblings = await catalog.list(start.slice(0, -1), signal);
        return siblings.some(
          ({ namespace, name: own }) => namespace.length === start.length - 1 && own === start.at(-1),
        )
          ? [[...prefix]]
          : [];
      }
      return tables.map(({ namespace, name: own }) => [
        ...prefix,
        ...(namespace.length > start.length ? [namespace.slice(start.length).join('.')] : []),
        own,
      ]);
    },
    close: async () => undefined,
  };
}
