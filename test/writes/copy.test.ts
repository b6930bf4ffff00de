import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { writerFor } from '../../connectors/storage/index.ts';
import { writer } from '../../connectors/storage/local-writer.ts';
import { emptyScanMetrics } from '../../connectors/storage/scan-metrics.ts';
import { Session } from '../../coordinator/index.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { filesUnder, partitionsUnder, uniqueName, useFolder, useHdfs, useS3, useSession } from './support.ts';

const folder = useFolder();
const [hdfs, s3] = [await useHdfs(), await useS3()];
const { session, run, rows } = await useSession({ workingDirectory: folder });
const duckdb = await openBareDuckDb();
afterAll(() => duckdb.close());

const TWO_ROWS = `(FROM (VALUES (1, 'a,"b'), (2, '')) AS t(n, s))`;

test.each([
  ['a.csv', '', 'n,s\n1,"a,""b"\n2,""\n'],
  ['a.tsv', '(HEADER false)', '1\t"a,""b"\n2\t""\n'],
  ['a.dat', "WITH (FORMAT csv, SEP '|', HEADER 0)", '1|"a,""b"\n2|""\n'],
  ['a.jsonl.gz', '', '{"n":1,"s":"a,\\"b"}\n{"n":2,"s":""}\n'],
])('COPY to %s %s', async (name, options, text) => {
  expect(await run(`COPY ${TWO_ROWS} TO '${name}' ${options}`)).toEqual([`Wrote 2 rows to '${name}'`]);
  const bytes = readFileSync(join(folder, name));
  expect(String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes)).toBe(text);
});

test.each(['parquet', 'csv', 'json'])('another engine reads a partitioned folder of %s', async (format) => {
  const query = "SELECT i AS n, 'k ' || i % 2 AS p, DATE '2024-01-01' + (i % 3)::INT AS d FROM range(100) t(i)";
  await run(`COPY (${query}) TO '${format}' (FORMAT ${format}, PARTITION_BY (p, d))`);
  const stored = await duckdb.ask(`SELECT n, p, d FROM '${folder}/${format}/**/*.${format}' ORDER BY n`);
  expect(stored.rows).toEqual((await duckdb.ask(query)).rows);
});

test('a folder keeps the order of its rows, and the columns of an empty result', async () => {
  await run("COPY (FROM range(400000) t(n) ORDER BY n DESC) TO 'sorted' (ROW_GROUP_SIZE 20000)");
  const misplaced = "SELECT count(*) FROM (SELECT n, row_number() OVER () AS r FROM 'sorted') WHERE n + r <> 400000";
  expect(await rows(misplaced)).toEqual(['0']);
  await run("COPY 'sorted' (n) TO 'other' (FILE_SIZE_BYTES '1kB')");
  expect(filesUnder(join(folder, 'other')).filter((name) => name.endsWith('.parquet')).length).toBeGreaterThan(2);
  await run("COPY (FROM 'sorted' WHERE n < 0) TO 'other' (OVERWRITE)");
  expect(await rows("SELECT count(n) FROM 'other'")).toEqual(['0']);
});

describe.each([
  ['a local folder', folder],
  ['HDFS', hdfs?.url],
  ['S3', s3?.url],
])('on %s', (_, place) => {
  test.skipIf(!place).concurrent('files that are there stay unless the statement says otherwise', async () => {
    const [file, many] = [`${place}/new/a +%é.parquet`, `${place}/new/a +%é`];
    for (const target of [file, many]) {
      await run(`COPY (SELECT 1 AS n) TO '${target}'`);
      await expect(run(`COPY (SELECT 2 AS n) TO '${target}'`)).rejects.toThrow('Add (OVERWRITE)');
      await expect(run(`COPY (SELECT error('no')) TO '${target}' (OVERWRITE)`)).rejects.toThrow('no');
      await run(`COPY (SELECT n + 10 AS n FROM '${target}') TO '${target}' (OVERWRITE)`);
      expect(await rows(`FROM '${target}'`)).toEqual(['11']);
    }
    await run(`COPY (SELECT 3 AS n, 'a/b:+ é' AS p) TO '${many}' (APPEND, PARTITION_BY p)`);
    expect(await rows(`FROM '${many}' ORDER BY n`)).toEqual(['3 a/b:+ é', '11 null']);
  });

  test.skipIf(!place).concurrent('of those that create one name at once, exactly one succeeds', async () => {
    const target = `${place}/${uniqueName()}.csv`;
    const context = { signal: new AbortController().signal, access: 'unrestricted', metrics: emptyScanMetrics() };
    const { put } = await writerFor(target);
    const outcomes = await Promise.all([0, 1, 2].map((n) => put(target, Buffer.from(`n\n${n}\n`), 'create', context)));
    expect(await rows(`FROM '${target}'`)).toEqual(outcomes.flatMap((isPut, n) => (isPut ? [`${n}`] : [])));
  });

  test.skipIf(!place).concurrent('writers at once lose no row, and a reader sees only whole commits', async () => {
    const target = `${place}/${uniqueName()}`;
    const copy = (n: number, mode: string) =>
      run(`COPY (SELECT ${n} AS n, i AS p FROM range(2) t(i)) TO '${target}' (${mode}, PARTITION_BY p)`);
    await copy(0, 'APPEND');
    let isWriting = true;
    const appends = Promise.all([1, 2, 3].map((n) => copy(n, 'APPEND'))).finally(() => {
      isWriting = false;
    });
    while (isWriting) expect(await rows(`SELECT DISTINCT count(*) FROM '${target}' GROUP BY n`)).toEqual(['2']);
    await appends;
    expect(await rows(`SELECT DISTINCT n FROM '${target}' ORDER BY n`)).toEqual(['0', '1', '2', '3']);
    await Promise.all([4, 5].map((n) => copy(n, 'OVERWRITE')));
    expect(await rows(`SELECT count(*), count(DISTINCT n), min(n) > 3 FROM '${target}'`)).toEqual(['2 1 true']);
  });
});

