import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { openFileCache } from '../../../connectors/cache/open-cache.ts';
import { createReadContext } from '../../../connectors/contracts/read-context.ts';
import { closeStorages, readBytes } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { callHdfs, removeFromHdfs, send, uploadToHdfs } from '../../support/upload.ts';
import { faultProxy } from './servers.ts';
import * as t from './support.ts';
import { dataNodesOnThisHost } from './support.ts';

const env = await requireService('hdfs');
const BLOCK = 128 * 1024;
const CONTENT = t.sampleBytes(2 * BLOCK + 700);

/** Decides what becomes of the bytes that a DataNode sends. `position` is theirs within the connection. */
type Relay = (bytes: Buffer, position: number, client: Socket) => unknown;
const pass: Relay = (bytes, _, client) => client.write(bytes);

describe.skipIf(!env)("reading from a DataNode's transfer port", () => {
  if (!env) return;
  let path: string;
  const put = (data: Buffer, blockSize = BLOCK) =>
    t.withFiles({ data }, (source) => uploadToHdfs(env, source, path, { blockSize, overwrite: true }));
  beforeEach(async () => {
    path = `/${t.uniqueName()}`;
    t.stubEnv(env);
    await put(CONTENT);
  });
  afterEach(async () => {
    vi.unstubAllEnvs();
    await closeStorages();
    await removeFromHdfs(env, path);
  });

  function temporaryFolder() {
    const folder = t.temporaryFolder();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    return folder;
  }

  /** Puts proxies before both ports of each DataNode. `relay` applies to the paired one. */
  async function withProxies(relay: Relay, status = {}, replicas = 3) {
    const seen = { connections: 0, webReads: 0 };
    const ports = new Map<string, { xferPort: number; infoPort?: number }>();
    for (const [index, dataNode] of (await dataNodesOnThisHost()).entries()) {
      const server = createServer((client) => {
        seen.connections++;
        const upstream = client.pipe(connect(Number(dataNode.split(':')[1]), '127.0.0.1'));
        upstream.on('data', (bytes) => (index ? pass : relay)(bytes, upstream.bytesRead - bytes.length, client));
        upstream.on('error', () => client.destroy()).on('end', () => client.end());
        client.on('error', () => undefined).on('close', () => upstream.destroy());
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void server.close());
      ports.set(dataNode, { xferPort: server.address().port });
    }
    const countWebReads = (_, forward) => ++seen.webReads && forward();
    const nameNode = await faultProxy(new URL(env.TEST_WEBHDFS_URL).host, async ({ url }, forward) => {
      if (url === '/isActive') return forward();
      const { status: code, body } = await forward();
      const reply = JSON.parse(String(body));
      if (reply.FileStatus) Object.assign(reply.FileStatus, status);
      const blocks = reply.LocatedBlocks?.locatedBlocks ?? [];
      const kept = [...ports.keys()].slice(0, replicas);
      for (const block of blocks) block.locations = block.locations.filter(({ name }) => kept.includes(name));
      for (const node of blocks.flatMap(({ locations }) => locations)) {
        const own = ports.get(node.name);
        own.infoPort ??= Number((await faultProxy(`127.0.0.1:${node.infoPort}`, countWebReads)).split(':')[1]);
        Object.assign(node, own);
      }
      return { status: code, body: JSON.stringify(reply) };
    });
    const folder = temporaryFolder();
    const settings = { 'fs.defaultFS': `hdfs://${nameNode}`, 'dfs.namenode.http-address': nameNode };
    t.writeFiles(folder, { 'core-site.xml': t.siteXml(settings) });
    t.stubEnv({ HADOOP_CONF_DIR: folder });
    const file = await t.fileAt(`hdfs://${path}/data`);
    const dataNode = `127.0.0.1:${[...ports.values()][0].xferPort}`;
    const read = async (start = 0, end = file.size, signal = new AbortController().signal) => {
      const context = t.newContext({ dataNode, signal });
      expect(t.digest(await readBytes(file, { start, end }, context))).toBe(t.digest(CONTENT.subarray(start, end)));
      return context.metrics.bytesRead.hdfs;
    };
    return { seen, read, nameNode };
  }

  it('gives any range over one connection, without WebHDFS', async () => {
    const { seen, read } = await withProxies(pass);
    const size = CONTENT.length;
    for (const [start, end] of [
      [0, size],
      [511, 513],
      [512, 1024],
      [BLOCK - 3, 2 * BLOCK + 600],
      [size - 1, size],
    ]) {
      expect(await read(start, end)).toEqual({ local: end - start, remote: 0, cached: 0 });
    }
    expect(seen).toEqual({ connections: 1, webReads: 0 });
  });

  it('takes a reply that arrives a byte at a time', async () => {
    let sending = Promise.resolve();
    const { seen, read } = await withProxies((bytes, _, client) => {
      for (const byte of bytes) {
        client.setNoDelay();
        sending = sending.then(() => new Promise((resolve) => setImmediate(resolve, client.write(Buffer.of(byte)))));
      }
    });
    await read(500, 600);
    expect(seen.webReads).toBe(0);
  });

  // The response, a packet's lengths, its offset, a checksum, and data in the first and the last chunk.
  it.each([2, 17, 23, 50, 100, 2000])('is right though byte %i of a reply is changed', async (changed) => {
    const flip: Relay = (bytes, position, client) =>
      client.write(bytes.map((byte, at) => (position + at === changed ? byte ^ 1 : byte)));
    const { seen, read } = await withProxies(flip);
    await read(0, 2048);
    expect(seen.webReads).toBe(1);
  });

  it.each([0, 5000])('leaves a port alone that closes after %i bytes', async (length) => {
    const { seen, read } = await withProxies((bytes, position, client) =>
      position + bytes.length < length ? client.write(bytes) : client.end(bytes.subarray(0, length - position)),
    );
    expect(await read()).toMatchObject({ local: CONTENT.length });
    expect(seen).toEqual({ connections: 1, webReads: 3 });
  });

  it('connects anew if a connection that was idle is closed', async () => {
    let doomed: Socket;
    let latest: Socket;
    const { seen, read } = await withProxies((bytes, _, client) => {
      latest = client;
      return client === doomed ? client.end() : client.write(bytes);
    });
    await read(0, 10);
    doomed = latest;
    await read(10, 20);
    expect(seen).toEqual({ connections: 2, webReads: 0 });
  });

  it('turns to another DataNode when its own goes silent', async () => {
    const { read } = await withProxies(() => undefined);
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '2' });
    expect(await read()).toEqual({ local: 0, remote: CONTENT.length, cached: 0 });
  });

  it('waits only once for a transfer port that stays silent while WebHDFS answers', async () => {
    const { seen, read } = await withProxies(() => undefined, {}, 1);
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '2' });
    await read();
    expect(seen).toEqual({ connections: 1, webReads: 3 });
  });

  it('takes no block id from a NameNode that is not configured', async () => {
    const { seen, nameNode } = await withProxies(pass);
    await t.readWhole(`webhdfs://${nameNode}${path}/data`);
    expect(seen).toEqual({ connections: 0, webReads: 3 });
  });

  it('stops waiting when cancelled', async () => {
    const controller = new AbortController();
    const { read } = await withProxies(() => controller.abort());
    await t.expectFailure(read(0, 10, controller.signal), 'CANCELLED');
  });

  it('leaves an encrypted file to WebHDFS', async () => {
    const { seen, read } = await withProxies(pass, { encBit: true });
    await read();
    expect(seen).toEqual({ connections: 0, webReads: 3 });
  });

  it('fills the cache with ranges that are longer than its buffers', async () => {
    const large = t.sampleBytes(5_000_000);
    await put(large, 4 << 20);
    const cache = openFileCache({ directory: temporaryFolder(), capacityBytes: 1e8 });
    const { context, cleanUp } = createReadContext({ access: 'unrestricted', cache, signal: t.newContext().signal });
    const ranges = [
      { start: 3, end: 100 },
      { start: 1_000_001, end: large.length },
    ];
    const copy = readFileSync(await cache.fetch(await t.fileAt(`hdfs://${path}/data`), ranges, context));
    for (const { start, end } of ranges) expect(copy.compare(large, start, end, start, end)).toBe(0);
    await cleanUp().then(() => cache.close());
  });

  it('never gives the bytes of a block that was cut back and filled again', async () => {
    const file = await t.fileAt(`hdfs://${path}/data`);
    const tail = { start: 2 * BLOCK, end: file.size };
    await readBytes(file, tail, t.newContext());
    const call = (parameters) => callHdfs(env, 'POST', `${path}/data`, parameters);
    await call({ op: 'TRUNCATE', newlength: 2 * BLOCK + 100 });
    const append = async () => {
      const { Location } = JSON.parse(await call({ op: 'APPEND', noredirect: true }));
      await send('POST', Location, Readable.from([Buffer.alloc(600)]));
    };
    await vi.waitFor(append, { timeout: 60_000, interval: 500 });

    await t.expectFailure(readBytes(file, tail, t.newContext()), 'BAD_DATA', 'changed');
    const cache = openFileCache({ directory: temporaryFolder(), capacityBytes: 1e8 });
    const { context, cleanUp } = createReadContext({ access: 'unrestricted', cache, signal: t.newContext().signal });
    await t.expectFailure(cache.fetch(file, [tail], context), 'BAD_DATA', 'changed');
    await cleanUp().then(() => cache.close());
  });
});
