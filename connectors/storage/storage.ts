import type { ScanMetrics } from './scan-metrics.ts';

/** One version of a file, as plain JSON. */
export interface FileInfo {
  /**
   * An absolute local path, or `scheme://authority/path` with the path as the storage spells it, not percent-encoded.
   * Only `http(s)` locations are true URLs.
   */
  readonly location: string;
  readonly size: number;
  /** Changes whenever the content may have: a file id or ETag, with the length and the time of modification. */
  readonly identity: string;
  /** Set for a file in a zip archive, whose location is the archive's and then its own path. */
  readonly member?: Member | undefined;
  /** Set by a reader that stops at `size`, and does not mind if more is appended to a local file, as to a log. */
  readonly mayGrow?: boolean | undefined;
}

/** Where and how an archive holds a file. */
export interface Member {
  readonly archive: FileInfo;
  /** Of the file's local header. */
  readonly offset: number;
  readonly packedBytes: number;
  /** The number of its compression method, or why no method will do. */
  readonly method: number | 'encrypted' | 'link';
  readonly crc: number;
}

export interface Entry extends FileInfo {
  readonly kind: 'file' | 'directory';
  /** The last part of the path. */
  readonly name: string;
  /** Milliseconds since 1970, where the storage knows it. */
  readonly modified?: number | undefined;
}

/** From `start` up to but not including `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

export interface Block extends ByteRange {
  /** As `ip:transferPort`. */
  readonly dataNodes: readonly string[];
}

/** All that the process itself may do, as for the operator and the embedded engine. */
export const UNRESTRICTED = 'unrestricted';

/** What a piece of work may read and write, as plain JSON. */
export type Access = ClientAccess | typeof UNRESTRICTED;

/** The places that a server opens to a client. */
export interface ClientAccess {
  /** Absolute paths and URLs, each with all that is below it. */
  readonly allow: readonly string[];
  /** The allowed places that may be written too, and the URLs of the databases that may be. By default, none. */
  readonly allowWrite?: readonly string[] | undefined;
  /** Local folders that one statement may read and write wherever they lie, as for its session's temporary tables. */
  readonly own?: readonly string[] | undefined;
  /** Absolute paths that stay closed even below an allowed one: the server's secrets, caches and spilled rows. */
  readonly deny: readonly string[];
  /** Who has logged in. HDFS is read and written under this name. */
  readonly user?: string | undefined;
}

export interface StorageContext {
  readonly signal: AbortSignal;
  /** `read` counts its bytes here, under the storage's name. */
  readonly metrics: ScanMetrics;
  /** The DataNode beside this daemon, as `host:transferPort`. `auto` is whichever is on this host. */
  readonly dataNode?: string | undefined;
  /**
   * Room that `read` may use for one chunk after another. The caller is done with a chunk before taking the next,
   * and relies on none until `confirm` has passed.
   */
  readonly room?: Buffer | undefined;
  readonly access: Access;
  /** Where there is a file cache: the path of a file's cached copy. */
  fetchWhole?(file: FileInfo): Promise<string>;
}

export interface CommitContext extends StorageContext {
  /** The local folder in which running queries pin what they read. Without one, commits keep no files for queries. */
  readonly pinDirectory?: string | undefined;
  /** The id under which the statement has claimed its turn, if it has. */
  readonly turn?: string | undefined;
}

/** Where files live. Every failure is a `SpringbokError` that names the location and holds no credential. */
export interface Storage {
  readonly name: string;
  /** Undefined if nothing is there. On an object store, a prefix with objects under it is a directory. */
  stat(location: string, context: StorageContext): Promise<Entry | undefined>;
  /** A directory's own entries, all pages of them, hidden ones included, in any order. */
  list(location: string, context: StorageContext): Promise<Entry[]>;
  /**
   * Exactly the bytes of the range, of exactly this version of the file, or else an error, at the latest at the end or
   * from `confirm`.
   */
  read(file: FileInfo, range: ByteRange, context: StorageContext): AsyncIterable<Uint8Array>;
  /** For storage whose reads into a context's `room` may give another version: throws if the file has changed by now. */
  confirm?(file: FileInfo, context: StorageContext): Promise<void>;
  /** For storage with locality: the file's blocks in order. */
  locate?(file: FileInfo, context: StorageContext): Promise<Block[]>;
  /** For storage that knows users: throws unless the user may read the file now. A cached copy proves nothing. */
  checkPermission?(file: FileInfo, context: StorageContext): Promise<void>;
  /** Closes pooled connections. The storage may be used again afterwards. */
  close?(): Promise<void>;
}
