import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { quoteName } from '../../base/index.ts';
import { decodeBatch, encodeBatch, Kernel } from '../../kernel/index.ts';
import { openBareDuckDb } from '../support/answers.ts';

let kernel: Kernel;
let other: Kernel;
beforeAll(async () => {
  [kernel, other] = await Promise.all([Kernel.open({ threads: 2 }), Kernel.open({ threads: 1 })]);
});
afterAll(() => Promise.all([kernel.close(), other.close()]));

/** Sends a query's rows through IPC bytes into the other kernel. */
async function transfer(sql: string, names: string[], batchRows?: number) {
  const buffer = other.createRowBuffer(names.map((name) => ({ name })));
  for await (const batch of kernel.stream(sql, { lossless: true, batchRows })) {
    await buffer.append(decodeBatch(Uint8Array.from(Buffer.concat(encodeBatch(batch)))));
  }
  return { select: await buffer.seal(), drop: () => buffer.drop() };
}

const asText = (sql: string) => `SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${sql})`;

describe('Arrow in and out', () => {
  it('refuses an interval whose time Arrow cannot hold', async () => {
    const longest = await kernel.rows(
      'SELECT unnest([to_hours(2562047), NULL, -to_microseconds(9223372036854775)]) AS x',
    );
    expect(longest.map(({ x }) => x)).toEqual(['2562047:00:00', null, '-2562047:47:16.854775']);
    for (const value of ['to_hours(2562048)', '[{a: to_hours(-9000000)}]'])
      await expect(kernel.rows(`SELECT ${value}`)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });

  it.each([
    ['its rows', 'FROM test_all_types()', undefined],
    ['a row a batch', 'FROM test_all_types()', 1],
    ['no rows', 'FROM test_all_types() LIMIT 0', undefined],
  ])('keeps every type of test_all_types() through IPC, with %s', async (_, sql, batchRows) => {
    const columns = await kernel.describe(sql);
    expect(columns.length).toBeGreaterThan(55);
    const { select, drop } = await transfer(
      sql,
      columns.map(({ name }) => name),
      batchRows,
    );
    const duckdb = await openBareDuckDb();
    expect(await other.describe(select)).toEqual(columns);
    expect((await other.rows(asText(select))).map(Object.values)).toEqual((await duckdb.ask(sql)).rows);
    duckdb.close();
    await drop();
  });

  it('keeps nested values and NULLs in batches of many vectors', async () => {
    const sql = `SELECT i, CASE WHEN i % 7 > 0 THEN repeat('x', i % 40) END AS s, CASE WHEN i % 3 > 0 THEN i % 2 = 0 END AS b,
      CASE WHEN i % 5 > 0 THEN [{n: i, l: range(i % 3)}, NULL] END AS nested, MAP {i: i::VARCHAR} AS m FROM range(150000) t(i)`;
    const digest = (rows: string) =>
      `SELECT md5(string_agg(CAST(t AS VARCHAR))) AS digest, count(*) AS n FROM (${rows}) t`;
    const { select, drop } = await transfer(sql, ['i', 's', 'b', 'nested', 'm']);
    expect(await other.rows(digest(select))).toEqual(await kernel.rows(digest(sql)));
    await drop();
  });

  it('refuses a batch whose schema differs from the first', async () => {
    const buffer = other.createRowBuffer([{ name: 'a' }]);
    for await (const batch of kernel.stream('SELECT 1')) await buffer.append(batch);
    for await (const batch of kernel.stream("SELECT 'x'"))
      await expect(buffer.append(batch)).rejects.toThrow(/does not fit/);
    await buffer.drop();
  });

  it('gives JavaScript the values that the kernel prints', async () => {
    const sql = `SELECT date, time, timestamp, timestamp_s, timestamp_ms, timestamp_ns, interval, dec_4_1, dec_18_6, dec38_10,
      uuid, varchar, small_enum FROM test_all_types()`;
    expect(await kernel.rows(sql)).toEqual(await kernel.rows(asText(sql)));
    expect(
      await kernel.rows(`SELECT 9007199254740993 AS a, -0.05 AS a, chr(65279) || 'x' AS ${quoteName('b"')}`),
    ).toEqual([{ a: 9007199254740993n, a_1: '-0.05', 'b"': '\ufeffx' }]);
  });
});

describe('statements', () => {
  it('throws an error in mid-stream instead of ending short', async () => {
    let rows = 0;
    const read = async () => {
      const sql = "SELECT CASE WHEN i < 3000000 THEN i ELSE error('late failure') END FROM range(4000000) t(i)";
      for await (const batch of kernel.stream(sql)) rows += batch.numRows;
    };
    await expect(read()).rejects.toThrow(/late failure/);
    expect(rows).toBeGreaterThan(0);
  });

  it('gives the parts of an error as fields', async () => {
    const error = await kernel.rows('SELECT 1 +\n  nothing').catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'INVALID_QUERY', kind: 'Binder', message: error.problem + error.excerpt });
    expect(error.problem).toMatch(/^Binder Error: Referenced column "nothing" .*\S$/);
    expect(error.excerpt).toMatch(/^\s+LINE 2: +nothing\n +\^+$/);
    const raised = kernel.rows("SELECT error('no')");
    await expect(raised).rejects.toMatchObject({ kind: 'Invalid Input', problem: expect.stringMatching(/: no$/) });
  });

  it('runs a query that is 990 subqueries deep, and refuses a deeper one', async () => {
    const nested = (depth: number) => `${'SELECT * FROM ('.repeat(depth)}SELECT 42 AS a${')'.repeat(depth)}`;
    expect(await kernel.rows(nested(990))).toEqual([{ a: 42 }]);
    await expect(kernel.rows(nested(5000))).rejects.toThrow(/depth/i);
  });

  it('runs off the event loop, and stops when it is cancelled', async () => {
    const controller = new AbortController();
    const endless = kernel.run('SELECT max(hash(i)) FROM range(1000000000000000) t(i)', controller);
    await sleep(50);
    expect(await kernel.rows('SELECT 1 AS one')).toEqual([{ one: 1 }]);
    controller.abort();
    await expect(endless).rejects.toMatchObject({ code: 'CANCELLED' });
  });

  it('stops a statement that is cancelled before the kernel has started it', async () => {
    const controller = new AbortController();
    const endless = kernel.run('SELECT max(hash(i)) FROM range(1000000000000000) t(i)', controller);
    controller.abort();
    await expect(endless).rejects.toMatchObject({ code: 'CANCELLED' });
  });

  it('keeps memory flat over 1,000 queries', async () => {
    // Each round moves about 1 MB, so a leak of its batch or its buffer would come to 1 GB.
    const round = async () => {
      const { select, drop } = await transfer("SELECT repeat('x', 500) || i FROM range(2000) t(i)", ['s']);
      await other.rows(`SELECT count(*) FROM (${select})`);
      await drop();
    };
    for (let i = 0; i < 200; i++) await round();
    const before = process.memoryUsage.rss();
    for (let i = 0; i < 1000; i++) await round();
    expect(process.memoryUsage.rss() - before).toBeLessThan(100e6);
  });
});

