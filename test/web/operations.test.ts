import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OPERATOR } from '../../coordinator/access/principal.ts';
import { History } from '../../coordinator/servers/kit/history.ts';
import { createLog } from '../../impalad/index.ts';
import { requireMetricsParser } from './metrics-parser.ts';
import { ENDLESS, eventually, FAILS_LATE, SECRET, statusOf, TOKENS, useServers } from './support.ts';

const [{ data, url, daemons, logged, call, get, post, query }, parse] = await Promise.all([
  useServers(['a']),
  requireMetricsParser(),
]);
writeFileSync(join(data, 'three.csv'), 'n\n1\n2\n3\n');

test.for([
  'POST /api/login',
  'POST /api/query',
  'GET /api/queries',
  `GET /api/queries/${randomUUID()}`,
  `POST /api/queries/${randomUUID()}/cancel`,
  'GET /api/daemons',
  'GET /metrics',
])('%s needs a login, and refuses other origins', async (route) => {
  expect(await statusOf(url, route, {})).toBe(401);
  expect(await statusOf(url, route, { authorization: 'Bearer wrong' })).toBe(401);
  expect(await statusOf(url, route, { authorization: `Bearer ${SECRET}`, origin: 'http://elsewhere.test' })).toBe(403);
});

test('a ticket stands for its user alone, and cannot be made to last', async () => {
  const logIn = (token: string) =>
    fetch(`${url}/api/login`, { method: 'POST', headers: { authorization: `Bearer ${token}` } });
  const { ticket } = await (await logIn(TOKENS.ana)).json();
  expect((await logIn(ticket.replace(':ana:', '::'))).status).toBe(401);
  expect(await statusOf(url, 'POST /heartbeat', { authorization: `Bearer ${ticket}` })).toBe(401);
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 11 * 3600_000 });
  expect(await (await logIn(ticket)).json()).toMatchObject({ user: 'ana', ticket });
  vi.setSystemTime(Date.now() + 2 * 3600_000);
  expect((await logIn(ticket)).status).toBe(401);
});

test('a query is seen and cancelled only by its user and the operator, running or past', async () => {
  const answer = post('ana', { sql: ENDLESS });
  const [{ id }] = await eventually(async () => {
    const queries = await get('ana', '/api/queries');
    expect(queries).toMatchObject([{ state: 'running', user: 'ana', sql: ENDLESS }]);
    return queries;
  });
  const path = `/api/queries/${id}`;
  const isHiddenFromBob = async () => {
    expect(await get('bob', '/api/queries')).toEqual([]);
    expect((await call('bob', path)).status).toBe(404);
    expect((await call('bob', `${path}/cancel`, { method: 'POST' })).status).toBe(404);
  };
  await isHiddenFromBob();
  expect((await query('SHOW QUERIES')).rows[0][0]).toBe(id);
  await eventually(async () =>
    expect(await get('operator', path)).toMatchObject({ timeline: [{ outcome: 'running' }] }),
  );
  expect((await call('ana', `${path}/cancel`, { method: 'POST' })).status).toBe(200);
  expect(await (await answer).json()).toMatchObject({ code: 'CANCELLED' });
  expect(await get('ana', path)).toMatchObject({
    state: 'cancelled',
    graph: [{ id: 1 }],
    timeline: [{ outcome: 'stopped' }],
  });
  await isHiddenFromBob();
});

test('a client that goes away cancels its query', async () => {
  const leaving = new AbortController();
  const response = await post('bob', { sql: ENDLESS }, '?format=events', leaving.signal);
  leaving.abort();
  const path = `/api/queries/${response.headers.get('springbok-query-id')}`;
  await eventually(async () => expect(await get('bob', path)).toMatchObject({ state: 'cancelled' }));
});

test('no password reaches the history or the log', async () => {
  const { id } = await query("SELECT upper(n || 'mysql://me:hunter2@db/shop') FROM 'three.csv'");
  await query("ATTACH 'postgres://me:hunter2@db/shop' AS shop");
  await query("ATACH 'postgres://db/shop?password=hunter2' AS shop");
  await query("SELECT 'https://files.test/a.csv?signature=hunter2'");
  await query("ATTACH 'postgres://me:it''s hunter2@db/shop' AS shop");
  await query("ATTACH 'host=db password=hunter2' AS shop");
  await query("SET s3_secret_access_key = 'hunter2'");
  await query("CREATE SECRET (TYPE s3, SECRET 'hunter2')");
  await query("SELECT 1 AS password 'hunter2'");
  const { rows } = await query("EXPLAIN ANALYZE SELECT n || 'mysql://me:hunter2@db/shop' FROM 'three.csv'");
  expect(String(rows)).toContain('me:***@db');
  const shown = JSON.stringify([await get('ana', '/api/queries'), await get('ana', `/api/queries/${id}`)]);
  expect(shown).toMatch(/postgres:\/\/me:\*\*\*@db.*PROJECT .*me:\*\*\*@db/);
  expect(shown).not.toContain('hunter2');
  for (const secret of ['hunter', ...Object.values(TOKENS)]) expect(JSON.stringify(logged)).not.toContain(secret);
});

