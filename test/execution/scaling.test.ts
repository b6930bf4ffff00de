import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { connect, Session } from '../../coordinator/index.ts';
import { CostModel } from '../../coordinator/planner/cost/cost-model.ts';
import * as estimates from '../../coordinator/planner/cost/estimates.ts';
import { RemoteWorker } from '../../impalad/index.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';

const ROWS = 600_000;
const folder = mkdtempSync(join(tmpdir(), 'springbok-scaling-'));
const duckdb = await openBareDuckDb();
const session = await Session.open({ daemons: 3 });
afterAll(async () => {
  await session.close();
  duckdb.close();
  rmSync(folder, { recursive: true });
});

async function table(name: string, sql: string, options = '') {
  await duckdb.run(`COPY (${sql}) TO '${folder}/${name}' (FORMAT parquet, ROW_GROUP_SIZE 20480${options})`);
  return `'${folder}/${name}${options ? '/*/*.parquet' : ''}'`;
}

const facts = await table(
  'facts.parquet',
  `SELECT i AS id, CAST(hash(i) % 200000 AS BIGINT) AS key, CASE WHEN i % 10 < 3 THEN 7 ELSE key END AS hot,
     CASE WHEN i % 10 >= 5 THEN key END AS sparse FROM range(${ROWS}) t(i)`,
);
const keys = await table(
  'keys.parquet',
  'SELECT i AS key, i % 1000 AS class, md5(i::VARCHAR) AS name FROM range(200000) t(i) ORDER BY name',
);
const days = await table('days', 'SELECT i AS id, i % 30 AS day FROM range(30000) t(i)', ', PARTITION_BY (day)');

/** The profile of a query whose rows are DuckDB's. */
async function profileOf(sql: string) {
  const actual = await ask(session, sql);
  expect(difference(actual, await duckdb.ask(sql), { ordered: false })).toBeUndefined();
  const total = (field: 'rowsScanned' | 'rowsReceived') =>
    actual.profile.daemons.reduce((sum, daemon) => sum + daemon[field], 0);
  const busiest = Math.max(...actual.profile.daemons.map(({ rowsReceived }) => rowsReceived)) / total('rowsReceived');
  const plan = actual.profile.plan.join('\n');
  return { ...actual.profile, plan, scanned: total('rowsScanned'), received: total('rowsReceived'), busiest };
}

beforeEach(async () => {
  await ask(session, 'RESET ALL');
  await ask(session, 'SET shortcuts = false');
});

describe('broadcast or shuffle', () => {
  // Both filters look the same to a planner that has not run them.
  const joinKeeping = (classes: number) =>
    `SELECT count(*), max(name) FROM ${facts} JOIN ${keys} USING (key) WHERE (class + 1) // ${classes + 1} = 0`;

  it("follows the small side's real size", async () => {
    expect((await profileOf(joinKeeping(1))).plan).toMatch(/EXCHANGE broadcast/);
    expect((await profileOf(joinKeeping(1))).plan).not.toMatch(/EXCHANGE hash/);
    expect((await profileOf(joinKeeping(1000))).plan).toMatch(/EXCHANGE hash\(key\)/);
  });

  it('can be forced', async () => {
    await ask(session, 'SET join_distribution = broadcast');
    expect((await profileOf(joinKeeping(1000))).plan).not.toMatch(/EXCHANGE hash/);
    await ask(session, 'SET join_distribution = shuffle');
    expect((await profileOf(joinKeeping(1))).plan).toMatch(/EXCHANGE hash\(key\)/);
  });
});

describe('runtime filters', () => {
  async function withAndWithout(sql: string) {
    const withFilters = await profileOf(sql);
    await ask(session, 'SET runtime_filters = false');
    return [withFilters, await profileOf(sql)];
  }

  it('prune partitions', async () => {
    const [on, off] = await withAndWithout(`SELECT count(*) FROM ${days} JOIN (VALUES (3), (17)) v(day) USING (day)`);
    expect([on.scanned, off.scanned]).toEqual([2000, 30_000]);
  });

  it('prune row groups', async () => {
    const [on, off] = await withAndWithout(
      `SELECT key FROM ${facts} WHERE id IN (SELECT * FROM (VALUES (5), (599999)))`,
    );
    expect(off.scanned).toBe(ROWS);
    expect(on.scanned).toBeLessThan(ROWS / 10);
  });

  it('drop rows before a shuffle', async () => {
    await ask(session, 'SET join_distribution = shuffle');
    const [on, off] = await withAndWithout(`SELECT sum(id) FROM ${facts} JOIN ${keys} USING (key) WHERE class < 50`);
    expect(on.received).toBeLessThan(off.received / 5);
  });
});

