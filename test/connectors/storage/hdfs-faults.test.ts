import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { storageFor, writerFor } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { freeAddress } from '../../services/support/network.ts';
import { callHdfs, removeFromHdfs, uploadToHdfs } from '../../support/upload.ts';
import {
  type Certificate,
  faultProxy,
  type Intercept,
  never,
  proxyTo,
  type Reply,
  selfSignedCertificate,
  serve,
} from './servers.ts';
import { LARGE, useEnv } from './suite.ts';
import * as t from './support.ts';
import { dataNodesOnThisHost } from './support.ts';

const env = await requireService('hdfs');
const BLOCK = 128 * 1024;

const pass: Intercept = (_, forward) => forward();
const refusal = (exception: string, message: string): Reply => {
  return { status: 403, body: JSON.stringify({ RemoteException: { exception, message } }) };
};

describe.skipIf(!env)('HDFS behind proxies that inject faults', () => {
  if (!env) return;
  const path = `/${t.uniqueName()}`;
  const nameNode = new URL(env.TEST_WEBHDFS_URL).host;
  const put = (files: t.Files) =>
    t.withFiles(files, (folder) => uploadToHdfs(env, folder, path, { blockSize: BLOCK, overwrite: true }));
  useEnv({ ...env, HADOOP_CONF_DIR: undefined });
  beforeAll(() => put({ large: LARGE, small: 'small' }));
  afterAll(() => removeFromHdfs(env, path));

  /** Puts a proxy before each DataNode. Gives the test folder's location, and the requests as they come. */
  async function withDataNodes(intercept: (dataNode: string) => Intercept, tls?: Certificate) {
    const requests: { dataNode: string; offset: number }[] = [];
    const proxies = new Map<string, string>();
    const proxyFor = (dataNode: string, infoPort: number) => {
      const record: Intercept = (request, forward) => {
        requests.push({ dataNode, offset: Number(/offset=(\d+)/.exec(request.url ?? '')?.[1]) });
        return intercept(dataNode)(request, forward);
      };
      return faultProxy(`127.0.0.1:${infoPort}`, record, tls);
    };
    const rewritePorts: Intercept = async ({ url }, forward) => {
      if (url === '/isActive') return forward();
      const { status, body } = await forward();
      const reply = JSON.parse(String(body));
      for (const block of reply.LocatedBlocks?.locatedBlocks ?? []) {
        for (const node of block.locations) {
          if (!proxies.has(node.name)) proxies.set(node.name, await proxyFor(node.name, node.infoPort));
          node[tls ? 'infoSecurePort' : 'infoPort'] = Number(proxies.get(node.name)?.split(':')[1]);
        }
      }
      return { status, body: JSON.stringify(reply) };
    };
    return { root: `${tls ? 's' : ''}webhdfs://${await faultProxy(nameNode, rewritePorts, tls)}${path}`, requests };
  }

  it('asks the paired DataNode, block by block', async () => {
    const { root, requests } = await withDataNodes(() => pass);
    for (const dataNode of await dataNodesOnThisHost(root)) {
      await t.readWhole(`${root}/large`, t.newContext({ dataNode }));
      expect(requests.splice(0)).toEqual([0, BLOCK, 2 * BLOCK].map((offset) => ({ dataNode, offset })));
    }
    expect.assertions(3);
  });

  it.each(['cut', 'stall'] as const)(
    'resumes on another replica after a %s, and avoids that DataNode',
    async (kind) => {
      const [paired] = await dataNodesOnThisHost(env.TEST_WEBHDFS_URL);
      const fail: Intercept = async (_, forward) => ({ ...(await forward()), fault: { after: 1000, kind } });
      const { root, requests } = await withDataNodes((dataNode) => (dataNode === paired ? fail : pass));
      if (kind === 'stall') t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '2' });
      const context = t.newContext({ dataNode: paired });
      expect(t.digest(await t.readWhole(`${root}/large`, context))).toBe(t.digest(LARGE));
      expect(requests.map(({ offset }) => offset)).toEqual([0, 1000, BLOCK, 2 * BLOCK]);
      expect(context.metrics.bytesRead.hdfs).toEqual({ local: 1000, remote: LARGE.length - 1000, cached: 0 });
    },
  );

  it('names every DataNode when none serves a block', async () => {
    const { root, requests } = await withDataNodes(() => () => refusal('IOException', 'Disk failure'));
    const error = await t.expectFailure(t.readWhole(`${root}/large`), 'UNAVAILABLE', `${root}/large`, 'byte 0');
    expect(error.message.match(/Disk failure/g)).toHaveLength(3);
    expect(requests).toHaveLength(9);
  });

  it('gives no byte of a file that replaces the one being read', async () => {
    await put({ swapped: LARGE });
    const { root, requests } = await withDataNodes(() => async (_, forward) => {
      if (requests.length === 2) await put({ swapped: t.sampleBytes(LARGE.length, 'new') });
      return forward();
    });
    const file = await t.fileAt(`${root}/swapped`);
    const chunks = (await storageFor(root)).read(file, { start: 0, end: file.size }, t.newContext());
    await t.expectFailure(chunks[Symbol.asyncIterator]().next(), 'BAD_DATA', 'changed');
  });

  it('leaves a silent DataNode when cancelled', async () => {
    const controller = new AbortController();
    const { root } = await withDataNodes(() => () => {
      controller.abort();
      return never();
    });
    await t.expectFailure(t.readWhole(`${root}/large`, t.newContext({ signal: controller.signal })), 'CANCELLED');
  });

  it('uploads to another DataNode than one that has failed', async () => {
    const tries: string[] = [];
    const broken = await serve((request) => {
      tries.push(request.url ?? '');
      request.destroy();
    });
    const [first] = await dataNodesOnThisHost(env.TEST_WEBHDFS_URL);
    const located = JSON.parse(await callHdfs(env, 'GET', `${path}/small`, { op: 'GET_BLOCK_LOCATIONS' }));
    const nodes: { name: string; infoPort: number }[] = located.LocatedBlocks.locatedBlocks[0].locations;
    const realAddress = `127.0.0.1:${nodes.find(({ name }) => name === first)?.infoPort}`;
    const others = nodes.map(({ name }) => name).filter((name) => name !== first);
    // Like a NameNode whose client shares a host with the broken DataNode, it offers that one unless told not to.
    const proxy = await faultProxy(nameNode, async (request, forward) => {
      if (/op=CREATE(?!.*excludedatanodes)/.test(request.url ?? '')) request.url += `&excludedatanodes=${others}`;
      const { status, body } = await forward();
      return { status, body: String(body).replaceAll(realAddress, broken) };
    });
    for (const name of ['one', 'two', 'three', 'four', 'five', 'six']) {
      const location = `webhdfs://${proxy}${path}/${name}`;
      await (await writerFor(location)).put(location, Buffer.from(name), 'direct', t.newContext());
      expect(String(await t.readWhole(`${env.TEST_WEBHDFS_URL}${path}/${name}`))).toBe(name);
    }
    expect(tries).toHaveLength(1);
  });

  it('reads swebhdfs://', async () => {
    const certificate = selfSignedCertificate();
    const { root } = await withDataNodes(() => pass, certificate);
    const { stdout } = await t.printInChild([`${root}/small`], { NODE_EXTRA_CA_CERTS: certificate.path });
    expect(stdout).toBe('small');
  });

  it('passes over a dead and a standby NameNode, and remembers the active one', async () => {
    let asked = 0;
    const standby = await faultProxy(nameNode, ({ url }, forward) =>
      url === '/isActive' ? forward() : refusal('StandbyException', `Request ${++asked}`),
    );
    const addresses = [await freeAddress(), standby, nameNode].flatMap((address, id) => [
      [`dfs.namenode.rpc-address.lake.${id}`, address],
      [`dfs.namenode.http-address.lake.${id}`, address],
    ]);
    const settings = { 'dfs.nameservices': 'lake', 'dfs.ha.namenodes.lake': '0,1,2', ...Object.fromEntries(addresses) };
    await t.withFiles({ 'hdfs-site.xml': t.siteXml(settings) }, async (folder) => {
      t.stubEnv({ HADOOP_CONF_DIR: folder });
      expect(String(await t.readWhole(`hdfs://lake${path}/small`))).toBe('small');
    });
    expect(asked).toBe(1);
  });

  it.each(['SafeModeException', 'RetriableException'])('waits out a %s, but not for ever', async (exception) => {
    let refusals = 3;
    const proxy = await faultProxy(nameNode, (_, forward) =>
      refusals-- > 0 ? refusal(exception, 'Not yet') : forward(),
    );
    const location = `webhdfs://${proxy}${path}/small`;
    expect(await t.stat(location)).toMatchObject({ size: 5 });
    refusals = Number.POSITIVE_INFINITY;
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '0.3' });
    await t.expectFailure(t.stat(location), 'UNAVAILABLE', location);
  });

  it.skipIf(process.platform !== 'linux')(
    'does not take another NameNode of a host for the one it was given',
    async () => {
      // Linux has a whole network on loopback, so the usual web port is free on an address of this test's own.
      const host = `127.${randomInt(1, 255)}.${randomInt(1, 255)}.2`;
      await serve(proxyTo(nameNode, pass), undefined, host, 9870);
      const site = readFileSync(`${env.HADOOP_CONF_DIR}/core-site.xml`, 'utf8');
      const rpcPort = Number(/hdfs:\/\/[\d.]+:(\d+)/.exec(site)?.[1]);
      for (const authority of [host, `${host}:${rpcPort}`])
        expect(await t.stat(`hdfs://${authority}${path}/small`)).toMatchObject({ size: 5 });
      const other = t.stat(`hdfs://${host}:${rpcPort + 1}${path}/small`);
      await t.expectFailure(other, 'INVALID_QUERY', `RPC port ${rpcPort}`, 'webhdfs://');
    },
  );

  it('names a cluster that is unreachable, secured or not HDFS at all', async () => {
    const closed = await freeAddress();
    await t.expectFailure(t.stat(`webhdfs://${closed}/a`), 'UNAVAILABLE', `${closed}: connection refused`);
    for (const [status, code, message] of [
      [401, 'UNSUPPORTED', 'Kerberos'],
      [404, 'UNAVAILABLE', 'no WebHDFS reply'],
      [200, 'UNAVAILABLE', 'no WebHDFS reply'],
    ] as const) {
      const proxy = await faultProxy(nameNode, () => ({ status, body: '<html></html>' }));
      await t.expectFailure(t.stat(`webhdfs://${proxy}/a`), code, proxy, message);
    }
  });
});
