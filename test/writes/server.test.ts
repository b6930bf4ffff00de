import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { writer } from '../../connectors/storage/hdfs/writer.ts';
import { createToken, hashToken, startCoordinator } from '../../coordinator/index.ts';
import { RemoteWorker, startImpalad } from '../../impalad/index.ts';
import { refusal } from '../access/support.ts';
import { treeOf } from '../mapreduce/support.ts';
import { ask } from '../support/answers.ts';
import { callHdfs } from '../support/upload.ts';
import { filesUnder, useFolder, useHdfs, useSession } from './support.ts';

const folder = useFolder();
const hdfs = await useHdfs();
for (const name of ['readable', 'writable/linked', 'closed']) mkdirSync(join(folder, name), { recursive: true });
for (const name of ['readable/a.csv', 'closed/a.csv', 'writable/secret.csv'])
  writeFileSync(join(folder, name), 'n\n1\n');
symlinkSync(join(folder, 'closed'), join(folder, 'writable/out'));
symlinkSync(join(folder, 'readable'), join(folder, 'writable/linked/p=1'));
symlinkSync(join(folder, 'closed/new.csv'), join(folder, 'writable/dangling.csv'));

const secret = 'open sesame';
const tokens = { ana: createToken(), bob: createToken() };
const server = await startCoordinator({
  workingDirectory: folder,
  allow: ['readable'],
  allowWrite: ['writable', ...(hdfs ? [hdfs.url] : [])],
  secretFiles: [join(folder, 'writable/secret.csv')],
  secret,
  users: { ana: { token: hashToken(tokens.ana) }, bob: { token: hashToken(tokens.bob) } },
  threads: 1,
});
const coordinator = `127.0.0.1:${server.port}`;
const daemon = await startImpalad({ coordinator, secret, port: 0, threads: 1 });
afterAll(async () => {
  await daemon.close();
  await server.close();
});
const ana = await useSession({ coordinator, token: tokens.ana });
const bob = await useSession({ coordinator, token: tokens.bob });

test.each([
  "'readable/b.csv'",
  "'readable' (OVERWRITE)",
  "'closed/b.csv'",
  "'writable/../closed/b.csv'",
  "'writable/out/b.csv'",
  "'writable/out/new' (PARTITION_BY p)",
  "'writable/dangling.csv' (OVERWRITE)",
  "'writable/linked' (APPEND, PARTITION_BY p)",
  "'writable/linked' (OVERWRITE, FORMAT csv)",
  "'writable/secret.csv' (OVERWRITE)",
])('a client may not COPY TO %s', async (target) => {
  const before = filesUnder(folder);
  await expect(ana.run(`COPY (SELECT 2 AS n, 1 AS p) TO ${target}`)).rejects.toMatchObject(refusal('--allow_write'));
  expect(filesUnder(folder)).toEqual(before);
  expect(readFileSync(join(folder, 'writable/secret.csv'), 'utf8')).toBe('n\n1\n');
});

test('a table over a folder that may only be read cannot be changed', async () => {
  await ana.run("CREATE EXTERNAL TABLE theirs (n INT) STORED AS PARQUET LOCATION 'readable'");
  for (const sql of ['INSERT INTO theirs VALUES (2)', 'INSERT OVERWRITE theirs VALUES (2)', 'TRUNCATE theirs'])
    await expect(ana.run(sql)).rejects.toMatchObject(refusal('--allow_write'));
  expect(filesUnder(join(folder, 'readable'))).toEqual(['a.csv']);
});

test("a write's query and its partition values are checked as any query is", async () => {
  await ana.run("CREATE EXTERNAL TABLE ours (n INT) PARTITIONED BY (p STRING) STORED AS PARQUET LOCATION 'writable/t'");
  for (const sql of [
    "COPY 'closed/a.csv' TO 'writable/b.csv'",
    "INSERT INTO ours PARTITION (p = current_setting('allowed_paths')) VALUES (1)",
    "INSERT INTO ours PARTITION (p = (FROM 'closed/a.csv')) VALUES (1)",
  ]) {
    await expect(ana.run(sql)).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
  }
  await ana.run("INSERT INTO ours VALUES (1, '/../../../closed')");
  expect([await bob.rows('FROM ours'), filesUnder(join(folder, 'closed'))]).toEqual([
    ['1 /../../../closed'],
    ['a.csv'],
  ]);
});

test("a server's own umask does not close a shared folder to others", async ({ onTestFinished }) => {
  const umask = process.umask(0o077);
  onTestFinished(() => void process.umask(umask));
  const shared = join(folder, 'writable/shared');
  mkdirSync(shared);
  chmodSync(shared, 0o750);
  await ana.run("COPY (SELECT 1 AS n, 1 AS p, 1 AS q) TO 'writable/shared/t' (PARTITION_BY (p, q))");
  const modes = readdirSync(shared, { recursive: true }).map((path) => statSync(join(shared, path)).mode.toString(8));
  expect(new Set(modes)).toEqual(new Set(['40750', '100640']));
});

