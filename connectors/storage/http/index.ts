import type { IncomingMessage } from 'node:http';
import { unescape as decodePercents } from 'node:querystring';
import { rangeHeader, readResuming } from '../bodies.ts';
import { cannotRead, checkRange, codeForStatus, FileChanged } from '../failures.ts';
import { lastPart } from '../locations.ts';
import { countBytes } from '../scan-metrics.ts';
import type { ByteRange, Entry, FileInfo, Storage, StorageContext } from '../storage.ts';
import { isDownloaded } from '../versions.ts';
import { type Download, download, downloads, dropDownloads, encodingOf } from './downloads.ts';
import { client, request, unexpectedStatus } from './request.ts';

/** A time has whole seconds, so it tells versions apart only once it is safely in the past. */
const SETTLED_MS = 60_000;

interface Part extends ByteRange {
  readonly size: number;
  readonly identity: string;
}

export const storage: Storage = {
  name: 'http',
  stat,
  read,

  async list(location) {
    throw cannotRead('UNSUPPORTED', location, 'a web server cannot list files. Name each file in full');
  },

  async close() {
    client.close();
    await dropDownloads();
  },
};

/** Asks for one byte. HEAD would not show whether ranges work, and signed URLs refuse it. */
async function stat(location: string, context: StorageContext): Promise<Entry | undefined> {
  const probe = await request(location, { range: 'bytes=0-0', 'cache-control': 'no-cache' }, context);
  const entry = {
    location,
    kind: 'file',
    name: decodePercents(lastPart(new URL(location).pathname)),
    modified: Date.parse(probe.headers['last-modified'] ?? '') || undefined,
  } as const;
  const status = probe.statusCode ?? 0;
  if (status !== 200) probe.destroy();
  if (codeForStatus(status) === 'NOT_FOUND') return undefined;
  if (![200, 206, 416].includes(status)) throw unexpectedStatus(probe, location);
  const { size, identity } =
    (tellsVersionsApart(probe) && partOf(probe, location)) ||
    (await (status === 200 ? download(probe, location, context.signal) : downloadAfresh(location, context)));
  return { ...entry, size, identity };
}

async function* read(file: FileInfo, range: ByteRange, context: StorageContext): AsyncIterable<Uint8Array> {
  const { signal, metrics } = context;
  checkRange(file, range);
  const chunks = isDownloaded(file)
    ? readDownloaded(file, range, context)
    : readResuming(file, range, signal, (rest) => openRange(file, rest, context));
  for await (const chunk of chunks) {
    countBytes(metrics, storage.name, 'remote', chunk.length);
    yield chunk;
  }
}

async function* readDownloaded(file: FileInfo, range: ByteRange, context: StorageContext): AsyncIterable<Uint8Array> {
  if (!downloads.get(file.identity)) await downloadAfresh(file.location, context);
  const copy = downloads.get(file.identity);
  if (!copy) throw new FileChanged(file.location);
  yield* copy.read(range, context.signal);
}

async function downloadAfresh(location: string, context: StorageContext): Promise<Download> {
  const response = await request(location, { 'cache-control': 'no-cache' }, context);
  if (response.statusCode !== 200) throw unexpectedStatus(response, location);
  return download(response, location, context.signal);
}

async function openRange(file: FileInfo, range: ByteRange, context: StorageContext): Promise<IncomingMessage> {
  const response = await request(file.location, { range: rangeHeader(range) }, context);
  const status = response.statusCode ?? 0;
  const part = partOf(response, file.location);
  if (part?.identity === file.identity && part.start === range.start) return response;
  // A server may answer a range that is the whole file with a plain 200.
  const isWhole = range.start === 0 && range.end === file.size;
  if (isWhole && status === 200 && identityOf(response, file.size) === file.identity) return response;
  const error = unexpectedStatus(response, file.location);
  throw [200, 206, 404, 410, 416].includes(status) ? new FileChanged(file.location) : error;
}

/** Undefined unless the reply is a range of the file's own bytes. */
function partOf(response: IncomingMessage, location: string): Part | undefined {
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/.exec(response.headers['content-range'] ?? '') ?? [];
  if (response.statusCode !== 206 || !size || encodingOf(response, location) !== 'identity') return undefined;
  const identity = identityOf(response, Number(size));
  return { start: Number(first), end: Number(last) + 1, size: Number(size), identity };
}

function identityOf({ headers }: IncomingMessage, size: number): string {
  return [size, headers.etag, hasStrongTag(headers.etag) ? '' : headers['last-modified']].join('-');
}

function hasStrongTag(etag: string | undefined): boolean {
  return !!etag && !etag.startsWith('W/');
}

function tellsVersionsApart({ headers }: IncomingMessage): boolean {
  const age = Date.parse(headers.date ?? '') - Date.parse(headers['last-modified'] ?? '');
  return hasStrongTag(headers.etag) || age >= SETTLED_MS;
}
