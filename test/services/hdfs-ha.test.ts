import { execFileSync } from 'node:child_process';
import { afterAll, expect, it } from 'vitest';
import { type NameNode, startHaHdfs } from './hdfs-ha.ts';
import { acceptsConnections } from './support/network.ts';

const cluster = await startHaHdfs();
afterAll(() => cluster?.stop());

it('keeps a file through a failover and the loss of a DataNode', async ({ skip }) => {
  if (!cluster) return skip();
  const [first, second] = cluster.nameNodes as [NameNode, NameNode];
  const url = (node: NameNode, operation: string) =>
    `http://${node.httpAddress}/webhdfs/v1/greeting?user.name=${cluster.env.HADOOP_USER_NAME}&op=${operation}`;
  const read = async (node: NameNode) => (await fetch(url(node, 'OPEN'))).text();

  // Hadoop's own client shows that the configuration folder is enough to find the active NameNode.
  const put = ['-cp', cluster.env.HADOOP_CLASSPATH, 'org.apache.hadoop.fs.FsShell', '-put', '-', '/greeting'];
  execFileSync('java', put, { env: { ...process.env, ...cluster.env }, input: 'hello' });
  expect(await read(second)).toContain('StandbyException');

  expect(await cluster.failOver()).toBe(second);
  expect(await read(first)).toContain('StandbyException');
  await expect.poll(() => read(second), { timeout: 30_000 }).toBe('hello');

  const [victim] = cluster.dataNodes as [{ pid: number; address: string }];
  await cluster.killDataNode(victim.pid);
  await expect.poll(() => acceptsConnections(Number(victim.address.split(':')[1]))).toBe(false);
  const survivorOnly = url(second, `OPEN&excludedatanodes=${victim.address}`);
  expect(await (await fetch(survivorOnly)).text()).toBe('hello');
});
