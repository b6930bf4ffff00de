import type { Readable } from 'node:stream';
import { SpringbokError } from '../../../base/errors.ts';
import { hasCode } from '../../../base/index.ts';
import { readResuming } from '../bodies.ts';
import { cannotRead, FileChanged, notFound } from '../failures.ts';
import { childLocation, lastPart, splitLocation } from '../locations.ts';
import { countBytes } from '../scan-metrics.ts';
import type { ByteRange, Entry, FileInfo, Storage } from '../storage.ts';
import { withRetries } from './retry.ts';

export interface StoredObject {
  readonly key: string;
  readonly size: number;
  readonly etag: string;
  readonly modified: Date | undefined;
}

export interface PageRequest {
  readonly prefix: string;
  readonly token: string | undefined;
  readonly limit: number | undefined;
}

/** One level of a listing. A page may be empty and still have a successor. */
export interface Page {
  readonly objects: readonly StoredObject[];
  /** Each ends with a slash. */
  readonly prefixes: readonly string[];
  readonly nextToken: string | undefined;
}

export interface ObjectPart {
  readonly body: Readable;
  readonly etag: string | undefined;
  readonly contentRange: string | undefined;
}

/** What differs between S3 and Azure. The calls throw their SDK's errors. */
export interface ObjectStore {
  readonly name: string;
  head(bucket: string, key: string, signal: AbortSignal): Promise<StoredObject>;
  page(bucket: string, request: PageRequest, signal: AbortSignal): Promise<Page>;
  /** Sends the quoted ETag as `If-Match`. */
  open(bucket: string, key: string, etag: string, range: ByteRange, signal: AbortSignal): Promise<ObjectPart>;
  statusOf(error: unknown): number | undefined;
  explain(error: unknown, location: string): SpringbokError;
  close(): Promise<void>;
}

/** Folders and files on top of flat keys. */
export function objectStorage(store: ObjectStore): Storage {
  return {
    name: store.name,
    stat: (location, { signal }) => stat(store, location, signal),
    list: (location, { signal }) => list(store, location, signal),
    async *read(file, range, { signal, metrics }) {
      for await (const chunk of readResuming(file, range, signal, (rest) => open(store, file, rest, signal))) {
        countBytes(metrics, store.name, 'remote', chunk.length);
        yield chunk;
      }
    },
    close: store.close,
  };
}

async function stat(store: ObjectStore, location: string, signal: AbortSignal): Promise<Entry | undefined> {
  const { bucket, key } = objectAt(location);
  const head = (attempt: AbortSignal): Promise<StoredObject> => store.head(bucket, key, attempt);
  let file: Entry | undefined;
  let denial: SpringbokError | undefined;
  try {
    if (key !== prefixOf(key)) file = fileEntry(location, await withRetries(signal, store, head));
  } catch (error) {
    // A HEAD reply has no body to give the cause, and 403 may only mean that no such key exists. A listing tells.
    const status = store.statusOf(error);
    if (status !== 404) denial = explain(store, error, location);
    if (denial && status !== 400 && status !== 403) throw denial;
  }
  // Some tools mark a folder with an empty object of the same name.
  if (file && file.size > 0) return file;
  try {
    for await (const page of pagesOf(store, location, signal, 1)) {
      if (key === '' || !isEmpty(page)) return directoryEntry(location, lastPart(key));
    }
  } catch (error) {
    if (!(file && hasCode(error, 'ACCESS_DENIED'))) throw error;
  }
  if (denial) throw denial;
  return file;
}

async function list(store: ObjectStore, location: string, signal: AbortSignal): Promise<Entry[]> {
  const prefix = prefixOf(objectAt(location).key);
  const entries: Entry[] = [];
  const folders = new Set<string>();
  let exists = prefix === '';
  for await (const page of pagesOf(store, location, signal)) {
    exists ||= !isEmpty(page);
    for (const object of page.objects) {
      const name = object.key.slice(prefix.length);
      const isMarker = object.size === 0 && (name === '' || name.endsWith('_$folder$'));
      if (!isMarker) entries.push(fileEntry(childLocation(location, name), object));
    }
    for (const folder of page.prefixes) folders.add(folder.slice(prefix.length, -1));
  }
  if (!exists) throw notFound(location);
  return [
    ...entries.filter(({ name, size }) => size > 0 || !folders.has(name)),
    // A doubled slash in a key makes a folder without a name.
    ...[...folders].map((name) => directoryEntry(childLocation(location, name || '/'), name)),
  ];
}

async function open(store: ObjectStore, file: FileInfo, range: ByteRange, signal: AbortSignal): Promise<Readable> {
  const { location, identity } = file;
  const { bucket, key } = objectAt(location);
  const etag = identity.slice(identity.indexOf('-') + 1);
  const request = (attempt: AbortSignal): Promise<ObjectPart> => store.open(bucket, key, `"${etag}"`, range, attempt);
  const part = await withRetries(signal, store, request).catch((error: unknown) => {
    const isGoneOrReplaced = [404, 412, 416].includes(store.statusOf(error) ?? 0);
    throw isGoneOrReplaced ? new FileChanged(location) : explain(store, error, location);
  });
  // Some servers that speak these protocols ignore If-Match or Range.
  const isSameVersion = unquote(part.etag ?? '') === etag;
  if (isSameVersion && (part.contentRange ?? 'bytes 0-').startsWith(`bytes ${range.start}-`)) return part.body;
  part.body.destroy();
  throw isSameVersion ? cannotRead('UNSUPPORTED', location, 'the server ignores ranges') : new FileChanged(location);
}

async function* pagesOf(store: ObjectStore, folder: string, signal: AbortSignal, limit?: number): AsyncIterable<Page> {
  const { bucket, key } = objectAt(folder);
  let token: string | undefined;
  try {
    do {
      const request = { prefix: prefixOf(key), token, limit };
      const page = await withRetries(signal, store, (attempt) => store.page(bucket, request, attempt));
      token = page.nextToken;
      yield page;
    } while (token);
  } catch (error) {
    throw explain(store, error, folder);
  }
}

function explain(store: ObjectStore, error: unknown, location: string): SpringbokError {
  return error instanceof SpringbokError ? error : store.explain(error, location);
}

export function objectAt(location: string): { bucket: string; key: string } {
  const { authority, path } = splitLocation(location);
  if (!/^[\w.$-]+$/.test(authority)) {
    throw cannotRead('INVALID_QUERY', location, `'${authority}' is not the name of a bucket or container`);
  }
  return { bucket: authority, key: path };
}

function prefixOf(key: string): string {
  return key === '' || key.endsWith('/') ? key : `${key}/`;
}

function isEmpty({ objects, prefixes }: Page): boolean {
  return objects.length === 0 && prefixes.length === 0;
}

function unquote(etag: string): string {
  return etag.replaceAll('"', '');
}

function fileEntry(location: string, { key, size, etag, modified }: StoredObject): Entry {
  // Listings and headers differ in whether they quote the ETag, and in how precise the time is.
  const identity = `${size}-${unquote(etag)}`;
  return { location, kind: 'file', name: lastPart(key), size, identity, modified: modified?.getTime() };
}

function directoryEntry(location: string, name: string): Entry {
  return { location, kind: 'directory', name, size: 0, identity: location };
}
