import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { CostModel } from '../../coordinator/planner/cost/cost-model.ts';
import { findKeyRanges } from '../../coordinator/planner/fragments/key-ranges.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';

const folder = mkdtempSync(join(tmpdir(), 'springbok-shortcuts-'));
const duckdb = await openBareDuckDb();
const session = await Session.open({ daemons: 3, threads: 1 });
afterAll(async () => {
  await session.close();
  duckdb.close();
  rmSync(folder, { recursive: true });
});
beforeEach(() => ask(session, 'RESET ALL'));

/** For the rest of the test. */
function setRescanCost(cost: number) {
  const rescan = vi.spyOn(CostModel.prototype, 'rescan').mockReturnValue(cost);
  onTestFinished(() => rescan.mockRestore());
}

async function table(name: string, sql: string) {
  await duckdb.run(`COPY (${sql}) TO '${folder}/${name}.parquet' (FORMAT parquet, ROW_GROUP_SIZE 2048)`);
  return `'${folder}/${name}.parquet'`;
}

// Seven lines to an order, so that orders lie across the ends of row groups.
const lines = await table('lines', 'SELECT i // 7 - 1000 AS id, i % 7 AS line, i % 50 AS shop FROM range(40000) t(i)');
const orders = await table('orders', 'SELECT 2 * i - 3000 AS id, i % 5 AS kind FROM range(8000) t(i)');
const claims = await table(
  'claims',
  'SELECT CASE WHEN i % 100 > 0 THEN CAST(hash(i) % 9000 AS BIGINT) - 2000 END AS id, i AS claim FROM range(7000) t(i)',
);
const shops = await table('shops', "SELECT i AS shop, 'region ' || i % 4 AS region FROM range(5000) t(i)");

/** The profile of a query whose rows are DuckDB's. */
async function profileOf(sql: string) {
  const actual = await ask(session, sql);
  expect(difference(actual, await duckdb.ask(sql), { ordered: false })).toBeUndefined();
  return { ...actual.profile, plan: actual.profile.plan.join('\n') };
}

