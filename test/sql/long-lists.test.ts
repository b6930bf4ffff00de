import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import pg from 'pg';
import { afterAll, expect, it } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { MAX_PARSED_ITEMS } from '../../coordinator/sql/long-lists.ts';
import { requireService } from '../services/index.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';
import { withParameters } from '../support/parameters.ts';
import { withTables, writeSampleTables } from '../support/sample-tables.ts';

const env = await requireService('postgres');
const [folder, duckdb, session] = await Promise.all([
  writeSampleTables(),
  openBareDuckDb({ threads: '1' }),
  Session.open({ threads: 1 }),
]);
afterAll(async () => {
  await session.close();
  duckdb.close();
  rmSync(folder, { recursive: true });
});

const list = <Item>(item: (index: number) => Item, length = MAX_PARSED_ITEMS + 1) =>
  Array.from({ length }, (_, index) => item(index));

// This comes first, since the peak is that of the whole process.
it('lists of 60,000 take little memory', async () => {
  const before = process.resourceUsage().maxRSS;
  const ids = list((index) => index * 3, 60_000);
  const sql = withParameters(
    `SELECT count(*) FROM {sales} WHERE id IN (${ids}) AND id + 3 IN $1 AND id + 6 IN (SELECT unnest($1))`,
    [ids],
  );
  expect((await ask(session, withTables(sql, folder))).rows).toEqual([['8000']]);
  expect(process.resourceUsage().maxRSS - before).toBeLessThan(700_000);
});

const day = (index: number) => new Date(Date.UTC(2024, 0, 1 + 3 * index)).toISOString().slice(0, 10);

it.each([
  ['integers and NULL', `id NOT IN (NULL, ${list((i) => i * 3 - 9)})`],
  ['a list with NULL', `id IN [NULL, ${list((i) => i * 3)}]`],
  ['decimals for integers', `id IN (${list((i) => i / 4)})`],
  ['wide integers', `customer - 1 IN (${list((i) => BigInt(i) ** 8n)})`],
  ['awkward strings', `note IN ('it''s', '"\\', 'NULL', ${list((i) => `'note ${i * 2}'`)})`],
  ['strings for dates', `day IN (${list((i) => `'${day(i)}'`)})`],
  ['dates', `day IN (${list((i) => `DATE '${day(i)}'`)})`],
  ['numbers for text', `note[6:] IN (${list((i) => i * 2)})`],
  ['numbers in a lambda', `list_filter(tags, lambda tag: tag IN (${list((i) => i + 1)})) = []`],
])('a long list of %s means what it does in DuckDB', async (_, condition) => {
  const sql = withTables(`SELECT ${condition} AS found, count(*), sum(id) FROM {sales} GROUP BY 1`, folder);
  expect(difference(await ask(session, sql), await duckdb.ask(sql), { ordered: false })).toBeUndefined();
});

it('a long list of decimals as text is not rounded', async () => {
  const sql = withTables(`SELECT count(*) FROM {sales} WHERE id IN (${list((i) => `'${i * 1.5}'`)})`, folder);
  expect((await ask(session, sql)).rows).toEqual([['2501']]);
});

it.skipIf(!env)('a database is asked for only the rows of a long list', async () => {
  const table = `ids_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(env.TEST_POSTGRES_URL);
  await client.connect();
  try {
    await client.query(`CREATE TABLE ${table} AS SELECT generate_series(0, 99999) AS id; ANALYZE ${table}`);
    await ask(session, `ATTACH '${env.TEST_POSTGRES_URL}' AS pg`);
    const ids = list((index) => index * 7, 12_000);
    const { rows, profile } = await ask(session, `SELECT count(*) FROM pg.public.${table} WHERE id IN (${ids})`);
    expect([rows, profile.rowsFetched]).toEqual([[['12000']], { pg: 12_000 }]);
  } finally {
    await client.query(`DROP TABLE IF EXISTS ${table}`).finally(() => client.end());
  }
});
