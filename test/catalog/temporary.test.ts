import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { batchToArrays, hashToken, Session, startCoordinator } from '../../coordinator/index.ts';
import { connect } from '../../coordinator/library.ts';
import { freePort } from '../services/support/network.ts';
import { run, workspace } from './support.ts';

const { folder, home, write } = workspace();
const port = await freePort();
const users = { first: { token: hashToken('first-token') }, second: { token: hashToken('second-token') } };
const start = () =>
  startCoordinator({ port, secret: 'a secret of this test', users, allow: [home], workingDirectory: folder });
const login = (user: string) => ({ coordinator: `127.0.0.1:${port}`, token: `${user}-token` });
const scratchFiles = () =>
  readdirSync(join(home, 'scratch'), { recursive: true }).filter((name) => /\.parquet$/.test(String(name)));
let server: Awaited<ReturnType<typeof start>>;

beforeAll(async () => {
  write('home/readme', '');
  server = await start();
});
afterAll(() => server.close());

test("a temporary table hides a stored one, is its session's alone, and ends with it", async () => {
  const [db, sameUser, otherUser] = await Promise.all(['first', 'first', 'second'].map((user) => connect(login(user))));
  await run(
    db,
    'CREATE TABLE t AS SELECT 1 AS n',
    'CREATE TEMPORARY TABLE t AS SELECT 2 AS n',
    'INSERT INTO t VALUES (3)',
  );
  expect(await run(db, 'SELECT sum(n) FROM t UNION ALL FROM default.t')).toEqual(['5', '1']);
  const [{ path }] = await db.rows<{ path: string }>('SHOW FILES IN t');
  for (const other of [sameUser, otherUser]) {
    expect(await run(other, 'FROM t')).toEqual(['1']);
    await expect(run(other, `FROM '${path}'`)).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
    await other.close();
  }
  expect(scratchFiles()).not.toEqual([]);
  await db.close();
  expect(scratchFiles()).toEqual([]);
});

test("a table's location must be one that the server allows, and the catalog's file is closed", async () => {
  const db = await connect(login('first'));
  for (const sql of [
    "CREATE EXTERNAL TABLE x (line STRING) LOCATION '.'",
    "CREATE DATABASE x LOCATION '.'",
    "CREATE VIEW x AS FROM 'home/../secret.csv'",
    "FROM 'home/catalog/catalog.json'",
  ]) {
    await expect(run(db, sql), sql).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
  }
  write('home/read-only/a', '1\n');
  await run(db, "CREATE TABLE x (n INT) LOCATION 'home/read-only'", "CREATE DATABASE d LOCATION 'home/read-only'");
  for (const sql of [
    "ALTER TABLE x SET TBLPROPERTIES ('EXTERNAL'='FALSE')",
    "CREATE TABLE y (n INT) LOCATION 'home/read-only' TBLPROPERTIES ('external.table.purge'='true')",
    'CREATE TABLE d.y (n INT)',
    'TRUNCATE x',
  ]) {
    await expect(run(db, sql), sql).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
  }
  expect(await run(db, 'FROM x')).toEqual(['1']);
  await db.close();
});

test('after a restart, a lost temporary table is an error and not the stored one', async () => {
  const db = await connect(login('first'));
  await run(db, 'CREATE TABLE u AS SELECT 1 AS n', 'CREATE TEMPORARY TABLE u (n INT)');
  await server.close();
  server = await start();
  await expect(run(db, 'FROM u')).rejects.toThrow('was lost');
  expect(await run(db, 'DROP TABLE u', 'FROM u')).toEqual(['1']);
  await db.close();
});

test.each(['text', 'arrow'] as const)(
  'the last result, sent as %s, is the table _ with the same values',
  async (output) => {
    const session = await Session.open({ settings: { timezone: 'Europe/Berlin' } });
    const rows = async (sql: string, keepsResult = false) => {
      const all = [];
      for await (const event of session.execute(sql, { output: keepsResult ? output : 'text', keepsResult })) {
        if (event.kind === 'batch' && !keepsResult) all.push(...batchToArrays(event.batch));
      }
      return all;
    };
    const query = `SELECT * EXCLUDE (timestamp_tz, timestamp_tz_ns, "union", timestamptz_array), TIMESTAMPTZ '0001-01-01 00:00:00+00' AS old, ['NULL', NULL, ' a,''b'] AS words, NULL AS nothing,
    (1, 'a') AS pair FROM test_all_types()`;
    await expect(rows('FROM _')).rejects.toThrow('there is none');
    await rows(query, true);
    await expect(rows('SELECT nope', true)).rejects.toThrow('nope');
    expect(await rows('FROM _')).toEqual(await rows(query));
    expect(await rows('SELECT epoch(old) FROM _ LIMIT 1')).toEqual([['-62135596800.0']]);
    await rows('SELECT count(*) + 1 AS n FROM _', true);
    expect(await rows('SELECT n, typeof(n) FROM _')).toEqual([['4', 'BIGINT']]);

    await rows("SELECT 1 AS n, union_value(a := 1) AS u, [TIMESTAMPTZ '1800-01-01 00:00:00+00'] AS old", true);
    expect(await rows('SELECT n FROM _')).toEqual([['1']]);
    if (output === 'text') expect(await rows('SELECT epoch(old[1]) FROM _')).toEqual([['-5364662400.0']]);
    for (const name of output === 'text' ? ['u'] : ['u', 'old'])
      await expect(rows(`SELECT ${name} FROM _`)).rejects.toThrow(`column ${name} exactly`);

    for await (const event of session.execute('FROM range(1000000)', { keepsResult: true }))
      if (event.kind === 'batch') break;
    await expect(rows('FROM _')).rejects.toThrow('not read to its end');
    await session.close();
  },
);
