import type { Readable } from 'node:stream';
import { S3, type S3ClientConfig } from '@aws-sdk/client-s3';
import type { SpringbokError } from '../../../base/errors.ts';
import { getOrCreate } from '../../../base/index.ts';
import { rangeHeader } from '../bodies.ts';
import { cannotRead, codeForStatus, reasonOf } from '../failures.ts';
import { displayLocation, splitLocation } from '../locations.ts';
import type { Storage } from '../storage.ts';
import { CONNECT_TIMEOUT_MS } from '../timeouts.ts';
import { objectStorage } from './object-storage.ts';

const DEFAULT_REGION = 'us-east-1';
const BAD_CREDENTIALS = /^(InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken|InvalidTokenId)$/;

interface SdkError extends Error {
  readonly $metadata?: { readonly httpStatusCode?: number };
  readonly $response?: { readonly headers?: Readonly<Record<string, string>> };
}

/** The clients for one state of the `AWS_` variables. */
class Clients {
  readonly #byRegion = new Map<string, S3>();
  readonly #bucketRegions = new Map<string, string>();
  readonly #defaults = readDefaults();
  endpoint: string | undefined;

  /** The SDK's own redirects miss some replies to HEAD, and would repeat the detour on every request. */
  async call<Reply>(bucket: string, request: (client: S3) => Promise<Reply>): Promise<Reply> {
    const defaults = await this.#defaults;
    this.endpoint = defaults.endpoint;
    const region = this.#bucketRegions.get(bucket) ?? defaults.region;
    try {
      return await request(this.#clientIn(region));
    } catch (error) {
      const actual = (error as SdkError).$response?.headers?.['x-amz-bucket-region'];
      if (!actual || actual === region) throw error;
      this.#bucketRegions.set(bucket, actual);
      return request(this.#clientIn(actual));
    }
  }

  close(): void {
    for (const client of this.#byRegion.values()) client.destroy();
  }

  #clientIn(region: string): S3 {
    const forcePathStyle = this.endpoint !== undefined;
    return getOrCreate(this.#byRegion, region, () => newClient({ region, forcePathStyle }));
  }
}

const clientsBySettings = new Map<string, Clients>();

export function currentClients(): Clients {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const settings = JSON.stringify(Object.entries(process.env).filter(([name]) => name.startsWith('AWS_')));
  return getOrCreate(clientsBySettings, settings, () => new Clients());
}

function newClient(settings: S3ClientConfig): S3 {
  // The engine bounds its own reads. A queue for sockets would count against the time to connect.
  const agent = { maxSockets: Number.POSITIVE_INFINITY };
  const requestHandler = { connectionTimeout: CONNECT_TIMEOUT_MS, httpAgent: agent, httpsAgent: agent };
  // Not every server takes the SDK's own checksums, so uploads carry a Content-MD5 instead.
  const checksums = {
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  } as const;
  return new S3({ ...settings, requestHandler, ...checksums });
}

/** Only the SDK knows all the variables and profile entries that give the region and the endpoint. */
async function readDefaults(): Promise<{ region: string; endpoint: string | undefined }> {
  const region = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
  const { config } = newClient(region ? { region } : {});
  return {
    endpoint: await config.serviceConfiguredEndpoint?.(),
    region: region || (await config.region().catch(() => DEFAULT_REGION)),
  };
}

export function statusOf(error: unknown): number | undefined {
  return (error as SdkError).$metadata?.httpStatusCode;
}

export function explain(error: unknown, location: string): SpringbokError {
  const { name } = error as SdkError;
  const status = statusOf(error);
  const keys = 'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE';
  if (name === 'CredentialsProviderError') {
    const problem = `no usable AWS credentials were found (${reasonOf(error)})`;
    return cannotRead('ACCESS_DENIED', location, `${problem}. Set ${keys}`);
  }
  if (BAD_CREDENTIALS.test(name)) {
    return cannotRead('ACCESS_DENIED', location, `S3 rejected the credentials (${name}). Check ${keys}`);
  }
  if (name === 'NoSuchBucket') {
    return cannotRead('NOT_FOUND', location, `the bucket '${splitLocation(location).authority}' does not exist`);
  }
  if (status === 403) return cannotRead('ACCESS_DENIED', location, `S3 denied access (${name})`);
  const { endpoint } = currentClients();
  const server = endpoint ? `S3 at ${displayLocation(endpoint)}` : 'S3';
  if (status === undefined) return cannotRead('UNAVAILABLE', location, `cannot reach ${server}: ${reasonOf(error)}`);
  return cannotRead(codeForStatus(status), location, `${server} answered ${status}: ${reasonOf(error)}`);
}

export const storage: Storage = objectStorage({
  name: 's3',
  statusOf,
  explain,

  async head(Bucket, Key, abortSignal) {
    const reply = await currentClients().call(Bucket, (s3) => s3.headObject({ Bucket, Key }, { abortSignal }));
    return { key: Key, size: reply.ContentLength ?? 0, etag: reply.ETag ?? '', modified: reply.LastModified };
  },

  async page(Bucket, { prefix, token, limit }, abortSignal) {
    const input = { Bucket, Prefix: prefix, Delimiter: '/', ContinuationToken: token, MaxKeys: limit };
    const reply = await currentClients().call(Bucket, (s3) => s3.listObjectsV2(input, { abortSignal }));
    if (reply.IsTruncated && !reply.NextContinuationToken) throw new Error('it cannot continue a listing');
    return {
      objects: (reply.Contents ?? []).map(({ Key = '', Size = 0, ETag = '', LastModified }) => {
        return { key: Key, size: Size, etag: ETag, modified: LastModified };
      }),
      prefixes: (reply.CommonPrefixes ?? []).flatMap(({ Prefix }) => Prefix ?? []),
      nextToken: reply.NextContinuationToken,
    };
  },

  async open(Bucket, Key, IfMatch, range, abortSignal) {
    const input = { Bucket, Key, IfMatch, Range: rangeHeader(range) };
    const reply = await currentClients().call(Bucket, (s3) => s3.getObject(input, { abortSignal }));
    return { body: reply.Body as Readable, etag: reply.ETag, contentRange: reply.ContentRange };
  },

  async close() {
    for (const clients of clientsBySettings.values()) clients.close();
    clientsBySettings.clear();
  },
});
