import { randomUUID } from 'node:crypto';
import { MongoClient } from 'mongodb';
import pg from 'pg';
import { openBareDuckDb } from '../../test/support/answers.ts';
import type { Scope } from '../harness/scope.ts';

const uniqueName = (): string => `bench_${randomUUID().replaceAll('-', '')}`;
const INSERT_BATCH = 50_000;

/** The rows of the database's table, in SQL that both PostgreSQL and DuckDB take. */
export const customersSql = (count: number, first = 0): string =>
  `SELECT i::INTEGER AS id, 'customer ' || i AS name, 'segment ' || (i * 7 % 11) AS segment,
    (i * 37 % 100000)::INTEGER AS credit FROM generate_series(${first}::BIGINT, ${count - 1}) t(i)`;

async function runInPostgres(url: string, sql: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** Gives the URL of a new database with the table `customers`. */
export async function customersInPostgres(count: number, scope: Scope): Promise<URL> {
  const { TEST_POSTGRES_URL } = await scope.service('postgres');
  const name = uniqueName();
  await runInPostgres(TEST_POSTGRES_URL, `CREATE DATABASE ${name}`);
  scope.defer(() => runInPostgres(TEST_POSTGRES_URL, `DROP DATABASE ${name} WITH (FORCE)`));
  const url = new URL(`/${name}`, TEST_POSTGRES_URL);
  await runInPostgres(
    url.href,
    `CREATE TABLE customers AS ${customersSql(count)}; ALTER TABLE customers ADD PRIMARY KEY (id)`,
  );
  await runInPostgres(url.href, 'VACUUM ANALYZE customers');
  return url;
}

/** The same, as a collection. */
export async function customersInMongoDb(count: number, scope: Scope): Promise<URL> {
  const url = new URL(`/${uniqueName()}`, (await scope.service('mongodb')).TEST_MONGODB_URL);
  const client = await MongoClient.connect(url.href);
  scope.defer(() =>
    client
      .db()
      .dropDatabase()
      .finally(() => client.close()),
  );
  const collection = client.db().collection('customers');
  const duckdb = await openBareDuckDb();
  for (let first = 0; first < count; first += INSERT_BATCH) {
    const batch = await duckdb.run(customersSql(Math.min(count, first + INSERT_BATCH), first));
    await collection.insertMany(await batch.getRowObjectsJS());
  }
  duckdb.close();
  await collection.createIndex({ id: 1 }, { unique: true });
  return url;
}
