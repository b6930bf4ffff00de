import { SpringbokError, throwIfCancelled } from '../../kernel/index.ts';
import type { AddRows, TableWriter, WritableColumn } from '../connector.ts';
import { onAbort } from '../storage/patience.ts';
import type { RemoteColumn, Session, TableName } from './dialect.ts';
import { TIMESTAMP_WITH_ZONE, unchanged } from './remote-type.ts';
import { parseServerUrl, type Server } from './server.ts';
import type { SessionPool } from './session-pool.ts';

/** Servers take at most 65,535 parameters, and by default MySQL takes no statement above a few megabytes. */
const MAX_PARAMETERS = 10_000;
const MAX_STATEMENT_CHARACTERS = 1 << 20;

type Row = ReadonlyArray<string | null>;

/** Kernel SQL for a value's text. An instant is given in UTC, which is the zone of every session. */
export function plainText(value: string, kernelType: string): string {
  return `CAST(${kernelType === TIMESTAMP_WITH_ZONE ? `timezone('UTC', ${value})` : value} AS VARCHAR)`;
}

function* statementsOf(rows: readonly Row[]): Generator<readonly Row[]> {
  let [start, characters] = [0, 0];
  for (const [index, row] of rows.entries()) {
    for (const value of row) characters += value?.length ?? 0;
    if (characters < MAX_STATEMENT_CHARACTERS && (index + 2 - start) * row.length <= MAX_PARAMETERS) continue;
    yield rows.slice(start, index + 1);
    [start, characters] = [index + 1, 0];
  }
  if (start < rows.length) yield rows.slice(start);
}

export class SqlTableWriter implements TableWriter {
  readonly name: string;
  readonly databaseUrl: string;
  readonly columns: readonly WritableColumn[];
  readonly #pool: SessionPool;
  readonly #server: Server;
  readonly #from: string;
  readonly #remote: ReadonlyMap<string, RemoteColumn>;

  constructor(pool: SessionPool, server: Server, { schema, table }: TableName, columns: readonly RemoteColumn[]) {
    const { quote, writing, schemaWord } = pool.dialect;
    const { protocol, host, pathname } = parseServerUrl(server);
    this.databaseUrl = `${protocol}//${host}${schemaWord === 'database' ? `/${encodeURIComponent(schema)}` : pathname}`;
    this.name = `${server.name}.${schema}.${table}`;
    this.columns = columns.map(({ remoteName, type, fractionDigits }) => {
      const toText = (value: string): string => writing.textOf(value, type.kernelType);
      return { name: remoteName, type: type.kernelType, fractionDigits, toText };
    });
    this.#pool = pool;
    this.#server = server;
    this.#from = `${quote(schema)}.${quote(table)}`;
    this.#remote = new Map(columns.map((column) => [column.remoteName, column]));
  }

  async transact<T>(empties: boolean, signal: AbortSignal, work: (add: AddRows) => Promise<T>): Promise<T> {
    const cancellation = new AbortController();
    const stopListening = onAbort(signal, () => cancellation.abort(signal.reason));
    let isCommitting = false;
    let committed: { readonly result: T } | undefined;
    try {
      throwIfCancelled(signal);
      return await this.#pool.use(this.#server, cancellation.signal, async (session) => {
        if (empties) await session.run(`DELETE FROM ${this.#from}`);
        const result = await work((columns, rows) => this.#insert(session, columns, rows));
        throwIfCancelled(signal);
        // From here on, a cancellation comes too late.
        stopListening();
        isCommitting = true;
        await session.run('COMMIT');
        committed = { result };
        return result;
      });
    } catch (error) {
      if (committed) return committed.result;
      if (!(isCommitting && error instanceof SpringbokError && error.code === 'UNAVAILABLE')) throw error;
      const advice = 'It is there either whole or not at all. Look before you run the statement again';
      throw new SpringbokError(
        'UNAVAILABLE',
        `It is not known whether the write to ${this.name} was committed (${error.message}). ${advice}`,
      );
    } finally {
      stopListening();
    }
  }

  async #insert(session: Session, columns: readonly WritableColumn[], all: readonly Row[]): Promise<void> {
    const { quote, placeholder } = this.#pool.dialect;
    const wraps = columns.map(({ name }) => this.#remote.get(name)?.fromText ?? unchanged);
    const start = `INSERT INTO ${this.#from} (${columns.map(({ name }) => quote(name)).join(', ')}) VALUES `;
    for (const rows of statementsOf(all)) {
      let position = 0;
      const tuples = rows.map(() => `(${wraps.map((wrap) => wrap(placeholder(++position))).join(',')})`);
      await session.insert(start + tuples.join(','), rows.flat());
    }
  }
}
