import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { openWatched, untilHot } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'springbok-hot-'));
const duckdb = await openBareDuckDb();
afterAll(() => {
  duckdb.close();
  rmSync(folder, { recursive: true });
});

async function write(name: string, query: string, options = 'ROW_GROUP_SIZE 2048') {
  mkdirSync(join(folder, name, '..'), { recursive: true });
  await duckdb.run(`COPY (${query}) TO '${join(folder, name)}'${options && ` (${options})`}`);
  return `'${join(folder, name)}'`;
}

async function open(options = {}) {
  const watched = await openWatched({ warehouse: mkdtempSync(join(folder, 'warehouse-')), ...options });
  onTestFinished(() => watched.session.close());
  return watched;
}

const scannedBy = ({ profile }) => profile.daemons.reduce((rows, { rowsScanned }) => rows + rowsScanned, 0);
const NUMBERS = 'SELECT i AS id, i % 7 AS small, md5(i::VARCHAR) AS text FROM range(20480) t(i)';

describe.each([0, 2])('with %i daemons', (daemons) => {
  let watched: Awaited<ReturnType<typeof openWatched>>;
  beforeAll(async () => {
    watched = await openWatched({ daemons, warehouse: join(folder, `warehouse-${daemons}`) });
  });
  afterAll(() => watched.session.close());
  const run = (sql: string) => ask(watched.session, sql);

  it('keeps the columns that are read again, and serves other queries from them', async () => {
    const file = await write(`earned-${daemons}.parquet`, NUMBERS);
    await run(`SELECT sum(id), max(text) FROM ${file} a JOIN ${file} b USING (id, text)`);
    await watched.settle();
    expect((await run(`SELECT sum(id), sum(small) FROM ${file}`)).profile.rowsHot).toBe(0);
    const { profile } = await watched.askHot(`SELECT sum(id * small) FROM ${file}`);
    expect(profile).toMatchObject({ rowsHot: 20480, bytesRead: { local: 0 } });
    expect(profile.bytesReadByStorage.local.cached).toBeGreaterThan(20480);
    expect(profile.plan.join('\n')).toContain('hot: 20,480 of 20,480 rows');

    const pruned = `SELECT id, small FROM ${file} WHERE id BETWEEN 4000 AND 9000 OR id = 20000`;
    const answer = await run(pruned);
    expect(answer.rows).toEqual((await duckdb.ask(pruned)).rows);
    expect(answer.profile.rowsHot).toBe(5 * 2048);
    expect((await run(`SELECT max(text) FROM ${file}`)).profile.rowsHot).toBe(0);

    await run('SET hot_tier = false');
    expect((await run(pruned)).profile.rowsHot).toBe(0);
    await run('SET hot_tier = true');
  });

  it('reads scattered splits of a block, and keeps the order of hot and cold ones', async () => {
    const file = await write(
      `scattered-${daemons}.parquet`,
      'SELECT i AS id, i // 2048 % 2 AS odd FROM range(81920) t(i)',
    );
    await watched.askHot(`SELECT max(id) FROM ${file} WHERE odd = 1`);
    const mixed = await run(`FROM ${file}`);
    expect(mixed.rows).toEqual((await duckdb.ask(`FROM ${file}`)).rows);
    expect(mixed.profile.rowsHot).toBeGreaterThan(0);
    await untilHot(watched.session, `FROM ${file}`);
    const even = await untilHot(watched.session, `FROM ${file} WHERE odd = 0`);
    expect(even.rows).toEqual((await duckdb.ask(`FROM ${file} WHERE odd = 0`)).rows);
  });

  it.each(['parquet', 'csv', 'json', 'csv.gz'])('never serves a changed %s file stale', async (extension) => {
    const [name, other] = ['changed', 'other'].map((stem) => `${stem}-${daemons}.${extension}`);
    const file = await write(name, 'SELECT 1 + i % 2 AS n FROM range(3000) t(i)', '');
    await write(other, 'SELECT 3 + i % 2 AS n FROM range(3000) t(i)', '');
    const sql = `SELECT sum(n) FROM ${file}`;
    expect(await watched.askHot(sql)).toMatchObject({ rows: [['4500']], profile: { rowsHot: 3000 } });
    const { atime, mtime } = statSync(join(folder, name));
    copyFileSync(join(folder, other), join(folder, name));
    utimesSync(join(folder, name), atime, mtime);
    expect(await run(sql)).toMatchObject({ rows: [['10500']], profile: { rowsHot: 0 } });
    rmSync(join(folder, name));
    await expect(run(sql)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  it('tells apart the options, time zones and declarations by which one file is read', async () => {
    mkdirSync(join(folder, `ways-${daemons}`));
    const path = join(folder, `ways-${daemons}`, 'a.csv');
    writeFileSync(path, 'x,2024-01-01 00:00:00\nNA,2024-06-01 00:00:00\n');
    const read = (options: string) =>
      `SELECT count(a), min(epoch(b)) FROM read_csv('${path}', header => false, columns => {a: 'VARCHAR', b: 'TIMESTAMPTZ'}${options})`;
    await run("SET timezone = 'UTC'");
    expect((await untilHot(watched.session, read(''))).rows).toEqual([['2', '1704067200.0']]);
    expect((await run(read(", nullstr => 'NA'"))).rows).toEqual([['1', '1704067200.0']]);
    await run("SET timezone = 'Asia/Tokyo'");
    expect((await run(read(''))).rows).toEqual([['2', '1704034800.0']]);
    await run('RESET timezone');

    const declare = (name: string, clause: string) =>
      run(
        `CREATE EXTERNAL TABLE ${name}${daemons} (a STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ${clause} LOCATION '${join(path, '..')}'`,
      );
    await declare('commas', "','");
    await declare('dashes', "'-'");
    expect((await untilHot(watched.session, `SELECT max(a) FROM commas${daemons}`)).rows).toEqual([['x']]);
    expect((await run(`SELECT max(a) FROM dashes${daemons}`)).rows).toEqual([['x,2024']]);
  });

  it('keeps every line of a log that a query searched', async () => {
    const path = join(folder, `lines-${daemons}.log`);
    writeFileSync(path, 'one error\nfine\ntwo errors\nfine again\n');
    await untilHot(watched.session, `SELECT count(*) FROM '${path}' WHERE line LIKE '%error%'`);
    const fine = await run(`SELECT count(*) FROM '${path}' WHERE line LIKE '%fine%'`);
    expect(fine).toMatchObject({ rows: [['2']], profile: { rowsHot: 4 } });
  });

  it('gives every type and odd value back as the file has it', async () => {
    const excluded =
      'small_enum, medium_enum, large_enum, "union", bit, bignum, interval, struct, geometry, empty_struct, tuple';
    const names = (await duckdb.ask('FROM test_all_types() LIMIT 0')).names.filter(
      (name) => !excluded.includes(name) || name === 'int',
    );
    const list = names.map((name) => `"${name}"`).join();
    const odd = `CASE i % 4 WHEN 0 THEN '-0.0' WHEN 1 THEN '0.0' WHEN 2 THEN 'nan' END::DOUBLE AS zeros,
      CASE WHEN i < 100 THEN '0.0' ELSE '-0.0' END::DOUBLE AS signs, CASE WHEN i % 2 = 0 THEN '' ELSE 'a' || chr(0) END AS texts`;
    const file = await write(
      `types-${daemons}.parquet`,
      `SELECT ${list}, ${odd} FROM test_all_types(), range(300) t(i)`,
    );
    const cold = await run(`FROM ${file}`);
    expect((await untilHot(watched.session, `FROM ${file}`)).rows).toEqual(cold.rows);
  });

  it('follows the writes to a table, and keeps it in few blocks', async () => {
    const table = `growing${daemons}`;
    await run(`CREATE TABLE ${table} (n INT) PARTITIONED BY (part INT)`);
    for (let n = 1; n <= 8; n++) {
      await run(`INSERT INTO ${table} VALUES (${n}, ${n % 3})`);
      const { rows } = await untilHot(watched.session, `SELECT sum(n), count(DISTINCT part) FROM ${table}`);
      expect(rows).toEqual([[String((n * (n + 1)) / 2), String(Math.min(n, 3))]]);
    }
    await run(`INSERT OVERWRITE ${table} PARTITION (part = 0) VALUES (100)`);
    expect((await run(`SELECT sum(n) FROM ${table}`)).rows).toEqual([['127']]);
  });

  it('caches a table or some of its partitions when told to', async () => {
    const table = `cached${daemons}`;
    await run(`CREATE TABLE ${table} PARTITIONED BY (part) AS SELECT i AS n, i % 4 AS part FROM range(4000) t(i)`);
    const hotRowsAfter = async (change: string) => {
      await run(`ALTER TABLE ${table} ${change}`);
      await watched.settle();
      // A limit keeps the scan from earning anything.
      return (await run(`FROM ${table} LIMIT 5000`)).profile.rowsHot;
    };
    expect(await hotRowsAfter("PARTITION (part = 1) SET CACHED IN 'pool'")).toBe(1000);
    expect(await hotRowsAfter("SET CACHED IN 'pool' WITH REPLICATION = 2")).toBe(4000);
    expect((await run(`SHOW CREATE TABLE ${table}`)).rows[0][0]).toContain("'cache_pool'='pool'");
    await run(`INSERT INTO ${table} VALUES (4000, 2)`);
    await run(`SELECT count(*) FROM ${table}`);
    await watched.settle();
    expect((await run(`FROM ${table} LIMIT 5000`)).profile.rowsHot).toBe(4001);
    expect(await hotRowsAfter('PARTITION (part = 2) SET UNCACHED')).toBe(3000);
    expect(await hotRowsAfter('SET UNCACHED')).toBe(0);
    await expect(run(`ALTER TABLE ${table} PARTITION (n = 1) SET CACHED`)).rejects.toThrow('not a partition column');
  });
});

it('keeps a part of a table that does not fit, and the same part for each scan', async () => {
  const watched = await open({ hotMemory: '8MB' });
  const file = await write(
    'large.parquet',
    'SELECT hash(i) AS a, hash(-i - 1, 1) AS b FROM range(1000000) t(i)',
    'ROW_GROUP_SIZE 20480',
  );
  const sql = `SELECT bit_xor(a), bit_xor(b) FROM ${file}`;
  const first = await watched.askHot(sql);
  expect(first.rows).toEqual((await duckdb.ask(sql)).rows);
  expect(first.profile.rowsHot).toBeGreaterThan(300_000);
  expect(scannedBy(first)).toBe(1_000_000);
  expect((await watched.askHot(sql)).profile.rowsHot).toBe(first.profile.rowsHot);
  expect((await watched.statuses())[0].hot.used).toBeLessThanOrEqual(8e6);

  const other = await write('newer.parquet', 'SELECT hash(i) AS a FROM range(400000) t(i)', 'ROW_GROUP_SIZE 20480');
  expect((await watched.askHot(`SELECT bit_xor(a) FROM ${other}`)).profile.rowsHot).toBe(400_000);
});

it('gives its memory to a query that needs it', async () => {
  const watched = await open({ memory: '256MB', threads: 1 });
  const file = await write('yielding.parquet', 'SELECT hash(i) AS a FROM range(4000000) t(i)', 'ROW_GROUP_SIZE 122880');
  expect((await watched.askHot(`SELECT bit_xor(a) FROM ${file}`)).profile.rowsHot).toBe(4_000_000);
  const before = (await watched.statuses())[0].hot.used;
  const { rows } = await ask(watched.session, 'SELECT count(DISTINCT md5(i::VARCHAR)) FROM range(6000000) t(i)');
  expect(rows).toEqual([['6000000']]);
  expect((await watched.statuses())[0].hot.used).toBeLessThan(before);
});

it('still keeps other columns when one cannot be loaded', async () => {
  const watched = await open();
  mkdirSync(join(folder, 'faulty'));
  await write(
    'faulty/a.parquet',
    'SELECT i AS id, CASE WHEN i < 2048 THEN i ELSE 1 << 40::BIGINT END AS n FROM range(4096) t(i)',
  );
  await ask(
    watched.session,
    `CREATE EXTERNAL TABLE faulty (id BIGINT, n INT) STORED AS PARQUET LOCATION '${folder}/faulty'`,
  );
  for (const _ of 'ab') await expect(ask(watched.session, 'SELECT sum(n) FROM faulty')).rejects.toThrow('a.parquet');
  expect((await untilHot(watched.session, 'SELECT sum(id) FROM faulty')).rows).toEqual([['8386560']]);
  await expect(ask(watched.session, 'SELECT sum(n) FROM faulty')).rejects.toThrow('a.parquet');
});

it('holds nothing with no memory of its own', async () => {
  const watched = await open({ hotMemory: '0' });
  const file = await write('off.parquet', NUMBERS);
  expect((await watched.askHot(`SELECT sum(id) FROM ${file}`)).profile.rowsHot).toBe(0);
});

it('sends splits back to the daemons that hold them, however a query prunes', async () => {
  const watched = await open({ daemons: 2 });
  const file = await write(
    'homes.parquet',
    'SELECT i AS id, hash(i) AS a FROM range(2457600) t(i)',
    'ROW_GROUP_SIZE 122880',
  );
  await watched.askHot(`SELECT max(id), bit_xor(a) FROM ${file}`);
  const answer = await ask(watched.session, `SELECT bit_xor(a) FROM ${file} WHERE id >= 6 * 122880`);
  expect(answer.profile.rowsHot).toBe(scannedBy(answer));
  expect(answer.profile.daemons.map(({ rowsHot }) => rowsHot / 122880)).toEqual([4, 10]);
});

it('keeps tables in buckets of the key that joins them again and again, so that the join moves nothing', async () => {
  const watched = await open({ daemons: 2 });
  const sales = await write(
    'sales.parquet',
    'SELECT nullif(hash(i) % 500000, 7) AS k, i AS amount FROM range(700000) t(i)',
    'ROW_GROUP_SIZE 122880',
  );
  const people = await write(
    'buyers.parquet',
    'SELECT (i * 7919 % 500000)::UBIGINT AS k, i % 5 AS tier FROM range(500000) t(i)',
    'ROW_GROUP_SIZE 122880',
  );
  const sql = `SELECT tier, sum(amount), count(*) FROM ${sales} FULL JOIN ${people} USING (k) GROUP BY 1 ORDER BY 1`;
  const expected = (await duckdb.ask(sql)).rows;
  const inBuckets = async () => {
    const { rows, profile } = await ask(watched.session, sql);
    expect(rows).toEqual(expected);
    return profile.plan.filter((line) => line.includes('hot buckets of k')).length === 2 && profile;
  };
  const profile = await vi.waitUntil(inBuckets, { timeout: 60_000, interval: 400 });
  expect(profile.rowsHot).toBe(1_200_000);
  expect(profile.bytesShuffled).toBeLessThan(2000);

  await write(
    'sales.parquet',
    'SELECT (i % 9)::UBIGINT AS k, 1::BIGINT AS amount FROM range(700000) t(i)',
    'ROW_GROUP_SIZE 122880',
  );
  expect((await ask(watched.session, sql)).rows).toEqual((await duckdb.ask(sql)).rows);
});

it('runs a small query on one daemon once each holds its tables', async () => {
  const watched = await open({ daemons: 2 });
  const sql = `SELECT small, count(*) FROM ${await write('copied.parquet', NUMBERS)} GROUP BY 1 ORDER BY 1`;
  const first = await ask(watched.session, sql);
  expect(first.profile.bytesShuffled).toBeGreaterThan(0);
  const inOneTask = async () => {
    const { rows, profile } = await ask(watched.session, sql);
    expect(rows).toEqual(first.rows);
    return profile.fragments.length === 1 && profile;
  };
  expect(await vi.waitUntil(inOneTask, { timeout: 60_000, interval: 400 })).toMatchObject({ rowsHot: 20480 });
});
