import type { Readable } from 'node:stream';
import type { SpringbokError } from '../../../base/errors.ts';
import type { ByteRange } from '../storage.ts';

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
  close(): void;
}
