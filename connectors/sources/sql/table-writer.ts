import { SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import { onAbort } from '../../storage/timeouts.ts';
import type { AddRows, TableWriter, WritableColumn } from '../source.ts';
import type { RemoteColumn, Session, TableName, WriteRule } from './dialect.ts';
import { TIMESTAMP_WITH_ZONE } from './remote-type.ts';
import { parseServerUrl, type Server } from './server.ts';
import type { SessionPool } from './session-pool.ts';

/** Servers take at most 65,535 parameters, and by default MySQL takes no statement above a few megabytes. */
const MAX_PARAMETERS = 10_000;
const MAX_STATEMENT_CHARACTERS = 1 << 20;
const SHOWN_CHARACTERS = 60;

type Row = ReadonlyArray<string | null>;

/** Kernel SQL for a value's text. An instant is given in UTC, which is the zone of every session. */
export function plainText(value: string, kernelType: string): string {
  return `CAST(${kernelType === TIMESTAMP_WITH_ZONE ? `timezone('UTC', ${value})` : value} AS VARCHAR)`;
}

function checkKept(text: string | null, { name, problemWith, problemWithNull }: WriteRule & { name: string }): void {
  const problem = text === null ? problemWithNull : problemWith?.(text);
  if (problem === undefined) return;
  const shown = text === null ? 'NULL' : `"${text.slice(0, SHOWN_CHARACTERS)}"`;
  throw new SpringbokError('BAD_DATA', `Cannot write ${shown} to column '${name}': ${problem}`);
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
    this.columns = columns.map(({ remoteName, type, writeRule }) => {
      const toText = writeRule?.toText ?? ((value: string): string => writing.textOf(value, type.kernelType));
      return { name: remoteName, type: type.kernelType, fractionDigits: writeRule?.fractionDigits, toText };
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
        if (empties) await this.#empty(session);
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

  /** A row that another writer added meanwhile would stay, and be there twice if the statement's query reads the table. */
  async #empty(session: Session): Promise<void> {
    await this.#pool.dialect.writing.lockTable?.(session, this.#from);
    await session.run(`DELETE FROM ${this.#from}`);
  }

  async #insert(session: Session, columns: readonly WritableColumn[], all: readonly Row[]): Promise<void> {
    const { quote, placeholder } = this.#pool.dialect;
    const rules = columns.map(({ name }) => ({ name, ...this.#remote.get(name)?.writeRule }));
    const start = `INSERT INTO ${this.#from} (${columns.map(({ name }) => quote(name)).join(', ')}) VALUES `;
    for (const rows of statementsOf(all)) {
      const values: (string | null)[] = [];
      const tuples = rows.map((row) => {
        const expressions = rules.map((rule, index) => {
          const text = row[index] ?? null;
          checkKept(text, rule);
          const parameter = (): string => placeholder(values.push(text));
          return rule.fromText?.(parameter) ?? parameter();
        });
        return `(${expressions.join(',')})`;
      });
      await session.insert(start + tuples.join(','), values);
    }
  }
}
