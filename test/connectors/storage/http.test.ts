import type { IncomingMessage } from 'node:http';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { closeStorages, mayDifferElsewhere, readBytes } from '../../../connectors/storage/index.ts';
import { connect } from '../../../coordinator/library.ts';
import { freeAddress } from '../../services/support/network.ts';
import { type Reply, selfSignedCertificate, sendReply, serve } from './servers.ts';
import { LARGE, useEnv } from './suite.ts';
import * as t from './support.ts';

type Site = (request: IncomingMessage, content: Buffer) => Reply;

function ranged(headers: (content: Buffer) => object): Site {
  return (request, content) => {
    const [, first, last] = /bytes=(\d+)-(\d+)/.exec(request.headers.range ?? '') ?? [];
    if (!first) return { status: 200, headers: { ...headers(content) }, body: content };
    if (Number(first) >= content.length) return { status: 416, body: '' };
    const body = content.subarray(Number(first), Number(last) + 1);
    const range = `bytes ${first}-${Number(first) + body.length - 1}/${content.length}`;
    return { status: 206, headers: { ...headers(content), 'content-range': range }, body };
  };
}

const encoded = (encoding: string, compress: (content: Buffer) => Buffer): Site => {
  const site = ranged((content) => ({ etag: `"${t.digest(content)}"`, 'content-encoding': encoding }));
  return (request, content) => site(request, compress(content));
};
const now = new Date().toUTCString();
const tagged = ranged((content) => ({ etag: `"${t.digest(content)}"` }));
const dated = ranged((content) => ({ 'last-modified': new Date(content[0] * 1e9).toUTCString() }));
const SITES: Record<string, Site> = {
  'ranges and an ETag': tagged,
  'ranges and an old date': dated,
  'ranges and a date of this very second': ranged(() => ({ 'last-modified': now, date: now })),
  'ranges and a weak ETag': ranged(() => ({ etag: 'W/"same"' })),
  'ranges and no validator': ranged(() => ({})),
  'no ranges': (_, body) => ({ status: 200, headers: { etag: '"1"', 'content-length': body.length }, body }),
  'no ranges and no length': (_, body) => ({ status: 200, body }),
  gzip: encoded('gzip', gzipSync),
  deflate: encoded('deflate', deflateSync),
  brotli: encoded('br', brotliCompressSync),
};

async function host(site: Site, content = LARGE) {
  const state = { content, requests: [] as IncomingMessage[], url: '' };
  const address = await serve((request, response) => {
    state.requests.push(request);
    sendReply(response, request.method === 'GET' ? site(request, state.content) : { status: 405, body: '' });
  });
  return Object.assign(state, { url: `http://${address}/my%20data.csv` });
}

const redirect = (location: string): Reply => ({ status: 302, headers: { location }, body: '' });

useEnv({});

describe.each(Object.entries(SITES))('a web server with %s', (_, site) => {
  it('gives exact ranges, also in a process that has not seen the file', async () => {
    const file = await t.fileAt((await host(site, LARGE.subarray(0, 70_000))).url);
    expect(file).toMatchObject({ kind: 'file', name: 'my data.csv', size: 70_000 });
    for (const [start, end] of [
      [0, 70_000],
      [12_345, 69_999],
      [5, 5],
    ]) {
      expect(t.digest(await readBytes(file, { start, end }, t.newContext()))).toBe(
        t.digest(LARGE.subarray(start, end)),
      );
      await closeStorages();
    }
  });

  it('never passes a new version off as the old one', async () => {
    const server = await host(site, Buffer.from('old'));
    const old = await t.fileAt(server.url);
    server.content = Buffer.from('new');
    expect((await t.fileAt(server.url)).identity).not.toBe(old.identity);
    expect(String(await t.readWhole(server.url))).toBe('new');
    await closeStorages();
    await t.expectFailure(readBytes(old, { start: 0, end: 3 }, t.newContext()), 'BAD_DATA', 'changed');
    server.content = Buffer.alloc(0);
    expect(await t.readWhole(server.url)).toHaveLength(0);
  });
});

it.each([tagged, dated])('asks only for the bytes that it needs (%#)', async (site) => {
  const { url, requests } = await host(site);
  await readBytes(await t.fileAt(url), { start: 10, end: 20 }, t.newContext());
  expect(requests.map(({ headers }) => headers.range)).toEqual(['bytes=0-0', 'bytes=10-19']);
});

