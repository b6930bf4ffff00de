import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  appendFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openFileCache } from '../../../connectors/cache/open-cache.ts';
import { createReadContext } from '../../../connectors/contracts/read-context.ts';
import { closeStorages, storageFor } from '../../../connectors/storage/index.ts';

const KB = 1024;
const content = randomBytes(1000 * KB);
let requests: string[];
/** While set, replies stop half-way until the gate is settled: with true they go on, with false they fail for good. */
let gate: Promise<boolean> | undefined;
let refuse = false;
let abandoned = 0;

const server = createServer(async (request, response) => {
  const [start, last] = request.headers.range.match(/\d+/g).map(Number);
  if (refuse) return response.writeHead(403).end();
  requests.push(`${request.url} ${start}-${last + 1}`);
  response.writeHead(206, { etag: '"v1"', 'content-range': `bytes ${start}-${last}/${content.length}` });
  response.on('close', () => {
    if (!response.writableEnded) abandoned++;
  });
  const middle = (start + last) >> 1;
  response.write(content.subarray(start, middle));
  refuse = gate !== undefined && !(await gate);
  if (refuse) response.destroy();
  else response.end(content.subarray(middle, last + 1));
}).listen(0, '127.0.0.1');
await once(server, 'listening');

let directory: string;
let caches: ReturnType<typeof openFileCache>[];
beforeEach(() => {
  directory = join(mkdtempSync(join(tmpdir(), 'springbok-cache-')), 'cache');
  [requests, caches, gate, refuse, abandoned] = [[], [], undefined, false, 0];
});
afterEach(async () => {
  for (const cache of caches) await cache.close();
  rmSync(dirname(directory), { recursive: true });
});
afterAll(async () => {
  await closeStorages();
  server.close();
});

function open(capacityBytes = 10_000 * KB) {
  caches.push(openFileCache({ directory, capacityBytes }));
  return caches.at(-1);
}

function closeGate() {
  let settle: (goOn: boolean) => void;
  gate = new Promise((resolve) => {
    settle = resolve;
  });
  return (goOn: boolean) => {
    gate = undefined;
    settle(goOn);
  };
}

/** Starts one query's fetch of a range in KB. */
function start(cache, name: string, from = 0, to = 100) {
  const controller = new AbortController();
  const { context, cleanUp } = createReadContext({ access: 'unrestricted', cache, signal: controller.signal });
  const location = `http://127.0.0.1:${server.address().port}/${name}`;
  const file = { location, size: content.length, identity: `${content.length}-"v1"-` };
  const path = cache.fetch(file, [{ start: from * KB, end: to * KB }], context).then((fetched: string) => {
    expect(
      readFileSync(fetched)
        .subarray(from * KB, to * KB)
        .equals(content.subarray(from * KB, to * KB)),
    ).toBe(true);
    return fetched;
  });
  return { path, cleanUp, cancel: () => controller.abort(), bytes: () => context.metrics.bytesRead.http };
}

async function read(cache, name: string, from?: number, to?: number) {
  const query = start(cache, name, from, to);
  const path = await query.path.finally(query.cleanUp);
  return { path, ...query.bytes() };
}

test('only missing bytes are fetched, into private files', async () => {
  const cache = open();
  expect(existsSync(directory)).toBe(false);
  expect(await read(cache, 'a', 100, 200)).toMatchObject({ remote: 100 * KB, cached: 0 });
  const { path, ...bytes } = await read(cache, 'a', 150, 300);
  expect(bytes).toMatchObject({ remote: 100 * KB, cached: 50 * KB });
  expect([path, dirname(path), directory].map((made) => statSync(made).mode & 0o777)).toEqual([0o600, 0o700, 0o700]);
});

test('a local file is read in place', async () => {
  const { context } = createReadContext({
    access: 'unrestricted',
    cache: open(),
    signal: new AbortController().signal,
  });
  const file = await (await storageFor('/')).stat(import.meta.filename, context);
  expect(await context.cache.fetch(file, undefined, context)).toBe(import.meta.filename);
  expect(context.metrics.bytesRead).toEqual({ local: { local: file.size, remote: 0, cached: 0 } });
  expect(existsSync(directory)).toBe(false);
});

test('the least recently used file goes first, but never one in use', async () => {
  const cache = open(350 * KB);
  const pinned = start(cache, 'pinned');
  await pinned.path;
  const paths = {};
  for (const name of ['a', 'b', 'a', 'c']) paths[name] = (await read(cache, name)).path;
  expect([await pinned.path, paths.a, paths.b, paths.c].map(existsSync)).toEqual([true, true, false, true]);
});

test('a request beyond the capacity works, and is evicted afterwards', async () => {
  expect(existsSync((await read(open(50 * KB), 'a', 0, 1000)).path)).toBe(false);
});

test('one large file that is always in use stays within bounds', async () => {
  const cache = open(250 * KB);
  let previous: ReturnType<typeof start> | undefined;
  for (let from = 0; from < 1000; from += 100) {
    const next = start(cache, 'large', from, from + 100);
    const folder = dirname(await next.path);
    await previous?.cleanUp();
    previous = next;
    const used = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);
    expect(used).toBeLessThanOrEqual(250 * KB);
  }
});