test.skipIf(!s3)('a large file goes to S3 in parts', async () => {
  const query = "SELECT i, repeat('x', 1000) AS s FROM range(18000) t(i)";
  await run(`COPY (${query}) TO '${s3.url}/large.csv'`);
  expect(await rows(`SELECT count(*), sum(i), sum(len(s)) FROM '${s3.url}/large.csv'`)).toEqual([
    '18000 161991000 18000000',
  ]);
});

test('many partitions are written a few at a time, and too many are refused before any is', async () => {
  const copy = (count: number) =>
    run(`COPY (SELECT i, (i % ${count})::VARCHAR AS p FROM range(20000) t(i)) TO 'many' (PARTITION_BY p)`);
  const put = vi.spyOn(writer, 'put');
  await expect(copy(10_001)).rejects.toThrow('at most 10,000 partitions');
  expect(put).not.toHaveBeenCalled();
  put.mockRestore();
  await copy(120);
  expect(await rows("SELECT count(DISTINCT i), count_if(p = i % 120), count(DISTINCT filename) FROM 'many'")).toEqual([
    '20000 20000 120',
  ]);
});

test('a missing file is given the name of one beside it', async () => {
  await run("COPY (SELECT 1) TO 'near/sales.csv'");
  await expect(rows("FROM 'near/sale.csv'")).rejects.toThrow("Did you mean 'near/sales.csv'?");
  await expect(rows("FROM 'near/tax.csv'")).rejects.toThrow(/tax.csv\)$/m);
});

test('a cancelled write leaves nothing', async () => {
  const controller = new AbortController();
  const sql = "COPY (SELECT sum(hash(i)) AS n FROM range(1000000000000000) t(i)) TO 'cancelled'";
  const running = session.execute(sql, { signal: controller.signal }).next();
  await expect.poll(() => existsSync(join(folder, 'cancelled/_springbok'))).toBe(true);
  controller.abort();
  await expect(running).rejects.toMatchObject({ code: 'CANCELLED' });
  expect(existsSync(join(folder, 'cancelled'))).toBe(false);
});

test.each([
  ["TO 'x.ods'", 'COPY writes Parquet, CSV, JSON and xlsx'],
  ["TO 'x' (FILENAME_PATTERN '../y')", 'has no option FILENAME_PATTERN'],
  ["TO 'x' (OVERWRITE_OR_IGNORE)", 'has no option OVERWRITE_OR_IGNORE'],
  ["TO 'x' (COMPRESSION 'zstd'', FILENAME_PATTERN ''y')", /compression/i],
  ["TO 'x' (OVERWRITE, APPEND)", 'either OVERWRITE or APPEND'],
  ["TO 'x' (PARTITION_BY (nope))", 'no such column'],
  ["TO 'x' (PARTITION_BY (n, s))", 'at least one column'],
  ["TO 'x/_springbok/1.commit' (FORMAT csv)", 'is kept for the records'],
  ["TO 'az://container/x'", 'az:// is read-only'],
  ["TO ''", 'cannot be empty'],
  ["FROM 'x.csv'", 'INSERT INTO name SELECT'],
])('COPY %s is refused', async (rest, message) => {
  await expect(run(`COPY ${TWO_ROWS} ${rest}`)).rejects.toThrow(message);
  expect(existsSync(join(folder, 'x'))).toBe(false);
});

