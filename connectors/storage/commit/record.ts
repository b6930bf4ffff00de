import { cannotRead } from '../failures.ts';
import { isLocal } from '../locations.ts';
import type { FileInfo } from '../storage.ts';
import { isWriteId } from '../write-ids.ts';

export const RECORD_FORMAT = 2;

/** One commit of a folder's, as stored. Its paths are relative to that folder. */
export interface CommitRecord {
  readonly format: typeof RECORD_FORMAT;
  readonly write: string;
  /** The writes of the commits before it, the latest first. */
  readonly earlier: readonly string[];
  /** Each is staged under its last name. */
  readonly add: readonly string[];
  /** A file that has another version by now is someone else's, and stays. */
  readonly remove: ReadonlyArray<{ readonly path: string; readonly version?: string | undefined }>;
  /** The removed files are deleted even where the storage has a trash. */
  readonly purges?: boolean | undefined;
  /** The number of the latest commit, this one included, that did more than add files. 0 if none has. */
  readonly lastRewrite: number;
  /** The latest write, this one included, that also changed its table's definition in a catalog. */
  readonly definedBy?: string | undefined;
  /** The writes whose staging is abandoned. */
  readonly discard: readonly string[];
  /** In a write to several folders: this record counts only if that commit is of the same write. */
  readonly leader?: { readonly root: string; readonly number: number } | undefined;
  /** The folders whose records this one decides. They are finished before it is. */
  readonly followers?: readonly string[] | undefined;
}

const OWN_FILE = /(?:^|\/)(?<prefix>part-(?<start>\d{13})-[0-9a-f]{12})-[\w-]+(\.\w+)+$/;

/** No two writes give a file the same name, and names sort by the time of their write. */
export function filePrefixOf(writeId: string): string {
  return `part-${writeId.replace(/-.*-/, '-')}`;
}

export function isOwnFile(path: string): boolean {
  return OWN_FILE.test(path);
}

/** What the name of one of our files tells of the write that made it. */
export function writeOf(path: string): { readonly prefix: string; readonly start: number } | undefined {
  const { prefix, start } = OWN_FILE.exec(path)?.groups ?? {};
  return prefix === undefined ? undefined : { prefix, start: Number(start) };
}

/** Other programs use their names again. A local file stays the same when it is moved, or its mode is changed. */
export function versionOf({ location, identity }: FileInfo): string | undefined {
  if (isOwnFile(location)) return undefined;
  return isLocal(location) ? identity.split('-').slice(1, -1).join('-') : identity;
}

/** Differs for two listings if a file has come, gone or changed between them. */
export function versionsOf(groups: ReadonlyArray<{ readonly files: readonly FileInfo[] }>): string {
  return JSON.stringify(groups.flatMap(({ files }) => files.map((file) => [file.location, versionOf(file)])));
}

const isText = (value: unknown): value is string => typeof value === 'string';
const isListOf = <Item>(list: readonly Item[], check: (item: Item) => boolean): boolean =>
  Array.isArray(list) && list.every(check);
const staysInside = (path: string): boolean => isText(path) && !/(^|\/)\.\.?(\/|$)|^\/|^$|\0/.test(path);

function isValid({ write, earlier, add, remove, lastRewrite, discard, leader, followers = [] }: CommitRecord): boolean {
  return (
    isWriteId(write) &&
    Number.isInteger(lastRewrite) &&
    isListOf(earlier, isText) &&
    isListOf(add, (path) => staysInside(path) && isOwnFile(path)) &&
    isListOf(remove, (file) => staysInside(file?.path) && (isText(file.version) || isOwnFile(file.path))) &&
    isListOf(discard, isWriteId) &&
    isListOf(followers, isText) &&
    (leader === undefined || (isText(leader?.root) && Number.isInteger(leader.number) && followers.length === 0))
  );
}

export function parseRecord(bytes: Uint8Array, location: string, number: number): CommitRecord {
  let record: CommitRecord | undefined;
  try {
    record = JSON.parse(Buffer.from(bytes).toString());
  } catch {
    // The record is refused below.
  }
  // Format 1 had no trash, and does not say which earlier commits removed files.
  if (record && Number(record.format) === 1) record = { ...record, format: 2, purges: true, lastRewrite: number };
  if (record && record.format > RECORD_FORMAT) {
    const problem = `it has format ${Number(record.format)}, which needs a newer Springbok. This one knows format ${RECORD_FORMAT}`;
    throw cannotRead('UNSUPPORTED', location, problem);
  }
  if (record?.format === RECORD_FORMAT && isValid(record)) return record;
  throw cannotRead('BAD_DATA', location, 'this record of a commit is damaged');
}