test('queries share a download, which outlives the one that started it', async () => {
  const cache = open();
  const release = closeGate();
  const [first, second] = [start(cache, 'a'), start(cache, 'a')];
  await vi.waitFor(() => expect(requests).toHaveLength(1));
  first.cancel();
  await expect(first.path).rejects.toMatchObject({ code: 'CANCELLED' });
  await first.cleanUp();
  release(true);
  await second.path;
  expect(requests).toHaveLength(1);
});

test('a download that nobody wants is stopped, and its half counts for nothing', async () => {
  const cache = open();
  const release = closeGate();
  const query = start(cache, 'a');
  await vi.waitFor(() => expect(query.bytes()?.remote).toBeGreaterThan(0));
  query.cancel();
  await expect(query.path).rejects.toMatchObject({ code: 'CANCELLED' });
  await vi.waitFor(() => expect(abandoned).toBe(1));
  release(true);
  expect(await read(cache, 'a')).toMatchObject({ remote: 100 * KB, cached: 0 });
});

test('a download that fails half-way counts for nothing', async () => {
  const cache = open();
  const release = closeGate();
  const query = start(cache, 'a');
  await vi.waitFor(() => expect(query.bytes()?.remote).toBeGreaterThan(0));
  release(false);
  await expect(query.path).rejects.toThrow('/a');
  refuse = false;
  expect(await read(cache, 'a')).toMatchObject({ remote: 100 * KB, cached: 0 });
});

test('only some downloads run at once', async () => {
  const cache = open();
  const release = closeGate();
  const queries = Array.from({ length: 30 }, (_, index) => start(cache, `f${index}`, 0, 4));
  await vi.waitFor(() => expect(queries.filter((query) => query.bytes())).toHaveLength(12));
  expect(requests).toHaveLength(12);
  release(true);
  await Promise.all(queries.map(({ path }) => path));
});

test('a clean restart keeps the cache, and a second live owner gets another folder', async () => {
  const first = open();
  const { path } = await read(first, 'a');
  expect(dirname((await read(open(), 'a')).path)).toBe(join(directory, '1'));
  await first.close();
  expect(await read(open(), 'a')).toMatchObject({ path, remote: 0, cached: 100 * KB });
});

test('what a dead process left is dropped', async () => {
  const { path } = await read(open(), 'a');
  const lock = join(
    dirname(path),
    readdirSync(dirname(path)).find((name) => name.startsWith('lock-')),
  );
  renameSync(lock, lock.replace(`lock-${process.pid}-`, `lock-${spawnSync('true').pid}-`));
  const again = await read(open(), 'a');
  expect(again).toMatchObject({ cached: 0 });
  expect([dirname(again.path), existsSync(path)]).toEqual([dirname(path), false]);
});

test.each([
  ['a damaged index', (path) => appendFileSync(join(dirname(path), 'index-2'), ' ')],
  ['an altered file', (path) => writeFileSync(path, Buffer.alloc(content.length))],
])('%s is not trusted after a restart', async (_, damage) => {
  const first = open();
  const { path } = await read(first, 'a');
  await first.close();
  damage(path);
  expect(await read(open(), 'a')).toMatchObject({ cached: 0 });
});

test('the cache recovers when its files or its folder are deleted', async () => {
  const cache = open();
  rmSync((await read(cache, 'a')).path);
  expect(await read(cache, 'a')).toMatchObject({ cached: 0 });
  rmSync(directory, { recursive: true });
  expect(await read(cache, 'a')).toMatchObject({ cached: 0 });
});

test('a cached file that something else has written to is never trusted', async () => {
  const cache = open();
  const damage = async (path: string) => {
    // A file's time of modification moves in steps of a few milliseconds.
    await new Promise((resolve) => setTimeout(resolve, 20));
    writeFileSync(path, 'garbage', { flag: 'r+' });
  };
  await damage((await read(cache, 'a')).path);
  expect(await read(cache, 'a')).toMatchObject({ cached: 0 });

  const query = start(cache, 'a');
  await damage(await query.path);
  await expect(query.cleanUp()).rejects.toMatchObject({ code: 'UNAVAILABLE' });
});

test.each(['a minute', 'a restart'])('a file that rots with no other sign is fetched again after %s', async (pause) => {
  let cache = open();
  const { path } = await read(cache, 'a');
  const times = join(dirname(directory), 'times');
  spawnSync('touch', ['-r', path, times]);
  const rot = (bytes: Buffer) => {
    writeFileSync(path, bytes, { flag: 'r+' });
    spawnSync('touch', ['-r', times, path]);
  };
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const readLater = async () => {
    if (pause === 'a minute') now += 61_000;
    else cache = await cache.close().then(() => open());
    return read(cache, 'a');
  };
  rot(content.subarray(0, 1));
  expect(await readLater()).toMatchObject({ cached: 100 * KB });
  rot(Buffer.of(content[0] ^ 1));
  expect(await readLater()).toMatchObject({ cached: 0 });
});
