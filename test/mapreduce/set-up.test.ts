import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { dependenciesOf } from '../../coordinator/execution/mapreduce/package-files.ts';
import { Session } from '../../coordinator/index.ts';
import { requireService } from '../services/index.ts';
import { freeAddress } from '../services/support/network.ts';
import { useCommand } from '../shell/command.ts';
import { ask } from '../support/answers.ts';
import { removeFromHdfs, uploadToHdfs } from '../support/upload.ts';
import { configurationWith, uniqueFolder } from './support.ts';

const env = await requireService('hdfs');
const { folder: local, write, start, run } = useCommand();

it('lays out the dependencies of an installed package, hoisted, nested or linked', async () => {
  const install = (path: string, version: string, manifest = {}) => {
    mkdirSync(join(local, path), { recursive: true });
    writeFileSync(join(local, path, 'package.json'), JSON.stringify({ version, ...manifest }));
  };
  install('node_modules/app', '1', { dependencies: { a: '', b: '', c: '' }, devDependencies: { tool: '' } });
  install('node_modules/a', '1', { dependencies: { b: '' }, optionalDependencies: { 'a-for-mars': '' } });
  install('node_modules/a/node_modules/b', '2', { dependencies: { a: '' } });
  install('node_modules/b', '1');
  install('node_modules/tool', '1');
  install('store/node_modules/c', '3', { dependencies: { d: '' } });
  install('store/node_modules/d', '4');
  symlinkSync(join(local, 'store/node_modules/c'), join(local, 'node_modules/c'));
  const packages = await dependenciesOf(join(local, 'node_modules/app'));
  expect(packages.map(({ target, version }) => `${target}@${version}`).sort()).toEqual([
    'a/node_modules/b@2',
    'a@1',
    'b@1',
    'c@3',
    'd@4',
  ]);
});

describe.skipIf(!env)('without a working YARN', async () => {
  const path = `${uniqueFolder()}.csv`;
  const sql = `SELECT sum(n) FROM '${env?.TEST_WEBHDFS_URL}${path}'`;
  const session = await Session.open({ settings: { engine: 'mapreduce' } });
  const address = await freeAddress();
  const yarn = env && configurationWith(env.HADOOP_CONF_DIR, local, { 'yarn.resourcemanager.webapp.address': address });

  beforeAll(() => {
    write('numbers.csv', 'n\n1\n2\n');
    return uploadToHdfs(env, join(local, 'numbers.csv'), path);
  });
  afterEach(() => void vi.unstubAllEnvs());
  afterAll(() => Promise.all([session.close(), removeFromHdfs(env, path)]));

  it.each([
    [{ HADOOP_CONF_DIR: '' }, 'HADOOP_CONF_DIR is not set'],
    [{ HADOOP_CONF_DIR: env?.HADOOP_CONF_DIR }, 'names no ResourceManager in yarn-site.xml'],
    [{ HADOOP_CLASSPATH: '', PATH: '' }, "needs Hadoop's client"],
    [{ JAVA_HOME: '', PATH: '' }, 'needs Java'],
    [{}, `No YARN ResourceManager is available (http://${address}: connection refused)`],
  ])('says what is missing (%#)', async (changes, message) => {
    for (const [name, value] of Object.entries({ ...env, HADOOP_HOME: '', HADOOP_CONF_DIR: yarn, ...changes })) {
      vi.stubEnv(name, value);
    }
    await expect(ask(session, sql)).rejects.toThrow(message);
  });

  it.each([
    ['only HDFS is configured', env?.HADOOP_CONF_DIR, sql],
    ['the query reads no HDFS', yarn, "SELECT sum(n) FROM 'numbers.csv'"],
  ])('a coordinator with no daemon does not fall back if %s', async (_, HADOOP_CONF_DIR, query) => {
    const args = ['coordinator', '--port', '0', '--allow', env.TEST_WEBHDFS_URL, '--allow', '.'];
    const coordinator = await start(args, { env: { ...env, HADOOP_CONF_DIR } }).address();
    const { stdout, stderr } = await run(['-i', coordinator, '-B', '-q', query]);
    expect(stdout, stderr).toBe('3\n');
    expect(stderr).not.toContain('MapReduce');
  });

  it('falls back when the daemons cannot inspect a table', async () => {
    // Only files of this size are inspected on the daemons.
    write('large.csv', `n,text\n${`1,${'x'.repeat(1021)}\n`.repeat(17_000)}`);
    await uploadToHdfs(env, join(local, 'large.csv'), `${path}.large.csv`);
    onTestFinished(() => removeFromHdfs(env, `${path}.large.csv`));
    const args = ['coordinator', '--port', '0', '--allow', 'hdfs:///'];
    const coordinator = await start(args, { env: { ...env, HADOOP_CONF_DIR: yarn } }).address();
    const HADOOP_CONF_DIR = configurationWith(yarn, local, { 'dfs.namenode.http-address': address });
    await start(['impalad', '--coordinator', coordinator], { env: { HADOOP_CONF_DIR } }).says(/Registered/);
    const { stderr } = await run(['-i', coordinator, '-q', `SELECT sum(n) FROM 'hdfs://${path}.large.csv'`]);
    expect(stderr).toMatch(/\(tried 3 times\)\. Falling back to MapReduce.*No YARN ResourceManager is available/s);
  });
});