describe.each([false, true])('a shuffle whose rows are sorted by consumer (%s)', (isSorted) => {
  it.each([
    `SELECT sum(hash(t)) FROM (SELECT key, median(id) FROM ${facts} GROUP BY key) t`,
    `WITH f AS MATERIALIZED (FROM ${facts}) SELECT sum(a.id - b.key) FROM f a JOIN f b ON a.key = b.id`,
    `SELECT sum(n * id) FROM (SELECT id, rank() OVER (ORDER BY key) AS n FROM ${facts})`,
  ])('looks at no key in a pull: %s', async (sql) => {
    onTestFinished(() => void vi.restoreAllMocks());
    vi.spyOn(CostModel.prototype, 'sortsByConsumer', 'get').mockReturnValue(isSorted);
    vi.spyOn(CostModel.prototype, 'isWorthRepartitioning').mockReturnValue(true);
    const sent = vi.spyOn(RemoteWorker.prototype, 'store');
    const streamed = vi.spyOn(RemoteWorker.prototype, 'stream');
    await ask(session, 'SET join_distribution = shuffle');
    await profileOf(sql);
    const tasks = JSON.stringify([...sent.mock.calls, ...streamed.mock.calls].map(([, task]) => task));
    expect(new Set(tasks.match(/(?<="share":\{"kind":")\w+/g))).toEqual(new Set(['routed']));
    expect(tasks.includes('ORDER BY consumer')).toBe(isSorted);
  });
});

describe('skew', () => {
  it.each([
    ['a key with 30% of the rows, in an inner join', `${facts} JOIN ${keys} k ON hot = k.key`],
    ['that key in a left join', `${facts} LEFT JOIN ${keys} k ON hot = k.key`],
    ['that key in a right join', `${facts} RIGHT JOIN ${keys} k ON hot = k.key`],
    ['that key in a full join', `${facts} FULL JOIN ${keys} k ON hot = k.key`],
    ['NULL in half of the rows, in a left join', `${facts} LEFT JOIN ${keys} k ON sparse = k.key`],
    ['those NULLs in a full join', `${facts} FULL JOIN ${keys} k ON sparse = k.key`],
  ])('%s is spread over the daemons', async (_, from) => {
    await ask(session, 'SET join_distribution = shuffle');
    const { busiest, plan } = await profileOf(`SELECT count(*), sum(id), sum(class) FROM ${from}`);
    expect(plan).toContain('around skewed keys');
    expect(busiest).toBeLessThan(0.37);
  });

  it('does not pile a hot group of a DISTINCT aggregate on one daemon', async () => {
    expect(
      (await profileOf(`SELECT max(n) FROM (SELECT count(DISTINCT id) AS n FROM ${facts} GROUP BY hot)`)).busiest,
    ).toBeLessThan(0.37);
  });
});

describe('no funnel', () => {
  it.each([
    ['a full sort', `SELECT id FROM ${facts} WHERE id % 3 = 0 ORDER BY key, id`],
    [
      'numbering in order',
      `SELECT sum(n * id) FROM (SELECT id, row_number() OVER (ORDER BY key, id) AS n FROM ${facts})`,
    ],
    [
      'a window by partition',
      `SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY key ORDER BY id) AS r FROM ${facts})`,
    ],
    [
      'a running total',
      `SELECT sum(hash(id, s)) FROM (SELECT id, sum(key) OVER (ORDER BY key, id) AS s FROM ${facts})`,
    ],
    [
      'a moving sum',
      `SELECT sum(hash(id, s)) FROM (SELECT id, sum(key) OVER (ORDER BY key, id ROWS 30 PRECEDING) AS s FROM ${facts})`,
    ],
    ['a median by group', `SELECT sum(m) FROM (SELECT median(id) AS m FROM ${facts} GROUP BY key)`],
    ['a distinct count', `SELECT count(DISTINCT key), count(DISTINCT id) FROM ${facts}`],
    ['INTERSECT', `SELECT count(*) FROM (SELECT id FROM ${facts} INTERSECT SELECT key FROM ${keys})`],
  ])('%s is shared evenly', async (_, sql) => {
    const { busiest, rows, rowsToCoordinator } = await profileOf(sql);
    expect(busiest).toBeLessThan(0.42);
    expect(rowsToCoordinator - rows).toBeLessThan(100);
  });

  it.each(['median(key)', 'median(hot), count(*)', 'quantile_cont(id, [0.1, 0.99])', 'quantile_disc(sparse, -0.3)'])(
    '%s moves few of the rows',
    async (calls) => {
      expect((await profileOf(`SELECT ${calls} FROM ${facts}`)).received).toBeLessThan(ROWS / 10);
    },
  );

  it('finds a quantile that its sample has missed', async () => {
    const sample = vi.spyOn(estimates, 'quantileSample').mockReturnValue({ step: ROWS / 20, margin: 0 });
    onTestFinished(() => sample.mockRestore());
    const { received } = await profileOf(`SELECT median(id), quantile_disc(key, [0.1, 0.9]) FROM ${facts}`);
    expect(received).toBeGreaterThan(ROWS / 10);
  });

  it('stops scanning at a limit', async () => {
    expect((await profileOf(`SELECT id FROM ${facts} WHERE key > 5 LIMIT 10`)).scanned).toBeLessThan(ROWS / 10);
  });
});

it('spills exchanged rows that exceed the memory limit', async () => {
  // About 500 MB are shuffled between two daemons of 120 MB.
  const db = await connect({ daemons: 2, memory: '120MB', settings: { join_distribution: 'shuffle' } });
  const sql = `WITH wide AS MATERIALIZED (SELECT id, key, repeat(md5(id::VARCHAR), 26) AS text FROM ${facts})
    SELECT count(*) AS n, sum(length(text) + class) AS total FROM wide JOIN ${keys} USING (key) WHERE text >= (SELECT min(text) FROM wide)`;
  const [row] = await db.rows(sql).finally(() => db.close());
  expect([[String(row.n), String(row.total)]]).toEqual((await duckdb.ask(sql)).rows);
  expect(db.profile?.bytesShuffled).toBeGreaterThan(240e6);
});
