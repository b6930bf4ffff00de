import { mkdirSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { connect } from '../../coordinator/library.ts';
import { refusal, rowsOf, useCluster, useWebServer } from './support.ts';

const { folder, write, run, startCluster } = useCluster();
for (const name of ['data/linked', 'data/clean', 'data-private', 'odd [1]'])
  mkdirSync(join(folder, name), { recursive: true });
for (const name of ['data/clean/a', 'data/linked/a', 'odd [1]/a', 'single']) write(`${name}.csv`, 'n\n1\n');
for (const name of ['data-private/a', 'private']) write(`${name}.csv`, 'n\n42\n');
for (const [name, target] of Object.entries({
  'data/inside.csv': 'clean/a.csv',
  'data/out': '../data-private',
  'data/linked/out.csv': '../../private.csv',
  'data/linked/broken.csv': '../../missing.csv',
})) {
  symlinkSync(target, join(folder, name));
}

const other = await useWebServer((_, response) => response.end('n\n42\n'));
const web = await useWebServer(({ url }, response) => {
  const location = { inside: '/open/a.csv', sibling: '/open-not/a.csv', away: `http://${other.host}/open/a.csv` }[
    /to-(\w+)/.exec(url)?.[1]
  ];
  response.writeHead(location ? 302 : 200, location && { location }).end('n\n1\n');
});

const allowed = ['data', 'odd [1]', 'single.csv', `http://${web.host}/open`];
const coordinator = await startCluster(allowed.flatMap((place) => ['--allow', place]));
const rows = (sql: string) => rowsOf({ coordinator }, sql);
const OUTSIDE = refusal('--allow');

describe('paths and URLs', () => {
  test('the command needs only the address', async () => {
    expect(await run(['-i', coordinator, '-B', '-q', "FROM 'data/clean'"])).toMatchObject({ status: 0, stdout: '1\n' });
  });

  test.each([
    'data/clean/a.csv',
    'data/linked/../clean/*.csv',
    'data/inside.csv',
    'data/linked/a*.csv',
    'odd [1]/a.csv',
    'single.csv',
    `file://${folder}/data/clean`,
    `http://${web.host}/open/a.csv`,
    `http://${web.host}/open/to-inside.csv`,
  ])('%s is read', async (location) => {
    expect(await rows(`FROM '${location}'`)).toEqual([{ n: 1n }]);
  });

  test.each([
    'private.csv',
    'data/../private.csv',
    'data-private/a.csv',
    'data*/a.csv',
    '{data,data-private}/a.csv',
    '*.csv',
    'data/out/a.csv',
    'data/*/a.csv',
    'data/linked',
    'data/linked/o*.csv',
    'data/**/*.csv',
    `file://${folder}/data/%2e%2e/private.csv`,
    `http://${web.host}/open-not/a.csv`,
    `http://${web.host}/open/../a.csv`,
    `http://${web.host}/open/%2e%2e/a.csv`,
    `http://${web.host}/open/..%2fa.csv`,
    `http://${web.host}/open/%252e%252e%252fa.csv`,
    `http://${web.host}/open/..;/a.csv`,
    `http://${web.host}@${other.host}/open/a.csv`,
    `http://${web.host}/open/to-sibling.csv`,
    `http://${web.host}/open/to-away.csv`,
    `webhdfs://${other.host}/open/a.csv`,
  ])('%s is refused, and no server is asked for it', async (location) => {
    await expect(rows(`FROM '${location}'`)).rejects.toMatchObject(OUTSIDE);
    expect([...other.requests, ...web.requests.filter((url) => !/^\/open\/[\w-]+\.csv$/.test(url))]).toEqual([]);
  });

  test.each([
    "FROM read_csv(['data/clean/a.csv', 'private.csv'])",
    "FROM read_parquet('priv' || 'ate.csv')",
    'FROM dfs.`private.csv`',
    "DESCRIBE 'private.csv'",
    "EXPLAIN FROM 'private.csv'",
    "PIVOT 'private.csv' ON n",
    "FROM excel_sheets('private.csv')",
    'SHOW FILES',
    "SHOW FILES IN 'data/out'",
  ])('%s is refused', async (sql) => {
    await expect(rows(sql)).rejects.toMatchObject(OUTSIDE);
  });

  test("a pattern's braces cannot climb", async () => {
    await expect(rows("FROM 'data/{clean,..}/private.csv'")).rejects.toThrow('cannot climb');
  });

  test.each([
    ['private.csv', 'missing.csv'],
    ['data/out/a.csv', 'data/out/missing.csv'],
    ['data/linked/out.csv', 'data/linked/broken.csv'],
  ])('the refusal of %s is that of %s, which does not exist', async (...paths) => {
    const messageOf = (path: string) => rows(`FROM '${path}'`).catch(({ message }) => message.replace(path, ''));
    expect(await messageOf(paths[0])).toBe(await messageOf(paths[1]));
  });

  test('a listing tells nothing of what a link leads to outside', async () => {
    const closed = { kind: 'directory', size: null, modified: null };
    expect(await rows("SHOW FILES IN 'data/linked'")).toMatchObject([{ size: 4n }, closed, closed]);
  });
});

describe("the kernel's own ways in", () => {
  test.each([
    "FROM read_text('private.csv')",
    "FROM main.READ_BLOB('data/clean/a.csv')",
    "FROM glob('*')",
    "FROM sniff_csv('private.csv')",
    "FROM query('FROM duckdb_tables()')",
    "FROM query_table('private.csv')",
    "FROM histogram('private.csv', n)",
    'FROM duckdb_tables()',
    'FROM enable_logging()',
    'FROM springbok_table(1)',
    "FROM 'single.csv', LATERAL read_text('private' || n)",
    "FROM 'single.csv' WHERE n IN (SELECT size FROM read_blob('private.csv'))",
    'FROM read_csv((SELECT min(table_name) FROM duckdb_tables()))',
    'FROM (SHOW ALL TABLES)',
    'FROM (SHOW springbok_rows_1)',
    'FROM recurring.springbok_rows_1',
    'WITH RECURSIVE duckdb_tables AS (FROM duckdb_tables UNION FROM duckdb_tables) FROM duckdb_tables',
    'WITH RECURSIVE springbok_rows_1 AS (FROM springbok_rows_1 UNION SELECT 1) FROM springbok_rows_1',
    'WITH RECURSIVE "private.csv" AS (FROM "private.csv" UNION SELECT 1) FROM "private.csv"',
    "WITH c AS (COPY (SELECT 1) TO 'data/new.csv') SELECT 1",
    "SELECT getenv('HOME')",
    "SELECT current_setting('temp_directory')",
    "SELECT ('temp_directory').current_setting()",
    "SELECT current_query() FROM 'single.csv'",
    "SELECT json_serialize_plan('FROM springbok_rows_1')",
    "SELECT write_log('x')",
    "SELECT (repeat('[', 99999) || repeat(']', 99999))::JSON::VARIANT",
    "SELECT json_contains(j, j) FROM (SELECT repeat('[', 99999) || repeat(']', 99999) AS j)",
  ])('%s is refused', async (sql) => {
    await expect(rows(sql)).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
  });

  test.each([
    ['FROM duckdb_tables', 'no table named'],
    ['FROM information_schema.key_column_usage', 'no table named'],
    ['FROM system.information_schema.tables', 'no table named'],
    ['FROM memory.information_schema.columns', 'no table named'],
    ['FROM pg_catalog.pg_class', 'no table named'],
    [`FROM output_${'0'.repeat(32)}_1_0_0`, 'no table named'],
    ['WITH sqlite_master AS (SELECT 1) FROM read_csv((SELECT min(name) FROM sqlite_master))', 'is not allowed'],
    ["COPY (SELECT 1) TO 'data/new.csv'", /not supported|--allow/],
    ["FROM query_table('springbok_rows_1')", 'no table named'],
    ["FROM histogram('springbok_rows_1', n)", 'no table named'],
    ['SET enable_external_access = true', 'no setting'],
    ["ATTACH '/private.db' AS db", 'outside what this server allows'],
    ["FROM read_csv('single.csv', types => {n: 'INT) FROM glob(''*'') --'})", 'is not a type'],
    ["FROM read_csv('single.csv', rejects_table => 'x')", 'has no option'],
  ])('%s fails', async (sql, message) => {
    await expect(rows(sql)).rejects.toThrow(message);
  });

  test("information_schema is the catalog's, without the kernel's tables", async () => {
    const names = `SELECT table_catalog AS name FROM information_schema.columns
      UNION SELECT catalog_name FROM information_schema.schemata`;
    expect(await rows(names)).toEqual([{ name: 'springbok' }]);
  });

  test('a function may name a table that the user may read', async () => {
    expect(await rows("FROM query_table('single.csv')")).toEqual(await rows("FROM 'single.csv'"));
    expect(await rows("SELECT count FROM histogram_values('single.csv', n)")).toEqual([{ count: 1n }]);
  });

  test("an option's text stays text", async () => {
    const name = `x" || (FROM glob('*')) || '`;
    const text = `'${name.replaceAll("'", "''")}'`;
    const sql = `FROM read_csv('single.csv', filename => ${text}, dateformat => '%Y' || ${text})`;
    expect(await rows(sql)).toEqual([{ n: 1n, [name]: 'single.csv' }]);
  });

  test('ordinary SQL is untouched', async () => {
    const sql = `WITH RECURSIVE output_rows(i) AS (FROM 'single.csv' UNION SELECT i + 1 FROM output_rows WHERE i < 3)
      SELECT count(*) AS n, min(current_setting('TimeZone')) AS zone FROM output_rows, range(2), unnest([1, 2])`;
    expect(await rowsOf({ coordinator, settings: { timezone: 'Asia/Tokyo' } }, sql)).toEqual([
      { n: 12n, zone: 'Asia/Tokyo' },
    ]);
  });

  test('an embedded engine keeps the access of its user', async () => {
    const sql = `SELECT n, current_setting('threads') > 0 AS runs FROM 'data/out/a.csv'`;
    expect(await rowsOf({ workingDirectory: folder }, sql)).toEqual([{ n: 42n, runs: true }]);
  });
});

describe('requests', () => {
  function post(body: unknown, headers = {}) {
    return new Promise((resolve, reject) => {
      const sent = request(`http://${coordinator}/statement`, { method: 'POST', headers }, async (response) => {
        const status = response.statusCode;
        resolve(
          status === 200 ? { status: response.resume() && status } : { status, ...((await json(response)) as object) },
        );
      });
      sent.on('error', reject).end(JSON.stringify(body));
    });
  }

  test('a source is refused, whether it is attached or sent along', async () => {
    const url = `postgres://${other.host}/shop`;
    await expect(rows(`ATTACH '${url}' AS db`)).rejects.toMatchObject(OUTSIDE);
    await expect(rowsOf({ coordinator, sources: { db: url } }, 'SHOW TABLES')).rejects.toMatchObject(OUTSIDE);
  });

  test.each([
    null,
    { sql: 1 },
    { sql: 'SELECT 1', user: 'ana' },
    { sql: 'SELECT 1', output: 'x' },
    { sql: 'SELECT 1', state: { access: { allow: ['/'] } } },
    { sql: 'SELECT 1', state: { settings: { enable_external_access: true } } },
    { sql: 'SELECT 1', state: { settings: { engine: 'x' } } },
    { sql: 'SELECT 1', state: { settings: { queryTimeout: 1e99 } } },
    { sql: 'SELECT 1', state: { settings: { timeZone: {} } } },
    { sql: 'SELECT 1', state: { sources: { db: ['postgres://x'] } } },
  ])('%j is refused', async (body) => {
    expect(await post(body)).toMatchObject({ status: 400, code: 'INVALID_QUERY' });
  });

  test.each([
    [{ origin: `http://${coordinator}` }, 200],
    [{ origin: 'http://elsewhere.test' }, 403],
    [{ origin: `http://${other.host}` }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'elsewhere.test', origin: 'http://elsewhere.test' }, 403],
    [{ host: '127.0.0.1.elsewhere.test' }, 403],
  ])('the headers %j get status %i', async (headers, status) => {
    expect(await post({ sql: 'SELECT 1' }, headers)).toMatchObject({ status });
  });

  test.each([{}, { 'transfer-encoding': 'chunked' }])(
    'a request past 8 MiB is refused, with headers %j',
    async (headers) => {
      expect(await post({ sql: ' '.repeat(9 << 20) }, headers)).toMatchObject({
        status: 413,
        message: expect.stringContaining('8 MiB'),
      });
    },
  );

  test.each([
    ['1 MiB', `SELECT '${'x'.repeat(1 << 20)}'`],
    ['200 deep', `SELECT ${'('.repeat(100_000)}1`],
    ['CASE more than 200', `SELECT ${'CASE WHEN true THEN '.repeat(30_000)}1`],
    ['1000 operators', `SELECT NULL::INT${'[]'.repeat(30_000)}`],
    ['1000 operators', `SELECT 1${' IS NULL'.repeat(30_000)}`],
    ['5000 SELECTs', `SELECT 1${' UNION ALL SELECT 1'.repeat(30_000)}`],
  ])('SQL past %s is refused', async (limit, sql) => {
    const db = await connect({ coordinator });
    await expect(db.rows(sql)).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: expect.stringContaining(limit),
    });
    expect(await db.rows('SELECT 1 AS n')).toEqual([{ n: 1 }]);
    await db.close();
  });
});
