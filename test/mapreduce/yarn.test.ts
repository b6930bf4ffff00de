import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { MongoClient } from 'mongodb';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { connect, Session } from '../../coordinator/index.ts';
import { startProxy } from '../connectors/sql/proxy.ts';
import { useDatabase } from '../connectors/sql/test-database.ts';
import { requireService } from '../services/index.ts';
import { freeAddress } from '../services/support/network.ts';
import { run as runProgram } from '../services/support/tools.ts';
import { eventually, useCommand } from '../shell/command.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';
import { callHdfs, removeFromHdfs, removeFromS3, uploadToS3 } from '../support/upload.ts';
import { ensureTpch } from '../tpc/data.ts';
import { overFiles } from '../tpc/queries.ts';
import { applicationIn, configurationWith, textOnHdfs, tpchOnHdfs, treeOf, uniqueFolder } from './support.ts';

const needs = await Promise.all([
  requireService('yarn'),
  requireService('s3'),
  requireService('mongodb'),
  requireService('postgres'),
  requireService('mysql'),
  ensureTpch(0.01),
]);
const [yarn, s3, mongo, postgres, mysql, tpch] = needs;
const { folder: local, write, start, run, readJson } = useCommand();

// The first job also waits for the node to unpack the runtime.
describe.skipIf(needs.includes(undefined))('MapReduce on YARN', { timeout: 400_000 }, () => {
  const folder = uniqueFolder();
  const orders = `'hdfs://${folder}/orders'`;
  const database = useDatabase(postgres?.TEST_POSTGRES_URL);
  const factors = useDatabase(mysql?.TEST_MYSQL_URL);
  let remote: typeof tpch;

  beforeAll(async () => {
    for (const [name, value] of Object.entries({ ...yarn, ...s3 })) vi.stubEnv(name, value);
    remote = await tpchOnHdfs(yarn, tpch, folder);
  });
  afterAll(() => removeFromHdfs(yarn, folder));

  it.for(['q01', 'q06', 'q12'])('TPC-H %s equals bare DuckDB', async (name, { onTestFinished }) => {
    const { sql } = tpch.queries.find((query) => query.name === name);
    const [session, duckdb] = [await Session.open({ settings: { engine: 'mapreduce' } }), await openBareDuckDb()];
    onTestFinished(() => session.close().finally(duckdb.close));
    const actual = await ask(session, overFiles(sql, remote));
    expect(difference(actual, await duckdb.ask(overFiles(sql, tpch)), { ordered: true })).toBeUndefined();
    const { engine, daemons, coordinator } = actual.profile;
    expect([engine, coordinator.rowsScanned]).toEqual(['mapreduce', 0]);
    expect(daemons.filter((task) => task.name.startsWith('attempt_') && task.rowsScanned > 0).length).toBeGreaterThan(
      1,
    );
  });

  it('writes from its map tasks', async ({ onTestFinished }) => {
    const session = await Session.open({ settings: { engine: 'mapreduce' } });
    onTestFinished(() => session.close());
    const copy = `'hdfs://${folder}/copied'`;
    const { profile } = await ask(session, `COPY ${orders} TO ${copy} (PARTITION_BY o_orderstatus)`);
    expect([profile.engine, profile.rows, profile.rowsToCoordinator]).toEqual(['mapreduce', 15000, 2]);
    await ask(session, 'SET engine = mpp');
    const sums = (from: string) =>
      ask(session, `SELECT o_orderstatus, sum(o_totalprice) FROM ${from} GROUP BY 1 ORDER BY 1`);
    expect((await sums(copy)).rows).toEqual((await sums(orders)).rows);
  });

  it('joins six sources through a failed attempt, and keeps its secrets', async ({ onTestFinished }) => {
    const { name } = database;
    const client = new MongoClient(mongo.TEST_MONGODB_URL);
    await client
      .db(name)
      .collection('bonus')
      .insertMany(['F', 'O', 'P'].map((status) => ({ status, bonus: 100 })));
    await database.run("CREATE TABLE rates AS SELECT * FROM (VALUES ('F', 1), ('O', 2), ('P', 3)) v(status, rate)");
    await factors.run('CREATE TABLE factors AS SELECT 1 AS factor');
    write('names.csv', 'status,name\nF,final\nO,open\nP,partial\n');
    write('fees.json', '{"status":"F","fee":10}\n{"status":"O","fee":20}\n');
    const bucket = `s3://${name.replace('_', '-')}`;
    await uploadToS3(s3, join(local, 'fees.json'), `${bucket}/fees.json`);
    const proxy = await startProxy(database.url);
    const pg = Object.assign(new URL(proxy.url), { password: new URL(proxy.url).password || randomUUID() });
    const sources = { pg: pg.href, my: factors.url, mongo: mongo.TEST_MONGODB_URL };
    const db = await connect({ sources, workingDirectory: local, settings: { engine: 'mapreduce' } });
    onTestFinished(async () => {
      await Promise.all([db.close(), removeFromS3(s3, bucket), client.db(name).dropDatabase()]);
      await client.close();
    });

    const notices: string[] = [];
    const onInfo = (text: string) => {
      // PostgreSQL takes no new connection from the first job's start until an attempt has failed of that.
      if (text.startsWith('Submitting') && !notices.some((notice) => notice.startsWith('Submitting')))
        proxy.isFull = true;
      notices.push(text);
    };
    const rows = db.rows(
      `WITH others AS MATERIALIZED (FROM pg.public.rates JOIN mongo.${name}.bonus USING (status), my.factors)
       SELECT name, count(*)::INT AS n, max(factor * (rate + bonus + fee))::INT AS sum
       FROM ${orders} JOIN others ON status = o_orderstatus JOIN 'names.csv' USING (status)
       LEFT JOIN '${bucket}/fees.json' USING (status) GROUP BY name ORDER BY name`,
      { onInfo },
    );
    const inspect = async () => {
      await vi.waitFor(() => expect(notices.join()).toMatch(/job_\S+ \d+%/), { timeout: 300_000 });
      const { id, scratch } = await applicationIn(yarn, notices);
      const tree = await eventually(async () => {
        const all = await treeOf(yarn, scratch);
        expect(all.map(({ path }) => path).join()).toContain('error-retried');
        return all;
      });
      proxy.isFull = false;
      expect((await treeOf(yarn, dirname(scratch))).find(({ path }) => path === scratch).permission).toBe('700');
      const textOf = (suffix: string) => textOnHdfs(yarn, tree.find(({ path }) => path.endsWith(suffix)).path);
      expect(await textOf('specs/0')).toContain(pg.password);
      const logs = await runProgram(['grep', '-rh', '', join(dirname(yarn.HADOOP_CONF_DIR), 'logs', id)]);
      const visible = logs + (await textOf('job.xml'));
      expect(visible).toContain('map-main.js');
      for (const secret of [`:${pg.password}@`, s3.AWS_SECRET_ACCESS_KEY]) expect(visible).not.toContain(secret);
      return scratch;
    };
    const [result, scratch] = await Promise.all([rows, inspect()]);
    expect(result).toEqual([
      { name: 'final', n: 7304, sum: 111 },
      { name: 'open', n: 7333, sum: 122 },
      { name: 'partial', n: 363, sum: null },
    ]);
    expect(db.profile.retries).toBeGreaterThan(0);
    expect(await treeOf(yarn, scratch)).toEqual([]);
  });

  it("shows the cause of a user's error, without another attempt", async () => {
    const { status, stderr } = await run(['-Q', 'engine=mapreduce', '-q', `SELECT sum(o_clerk::INT) FROM ${orders}`]);
    expect(stderr).toMatch(/^ERROR: Conversion Error: Could not convert string 'Clerk#/m);
    const { id, scratch } = await applicationIn(yarn, [stderr]);
    const logs = await runProgram(['grep', '-rh', 'attempt_', join(dirname(yarn.HADOOP_CONF_DIR), 'logs', id)]);
    expect([status, /_m_\d+_0\b/.test(logs), /_m_\d+_1\b/.test(logs)]).toEqual([1, true, false]);
    expect(await treeOf(yarn, scratch)).toEqual([]);
  });

  it("kills the job on Ctrl-C, and removes its files and a crashed query's", async () => {
    const crashed = `/user/${yarn.HADOOP_USER_NAME}/.springbok/scratch/${randomUUID().replaceAll('-', '')}`;
    await callHdfs(yarn, 'PUT', `${crashed}/job-1`, { op: 'MKDIRS' });
    await callHdfs(yarn, 'PUT', crashed, { op: 'SETTIMES', modificationtime: Date.now() - 3_600_000 });
    const shell = start([
      '-Q',
      'engine=mapreduce',
      '-q',
      `SELECT sum(hash(o_orderkey + i)) FROM ${orders}, range(1000000) t(i)`,
    ]);
    await shell.says(/job_\S+ \d+%/);
    await shell.stop('SIGINT');
    const { state, scratch } = await applicationIn(yarn, [shell.stderr]);
    expect([state, await treeOf(yarn, scratch), await treeOf(yarn, crashed)]).toEqual(['KILLED', [], []]);
  });

  describe('engine=auto on a coordinator', () => {
    let address: string;
    beforeAll(async () => {
      address = await start(['coordinator', '--port', '0', '--allow', `hdfs://${folder}`]).address();
    });

    async function expectFallback(reason: RegExp) {
      const sql = `SELECT count(o_clerk) FROM ${orders}`;
      const { stdout, stderr } = await run(['-i', address, '-B', '--profile_output', 'profile.json', '-q', sql]);
      expect(stderr).toMatch(reason);
      expect(stderr).toMatch(/MapReduce job job_\d+_\d+: succeeded/);
      expect([stdout, readJson('profile.json').engine]).toEqual(['15000\n', 'mapreduce']);
    }

    it('falls back when no daemon is alive', () => expectFallback(/No daemon is alive\. Falling back to MapReduce/));

    it('falls back when its retries are used up', async () => {
      const noNameNode = { 'dfs.namenode.http-address': await freeAddress() };
      const env = { HADOOP_CONF_DIR: configurationWith(yarn.HADOOP_CONF_DIR, local, noNameNode) };
      await start(['impalad', '--coordinator', address], { env }).says(/Registered/);
      await expectFallback(/\(tried \d+ times\)\. Falling back to MapReduce/);
    });
  });
});
