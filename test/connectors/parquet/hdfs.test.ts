import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { storageFor } from '../../../connectors/storage/index.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { requireService } from '../../services/index.ts';
import { removeFromHdfs, uploadToHdfs } from '../../support/upload.ts';
import { type Harness, useHarness } from '../harness.ts';
import { GROUP_ROWS, writeParquet } from './support.ts';

const env = await requireService('hdfs');

describe.skipIf(!env)('Parquet on HDFS', () => {
  const harness = useHarness();
  // Nothing stays in this one's cache, so each read finds only the ranges that it asked for.
  const forgetful = useHarness({ capacityBytes: 1 });
  const folder = `/parquet-${randomUUID()}`;
  vi.stubEnv('HADOOP_USER_NAME', env?.HADOOP_USER_NAME);
  afterAll(() => removeFromHdfs(env, folder));

  async function upload(from: Harness, name: string, options = {}) {
    await uploadToHdfs(env, join(from.directory, name), `${folder}/${name}`, { overwrite: true, ...options });
    return `${env.TEST_WEBHDFS_URL}${folder}/${name}`;
  }

  /** A whole query's bytes, those of planning included. */
  async function query(location: string, columns: string[]) {
    const { metrics } = harness.context;
    Object.assign(metrics, emptyScanMetrics());
    const sql = 'SELECT sum(hash(scan) % 1000)::INTEGER AS sum FROM scan';
    const [{ sum }] = await harness.scanRows(await harness.files(location), { columns, metrics, sql });
    const { local, remote, cached } = metrics.bytesRead.hdfs;
    return { sum, fetched: local + remote, cached };
  }

  test.each([
    ['small', 500, 'hash(i, N)'],
    ['large', 40_000, 'hash(i, N)'],
    ['dictionary', 20_000, 'hash(hash(i, N) % 200)'],
  ])(
    '2 of 16 columns of a %s file cost under a quarter of it, and nothing when repeated',
    async (name, rows, value) => {
      const list = Array.from({ length: 16 }, (_, index) => `${value.replace('N', index)} AS c${index}`);
      const path = await writeParquet(
        harness,
        `${name}.parquet`,
        `SELECT ${list} FROM range(${rows}) t(i)`,
        4 * GROUP_ROWS,
      );
      const location = await upload(harness, `${name}.parquet`);
      const [{ sum }] = await harness.kernel.rows(
        `SELECT sum(hash(t) % 1000)::INTEGER AS sum FROM (SELECT c3, c5 FROM '${path}') t`,
      );
      const first = await query(location, ['c3', 'c5']);
      expect(first).toMatchObject({ sum, cached: 0 });
      expect(first.fetched).toBeLessThan(statSync(path).size / 4);
      const second = await query(location, ['c3', 'c5']);
      expect(second).toMatchObject({ sum, fetched: 0 });
      expect(second.cached).toBeGreaterThan(statSync(path).size / 10);
    },
  );

  test('a replaced file of the same size is seen at once', async () => {
    for (const value of [1, 2]) {
      await writeParquet(harness, 'replaced.parquet', `SELECT ${value} AS v`);
      expect(await harness.scanRows(await harness.files(await upload(harness, 'replaced.parquet')))).toEqual([
        { v: value },
      ]);
    }
  });

  test('a row group that straddles blocks is read whole, beside the block of its midpoint', async () => {
    const blockSize = 20_480;
    const path = await writeParquet(
      harness,
      'blocks.parquet',
      `SELECT i, hash(i) AS h FROM range(${6 * GROUP_ROWS}) t(i)`,
    );
    const table = await harness.files(await upload(harness, 'blocks.parquet', { blockSize, replication: 1 }));
    const { splits } = await harness.plan(table);
    const blocks = await (await storageFor(splits[0].part.file.location)).locate(splits[0].part.file, harness.context);
    const extents = await harness.kernel.rows(`
      SELECT min(data_page_offset)::INTEGER AS start, max(data_page_offset + total_compressed_size)::INTEGER AS "end"
      FROM parquet_metadata('${path}') GROUP BY row_group_id ORDER BY row_group_id`);
    expect(extents.every(({ start, end }) => end - start > blockSize)).toBe(true);
    expect(splits.map(({ dataNodes }) => dataNodes)).toEqual(
      extents.map(({ start, end }) => blocks[Math.floor((start + end) / 2 / blockSize)].dataNodes),
    );
    expect(await harness.scanRows(table, { oneByOne: true })).toEqual(await harness.kernel.rows(`FROM '${path}'`));
  });

  test('no choice of columns, row groups and conditions reads a hole', async () => {
    const select = `SELECT i, i // ${GROUP_ROWS} AS g, (i * 7 % 50) * 2 AS even, 'k' || hash(i) % 90 AS word, hash(i) AS noise,
      {a: i % 11, b: [i, NULL]} AS s, MAP {i % 3: 'v'} AS m, CASE WHEN i % 5 = 0 THEN i / 8 END AS sparse`;
    for (const part of [0, 1]) {
      const range = `range(${part * 5 * GROUP_ROWS}, ${(part + 1) * 5 * GROUP_ROWS})`;
      await writeParquet(forgetful, `holes/p=${part}/data.parquet`, `${select} FROM ${range} t(i)`);
    }
    const table = await forgetful.files(await upload(forgetful, 'holes'));
    const conditions = {
      even: ['even = 4', 'even = 5', 'even IN (2, 3, 8)', 'even IN (SELECT unnest([6, 7]))'],
      word: ["word = 'k7'", "word LIKE 'k1%'"],
      s: ['s.a = 3'],
      sparse: ['sparse IS NULL', 'sparse > 900'],
      p: ['p = 1', 'p < 1'],
      i: ['i IN (SELECT i FROM scan ORDER BY i DESC LIMIT 5)'],
    };
    const choice = fc.record({
      columns: fc.shuffledSubarray(table.columns.map(({ name }) => name)),
      groups: fc.subarray([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], { minLength: 1 }),
      pick: fc.nat(),
    });
    const check = fc.asyncProperty(choice, async ({ columns, groups, pick }) => {
      const usable = ['true', ...columns.flatMap((name) => conditions[name] ?? [])];
      const sql = `SELECT count(*) AS n, sum(hash(${['1', ...columns]})) AS sum FROM scan WHERE ${usable[pick % usable.length]}`;
      const plan = await forgetful.plan(table, { columns });
      const rows = await forgetful.readSplits(
        table,
        plan,
        groups.map((group) => plan.splits[group]),
        { columns, sql },
      );
      const whole = `FROM '${forgetful.directory}/holes/*/*.parquet' WHERE g IN (${groups})`;
      expect(rows).toEqual(await forgetful.kernel.rows(`WITH scan AS (${whole}) ${sql}`));
    });
    await fc.assert(check, { seed: 11, numRuns: Number(process.env.RUNS ?? 30) });
  });
});
