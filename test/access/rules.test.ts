import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { allowsUrl } from '../../connectors/storage/access/urls.ts';
import { checkMayAttach, readAllowList } from '../../coordinator/access/allow-list.ts';
import { checkSqlLimits } from '../../coordinator/access/limits.ts';
import { CLOSED_SCALAR_FUNCTIONS } from '../../coordinator/analyzer/check-query.ts';
import { startCoordinator } from '../../coordinator/index.ts';
import { checkListenOptions, Daemon, urlOfHostAndPort } from '../../impalad/index.ts';
import { Kernel } from '../../kernel/index.ts';
import { refusal, rowsOf, SECRET } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'springbok-access-'));
mkdirSync(join(folder, 'data'));
for (const name of ['data/a.txt', 'data-private.txt']) writeFileSync(join(folder, name), 'x');
vi.stubEnv('SPRINGBOK_HOME', join(folder, 'home'));
afterAll(() => rmSync(folder, { recursive: true }));

test('beyond loopback, a server needs a secret, and TLS unless that is turned off', () => {
  const check = (options: object) => () => checkListenOptions({ host: 'head.test', ...options });
  expect(check({ disableTls: true })).toThrow('needs a cluster secret');
  expect(check({ host: '127.0.0.1.test' })).toThrow('needs a cluster secret');
  expect(check({ secret: SECRET })).toThrow('needs TLS');
  expect(check({ secret: SECRET, cert: 'pem' })).toThrow('--tls_key');
  expect(check({ secret: SECRET, cert: 'pem', key: 'pem' })).not.toThrow();
  expect(check({ secret: SECRET, disableTls: true })).not.toThrow();
});

test.each([
  ['127.0.0.1:1', {}, 'http'],
  ['[::1]:1', {}, 'http'],
  ['localhost:1', { tls: true }, 'https'],
  ['head.test:1', {}, 'https'],
  ['head.test:1', { disableTls: true }, 'http'],
])('%s with %j is reached by %s', (address, options, scheme) => {
  expect(urlOfHostAndPort(address, options)).toBe(`${scheme}://${address}`);
});

test.each([
  ['s3://logs/open/', 's3a://logs/open/a.csv', true],
  ['s3://logs', 's3://logs-private/a.csv', false],
  ['s3://logs/open', 's3://logs/open.csv', false],
  ['az://logs/open', 'az://logs/open/../a.csv', false],
  ['az://logs/open', 'az://logs/open/..\\a.csv', false],
  ['hdfs:///open', 'hdfs:///open/a..b/100%.csv', true],
  ['hdfs:///open', 'hdfs://other.test/open/a.csv', false],
  ['https://a.test/get?id=1', 'https://A.test:443/get?id=1', true],
  ['https://a.test/get?id=1', 'https://a.test/get?id=2', false],
  ['https://a.test', 'http://a.test/a.csv', false],
])('with %s allowed, %s is read: %s', (allowed, location, expected) => {
  expect(allowsUrl(location, [allowed])).toBe(expected);
});

test.each([
  ['a list', `SELECT 1 IN (${'-1, '.repeat(5000)}0)`],
  ['conditions', `SELECT true${" OR t.a = '('".repeat(5000)}`],
  ['branches', `SELECT CASE ${'WHEN a = 1 THEN -1 '.repeat(5000)} END`],
  ['CASEs side by side', `SELECT ${'CASE WHEN a THEN t.case END AS case, '.repeat(5000)} 1`],
])('%s may be long, as that is no nesting', (_, sql) => {
  expect(() => checkSqlLimits(sql, 1)).not.toThrow();
});

test('a client attaches only an allowed database, with no options of its own', async () => {
  const list = await readAllowList(['postgres://db.test:5432', 'mysql://db.test/shop'], folder);
  const attach = (url: string) => () => checkMayAttach('db', url, list);
  for (const url of ['postgres://ana:pw@db.test:5432/shop', 'mysql://ana@db.test/shop'])
    expect(attach(url)).not.toThrow();
  for (const url of [
    'postgres://db.test:54321/shop',
    'postgres://db.test:5432/shop?host=other.test',
    'postgres://db.test:5432@other.test/shop',
    'postgres://other.test/@db.test:5432/shop',
    'mysql://db.test/shop2',
  ]) {
    expect(attach(url), url).toThrow('--allow');
  }
});

test('with nothing allowed, a client with the secret has the configured sources and no file', async ({
  onTestFinished,
}) => {
  const sources = { db: 'postgres://ana:hunter2@db.test/shop' };
  const server = await startCoordinator({ secret: SECRET, sources, workingDirectory: folder });
  onTestFinished(() => server.close());
  const client = { coordinator: `${server.host}:${server.port}`, secret: SECRET };
  expect(await rowsOf({ ...client, sources }, 'SHOW SOURCES')).toEqual([
    { name: 'db', url: expect.not.stringContaining('hunter2') },
  ]);
  await expect(rowsOf(client, "FROM 'data/a.txt'")).rejects.toMatchObject(refusal('--allow PATH_OR_URL'));
});

test("a serving kernel is locked to its folders, and a daemon's folder is private under any umask", async ({
  onTestFinished,
}) => {
  const daemon = await Daemon.start('test', {});
  onTestFinished(() => daemon.close());
  await daemon.confine({ allow: [join(folder, 'data')], deny: [] });
  const { context, cleanUp } = daemon.openContext(
    { id: 'q', settings: {}, access: 'unrestricted' },
    new AbortController().signal,
  );
  await cleanUp();
  const read = (name: string) => context.kernel.rows(`SELECT content FROM read_text('${folder}/${name}')`);
  expect(await read('data/a.txt')).toEqual([{ content: 'x' }]);
  await expect(read('data/../data-private.txt')).rejects.toThrow('Permission Error');
  await expect(context.kernel.run('SET threads = 1')).rejects.toThrow('locked');
  expect(readdirSync(join(folder, 'home'))).toEqual(['scratch']);
  expect(statSync(daemon.scratchDirectory).mode & 0o777).toBe(0o700);
});

test("every scalar function of the kernel's that may look beyond its arguments is closed, or known to be harmless", async () => {
  const kernel = await Kernel.open();
  const rows = await kernel.rows<{ name: string }>(`SELECT DISTINCT function_name AS name FROM duckdb_functions()
    WHERE function_type IN ('scalar', 'macro') AND (stability <> 'CONSISTENT' OR has_side_effects
      OR regexp_matches(macro_definition, 'duckdb_|pragma_|current_query|current_setting|query_table')) ORDER BY 1`);
  await kernel.close();
  const timeOrChance =
    /^(now|today|current_date|get_current_time(stamp)?|transaction_timestamp|random|setseed|.*uuid.*)$/;
  const open = rows
    .map(({ name }) => name)
    .filter((name) => !CLOSED_SCALAR_FUNCTIONS.has(name) && !timeOrChance.test(name));
  expect(open).toEqual([
    'current_database',
    'current_schema',
    'current_schemas',
    'error',
    'format_type',
    'in_search_path',
    'sleep_ms',
    'vector_type',
  ]);
});