test('a folder that the daemons do not see is written by the coordinator', async () => {
  const { sees } = RemoteWorker.prototype;
  const spy = vi.spyOn(RemoteWorker.prototype, 'sees').mockImplementation(async function (files, signal) {
    return !files.some(({ location }) => location.includes('unseen')) && sees.call(this, files, signal);
  });
  const stream = vi.spyOn(RemoteWorker.prototype, 'stream');
  const wroteOnDaemon = async (name: string) => {
    stream.mockClear();
    const { profile } = await ask(
      ana.session,
      `COPY (SELECT n + i AS n FROM 'readable/a.csv', range(3) t(i)) TO 'writable/${name}'`,
    );
    expect([profile.daemons[0].rowsScanned, await ana.rows(`FROM 'writable/${name}' ORDER BY n`)]).toEqual([
      1,
      ['1', '2', '3'],
    ]);
    return stream.mock.calls.some(([, task]) => task.sink);
  };
  expect([await wroteOnDaemon('seen'), await wroteOnDaemon('unseen')]).toEqual([true, false]);
  spy.mockRestore();
  stream.mockRestore();
});

describe.skipIf(!hdfs)('on HDFS', () => {
  const copy = (name: string) => `COPY 'readable/a.csv' TO '${hdfs.url}/${name}' (APPEND)`;

  test('a write is made as the user who has logged in', async () => {
    await callHdfs(hdfs.env, 'PUT', `${hdfs.path}/shared`, { op: 'MKDIRS', permission: 777 });
    await callHdfs(hdfs.env, 'PUT', hdfs.path, { op: 'SETPERMISSION', permission: 755 });
    await ana.run(copy('shared'));
    await bob.run(copy('shared'));
    const listing = JSON.parse(await callHdfs(hdfs.env, 'GET', `${hdfs.path}/shared`, { op: 'LISTSTATUS' }));
    expect(listing.FileStatuses.FileStatus.flatMap(({ type, owner }) => (type === 'FILE' ? owner : []))).toEqual([
      'ana',
      'bob',
    ]);
    await expect(ana.run(copy('private'))).rejects.toMatchObject(refusal('Permission denied: user=ana'));
    await expect(ana.run(copy('../x'))).rejects.toThrow("cannot have '.' or '..'");
    expect((await treeOf(hdfs.env, hdfs.path)).filter(({ path }) => !path.includes('/shared'))).toEqual([]);
  });

  test("a user who may not list a table's log cannot tell what is committed in its partition", async () => {
    const [path, table] = [`${hdfs.path}/shared/closed`, `${hdfs.url}/shared/closed`];
    await ana.run(
      `COPY (SELECT 1 AS n, 1 AS p) TO '${table}' (PARTITION_BY p)`,
      `COPY (SELECT 2 AS n) TO '${table}/p=2/a.csv'`,
    );
    expect(await bob.rows(`FROM '${table}/p=1'`)).toEqual(['1 1']);
    await callHdfs(hdfs.env, 'PUT', `${path}/_springbok`, { op: 'SETPERMISSION', permission: 711 });
    await expect(bob.rows(`FROM '${table}/p=1'`)).rejects.toMatchObject(refusal('which you may not list'));
    expect(await bob.rows(`FROM '${table}/p=2'`)).toEqual(['2 2']);
  });

  test('a user who may not finish a commit still reads it whole', async () => {
    const table = `'${hdfs.url}/shared/anas'`;
    await ana.run(`COPY (SELECT 1 AS n) TO ${table}`);
    const move = vi.spyOn(writer, 'move').mockRejectedValueOnce(new Error('cut off'));
    expect((await ana.run(`COPY (SELECT 2 AS n) TO ${table} (OVERWRITE)`))[0]).toContain('The write is committed');
    move.mockRestore();
    const isStaged = async () => (await treeOf(hdfs.env, hdfs.path)).some(({ path }) => path.endsWith('.staged'));
    expect([await bob.rows(`FROM ${table}`), await isStaged()]).toEqual([['2'], true]);
    expect([await ana.rows(`FROM ${table}`), await isStaged()]).toEqual([['2'], false]);
  });
});

test('a secret stays closed after its link is pointed elsewhere', async () => {
  const place = join(folder, 'rotating');
  mkdirSync(place);
  for (const name of ['old.csv', 'new.csv', 'open.csv']) writeFileSync(join(place, name), 'n\n1\n');
  const link = join(place, 'key');
  symlinkSync('old.csv', link);
  const alone = await startCoordinator({ workingDirectory: place, allow: [place], secretFiles: [link], threads: 1 });
  onTestFinished(() => alone.close());
  const statusOf = async (name: string) =>
    (await fetch(`${alone.url}/api/query`, { method: 'POST', body: `FROM '${name}.csv'` })).status;
  expect([await statusOf('open'), await statusOf('old')]).toEqual([200, 403]);
  rmSync(link);
  symlinkSync('new.csv', link);
  expect([await statusOf('open'), await statusOf('new')]).toEqual([200, 403]);
});
