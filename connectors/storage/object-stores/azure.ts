import type { Readable } from 'node:stream';
import { BlobServiceClient, type RestError } from '@azure/storage-blob';
import { SpringbokError } from '../../../base/errors.ts';
import { cannotRead, codeForStatus, reasonOf } from '../failures.ts';
import { splitLocation } from '../locations.ts';
import type { Storage } from '../storage.ts';
import { objectStorage } from './object-storage.ts';

const VARIABLE = 'AZURE_STORAGE_CONNECTION_STRING';
// The SDK's default waits 16 s in all before it reports an unreachable server.
const retryOptions = { maxTries: 4, retryDelayInMs: 200 };

class BadSetting extends Error {}

let current: { readonly connectionString: string; readonly service: BlobServiceClient } | undefined;

function service(): BlobServiceClient {
  const connectionString = process.env[VARIABLE];
  if (!connectionString) throw new BadSetting(`${VARIABLE} is not set`);
  if (current?.connectionString === connectionString) return current.service;
  try {
    current = { connectionString, service: BlobServiceClient.fromConnectionString(connectionString, { retryOptions }) };
    return current.service;
  } catch {
    // The SDK's message may quote the key.
    throw new BadSetting(`${VARIABLE} is not a valid connection string`);
  }
}

function statusOf(error: unknown): number | undefined {
  return (error as RestError).statusCode;
}

function explain(error: unknown, location: string): SpringbokError {
  if (error instanceof BadSetting) return cannotRead('INVALID_QUERY', location, error.message);
  const { code = 'no cause given' } = error as RestError;
  const status = statusOf(error);
  if (code === 'ContainerNotFound') {
    return cannotRead('NOT_FOUND', location, `the container '${splitLocation(location).authority}' does not exist`);
  }
  if (status === 401 || status === 403) {
    return cannotRead('ACCESS_DENIED', location, `Azure denied access (${code}). Check ${VARIABLE}`);
  }
  const server = `Azure at ${new URL(service().url).host}`;
  if (status === undefined) return cannotRead('UNAVAILABLE', location, `cannot reach ${server}: ${reasonOf(error)}`);
  return cannotRead(codeForStatus(status), location, `${server} answered ${status} (${code})`);
}

export const storage: Storage = objectStorage({
  name: 'azure',
  statusOf,
  explain,

  async head(name, key, abortSignal) {
    const reply = await service().getContainerClient(name).getBlobClient(key).getProperties({ abortSignal });
    return { key, size: reply.contentLength ?? 0, etag: reply.etag ?? '', modified: reply.lastModified };
  },

  async page(name, { prefix, token, limit }, abortSignal) {
    const listing = service().getContainerClient(name).listBlobsByHierarchy('/', { prefix, abortSignal });
    const { value, done } = await listing.byPage({ continuationToken: token, maxPageSize: limit }).next();
    if (done) throw new SpringbokError('INTERNAL', 'The Azure SDK gave a listing without a page');
    return {
      objects: value.segment.blobItems.map(({ name: key, properties }) => {
        return { key, size: properties.contentLength ?? 0, etag: properties.etag, modified: properties.lastModified };
      }),
      prefixes: (value.segment.blobPrefixes ?? []).map((folder) => folder.name),
      nextToken: value.continuationToken,
    };
  },

  async open(name, key, ifMatch, { start, end }, abortSignal) {
    const options = { conditions: { ifMatch }, maxRetryRequests: 0, abortSignal };
    const blob = service().getContainerClient(name).getBlobClient(key);
    const reply = await blob.download(start, end - start, options);
    // An error that comes before the first read is reported by that read, and must not go unhandled meanwhile.
    const body = (reply.readableStreamBody as Readable).on('error', () => {});
    return { body, etag: reply.etag, contentRange: reply.contentRange };
  },

  async close() {
    current = undefined;
  },
});
