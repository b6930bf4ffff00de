import { abortScope, hasCode, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import { unknownOutcomeMessage } from '../../storage/commit/conflict.ts';
import type { AddRows, TableWriter, WritableColumn } from '../source.ts';
import type { RemoteColumn, Session, TableName, WriteRule } from './dialect.ts';
import { TIMESTAMP_WITH_ZONE } from './remote-type.ts';
import { parseServerUrl } from './server.ts';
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

export function tableWriter(
  pool: SessionPool,
  { schema, table }: TableName,
  columns: readonly RemoteColumn[],
): TableWriter {
  const { quote, placeholder, writing, schemaWord } = pool.dialect;
  const { protocol, host, pathname } = parseServerUrl(pool.server);
  const name = `${pool.server.name}.${schema}.${table}`;
  const from = `${quote(schema)}.${quote(table)}`;
  const writeRules = new Map(columns.map(({ remoteName, writeRule }) => [remoteName, writeRule]));

  async function insert(session: Session, given: readonly WritableColumn[], all: readonly Row[]): Promise<void> {
    const rules = given.map(({ name }) => ({ name, ...writeRules.get(name) }));
    const start = `INSERT INTO ${from} (${given.map(({ name }) => quote(name)).join(', ')}) VALUES `;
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

  async function transact<T>(empties: boolean, signal: AbortSignal, work: (add: AddRows) => Promise<T>): Promise<T> {
    throwIfCancelled(signal);
    const cancellation = abortScope(signal);
    let isCommitting = false;
    let committed: { readonly result: T } | undefined;
    try {
      return await pool.use(cancellation.signal, async (session) => {
        if (empties) {
          // A row that another writer added meanwhile would stay, and be there twice if the query reads the table.
          await writing.lockTable?.(session, from);
          await session.run(`DELETE FROM ${from}`);
        }
        const result = await work((given, rows) => insert(session, given, rows));
        throwIfCancelled(signal);
        // From here on, a cancellation comes too late.
        cancellation.detach();
        isCommitting = true;
        await session.run('COMMIT');
        committed = { result };
        return result;
      });
    } catch (error) {
      if (committed) return committed.result;
      if (!(isCommitting && hasCode(error, 'UNAVAILABLE'))) throw error;
      throw new SpringbokError('UNAVAILABLE', unknownOutcomeMessage(name, error));
    } finally {
      cancellation.detach();
    }
  }

  return {
    name,
    databaseUrl: `${protocol}//${host}${schemaWord === 'database' ? `/${encodeURIComponent(schema)}` : pathname}`,
    columns: columns.map(({ remoteName, type, writeRule }) => {
      const toText = writeRule?.toText ?? ((value: string): string => writing.textOf(value, type.kernelType));
      return { name: remoteName, type: type.kernelType, fractionDigits: writeRule?.fractionDigits, toText };
    }),
    transact,
  };
}