test.each([
  ["SELECT avg(n * 1000)::TINYINT FROM 'three.csv'", /type INT8( when .* column avg)?$/],
  ["SELECT n % (n - 2) FROM 'three.csv'", /Division by zero. TRY.* instead$/],
  ["SELECT (SELECT n FROM 'three.csv') FROM 'three.csv'", /a single row\.$/],
])("a failure in %s shows nothing of the engine's own SQL", async (sql, ending) => {
  expect((await query(sql)).message).toMatch(ending);
});

test('Parquet exports take turns, and one that fails gives up its turn', async () => {
  const exported = async (sql: string) => (await post('ana', { sql }, '?format=parquet')).text();
  const bodies = await Promise.all([FAILS_LATE, FAILS_LATE, 'SELECT 1', 'SELECT 2', 'SELECT 3'].map(exported));
  expect(bodies.map((body) => /^PAR1.*PAR1$/s.test(body))).toEqual([false, false, true, true, true]);
  expect(await exported('SELECT 4')).toMatch(/^PAR1/);
});

test('the logs of the coordinator and of a daemon name a query by one id', async () => {
  const { id } = await query("SELECT sum(n) FROM 'three.csv'");
  expect(logged.filter((entry) => entry.query === id)).toMatchObject([
    { event: 'query_started', level: 'debug', user: 'ana' },
    { event: 'task_ended', outcome: 'done', rows: 1 },
    { event: 'query_released', rowsScanned: 3 },
    { event: 'query_ended', level: 'info', outcome: 'finished', rows: 1, sql: "SELECT sum(n) FROM 'three.csv'" },
  ]);
  await query("SELECT CAST('x' || n AS INTEGER) FROM 'three.csv'");
  expect(logged.filter(({ level }) => level === 'warn').slice(-2)).toMatchObject([
    { event: 'task_failed', code: 'INVALID_QUERY' },
    { event: 'query_ended', outcome: 'failed', error: expect.stringContaining('x1') },
  ]);
});

test('a log entry is one line, whatever its values hold', () => {
  const lines: string[] = [];
  const sql = 'a\nb\u001b[2J\u009b\u2028"';
  for (const format of ['text', 'json'] as const) {
    const log = createLog({ format, write: (line) => lines.push(line) });
    log('Hidden', { event: 'detail', level: 'debug' });
    log('Shown', { event: 'query', rows: 1, sql });
  }
  expect(lines[0]).toMatch(/^\S+Z INFO Shown rows=1 sql="a\\nb\\u001b\[2J\\u009b\\u2028\\""\n$/);
  expect(lines[1]).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(lines[1])).toEqual({
    time: expect.any(String),
    level: 'info',
    event: 'query',
    message: 'Shown',
    rows: 1,
    sql,
  });
});

test.skipIf(!parse)("Prometheus's parser reads the metrics, which count what ran", async () => {
  const scrape = async (base: string, token: string) =>
    (await fetch(`${base}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
  writeFileSync(join(data, 'unread.csv'), 'n\n1\n2\n3\n');
  const before = await scrape(url, TOKENS.bob);
  await query("FROM 'unread.csv'");
  const texts = [before, await scrape(url, TOKENS.bob), await scrape(daemons[0].url, SECRET)];
  const [first, second, daemon] = await Promise.all(texts.map(parse));
  const growth = {
    'springbok_queries_total finished': 1,
    springbok_query_duration_seconds_count: 1,
    springbok_result_rows_total: 3,
    'springbok_daemon_scanned_rows_total a': 3,
    'springbok_daemon_read_bytes_total a local local': 8,
    'springbok_daemon_tasks_total a done': 1,
  };
  expect(Object.fromEntries(Object.keys(growth).map((name) => [name, second[name] - first[name]]))).toEqual(growth);
  expect(second).toMatchObject({ springbok_daemons: 1, springbok_running_queries: 0 });
  expect(daemon).toMatchObject({
    'springbok_daemon_memory_limit_bytes a': 1e9,
    'springbok_daemon_hot_capacity_bytes a': 375e6,
    'springbok_daemon_hot_rows_total a': expect.any(Number),
    'springbok_daemon_scanned_rows_total a': second['springbok_daemon_scanned_rows_total a'],
    process_cpu_seconds_total: expect.any(Number),
  });
  expect(await scrape(daemons[0].url, TOKENS.bob)).toContain('ACCESS_DENIED');
});

test('the history keeps the latest 500 queries, and fewer if they are large', async () => {
  const history = new History();
  const add = (id: string, plan = '') => history.end({ query: { id }, summary: { id, sql: '' }, detail: { plan } });
  for (let index = 0; index < 510; index++) add(`small ${index}`);
  const kept = await history.list(OPERATOR);
  expect([kept.length, kept[0].id, kept.at(-1).id]).toEqual([500, 'small 509', 'small 10']);
  for (let index = 0; index < 5; index++) add(`large ${index}`, 'x'.repeat(1e7));
  expect((await history.list(OPERATOR)).map(({ id }) => id)).toEqual(['large 4', 'large 3', 'large 2']);
});
