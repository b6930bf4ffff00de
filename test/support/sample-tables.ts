import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openBareDuckDb } from './answers.ts';

/** For each table: its rows, and how many files they are cut into. */
const TABLES: Record<string, [sql: string, files: number]> = {
  sales: [
    `SELECT i AS id, CAST(i * 7 % 1000 AS INTEGER) AS customer, CAST(i % 12 AS SMALLINT) AS product,
       CAST(i % 997 / 4 AS DECIMAL(9,2)) AS amount, DATE '2024-01-01' + CAST(i // 100 AS INTEGER) AS day,
       CASE WHEN i % 11 > 0 THEN 'note ' || i % 50 END AS note, range(i % 3) AS tags, {x: i % 4, y: 'y' || i % 2} AS point
     FROM range(24000) t(i)`,
    6,
  ],
  returns: [
    'SELECT i * 2 AS id, CASE WHEN i % 9 > 0 THEN i % 1200 END AS customer, i % 5 AS reason FROM range(18000) t(i)',
    3,
  ],
  customers: [
    "SELECT i AS customer, 'c' || i AS name, CASE WHEN i % 10 > 0 THEN i % 7 END AS region FROM range(1100) t(i)",
    3,
  ],
  products: [
    `SELECT i AS product, ['Tea', 'tea', 'TEA', 'Cup', 'cup'][i % 5 + 1] AS label, CASE WHEN i > 0 THEN i // 2 - 1 END AS parent
     FROM range(10) t(i)`,
    2,
  ],
  nothing: ['SELECT i AS id FROM range(0) t(i)', 2],
};

/** Writes small Parquet tables that are split enough for every exchange to run, and gives their folder. */
export async function writeSampleTables(): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'springbok-tables-'));
  const duckdb = await openBareDuckDb({ threads: '1' });
  for (const [name, [sql, files]] of Object.entries(TABLES)) {
    mkdirSync(join(folder, name));
    const rows = (await duckdb.ask(sql)).rows.length / files;
    for (let file = 0; file < files; file++) {
      const [start, end] = [Math.floor(file * rows), Math.floor((file + 1) * rows)];
      const path = join(folder, name, `${file}.parquet`);
      await duckdb.run(`COPY (${sql} LIMIT ${end - start} OFFSET ${start}) TO '${path}' (ROW_GROUP_SIZE 2048)`);
    }
  }
  duckdb.close();
  return folder;
}

/** Turns `{sales}` into the table's path. */
export function withTables(sql: string, folder: string) {
  return sql.replace(/\{([a-z]+)\}/g, (text, name) => (name in TABLES ? `'${folder}/${name}/*.parquet'` : text));
}
