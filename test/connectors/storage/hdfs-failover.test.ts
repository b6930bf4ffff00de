import { afterAll, expect, it } from 'vitest';
import { closeStorages } from '../../../connectors/storage/index.ts';
import { startHaHdfs } from '../../services/hdfs-ha.ts';
import { uploadToHdfs } from '../../support/upload.ts';
import { LARGE, useEnv } from './suite.ts';
import * as t from './support.ts';
import { dataNodesOnThisHost } from './support.ts';

const cluster = await startHaHdfs();
afterAll(() => cluster?.stop());
useEnv({ ...cluster?.env });

it('reads on through a real failover, past an Observer, and through the death of its own DataNode', async ({
  skip,
}) => {
  if (!cluster) return skip();
  const env = { ...cluster.env, TEST_WEBHDFS_URL: `webhdfs://${cluster.nameNodes[0].httpAddress}` };
  await t.withFiles({ large: LARGE }, (folder) => uploadToHdfs(env, folder, '/data', { blockSize: 128 * 1024 }));
  expect(await dataNodesOnThisHost()).toEqual(cluster.dataNodes.map(({ address }) => address).sort());
  const [paired] = cluster.dataNodes;
  const readLocalBytes = async () => {
    const context = t.newContext({ dataNode: paired.address });
    expect(t.digest(await t.readWhole(`${cluster.url}/data/large`, context))).toBe(t.digest(LARGE));
    return context.metrics.bytesRead.hdfs.local;
  };
  expect(await readLocalBytes()).toBe(LARGE.length);

  let isDone = false;
  const failover = cluster.failOver().finally(() => {
    isDone = true;
  });
  while (!isDone) await readLocalBytes();
  await failover;
  await readLocalBytes();

  await cluster.makeObserver();
  const active = { ...env, TEST_WEBHDFS_URL: `webhdfs://${cluster.nameNodes[1].httpAddress}` };
  await t.withFiles({ fresh: 'fresh' }, (folder) => uploadToHdfs(active, folder, '/data'));
  await closeStorages();
  expect((await t.list(`${cluster.url}/data`)).map(({ name }) => name)).toEqual(['fresh', 'large']);

  await cluster.killDataNode(paired.pid);
  expect(await readLocalBytes()).toBe(0);
});