test('OVERWRITE does not clear a tree that is no table', async () => {
  mkdirSync(join(folder, 'home/letters'), { recursive: true });
  writeFileSync(join(folder, 'home/letters/one.txt'), 'dear');
  await expect(run(`COPY ${TWO_ROWS} TO 'home' (OVERWRITE)`)).rejects.toThrow('in a folder that is no partition');
  expect(filesUnder(join(folder, 'home'))).toEqual(['letters/one.txt']);
});

describe('a commit that is found unfinished', () => {
  const OLD = 'part-1700000000000-00000000000a-00000-00000-0000000a.csv';
  const NEW = 'part-1700000000001-00000000000b-00000-00000-0000000b.csv';
  const write = '1700000000001-0a0b0c0d-77-00000000000b';

  /** Format 1, as it is stored. */
  function interrupted(changes: object = {}) {
    const root = join(folder, uniqueName());
    mkdirSync(join(root, '_springbok', write), { recursive: true });
    writeFileSync(join(root, OLD), 'n\n1\n');
    writeFileSync(join(root, 'reused.csv'), 'n\n3\n');
    writeFileSync(join(root, '_springbok', write, `${NEW}.staged`), 'n\n2\n');
    const remove = [{ path: OLD }, { path: 'reused.csv', version: '4-1700000000000000000' }];
    const record = { format: 1, write, earlier: [], add: [NEW], remove, discard: [], ...changes };
    writeFileSync(join(root, '_springbok/0000000007.commit'), JSON.stringify(record));
    return root;
  }

  test("is finished, and spares a file that has taken an old one's name", async () => {
    const root = interrupted();
    expect(await rows(`FROM '${root}'`)).toEqual(['2', '3']);
    expect(filesUnder(root)).toEqual(['_springbok/0000000007.commit', '_springbok/0000000007.done', NEW, 'reused.csv']);
  });

  test.each([
    [{ format: 3 }, 'needs a newer Springbok'],
    [{ remove: [{ path: `../${OLD}` }] }, 'is damaged'],
    [{ add: ['notes.txt'] }, 'is damaged'],
    [{ add: [NEW.replace('00000', '00009')] }, 'is gone'],
  ])('with %j is an error, and nothing is touched', async (changes, message) => {
    const root = interrupted(changes);
    const files = filesUnder(root);
    await expect(rows(`FROM '${root}'`)).rejects.toThrow(message);
    await expect(run(`COPY (SELECT 4 AS n) TO '${root}' (APPEND, FORMAT csv)`)).rejects.toThrow(message);
    expect(filesUnder(root)).toEqual(files);
  });

  test('is not carried through a link by a reader', async () => {
    const root = interrupted({ add: [`link/${NEW}`] });
    mkdirSync(`${root}-outside`);
    symlinkSync(`${root}-outside`, join(root, 'link'));
    expect(await rows(`FROM '${root}' ORDER BY n`)).toEqual(['2', '3']);
    expect(partitionsUnder(`${root}-outside`)).toEqual([]);
  });
});

test.each(['csv', 'json', 'parquet'])(
  'a sort of wide rows that spills is written to %s in little memory',
  async (format) => {
    const small = await Session.open({ memory: '256MB', threads: 2, workingDirectory: folder });
    onTestFinished(() => small.close());
    const wide = 'SELECT md5(range::VARCHAR) AS key, repeat(md5((-range)::VARCHAR), 20) AS text FROM range(400000)';
    await ask(small, `COPY (${wide} ORDER BY key) TO 'sorted.${format}'`);
    const pairs = `SELECT key, lag(key) OVER () AS previous FROM '${folder}/sorted.${format}'`;
    expect((await duckdb.ask(`SELECT count(*), count_if(key < previous) FROM (${pairs})`)).rows).toEqual([
      ['400000', '0'],
    ]);
    rmSync(join(folder, `sorted.${format}`));
  },
);

test('rows that spill are dealt to partitions in little memory', async () => {
  const small = await Session.open({ memory: '256MB', threads: 2, workingDirectory: folder });
  onTestFinished(() => small.close());
  const many = 'SELECT range AS id, repeat(md5(range::VARCHAR), 4) AS text, range % 5 AS p FROM range(3000000)';
  await ask(small, `COPY (${many}) TO 'dealt' (PARTITION_BY p)`);
  const totals = await duckdb.ask(`SELECT count(*), sum(id) FROM '${folder}/dealt/*/*.parquet' WHERE id % 5 = p`);
  expect(totals.rows).toEqual([['3000000', '4499998500000']]);
  rmSync(join(folder, 'dealt'), { recursive: true });
});

test('a query that cannot fit names our flags', async () => {
  const small = await Session.open({ memory: '128MB', threads: 1 });
  onTestFinished(() => small.close());
  await expect(ask(small, 'SELECT len(list(range)) FROM range(100000000)')).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringMatching(/^The query needs more memory than --memory allows: .*fewer --threads$/),
  });
});
