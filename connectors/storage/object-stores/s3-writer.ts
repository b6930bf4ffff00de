import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { S3 } from '@aws-sdk/client-s3';
import { SpringbokError } from '../../../base/errors.ts';
import { fallBackTo, mapBounded } from '../../../base/index.ts';
import { rangeHeader } from '../bodies.ts';
import { asWriteFailure } from '../failures.ts';
import type { StorageContext } from '../storage.ts';
import { cleanUpSignal, idleTimeoutMs, UPLOAD_TIMEOUT_FACTOR } from '../timeouts.ts';
import { type Content, type PutMode, type StorageWriter, sizeOf } from '../writer.ts';
import { objectAt } from './object-storage.ts';
import { withRetries } from './retry.ts';
import { currentClients, explain, statusOf } from './s3.ts';

const UPLOADED_PART_BYTES = 16 << 20;
const COPIED_PART_BYTES = 256 << 20;
const MAX_PARTS = 10_000;
const PARALLEL_PARTS = 2;
const PARALLEL_DELETES = 16;

/** The statuses which say that a name is taken. 409 is for a write that raced with another. */
const TAKEN_STATUSES = [412, 409];
const WRITE_ID_KEY = 'springbok-write';

/** The bytes were damaged on their way. */
const isTransient = (error: unknown): boolean =>
  error instanceof Error && /^(BadDigest|XAmzContentSHA256Mismatch)$/.test(error.name);

/** For an upload that must not replace an object. The id tells the upload's own object from another's. */
interface Creation {
  readonly IfNoneMatch: '*';
  readonly Metadata: { readonly [WRITE_ID_KEY]: string };
}

const creationFor = (mode: PutMode): Creation | undefined =>
  mode === 'create' ? { IfNoneMatch: '*', Metadata: { [WRITE_ID_KEY]: randomUUID() } } : undefined;

