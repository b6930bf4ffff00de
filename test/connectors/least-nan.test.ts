import { describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../coordinator/library.ts';
import { requireService } from '../services/index.ts';
import { useMongo } from './mongodb/support.ts';
import { useDatabase } from './sql/test-database.ts';

const postgres = (await requireService('postgres'))?.TEST_POSTGRES_URL;
const mysql = (await requireService('mysql'))?.TEST_MYSQL_URL;
const mongodb = (await requireService('mongodb'))?.TEST_MONGODB_URL;

const FINITE = Array.from({ length: 500 }, (_, at) => at + 0.5);
const ASCENDING = [Number.NaN, Number.NEGATIVE_INFINITY, ...FINITE, Number.POSITIVE_INFINITY];

/** The table holds these numbers and a NULL, in its column `d`. */
async function checkTopRows(url: string, table: string, ascending: readonly number[]) {
  const engine = await connect({ memory: '512MB', dialect: 'impala', sources: { db: url } });
  onTestFinished(() => engine.close());
  const descending = ascending.toReversed();
  for (const [order, expected] of [
    ['', ascending],
    ['NULLS FIRST', [null, ...ascending]],
    ['DESC', [null, ...descending]],
    ['DESC NULLS LAST', descending],
  ] as const) {
    const rows = await engine.rows(`SELECT d FROM db.${table} ORDER BY d ${order} LIMIT 2`);
    expect(
      rows.map(({ d }) => d),
      order,
    ).toEqual(expected.slice(0, 2));
    expect(engine.profile?.rowsFetched.db).toBeLessThan(10);
  }
}

const rowsOf = (numbers: readonly number[]) => `(NULL), ${numbers.map((number) => `('${number}')`)}`;

describe.skipIf(!postgres)('PostgreSQL', () => {
  const db = useDatabase(postgres);
  it("gives the first rows in Impala's order", async () => {
    await db.run(`CREATE TABLE t (d float8); INSERT INTO t VALUES ${rowsOf(ASCENDING)}`);
    await checkTopRows(db.url, 't', ASCENDING);
  });
});

describe.skipIf(!mysql)('MySQL', () => {
  const db = useDatabase(mysql);
  it("gives the first rows in Impala's order", async () => {
    await db.run(`CREATE TABLE t (d double); INSERT INTO t VALUES ${rowsOf(FINITE)}`);
    await checkTopRows(db.url, 't', FINITE);
  });
});

describe.skipIf(!mongodb)('MongoDB', () => {
  const { db } = useMongo(mongodb ?? 'mongodb://127.0.0.1');
  it("gives the first rows in Impala's order", async () => {
    await db.collection('t').insertMany([...ASCENDING, null].map((d) => ({ d })));
    await checkTopRows(String(mongodb), `${db.databaseName}.t`, ASCENDING);
  });
});