describe('files that are sorted by a key', () => {
  beforeEach(() => ask(session, 'SET shortcuts = false'));

  it.each([
    `SELECT id, count(*), median(line) FROM ${lines} GROUP BY id`,
    `SELECT id, rank() OVER (PARTITION BY id ORDER BY line DESC) FROM ${lines} WHERE shop <> 3 ORDER BY id, 2 LIMIT 9`,
  ])('are grouped by it where they are read: %s', async (sql) => {
    const { plan } = await profileOf(`SELECT count(*), sum(hash(t)) FROM (${sql}) t`);
    expect(plan).toContain('tasks hold ranges of id');
    expect(plan).not.toContain('EXCHANGE hash');
  });

  const joins = ['JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN', 'SEMI JOIN', 'ANTI JOIN'];
  describe.each(Object.entries({ sorted: orders, 'unsorted, with NULLs': claims }))(
    'with a side that is %s',
    (_, other) => {
      it.each(joins.flatMap((words) => ['=', 'IS NOT DISTINCT FROM'].map((op) => [words, op])))(
        '%s on %s',
        async (words, op) => {
          for (const [a, b] of [
            [lines, other],
            [other, lines],
          ]) {
            const joined = `FROM ${a} a ${words} ${b} b ON a.id ${op} b.id`;
            const { plan } = await profileOf(
              `SELECT count(*), sum(hash(t)) FROM (SELECT a.id, count(*) ${joined} GROUP BY a.id) t`,
            );
            expect(plan).toContain('tasks hold ranges of id');
          }
        },
      );
    },
  );

  it('leave most rows of a sorted side where they are', async () => {
    const sql = `SELECT sum(kind * line) FROM ${lines} JOIN ${orders} USING (id)`;
    const { plan, bytesShuffled } = await profileOf(sql);
    await ask(session, 'SET join_distribution = broadcast');
    expect(plan).toContain('EXCHANGE ranges(id)');
    expect(bytesShuffled).toBeLessThan((await profileOf(sql)).bytesShuffled / 2);
  });

  it('are not taken for sorted if the key has NULLs', async () => {
    mkdirSync(join(folder, 'mixed'));
    for (const [at, id] of ['i', 'i + 3000', 'nullif(i + 6000, 6005)', 'nullif(i + 9000, 9005)'].entries()) {
      await table(`mixed/${at}`, `SELECT ${id} AS id, i FROM range(3000) t(i)`);
    }
    const { plan } = await profileOf(`SELECT id, count(*) FROM '${folder}/mixed/*.parquet' GROUP BY id`);
    expect(plan).not.toContain('tasks hold ranges');
  });

  it('give each value of each split to exactly one task that reads the split', () => {
    const split = fc.record({ gap: fc.integer({ min: -1, max: 2 }), width: fc.nat(3), task: fc.nat(2) });
    let found = 0;
    const property = fc.property(fc.array(split, { minLength: 2, maxLength: 7 }), (shapes) => {
      let end = 0n;
      const splits = shapes.map(({ gap, width, task }) => {
        const min = end + BigInt(gap);
        end = min + BigInt(width);
        return { task, bounds: { id: { min, max: end } } };
      });
      const tasks = [0, 1, 2].map((task) => ({ splits: splits.filter((one) => one.task === task) }));
      const { ranges, straddlers } = findKeyRanges(tasks, 'id') ?? {};
      if (!ranges) return;
      found++;
      for (const one of splits) {
        const straddler = straddlers.find((candidate) => candidate.split === one);
        for (let value = one.bounds.id.min; value <= one.bounds.id.max; value++) {
          const holds = ({ after, last }) =>
            (after === undefined || value > after) && (last === undefined || value <= last);
          const readers = straddler ? [straddler.below, straddler.above].filter(holds) : [one];
          expect(readers.map(({ task }) => task)).toEqual(ranges.filter(holds).map(({ task }) => task));
          expect(readers).toHaveLength(1);
        }
      }
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
    expect(found).toBeGreaterThan(300);
  });
});

describe('a small side', () => {
  const byRegion = (side: string) =>
    `SELECT region, count(*) AS n FROM ${lines} JOIN (${side}) USING (shop) GROUP BY region`;

  it('is read by each daemon, and the few groups are not stored', async () => {
    const { plan, fragments } = await profileOf(byRegion(`FROM ${shops} WHERE region <> 'region 1'`));
    expect(plan).toContain('read whole by each task');
    expect(fragments).toHaveLength(2);
  });

  it.each([
    `FROM ${shops} WHERE random() < 0.5`,
    `SELECT shop, random() AS region FROM ${shops}`,
    `FROM ${shops} LIMIT 30`,
  ])('is made once if each daemon might get other rows: %s', async (side) => {
    // Every shop has 800 lines, some on each daemon.
    const sql = `SELECT DISTINCT count(*) FROM ${lines} JOIN (${side}) USING (shop) GROUP BY shop, region`;
    expect((await ask(session, sql)).rows).toEqual([['800']]);
  });

  it('is stored once a chain of CTEs would read it too often', async () => {
    const tiny = await table('tiny', 'SELECT i AS id, i % 3 AS n FROM range(40) t(i)');
    const links = Array.from(
      { length: 12 },
      (_, at) => `c${at + 1} AS (SELECT id, a.n + b.n AS n FROM c${at} a JOIN c${at} b USING (id))`,
    );
    const { plan } = await profileOf(`WITH c0 AS (FROM ${tiny}), ${links} SELECT n FROM c12 GROUP BY n`);
    expect(plan.match(/SCAN /g).length).toBeLessThanOrEqual(32);
  });

  it('may be read twice in one fragment', async () => {
    await profileOf(`WITH s AS MATERIALIZED (FROM ${shops} WHERE shop < 40)
      SELECT a.region, b.region, count(*) FROM ${lines} l JOIN s a ON l.shop = a.shop JOIN s b ON l.line = b.shop GROUP BY ALL`);
  });
});

it.each(['LIMIT 30', 'WHERE id > 500 ORDER BY id DESC, line LIMIT 30'])(
  'some row groups of a file are read under %s',
  (tail) => profileOf(`FROM ${lines} ${tail}`),
);

it.each(['auto', 'shuffle'])(
  "an anti join's rows are not grouped by a column that failed to match (%s)",
  async (way) => {
    await ask(session, `SET join_distribution = ${way}`);
    const pairs = await table('pairs', 'SELECT CAST(hash(i) % 4000 AS BIGINT) AS a, i % 5 AS b FROM range(12000) t(i)');
    await profileOf(`SELECT b, count(*) FROM ${pairs} ANTI JOIN ${lines} ON id = a AND id = b GROUP BY b`);
  },
);

it('a query that cannot be split has its joins ordered by the coordinator', async () => {
  const { plan } = await profileOf(`SELECT count(*) FROM ${orders} o, ${shops} s, ${lines} l
    WHERE o.id = l.id AND s.shop = l.shop LIMIT (SELECT max(kind) FROM ${orders})`);
  expect(plan).toMatch(/on coordinator, gives the result.*WHOLE QUERY/s);
});

it('a busy cluster runs a small query in one task', async () => {
  // So does an idle one, once the table is hot.
  await ask(session, 'SET hot_tier = false');
  const sql = `SELECT shop, sum(line) FROM ${lines} GROUP BY shop`;
  const profiles = await Promise.all(Array.from({ length: 9 }, () => profileOf(sql)));
  expect(Math.min(...profiles.map(({ fragments }) => fragments.length))).toBe(1);
  expect((await profileOf(sql)).fragments).toHaveLength(2);
});

describe('a rescan', async () => {
  const visits = await table(
    'visits',
    `SELECT nullif(CAST(hash(i) % 150000 AS BIGINT), 7) AS person, i % 50 AS shop, i AS n FROM range(400000) t(i)`,
  );
  const people = await table(
    'people',
    'SELECT CAST(hash(i, 1) % 900000 AS BIGINT) AS person, i AS m FROM range(600000) t(i)',
  );
  const SHARE = 'each task keeps its share of hash(person)';
  const planOf = async (sql: string) => (await profileOf(`SELECT count(*), sum(hash(t)) FROM (${sql}) t`)).plan;

  it.each([
    `SELECT region, count(DISTINCT person), sum(n) FROM ${visits} JOIN ${shops} USING (shop) GROUP BY region`,
    `SELECT person, region, median(n) FROM ${visits} LEFT JOIN ${shops} USING (shop) GROUP BY ALL`,
    `SELECT n, rank() OVER (PARTITION BY person ORDER BY n) FROM ${visits}`,
    `SELECT person, shop, sum(n) FROM ${visits} GROUP BY person, ROLLUP (shop)`,
    `SELECT person, n, m FROM ${visits} FULL JOIN ${people} USING (person)`,
  ])('takes the place of a shuffle among a few daemons: %s', async (sql) => {
    const plan = await planOf(sql);
    expect(plan).toContain(SHARE);
    expect(plan).not.toMatch(/EXCHANGE hash\(person/);
  });

  it('meets a side that is shuffled', async () => {
    const plan = await planOf(
      `SELECT n, m FROM ${visits} v FULL JOIN (SELECT person + 1 AS p, m FROM ${people}) ON person = p`,
    );
    expect(plan).toContain(SHARE);
    expect(plan).toContain('EXCHANGE hash(expr)');
  });

  it('is not taken by a column of a copied side, or where the order of rows shows', async () => {
    setRescanCost(0);
    const copied = `SELECT s.shop, median(n) FROM ${visits} v LEFT JOIN ${shops} s ON person = s.shop GROUP BY 1`;
    for (const sql of [copied, `SELECT person, first(n) FROM ${visits} GROUP BY 1`].map((one) => `EXPLAIN ${one}`))
      expect((await ask(session, sql)).rows.join()).not.toContain('keeps its share');
  });
});

describe('a partial aggregate', async () => {
  const many = 'FROM range(1500000) t(i)';
  const large = async (name: string, key: string) => {
    const columns = `CAST(${key} AS BIGINT) AS id, nullif(i % 3, 0) AS kind, i % 10 AS n`;
    await duckdb.run(`COPY (SELECT ${columns} ${many}) TO '${folder}/${name}.parquet' (ROW_GROUP_SIZE 100000)`);
    return `'${folder}/${name}.parquet'`;
  };
  const scattered = await large('scattered', 'hash(i) % 2000000');
  const planOf = async (sql: string) => (await profileOf(`SELECT count(*), sum(hash(t)) FROM (${sql}) t`)).plan;
  beforeEach(() => setRescanCost(Infinity));
  const PARTIAL = /AGGREGATE partial\n[^\n]*group by: [^\n]*(id|distinct)/;

  it.each([
    `SELECT id, kind, count(*), count(kind), sum(n), avg(n * 2), max(n) FILTER (n < 5) FROM ${scattered} GROUP BY ALL`,
    `SELECT kind, count(DISTINCT id), sum(n) FROM ${scattered} GROUP BY kind`,
  ])('is left out if it would hardly reduce: %s', async (sql) => {
    expect(await planOf(sql)).not.toMatch(PARTIAL);
  });

  it.each(
    Object.entries({
      runs: 'hash(i // 10) % 2000000',
      few: 'hash(i) % 20000 * 100',
      hot: 'if(i % 8 = 0, 7, hash(i) % 2000000)',
    }),
  )('is kept for groups that statistics do not show: %s', async (name, key) => {
    expect(await planOf(`SELECT id, sum(n) FROM ${await large(name, key)} GROUP BY id`)).toMatch(PARTIAL);
  });

  it.each(['shop, line', 'ROLLUP (shop, line)'])("is shuffled by a window's partition: %s", async (groups) => {
    await ask(session, 'SET join_distribution = shuffle');
    const sql = `SELECT shop, line, rank() OVER (PARTITION BY shop ORDER BY sum(id), line) FROM ${lines} GROUP BY ${groups}`;
    expect((await planOf(sql)).match(/EXCHANGE hash.*?\)/g)).toEqual(['EXCHANGE hash(shop)']);
  });
});

it('among many daemons, one collects a small side and passes it on', async () => {
  const many = await Session.open({ daemons: 6, threads: 1 });
  onTestFinished(() => many.close());
  const wide = await table('wide', 'SELECT CAST(hash(i) % 50 AS BIGINT) AS shop, i AS n FROM range(600000) t(i)');
  const sql = `SELECT line, count(*), sum(a.n) FROM ${wide} b JOIN ${lines} ON b.n = id
    JOIN (FROM ${wide} WHERE n % 9973 = 0) a ON a.shop = b.shop GROUP BY line`;
  const actual = await ask(many, sql);
  expect(difference(actual, await duckdb.ask(sql), { ordered: false })).toBeUndefined();
  expect(actual.profile.plan.join('\n')).toMatch(
    /Fragment (F\d+) on daemon-\d\n.*\n {2}EXCHANGE gather[\s\S]*broadcast from \1/,
  );
});

it('a window counts no row of a partition folder that a filter has dropped', async () => {
  await duckdb.run(
    `COPY (SELECT i % 2 AS part, 1 AS k FROM range(6) t(i)) TO '${folder}/parts' (FORMAT parquet, PARTITION_BY part)`,
  );
  const sql = `SELECT DISTINCT count(*) OVER (PARTITION BY k) FROM '${folder}/parts/*/*.parquet' WHERE part = 1`;
  // The second is run as it is written.
  for (const tail of ['', ' LIMIT (SELECT 9)']) expect((await ask(session, sql + tail)).rows).toEqual([['3']]);
});

it('one daemon reads the little that pruning leaves of a large table', async () => {
  const large = await table('large', 'SELECT i AS id FROM range(1000000) t(i)');
  const { rows, profile } = await ask(session, `SELECT count(*) FROM ${large} WHERE id BETWEEN 3000 AND 8999`);
  expect(rows).toEqual([['6000']]);
  expect(profile.daemons.map(({ rowsScanned }) => rowsScanned).sort()).toEqual([0, 0, 4 * 2048]);
});