const asFolder = (location: string): string => location.replace(/\/*$/, '/');

interface Place {
  readonly Bucket: string;
  readonly Key: string;
}

type Request<Reply> = (s3: S3, place: Place, options: { abortSignal: AbortSignal }) => Promise<Reply>;

/** Undefined if S3 answers with one of the expected statuses. */
async function send<Reply>(
  location: string,
  signal: AbortSignal,
  request: Request<Reply>,
  expected: readonly number[] = [],
): Promise<Reply | undefined> {
  const { bucket: Bucket, key: Key } = objectAt(location);
  const attempt = (abortSignal: AbortSignal): Promise<Reply> =>
    currentClients().call(Bucket, (s3) => request(s3, { Bucket, Key }, { abortSignal }));
  const policy = { statusOf, isTransient, timeoutMs: UPLOAD_TIMEOUT_FACTOR * idleTimeoutMs() };
  try {
    return await withRetries(signal, policy, attempt);
  } catch (error) {
    if (expected.includes(statusOf(error) ?? 0)) return undefined;
    return asWriteFailure(error instanceof SpringbokError ? error : explain(error, location));
  }
}

/** Sends the request that makes an object appear. False if another's object has taken the name. */
async function publish(
  location: string,
  creation: Creation | undefined,
  signal: AbortSignal,
  request: Request<unknown>,
): Promise<boolean> {
  if (await send(location, signal, request, creation ? TAKEN_STATUSES : [])) return true;
  // A request whose reply was lost finds the name taken when it is repeated.
  const there = await send(location, signal, (s3, place, options) => s3.headObject(place, options), [403, 404]);
  return there?.Metadata?.[WRITE_ID_KEY] === creation?.Metadata[WRITE_ID_KEY];
}

/** A failed request can be repeated only if its body is in memory. */
async function bodyOf(
  content: Content,
  start: number,
  length: number,
): Promise<{ Body: Uint8Array; ContentMD5: string }> {
  const Body =
    content instanceof Uint8Array
      ? content.subarray(start, start + length)
      : await buffer(createReadStream(content.path, { start, end: start + length - 1, highWaterMark: 1 << 20 }));
  return { Body, ContentMD5: createHash('md5').update(Body).digest('base64') };
}

interface Part {
  readonly UploadId: string | undefined;
  readonly PartNumber: number;
}

/** The object appears when its last part is there. `sendPart` gives a part's ETag. */
async function inParts(
  location: string,
  count: number,
  mode: PutMode,
  signal: AbortSignal,
  sendPart: (part: Part) => Promise<string | undefined>,
): Promise<boolean> {
  const creation = creationFor(mode);
  const { IfNoneMatch, Metadata } = creation ?? {};
  const begun = await send(location, signal, (s3, place, options) =>
    s3.createMultipartUpload({ ...place, Metadata }, options),
  );
  const UploadId = begun?.UploadId;
  let isComplete = false;
  try {
    const numbers = Array.from({ length: count }, (_, index) => index + 1);
    const Parts = await mapBounded(numbers, PARALLEL_PARTS, async (PartNumber) => {
      return { PartNumber, ETag: await sendPart({ UploadId, PartNumber }) };
    });
    const complete: Request<unknown> = (s3, place, options) =>
      s3.completeMultipartUpload({ ...place, UploadId, IfNoneMatch, MultipartUpload: { Parts } }, options);
    isComplete = await publish(location, creation, signal, complete);
    return isComplete;
  } finally {
    const abort: Request<unknown> = (s3, place, options) => s3.abortMultipartUpload({ ...place, UploadId }, options);
    if (!isComplete) await send(location, cleanUpSignal(), abort).catch(() => undefined);
  }
}

async function put(location: string, content: Content, mode: PutMode, { signal }: StorageContext): Promise<boolean> {
  const size = sizeOf(content);
  const partBytes = Math.max(UPLOADED_PART_BYTES, Math.ceil(size / MAX_PARTS));
  if (size > partBytes) {
    return inParts(location, Math.ceil(size / partBytes), mode, signal, async (part) => {
      const input = { ...part, ...(await bodyOf(content, (part.PartNumber - 1) * partBytes, partBytes)) };
      return (await send(location, signal, (s3, place, options) => s3.uploadPart({ ...place, ...input }, options)))
        ?.ETag;
    });
  }
  const creation = creationFor(mode);
  const input = { ...creation, ...(await bodyOf(content, 0, partBytes)) };
  return publish(location, creation, signal, (s3, place, options) => s3.putObject({ ...place, ...input }, options));
}

async function removeFile(location: string, { signal }: StorageContext): Promise<void> {
  await send(location, signal, (s3, place, options) => s3.deleteObject(place, options), [404]);
}

async function copy(location: string, target: string, signal: AbortSignal): Promise<void> {
  const { bucket, key } = objectAt(location);
  const CopySource = [bucket, ...key.split('/')].map(encodeURIComponent).join('/');
  const size =
    (await send(location, signal, (s3, place, options) => s3.headObject(place, options)))?.ContentLength ?? 0;
  if (size <= COPIED_PART_BYTES) {
    await send(target, signal, (s3, place, options) => s3.copyObject({ ...place, CopySource }, options));
    return;
  }
  await inParts(target, Math.ceil(size / COPIED_PART_BYTES), 'replace', signal, async (part) => {
    const end = part.PartNumber * COPIED_PART_BYTES;
    const range = { start: end - COPIED_PART_BYTES, end: Math.min(end, size) };
    const input = { ...part, CopySource, CopySourceRange: rangeHeader(range) };
    const reply = await send(target, signal, (s3, place, options) =>
      s3.uploadPartCopy({ ...place, ...input }, options),
    );
    return reply?.CopyPartResult?.ETag;
  });
}

async function move(location: string, target: string, context: StorageContext): Promise<boolean> {
  const isCopied = await copy(location, target, context.signal).then(() => true, fallBackTo(false, 'NOT_FOUND'));
  if (isCopied) await removeFile(location, context);
  return isCopied;
}

async function removeTree(location: string, context: StorageContext): Promise<void> {
  const folder = asFolder(location);
  let ContinuationToken: string | undefined;
  do {
    const list = (s3: S3, { Bucket, Key }: Place, options: { abortSignal: AbortSignal }) =>
      s3.listObjectsV2({ Bucket, Prefix: Key, ContinuationToken }, options);
    const page = await send(folder, context.signal, list, [404]);
    const names = (page?.Contents ?? []).map(({ Key = '' }) => Key.slice(objectAt(folder).key.length));
    await mapBounded(names, PARALLEL_DELETES, (name) => removeFile(folder + name, context));
    ContinuationToken = page?.NextContinuationToken;
  } while (ContinuationToken);
}

async function makeFolder(location: string, context: StorageContext): Promise<void> {
  if (objectAt(location).key !== '') await put(asFolder(location), new Uint8Array(), 'replace', context);
}

/** A folder is only a prefix of keys, which some tools mark with an empty object. */
export const writer: StorageWriter = {
  put,
  move,
  removeFile,
  removeTree,
  removeFolderIfEmpty: async (location, context) => {
    if (objectAt(location).key !== '') await removeFile(asFolder(location), context);
  },
  makeFolder,
  makeSharedFolder: makeFolder,
  checkRemovable: async () => undefined,
  checkWritable: async () => undefined,
};
