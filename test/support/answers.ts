import { DuckDBInstance } from '@duckdb/node-api';
import { batchToArrays, type QueryProfile, type Session } from '../../coordinator/index.ts';

export type TextRow = Array<string | null>;

export interface Answer {
  names: string[];
  types: string[];
  rows: TextRow[];
}

export async function ask(session: Session, sql: string): Promise<Answer & { profile: QueryProfile }> {
  const answer = { names: [], types: [], rows: [] } as unknown as Answer & { profile: QueryProfile };
  for await (const event of session.execute(sql, { output: 'text' })) {
    if (event.kind === 'columns') {
      answer.names = event.columns.map(({ name }) => name);
      answer.types = event.columns.map(({ type }) => type);
    }
    if (event.kind === 'batch') for (const row of batchToArrays(event.batch)) answer.rows.push(row as TextRow);
    if (event.kind === 'profile') answer.profile = event.profile;
  }
  return answer;
}

/** DuckDB through its own client, with none of Springbok in between. */
export async function openBareDuckDb(settings: Record<string, string> = {}) {
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false', ...settings });
  const connection = await instance.connect();
  return {
    run: (sql: string) => connection.run(sql),
    async ask(sql: string): Promise<Answer> {
      const columns = (await connection.runAndReadAll(`DESCRIBE FROM (${sql}\n)`)).getRowsJS() as string[][];
      const rows = await connection.runAndReadAll(`SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${sql}\n)`);
      return {
        names: columns.map(([name]) => name),
        types: columns.map(([, type]) => type),
        rows: rows.getRowsJS() as TextRow[],
      };
    },
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

export type BareDuckDb = Awaited<ReturnType<typeof openBareDuckDb>>;

const isFloat = (type: string) => type === 'DOUBLE' || type === 'FLOAT';

// Floating-point sums depend on the order of their terms.
function isClose(a: string | null, b: string | null, type: string) {
  if (a === b || a === null || b === null || !isFloat(type)) return a === b;
  return Math.abs(Number(a) - Number(b)) <= 1e-9 * Math.max(1, Math.abs(Number(b)));
}

function sorted(rows: TextRow[], types: string[]) {
  const keyOf = (row: TextRow) =>
    JSON.stringify(
      row.map((value, i) =>
        value !== null && isFloat(types[i])
          ? Number(Number(value).toPrecision(6))
              .toFixed(6)
              .replace(/^-(?=[0.]*$)/, '')
          : value,
      ),
    );
  return rows
    .map((row) => ({ row, key: keyOf(row) }))
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0))
    .map(({ row }) => row);
}

/** How an answer differs from the expected one, or undefined if it does not. */
export function difference(actual: Answer, expected: Answer, { ordered }: { ordered: boolean }) {
  const { types } = expected;
  if (String(actual.types) !== String(types)) return `types ${actual.types}, expected ${types}`;
  if (actual.rows.length !== expected.rows.length)
    return `${actual.rows.length} rows, expected ${expected.rows.length}`;
  const [got, wanted] = [actual, expected].map(({ rows }) => (ordered ? rows : sorted(rows, types)));
  const index = got.findIndex(
    (row, i) => !row.every((value, column) => isClose(value, wanted[i][column], types[column])),
  );
  return index < 0
    ? undefined
    : `row ${index} is ${JSON.stringify(got[index])}, expected ${JSON.stringify(wanted[index])}`;
}
