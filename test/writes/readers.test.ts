import { chmodSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { batchToArrays, type Session } from '../../coordinator/index.ts';
import { useCommand } from '../shell/command.ts';
import { callHdfs } from '../support/upload.ts';
import { filesUnder, storedUnder, uniqueName, useFolder, useHdfs, useS3, useSession } from './support.ts';

const folder = useFolder();
const [hdfs, s3] = [await useHdfs(), await useS3()];
const command = useCommand();
const embedded = await useSession({ threads: 1 });
const cluster = await useSession({ threads: 1, daemons: 2 });

// More than the kernel reads ahead, so the last files are opened only after rows have reached the client.
const [FILES, ROWS] = [40, 25_000];

async function newTable(place: string) {
  const database = uniqueName();
  const [name, location] = [`${database}.t`, `${place}/${database}/t`];
  const query = `SELECT range AS n, range // ${ROWS} AS p FROM range(${FILES * ROWS})`;
  await embedded.run(
    `CREATE DATABASE ${database} LOCATION '${place}/${database}'`,
    `CREATE TABLE ${name} PARTITIONED BY (p) AS ${query}`,
  );
  return { name, location };
}

/** The count and the sum of what the client gets, when `meanwhile` runs after the first rows. */
async function readAround(session: Session, name: string, meanwhile: () => Promise<unknown>) {
  let [count, sum] = [0, 0];
  for await (const event of session.execute(`SELECT n, input__file__name FROM ${name}`)) {
    if (event.kind !== 'batch') continue;
    if (count === 0) await meanwhile();
    for (const n of event.batch.getChildAt(0).toArray()) sum += Number(n);
    count += event.batch.numRows;
    expect(batchToArrays(event.batch.slice(0, 1))[0][1]).toMatch(/\/t\/p=\d+\/part-[^/]*\.parquet$/);
  }
  return [count, sum];
}

const WHOLE = [FILES * ROWS, (FILES * ROWS * (FILES * ROWS - 1)) / 2];
const isRetired = (path: string) => path.endsWith('.retired');

test.each([
  'TRUNCATE $',
  "CREATE OR REPLACE TABLE $ AS SELECT 'other' AS columns",
  'DROP TABLE $; CREATE TABLE $ AS SELECT 1 AS n',
])('a query that has given rows finishes after another process has run %s', async (script) => {
  const { name, location } = await newTable(folder);
  const meanwhile = async () => {
    expect(await command.run(['-q', script.replaceAll('$', name)])).toMatchObject({ status: 0 });
    const files = filesUnder(location);
    expect([files.filter(isRetired).length, files.filter((path) => /^p=/.test(path))]).toEqual([FILES, []]);
  };
  expect(await readAround(embedded.session, name, meanwhile)).toEqual(WHOLE);
  expect(filesUnder(location).filter(isRetired)).toEqual([]);
});

describe.each([
  { storage: 'a local folder', place: folder },
  { storage: 'HDFS', place: hdfs?.url },
  { storage: 'S3', place: s3?.url },
])('on $storage', ({ place }) => {
  test.skipIf(!place)('daemons finish a query whose table is dropped, and its files go afterwards', async () => {
    const { name, location } = await newTable(place);
    expect(await readAround(cluster.session, name, () => embedded.run(`DROP TABLE ${name}`))).toEqual(WHOLE);
    expect((await storedUnder(location)).filter((path) => !/\.(commit|done)$/.test(path))).toEqual([]);
  });
});

test.skipIf(!hdfs)('files that are kept for a query are no more open than in their partition', async () => {
  const [local, remote] = [await newTable(folder), await newTable(hdfs.url)];
  const path = remote.location.slice(hdfs.env.TEST_WEBHDFS_URL.length);
  chmodSync(join(local.location, 'p=3'), 0o710);
  await callHdfs(hdfs.env, 'PUT', `${path}/p=3`, { op: 'SETPERMISSION', permission: 750 });
  await callHdfs(hdfs.env, 'PUT', `${path}/p=3`, { op: 'SETOWNER', group: 'payroll' });
  await readAround(embedded.session, local.name, async () => {
    await embedded.run(`TRUNCATE ${local.name}`);
    expect(statSync(join(local.location, '_springbok/0000000002.purge/p=3')).mode & 0o777).toBe(0o710);
  });
  await readAround(embedded.session, remote.name, async () => {
    await embedded.run(`TRUNCATE ${remote.name}`);
    const status = await callHdfs(hdfs.env, 'GET', `${path}/_springbok/0000000002.trash/p=3`, { op: 'GETFILESTATUS' });
    expect(JSON.parse(status).FileStatus).toMatchObject({ permission: '750', group: 'payroll' });
  });
  const trash = `${hdfs.env.TEST_WEBHDFS_URL}/user/${hdfs.env.HADOOP_USER_NAME}/.Trash/Current${path}`;
  expect(await embedded.rows(`SELECT count(*), sum(n) FROM '${trash}'`)).toEqual([WHOLE.join(' ')]);
});

test('a query that stalls keeps only the files that it has listed', async () => {
  const { name, location } = await newTable(folder);
  const meanwhile = async () => {
    for (const n of [1, 2, 3]) await embedded.run(`CREATE OR REPLACE TABLE ${name} AS SELECT ${n} AS n`);
    expect(filesUnder(location).filter(isRetired)).toHaveLength(FILES);
    await embedded.run(`DROP TABLE ${name}`);
  };
  expect(await readAround(embedded.session, name, meanwhile)).toEqual(WHOLE);
  await embedded.run(`CREATE TABLE ${name}2 (n INT)`);
  expect(existsSync(location)).toBe(false);
});

test('a query whose files were not kept is told to run again', async () => {
  const { name } = await newTable(folder);
  const meanwhile = async () => {
    rmSync(join(`${folder}-home`, 'scratch/pins'), { recursive: true });
    await embedded.run(`TRUNCATE ${name}`);
  };
  await expect(readAround(embedded.session, name, meanwhile)).rejects.toMatchObject({
    code: 'UNAVAILABLE',
    message: expect.stringContaining('Discard the rows so far'),
  });
});