it('downloads once a file that differs on every request', async () => {
  let count = 0;
  const { url } = await host(() => ({ status: 200, body: `request ${++count}` }));
  expect(String(await t.readWhole(url))).toBe('request 1');
  expect(String(await t.readWhole(url))).toBe('request 2');
  expect(mayDifferElsewhere(await t.fileAt(url))).toBe(true);
  expect(mayDifferElsewhere(await t.fileAt((await host(tagged)).url))).toBe(false);
});

it('lets a cluster query a file that differs on every request', async () => {
  let count = 0;
  const { url } = await host(() => ({ status: 200, body: `name\nrequest ${++count}\n` }));
  await t.withFiles({}, async (home) => {
    t.stubEnv({ SPRINGBOK_HOME: home });
    const db = await connect({ daemons: 2 });
    expect(await db.rows(`FROM '${url}'`).finally(() => db.close())).toEqual([{ name: 'request 1' }]);
  });
});

it('leaves a .gz file compressed although it is labelled as encoded', async () => {
  const { url } = await host(SITES.gzip, Buffer.from('text'));
  expect(await t.readWhole(`${url}.gz?a=b`)).toEqual(gzipSync('text'));
});

it('resumes a cut range, and retries a busy server', async () => {
  const { url, requests } = await host((request, content): Reply => {
    if (requests.length === 1) return { status: 503, body: '' };
    return { ...tagged(request, content), fault: { after: 120_000, kind: 'cut' } };
  });
  expect(t.digest(await t.readWhole(url))).toBe(t.digest(LARGE));
});

it.each<[Reply, string, string]>([
  [{ status: 403, body: '' }, 'ACCESS_DENIED', '403 Forbidden'],
  [{ status: 500, body: '' }, 'UNAVAILABLE', '500'],
  [{ status: 200, body: 'a,b\n1,2\n', fault: { after: 4, kind: 'cut' } }, 'UNAVAILABLE', 'cut'],
  [
    { status: 200, headers: { 'content-encoding': 'gzip' }, body: gzipSync('abc').subarray(0, 14) },
    'UNAVAILABLE',
    'end',
  ],
  [{ status: 200, headers: { 'content-encoding': 'compress' }, body: 'x' }, 'UNSUPPORTED', "'compress'"],
  [{ status: 200, headers: { 'content-length': 2 ** 34 }, body: 'x' }, 'LIMIT_EXCEEDED', '8 GiB'],
  [redirect('again'), 'LIMIT_EXCEEDED', 'redirects more than'],
  [redirect('file:///absent'), 'ACCESS_DENIED', 'to file://'],
])('reports a bad reply without secrets (%#)', async (reply, code, message) => {
  const { url } = await host(() => reply);
  const error = await t.expectFailure(t.stat(`${url.replace('//', '//ann:secret@')}?key=secret`), code, url, message);
  expect(error.message).not.toContain('secret');
});

it('tells a missing file from an unreachable or silent server', async () => {
  expect(await t.stat((await host(() => ({ status: 404, body: '' }))).url)).toBeUndefined();
  await t.expectFailure(t.stat(`http://${await freeAddress()}/a`), 'UNAVAILABLE', 'connection refused');
  t.stubEnv({ SPRINGBOK_STORAGE_TIMEOUT: '0.1' });
  await t.expectFailure(t.stat(`http://${await serve(() => {})}/a`), 'UNAVAILABLE', 'no answer');
});

it('follows redirects, and gives a password to its own server only', async () => {
  const other = await host(tagged);
  const first = await host(({ url, headers }) => redirect(url === '/moved' ? other.url : `//${headers.host}/moved`));
  expect(t.digest(await t.readWhole(first.url.replace('//', '//ann:secret@')))).toBe(t.digest(LARGE));
  const passwords = (requests: IncomingMessage[]) => new Set(requests.map(({ headers }) => headers.authorization));
  expect(passwords(first.requests)).toEqual(new Set([`Basic ${btoa('ann:secret')}`]));
  expect(passwords(other.requests)).toEqual(new Set([undefined]));
});

it('reads over TLS only from a server that it trusts, and never steps down to plain HTTP', async () => {
  const certificate = selfSignedCertificate();
  const plain = await host(tagged);
  const address = await serve((request, response) => {
    sendReply(response, request.url === '/down' ? redirect(plain.url) : tagged(request, Buffer.from('secure')));
  }, certificate);
  await t.expectFailure(t.stat(`https://${address}/a`), 'UNAVAILABLE', 'self-signed certificate');
  const locations = [`https://${address}/a`, `https://${address}/down`];
  await expect(t.printInChild(locations, { NODE_EXTRA_CA_CERTS: certificate.path })).rejects.toMatchObject({
    stdout: 'secure',
    stderr: expect.stringContaining('redirects from https:// to http://'),
  });
});