it.each([
  'n',
  'n::DOUBLE',
  'n::DECIMAL(30,2)',
  'n::SMALLINT',
  'n % 2 = 0',
  'to_seconds(n)',
  "{'a': n, 'b': {'c': n::VARCHAR, 'd': n}}",
  '[n, n]::BIGINT[2]',
  '[n]',
  'union_value(a := n)::UNION(a BIGINT, b INT)',
  "(CASE WHEN n > 0 THEN 'b' END)::ENUM('a', 'b')",
])('a NULL in place of %s carries no bytes of earlier work', async (value) => {
  const valuesOf = ({ values, children }) => [
    ...(values ? [new Uint8Array(values.buffer)] : []),
    ...children.flatMap(valuesOf),
  ];
  const bytesWith = async (seed: number) => {
    await kernel.rows(`SELECT max(range::VARCHAR || 'private ${seed}'), max(range * ${seed}) FROM range(20000)`);
    const rows = `SELECT range AS id, CASE WHEN id = 3 THEN 1 ELSE ${seed} END AS n FROM range(2001)`;
    const pieces: Uint8Array[] = [];
    for await (const batch of kernel.stream(`SELECT CASE WHEN n = 1 THEN ${value} END FROM (${rows})`))
      pieces.push(...valuesOf(batch.data));
    return Buffer.concat(pieces).toString('hex');
  };
  const answers = new Set();
  for (let seed = 100; seed < 110; seed++) answers.add(await bytesWith(seed));
  expect(answers.size).toBe(1);
});
