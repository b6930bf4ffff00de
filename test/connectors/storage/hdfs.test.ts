import { request } from 'node:http';
import { beforeAll, describe, expect, it } from 'vitest';
import { storage } from '../../../connectors/storage/hdfs/index.ts';
import { readBytes } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { freeAddress } from '../../services/support/network.ts';
import { callHdfs, createOnHdfs, removeFromHdfs, uploadToHdfs } from '../../support/upload.ts';
import { LARGE, storageSuite } from './suite.ts';
import * as t from './support.ts';
import { dataNodesOnThisHost } from './support.ts';

const env = await requireService('hdfs');
const BLOCK = 128 * 1024;

describe.skipIf(!env)('HDFS', () => {
  if (!env) return;
  const path = `/${t.uniqueName()}`;
  const root = `hdfs://${path}`;
  const upload = (folder: string) =>
    uploadToHdfs(env, folder, path, { blockSize: BLOCK, replication: 1, overwrite: true });
  const blocksOf = async (location: string) => (await storage.locate?.(await t.fileAt(location), t.newContext())) ?? [];
  const remove = (location: string) => removeFromHdfs(env, location.replace('hdfs://', ''));
  storageSuite({ name: 'hdfs', root, env, upload, remove });

  it('needs no configuration for webhdfs://', async () => {
    t.stubEnv({ HADOOP_CONF_DIR: undefined });
    expect(t.digest(await t.readWhole(`${env.TEST_WEBHDFS_URL}${path}/large`))).toBe(t.digest(LARGE));
    await t.expectFailure(t.stat(root), 'INVALID_QUERY', 'HADOOP_CONF_DIR');
  });

  it('counts as local exactly the blocks that the paired DataNode holds', async () => {
    const [file, blocks] = [await t.fileAt(`${root}/large`), await blocksOf(`${root}/large`)];
    expect(blocks.map(({ start, end }) => [start, end])).toEqual([
      [0, BLOCK],
      [BLOCK, 2 * BLOCK],
      [2 * BLOCK, file.size],
    ]);
    const range = { start: 1000, end: file.size - 1000 };
    const count = async (dataNode: string) => {
      const context = t.newContext({ dataNode });
      await readBytes(file, range, context);
      return context.metrics.bytesRead.hdfs;
    };
    const total = range.end - range.start;
    const dataNodes = await dataNodesOnThisHost();
    expect(dataNodes).toEqual(expect.arrayContaining(blocks.flatMap((block) => block.dataNodes)));
    for (const dataNode of dataNodes) {
      const held = blocks.filter((block) => block.dataNodes.includes(dataNode));
      const local = held.reduce((sum, block) => sum + Math.min(block.end, range.end) - Math.max(block.start, 1000), 0);
      expect(await count(dataNode.replace('127.0.0.1', 'localhost'))).toEqual({
        local,
        remote: total - local,
        cached: 0,
      });
    }
    expect(await count('auto')).toEqual({ local: total, remote: 0, cached: 0 });
  });

  it('finds the DataNodes on this host, or none without a cluster', async () => {
    const dataNodes = await dataNodesOnThisHost();
    expect(dataNodes).toHaveLength(3);
    expect(dataNodes).toEqual(dataNodes.toSorted());
    t.stubEnv({ HADOOP_CONF_DIR: undefined });
    expect(await dataNodesOnThisHost(env.TEST_WEBHDFS_URL)).toEqual(dataNodes);
    expect(await dataNodesOnThisHost()).toEqual([]);
    expect(await dataNodesOnThisHost(`webhdfs://${await freeAddress()}`)).toEqual([]);
  });

  it("reads with the user's own permissions", async () => {
    await t.withFiles({ private: 'secret' }, upload);
    await callHdfs(env, 'PUT', `${path}/private`, { op: 'SETPERMISSION', permission: 600 });
    expect(String(await t.readWhole(`${root}/private`))).toBe('secret');
    t.stubEnv({ HADOOP_USER_NAME: 'stranger' });
    await t.expectFailure(t.readWhole(`${root}/private`), 'ACCESS_DENIED', `${root}/private`, 'user=stranger');
  });

  it('refuses a file whose writer has filled only some blocks', async () => {
    const url = await createOnHdfs(env, `${path}/open`, { blocksize: BLOCK, replication: 1 });
    const writer = request(url, { method: 'PUT', agent: false });
    const closed = new Promise((resolve) => writer.on('response', (response) => response.resume().on('end', resolve)));
    writer.write(LARGE.subarray(0, 200_000));
    await expect.poll(async () => (await t.stat(`${root}/open`))?.size, { timeout: 60_000 }).toBe(BLOCK);
    await t.expectFailure(t.readWhole(`${root}/open`), 'BAD_DATA', 'still being written');
    writer.end(LARGE.subarray(200_000));
    await closed;
    expect(t.digest(await t.readWhole(`${root}/open`))).toBe(t.digest(LARGE));
  });

  it('refuses a file that is open with a length in the middle of a row', async () => {
    await t.withFiles({ 'rows.csv': '1,100\n2,12' }, upload);
    const append = await callHdfs(env, 'POST', `${path}/rows.csv`, { op: 'APPEND', noredirect: true });
    const writer = request(JSON.parse(append).Location, { method: 'POST', agent: false });
    const closed = new Promise((resolve) => writer.on('response', (response) => response.resume().on('end', resolve)));
    writer.write('3');
    const located = () => callHdfs(env, 'GET', `${path}/rows.csv`, { op: 'GET_BLOCK_LOCATIONS' });
    await expect.poll(located, { timeout: 60_000 }).toContain('"isUnderConstruction":true');
    await t.expectFailure(t.readWhole(`${root}/rows.csv`), 'BAD_DATA', 'still being written');
    writer.end('45\n');
    await closed;
    expect(String(await t.readWhole(`${root}/rows.csv`))).toBe('1,100\n2,12345\n');
  });

  describe('with erasure coding', () => {
    const content = t.sampleBytes(9 << 20);
    beforeAll(async () => {
      const ecpolicy = 'XOR-2-1-1024k';
      await callHdfs(env, 'PUT', '/', { op: 'ENABLEECPOLICY', ecpolicy });
      await callHdfs(env, 'PUT', `${path}/striped`, { op: 'MKDIRS' });
      await callHdfs(env, 'PUT', `${path}/striped`, { op: 'SETECPOLICY', ecpolicy });
      await t.withFiles({ 'striped/file': content }, (folder) =>
        uploadToHdfs(env, folder, path, { blockSize: 4 << 20 }),
      );
    });

    it('reads the file, with no locality', async () => {
      const context = t.newContext({ dataNode: 'auto' });
      expect(t.digest(await t.readWhole(`${root}/striped/file`, context))).toBe(t.digest(content));
      expect(context.metrics.bytesRead.hdfs).toEqual({ local: 0, remote: content.length, cached: 0 });
      expect((await blocksOf(`${root}/striped/file`)).map((block) => block.dataNodes)).toEqual([[], []]);
    });
  });
});
