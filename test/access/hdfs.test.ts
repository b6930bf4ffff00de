import { randomUUID } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { createToken, hashToken } from '../../coordinator/index.ts';
import { connect } from '../../coordinator/library.ts';
import { requireService } from '../services/index.ts';
import { eventually } from '../shell/command.ts';
import { openBareDuckDb } from '../support/answers.ts';
import { callHdfs, removeFromHdfs, uploadToHdfs } from '../support/upload.ts';
import { refusal, rowsOf, SECRET, useCluster } from './support.ts';

const env = await requireService('hdfs');

describe.skipIf(!env)('two users of HDFS', () => {
  const { folder, home, startCluster } = useCluster();
  const path = `/access-${randomUUID()}`;
  const root = `${env?.TEST_WEBHDFS_URL}${path}`;
  const tokens = { ana: createToken(), bob: createToken() };
  const FILES = ['t.parquet', 't.csv'];
  const TOTAL = [{ total: 4_999_950_000n }];
  let coordinator: string;

  const rowsAs = (user: string, sql: string) => rowsOf({ coordinator, token: tokens[user] }, sql);
  const totalOf = (name: string) => `SELECT sum(n)::BIGINT AS total FROM '${root}/${name}'`;
  const chmod = (name: string, permission: number) =>
    callHdfs(env, 'PUT', `${path}/${name}`, { op: 'SETPERMISSION', permission });

  beforeAll(async () => {
    const duckdb = await openBareDuckDb();
    for (const name of FILES) {
      await duckdb.run(`COPY (FROM range(100000) t(n)) TO '${join(folder, name)}'`);
      await uploadToHdfs(env, join(folder, name), `${path}/${name}`);
      await callHdfs(env, 'PUT', `${path}/${name}`, { op: 'SETOWNER', owner: 'ana' });
    }
    duckdb.close();
    const users = Object.fromEntries(
      Object.entries(tokens).map(([name, token]) => [name, { token: hashToken(token) }]),
    );
    const config = { users, memory: '64MB', threads: 1 };
    coordinator = await startCluster(['--allow', root], {
      config,
      env: { SPRINGBOK_SECRET: SECRET, HADOOP_USER_NAME: env.HADOOP_USER_NAME },
    });
  });
  afterAll(() => removeFromHdfs(env, path));

  test.each(FILES)('what is cached of %s goes only to those who may read it now', async (name) => {
    await chmod(name, 644);
    expect(await rowsAs('ana', totalOf(name))).toEqual(TOTAL);
    const bob = await connect({ coordinator, token: tokens.bob });
    expect(await bob.rows(totalOf(name))).toEqual(TOTAL);
    expect(bob.profile.bytesRead).toMatchObject({ local: 0, remote: 0 });
    const isHot = () => bob.rows(totalOf(name)).then(() => bob.profile.rowsHot === 100_000);
    await vi.waitUntil(isHot, { timeout: 60_000, interval: 200 });
    await bob.close();

    await chmod(name, 600);
    const table = `'${root}/${name}'`;
    for (const sql of [
      totalOf(name),
      totalOf(`${name}*`),
      `SELECT count(*) FROM ${table}`,
      `DESCRIBE ${table}`,
      `EXPLAIN FROM ${table}`,
    ]) {
      await expect(rowsAs('bob', sql), sql).rejects.toMatchObject(refusal('user=bob'));
    }
    expect(await rowsAs('ana', totalOf(name))).toEqual(TOTAL);
  });

  test('a folder is listed as the user', async () => {
    await chmod('', 711);
    await expect(rowsAs('bob', `SHOW FILES IN '${root}'`)).rejects.toMatchObject(refusal('user=bob'));
    expect(await rowsOf({ coordinator, secret: SECRET }, `SHOW FILES IN '${root}'`)).toHaveLength(2);
  });

  test.each(['/../x', '-other/x', '/%2e%2e/x'])('the allowed folder and then %s is refused', async (rest) => {
    await expect(rowsAs('ana', `FROM '${root}${rest}'`)).rejects.toMatchObject(refusal('--allow'));
  });

  test('cached rows, inferred schemas and spilled rows are private to their owner', async () => {
    const db = await connect({ coordinator, token: tokens.ana });
    const sql = `SELECT md5((n + i)::VARCHAR) FROM '${root}/t.csv', range(1000000000) r(i) ORDER BY 1`;
    const spilling = db.rows(sql).catch((error) => error);
    const modes = await eventually(() => {
      const names = readdirSync(home, { recursive: true, encoding: 'utf8' });
      for (const kind of [/^cache\/.*\/0\/./, /^schemas\/profiles\/./, /\/spill\/./])
        expect(names).toContainEqual(expect.stringMatching(kind));
      return ['', ...names].map((name) => ({ name, others: statSync(join(home, name)).mode & 0o077 }));
    });
    await db.close();
    expect(await spilling).toMatchObject({ code: 'CANCELLED' });
    expect(modes.filter(({ others }) => others !== 0)).toEqual([]);
  });
});
