import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { Session, type SessionOptions } from '../../coordinator/index.ts';
import { lakePython, runLakeSpark } from '../services/spark/lakes.ts';
import { cachedFolder } from '../services/support/cache.ts';
import { run, unlessToolMissing } from '../services/support/tools.ts';
import { ask } from '../support/answers.ts';
import { SPARK_TABLES, sparkSteps } from './spark-tables.ts';

const PYTHON_TABLES: typeof SPARK_TABLES = {
  sales: { path: 'iceberg/db/sales' },
  sales_first: { path: 'iceberg/db/sales', at: "FOR SYSTEM_VERSION AS OF 'first'" },
  imported: { path: 'iceberg/db/imported' },
  rare: { path: 'iceberg/db/rare' },
  delta_sales: { path: 'delta/sales' },
  delta_sales_first: { path: 'delta/sales', at: 'FOR SYSTEM_VERSION AS OF 0' },
  delta_typed: { path: 'delta/typed' },
};

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const digestOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

/** Runs one of this folder's programs with pyiceberg and deltalake, and gives what it prints. */
export async function runPython(program: string, ...args: string[]) {
  const { python, env } = await lakePython();
  return run([python, beside(program), ...args], { env });
}

export interface WrittenTable {
  readonly name: string;
  /** The table's folder. */
  readonly path: string;
  /** A time travel clause, or nothing. */
  readonly at: string;
  /** The folder of the rows that its writer reads in it, as plain Parquet. */
  readonly answer: string;
}

/** The tables of Spark, Iceberg's Java API, pyiceberg and deltalake. They stay in the cache, and must not be changed. */
export function writtenTables() {
  const listed = (folder: string, tables: typeof SPARK_TABLES) =>
    Object.entries(tables).map(
      ([name, { path, at = '' }]): WrittenTable => ({
        name,
        path: join(folder, path),
        at,
        answer: join(folder, 'answers', name),
      }),
    );
  return unlessToolMissing('Iceberg and Delta Lake', async () => {
    const [ofSpark, ofPython] = await Promise.all([
      cachedFolder(`lakes-spark-${digestOf(JSON.stringify(sparkSteps('')))}`, (folder) =>
        runLakeSpark(folder, sparkSteps(folder)),
      ),
      cachedFolder(`lakes-python-${digestOf(readFileSync(beside('python_tables.py'), 'utf8'))}`, (folder) =>
        runPython('python_tables.py', folder),
      ),
    ]);
    const all = [...listed(ofSpark, SPARK_TABLES), ...listed(ofPython, PYTHON_TABLES)];
    return { all, named: Object.fromEntries(all.map((table) => [table.name, table])) };
  });
}

/** A table's columns, and its rows in order. Of a large table, a count and a sum of hashes stand for the rows. */
export async function contentsOf(session: Session, from: string) {
  const { names, types, rows } = await ask(session, `SELECT * FROM ${from} ORDER BY ALL LIMIT 100`);
  const digest = await ask(session, `SELECT count(*), sum(hash(*COLUMNS(*))) FROM ${from}`);
  return { names, types, rows, digest: digest.rows };
}

/** A session for one test. `rows` gives each row as its values with spaces between. */
export async function openSession(options: SessionOptions) {
  const session = await Session.open(options);
  onTestFinished(() => session.close());
  return {
    session,
    rows: async (sql: string) => (await ask(session, sql)).rows.map((row) => row.map(String).join(' ')),
  };
}
