import { SpringbokError } from '../../../base/index.ts';
import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { type Source, sameLetters, type TableWriter } from '../source.ts';
import { findTable } from './find-table.ts';
import { type DecimalOptions, measureDecimals } from './measure-decimals.ts';
import { withDistinctNames } from './relation.ts';
import { hasOption, MEASURE_OPTION, parseServerUrl, type Server, WIDE_OPTION, withoutSecrets } from './server.ts';
import { SessionPool } from './session-pool.ts';
import { SqlTable } from './table.ts';
import { SqlTableWriter } from './table-writer.ts';

export class SqlSource implements Source {
  readonly displayUrl: string;
  readonly #pool: SessionPool;
  /** Apart from the others: a write holds its connection while its query may need theirs. */
  readonly #writingPool: SessionPool;
  readonly #server: Server;
  readonly #decimalOptions: DecimalOptions;

  constructor(pool: SessionPool, server: Server) {
    const url = parseServerUrl(server);
    this.displayUrl = withoutSecrets(url);
    this.#pool = pool;
    this.#writingPool = new SessionPool({ ...pool.dialect, begin: pool.dialect.writing.begin });
    this.#server = server;
    this.#decimalOptions = { everyRow: hasOption(url, MEASURE_OPTION), allowsText: hasOption(url, WIDE_OPTION) };
  }

  resolve(path: readonly string[], { query }: ResolveRequest, { signal }: PlanContext): Promise<Table> {
    const { dialect } = this.#pool;
    return this.#pool.inquire(this.#server, signal, async (ask) => {
      const found = await findTable(this.#server.name, path, dialect, ask);
      const name = `${this.#server.name}.${found.schema}.${found.table}`;
      const from = `${dialect.quote(found.schema)}.${dialect.quote(found.table)}`;
      const description = await dialect.catalog.describe(ask, found);
      if (description.columns.length === 0) {
        // A broken view has no columns in the catalog. Reading it makes the server say why.
        await ask([`SELECT 1 FROM ${from} LIMIT 0`]);
        throw new SpringbokError('UNSUPPORTED', `${name} has no column that can be read`);
      }
      const measured = await measureDecimals(description, from, this.#decimalOptions, dialect, ask);
      const columns = withDistinctNames(measured.map((column) => ({ ...column, name: column.remoteName })));
      const key = columns.find(({ remoteName, nullable }) => remoteName === description.keyColumn && !nullable);
      const { estimatedRows, lacksSnapshots } = description;
      const relation = { name, from: [from], columns, estimatedRows, key, liveTables: lacksSnapshots ? [name] : [] };
      return new SqlTable(this.#pool, this.#server, relation, query);
    });
  }

  openWriter(path: readonly string[], { signal }: PlanContext): Promise<TableWriter> {
    const { dialect } = this.#pool;
    return this.#pool.inquire(this.#server, signal, async (ask) => {
      const found = await findTable(this.#server.name, path, dialect, ask);
      await dialect.writing.checkTable(ask, found);
      const { columns } = await dialect.catalog.describe(ask, found);
      return new SqlTableWriter(this.#writingPool, this.#server, found, columns);
    });
  }

  async listTables(prefix: readonly string[], { signal }: PlanContext): Promise<string[][]> {
    const { catalog } = this.#pool.dialect;
    const tables = await this.#pool.inquire(this.#server, signal, (ask) => catalog.tables(ask));
    return tables
      .filter(({ schema }) => prefix.length > 0 || !catalog.isSystemSchema(schema))
      .map(({ schema, table }) => [schema, table])
      .filter((path) => prefix.every((part, index) => sameLetters(part, path[index] ?? '')));
  }

  async close(): Promise<void> {
    this.#pool.closeIdle(this.#server);
    this.#writingPool.closeIdle();
  }
}
