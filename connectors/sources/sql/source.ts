import { getOrCreate, SpringbokError, sameLetters } from '../../../base/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import type { Source } from '../source.ts';
import { openScan, type SqlScan } from './connector.ts';
import type { Dialect } from './dialect.ts';
import { findTable } from './find-table.ts';
import type { KeyRange } from './key-ranges.ts';
import { measureDecimals } from './measure-decimals.ts';
import { withDistinctNames } from './relation.ts';
import { hasOption, MEASURE_OPTION, parseServerUrl, type Server, WIDE_OPTION, withoutSecrets } from './server.ts';
import { SessionPool, Sessions } from './session-pool.ts';
import { SqlTable } from './table.ts';
import { tableWriter } from './table-writer.ts';

/** What a `SourceDescriptor` loads for one kind of SQL server. The connector and the sources share their connections. */
export function sqlSources(dialect: Dialect): {
  connector: Connector;
  createSource(name: string, url: string): Source;
} {
  const sessionsByUrl = new Map<string, Sessions>();
  const poolOf = (server: Server): SessionPool => {
    const sessions = getOrCreate(sessionsByUrl, server.url, () => new Sessions());
    return new SessionPool(dialect, server, sessions);
  };
  const connector: Connector<SqlScan, KeyRange> = {
    open: (scan, ranges, context) => openScan(poolOf(scan.server), scan, ranges, context),
    async close() {
      for (const { idle } of sessionsByUrl.values()) idle.close();
    },
  };
  return { connector, createSource: (name, url) => sourceOn(poolOf({ name, url })) };
}

function sourceOn(pool: SessionPool): Source {
  const { dialect, server } = pool;
  const { catalog, writing } = dialect;
  const url = parseServerUrl(server);
  const decimalOptions = { everyRow: hasOption(url, MEASURE_OPTION), allowsText: hasOption(url, WIDE_OPTION) };
  // A write has connections of its own, since it holds one while its query may need the others.
  const writingPool = new SessionPool({ ...dialect, begin: writing.begin }, server, new Sessions());
  return {
    displayUrl: withoutSecrets(url),

    resolve: (path, { query }, { signal }) =>
      pool.inquire(signal, async (ask) => {
        const found = await findTable(server.name, path, dialect, ask);
        const name = `${server.name}.${found.schema}.${found.table}`;
        const from = `${dialect.quote(found.schema)}.${dialect.quote(found.table)}`;
        const description = await catalog.describe(ask, found);
        if (description.columns.length === 0) {
          // A broken view has no columns in the catalog. Reading it makes the server say why.
          await ask([`SELECT 1 FROM ${from} LIMIT 0`]);
          throw new SpringbokError('UNSUPPORTED', `${name} has no column that can be read`);
        }
        const measured = await measureDecimals(description, from, decimalOptions, dialect, ask);
        const columns = withDistinctNames(measured.map((column) => ({ ...column, name: column.remoteName })));
        const key = columns.find(({ remoteName, nullable }) => remoteName === description.keyColumn && !nullable);
        const { estimatedRows, lacksSnapshots } = description;
        const liveTables = lacksSnapshots ? [name] : [];
        return new SqlTable(pool, { name, dialect, from: [from], columns, estimatedRows, key, liveTables }, query);
      }),

    openWriter: (path, { signal }) =>
      pool.inquire(signal, async (ask) => {
        const found = await findTable(server.name, path, dialect, ask);
        await writing.checkTable?.(ask, found);
        return tableWriter(writingPool, found, (await catalog.describe(ask, found)).columns);
      }),

    async listTables(prefix, { signal }) {
      const tables = await pool.inquire(signal, (ask) => catalog.tables(ask));
      return tables
        .filter(({ schema }) => prefix.length > 0 || !catalog.isSystemSchema(schema))
        .map(({ schema, table }) => [schema, table])
        .filter((path) => prefix.every((part, index) => sameLetters(part, path[index] ?? '')));
    },

    async close() {
      pool.closeIdle();
      writingPool.closeIdle();
    },
  };
}
