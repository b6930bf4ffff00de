import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { SpringbokError } from '../../base/index.ts';
import { RemoteWorker } from '../../impalad/index.ts';
import { useDatabase } from '../connectors/sql/test-database.ts';
import { requireService } from '../services/index.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { callHdfs } from '../support/upload.ts';
import { requirePyarrow } from './python.ts';
import { filesUnder, useFolder, useHdfs, useSession } from './support.ts';

const folder = useFolder();
const [hdfs, postgres, python] = [await useHdfs(), await requireService('postgres'), await requirePyarrow()];
const duckdb = await openBareDuckDb();
afterAll(() => duckdb.close());
afterEach(() => vi.restoreAllMocks());

await duckdb.run(
  `COPY (SELECT i AS id, i % 3 AS p FROM range(60000) t(i)) TO '${folder}/facts.parquet' (ROW_GROUP_SIZE 4096)`,
);
const { session, run, rows } = await useSession({ daemons: 3, threads: 1, workingDirectory: folder });

const READ_WITH_PYARROW = `
import json, sys, pyarrow.dataset as ds
table = ds.dataset(sys.argv[1], partitioning='hive').to_table().sort_by('id')
print(json.dumps([[None if v is None else v.hex() if isinstance(v, bytes) else str(v) for v in row.values()] for row in table.to_pylist()]))`;

/** Through WebHDFS alone, with whatever is hidden. */
async function download(path: string, target: string) {
  mkdirSync(target);
  for (const { pathSuffix, type } of JSON.parse(await callHdfs(hdfs.env, 'GET', path, { op: 'LISTSTATUS' }))
    .FileStatuses.FileStatus) {
    if (type === 'DIRECTORY') await download(`${path}/${pathSuffix}`, join(target, pathSuffix));
    else {
      const { Location } = JSON.parse(
        await callHdfs(hdfs.env, 'GET', `${path}/${pathSuffix}`, { op: 'OPEN', noredirect: true }),
      );
      writeFileSync(join(target, pathSuffix), Buffer.from(await (await fetch(Location)).arrayBuffer()));
    }
  }
}

describe.skipIf(!hdfs || !postgres || !python)('from PostgreSQL to HDFS', () => {
  const database = useDatabase(postgres?.TEST_POSTGRES_URL);

  test('other engines read the partitioned table with equal values', async () => {
    await database.run(`CREATE TABLE orders (id bigint PRIMARY KEY, total numeric(30,10), note text, day date, at timestamp,
        wait interval, token uuid, bytes bytea, region text);
      INSERT INTO orders SELECT i, 12345678901234567890.0123456789 + i, nullif('naïve "' || i, 'naïve "7'), DATE '1999-12-31' + i,
        TIMESTAMP '2024-02-29 01:02:03.000001' + i * INTERVAL '1 hour', i * INTERVAL '-1.000001 second', md5(i::text)::uuid,
        int4send(i), (ARRAY['north', 'R&D/Labs: 100%', 'süd ost', NULL])[i % 4 + 1]
      FROM generate_series(1, 1009) i; ANALYZE orders`);
    await run(`ATTACH '${database.url}' AS pg`);
    await run(
      `CREATE TABLE orders PARTITIONED BY (region) STORED AS PARQUET LOCATION '${hdfs.url}/orders' AS FROM pg.public.orders WHERE id % 10 <> 0`,
    );
    await run('INSERT INTO orders FROM pg.public.orders WHERE id % 10 = 0');
    await download(`${hdfs.path}/orders`, join(folder, 'orders'));

    const expected =
      await database.run(`SELECT id::text, total::text, note, day::text, at::text, wait::text, token::text,
      encode(bytes, 'hex'), region FROM orders ORDER BY orders.id`);
    expect(JSON.parse(await python(READ_WITH_PYARROW, join(folder, 'orders')))).toEqual(expected);
    const byDuckDb = await duckdb.ask(
      `SELECT * REPLACE (lower(hex(bytes)) AS bytes) FROM '${folder}/orders/**/*.parquet' ORDER BY id`,
    );
    expect(byDuckDb.rows).toEqual(expected);
  });
});

const tasksThatWrote = (name: string) =>
  new Set(filesUnder(join(folder, name)).flatMap((path) => /-(\d{5})-\d{5}-/.exec(path)?.[1] ?? []));

async function expectAllFacts(name: string) {
  const sums = await duckdb.ask(
    `SELECT count(*), count(DISTINCT id), count_if(p = id % 3) FROM '${folder}/${name}/**/*.parquet'`,
  );
  expect(sums.rows).toEqual([['60000', '60000', '60000']]);
  expect(filesUnder(join(folder, name, '_springbok'))).toEqual(['0000000001.commit', '0000000001.done']);
}

test('each daemon writes its share, and no row passes the coordinator', async () => {
  const { profile } = await ask(session, "COPY 'facts.parquet' TO 'spread' (PARTITION_BY p)");
  expect([profile.rows, profile.rowsToCoordinator, profile.bytesShuffled, tasksThatWrote('spread').size]).toEqual([
    60000, 3, 0, 3,
  ]);
  await expectAllFacts('spread');
});

test.each(['sorted', 'sorted.csv'])('%s keeps the order that the query gives', async (target) => {
  await run(`COPY (FROM 'facts.parquet' ORDER BY id DESC) TO '${target}'`);
  expect(
    await rows(`SELECT count_if(id + r = 60000) FROM (SELECT id, row_number() OVER () AS r FROM '${target}')`),
  ).toEqual(['60000']);
});

/** The first task that writes has staged its files when `fault` happens, and the coordinator never hears of them. */
function afterStaging(fault: () => void) {
  const { stream } = RemoteWorker.prototype;
  let isDue = true;
  vi.spyOn(RemoteWorker.prototype, 'stream').mockImplementation(async function* (query, task, lossless, signal) {
    for await (const batch of stream.call(this, query, task, lossless, signal)) {
      if (isDue && task.sink) {
        isDue = false;
        fault();
        throw new SpringbokError('UNAVAILABLE', 'The connection was cut');
      }
      yield batch;
    }
  });
}

test('a task that runs twice adds its rows once', async () => {
  afterStaging(() => undefined);
  expect((await ask(session, "COPY 'facts.parquet' TO 'retried' (PARTITION_BY p)")).profile.retries).toBe(1);
  await expectAllFacts('retried');
});

test('daemons that are killed in mid-write cost no row', async () => {
  const pids = String(execFileSync('pgrep', ['-P', String(process.pid), '-f', 'child-main']))
    .trim()
    .split('\n');
  afterStaging(() => {
    for (const pid of pids.slice(1)) process.kill(Number(pid), 'SIGKILL');
  });
  const sorted = "FROM 'facts.parquet' ORDER BY hash(id)";
  expect((await ask(session, `COPY (${sorted}) TO 'survived' (PARTITION_BY p)`)).profile.retries).toBeGreaterThan(0);
  await expectAllFacts('survived');
});
