import { expect, it } from 'vitest';
import { readBytes, storageFor } from '../../../connectors/storage/index.ts';
import { freeAddress } from '../../services/support/network.ts';
import { faultProxy, type Intercept, never } from './servers.ts';
import { LARGE, type Subject, storageSuite } from './suite.ts';
import * as t from './support.ts';

interface ObjectSubject extends Subject {
  /** The real server's `host:port`. */
  address: string;
  putObject(key: string, body: Buffer | string, contentEncoding?: string): Promise<unknown>;
}

export const SLOW_DOWN = { status: 503, body: '<Error><Code>SlowDown</Code><Message>Busy</Message></Error>' };

/** The suite of every storage, and what object stores must do besides. */
export function objectStorageSuite(subject: ObjectSubject) {
  const { root, env = {}, address, putObject } = subject;
  const large = `${root}/large`;
  const pointAt = (other: string) =>
    t.stubEnv(Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.replace(address, other)])));
  const interceptWith = async (intercept: Intercept) => pointAt(await faultProxy(address, intercept));
  storageSuite(subject);

  it('takes marker objects for folders, not files', async () => {
    for (const key of ['marked/', 'marked/empty/', 'marked/old_$folder$']) await putObject(key, '');
    await putObject('marked/data', 'x');
    const entries = await t.list(`${root}/marked`);
    expect(entries.map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual(['directory empty', 'file data']);
    expect(await t.stat(`${root}/marked/empty`)).toMatchObject({ kind: 'directory' });
    expect(await t.list(`${root}/marked/empty`)).toEqual([]);
    expect(await t.stat(root)).toMatchObject({ kind: 'directory' });
  });

  it('gives the stored bytes whatever their content encoding', async () => {
    await putObject('encoded.gz', 'as stored', 'gzip');
    expect(String(await t.readWhole(`${root}/encoded.gz`))).toBe('as stored');
  });

  it('names a missing bucket', async () => {
    const absent = `${root}-absent`;
    await t.expectFailure(t.stat(`${absent}/a.csv`), 'NOT_FOUND', `'${absent.split('//')[1]}' does not exist`);
  });

  it('names an unreachable server', async () => {
    const closed = await freeAddress();
    pointAt(closed);
    await t.expectFailure(t.stat(large), 'UNAVAILABLE', large, closed, 'connection refused');
  });

  it.each(['cut', 'stall'] as const)('resumes a body after a %s', async (kind) => {
    const file = await t.fileAt(large);
    const ranges: unknown[] = [];
    await interceptWith(async ({ headers }, forward) => {
      ranges.push(headers.range ?? headers['x-ms-range']);
      return { ...(await forward()), ...(ranges.length === 1 && { fault: { after: 200_000, kind } }) };
    });
    if (kind === 'stall') t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '2' });
    const context = t.newContext();
    expect(t.digest(await readBytes(file, { start: 0, end: file.size }, context))).toBe(t.digest(LARGE));
    expect(ranges).toEqual(['bytes=0-299999', expect.stringMatching(/^bytes=[1-9]\d+-299999$/)]);
    expect(context.metrics.bytesRead[subject.name].remote).toBe(LARGE.length);
  });

  it('fails if the object is replaced before the body is resumed', async () => {
    await putObject('swapped', t.sampleBytes(1000, 'old'));
    await interceptWith(async ({ method }, forward) => {
      const reply = await forward();
      if (method !== 'GET' || reply.status !== 206) return reply;
      await putObject('swapped', t.sampleBytes(1000, 'new'));
      return { ...reply, fault: { after: 500, kind: 'cut' } };
    });
    await t.expectFailure(t.readWhole(`${root}/swapped`), 'BAD_DATA', 'changed');
  });

  it.each([
    [{ etag: '"another"' }, 'BAD_DATA', 'changed'],
    [{ 'content-range': 'bytes 0-9/300000' }, 'UNSUPPORTED', 'ignores ranges'],
  ])('does not trust a body that comes with %o', async (headers, code, message) => {
    const file = await t.fileAt(large);
    await interceptWith(async (_, forward) => {
      const reply = await forward();
      return { ...reply, headers: { ...reply.headers, ...headers } };
    });
    await t.expectFailure(readBytes(file, { start: 10, end: 20 }, t.newContext()), code, message);
  });

  it('gives up on bodies that never start', async () => {
    const file = await t.fileAt(large);
    await interceptWith(async (_, forward) => ({ ...(await forward()), fault: { after: 0, kind: 'cut' } }));
    await t.expectFailure(readBytes(file, { start: 0, end: 10 }, t.newContext()), 'UNAVAILABLE', large);
  });

  it('asks again after a request that gets no answer', async () => {
    const asked = new Set<string>();
    await interceptWith(({ method, url }, forward) => {
      const isFirst = !asked.has(`${method} ${url}`);
      asked.add(`${method} ${url}`);
      return isFirst ? never() : forward();
    });
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '1' });
    expect(t.digest(await t.readWhole(large))).toBe(t.digest(LARGE));
    expect(await t.list(`${root}/tree2`)).toHaveLength(1);
  });

  it('waits longer than its SDK when it is told to slow down, but not for ever', async () => {
    const file = await t.fileAt(large);
    let refusals = 4;
    await interceptWith((_, forward) => (refusals-- > 0 ? SLOW_DOWN : forward()));
    const read = () => readBytes(file, { start: 0, end: file.size }, t.newContext());
    expect(t.digest(await read())).toBe(t.digest(LARGE));
    refusals = Infinity;
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '0.3' });
    await t.expectFailure(read(), 'UNAVAILABLE', large);
  });

  it('leaves a silent body when cancelled', async () => {
    const [file, controller] = [await t.fileAt(large), new AbortController()];
    await interceptWith(async (_, forward) => ({ ...(await forward()), fault: { after: 10, kind: 'stall' } }));
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '3600' });
    const chunks = (await storageFor(large)).read(
      file,
      { start: 0, end: 20 },
      t.newContext({ signal: controller.signal }),
    );
    const iterator = chunks[Symbol.asyncIterator]();
    await iterator.next();
    setImmediate(() => controller.abort());
    await t.expectFailure(iterator.next(), 'CANCELLED');
  });

  it('leaves a silent server on a time-out or when cancelled', async () => {
    const controller = new AbortController();
    await interceptWith(() => {
      controller.abort();
      return never();
    });
    await t.expectFailure(t.stat(large, t.newContext({ signal: controller.signal })), 'CANCELLED');
    t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '0.1' });
    await t.expectFailure(t.stat(large), 'UNAVAILABLE', 'no answer within 0.1 s');
  });

  return { interceptWith };
}
