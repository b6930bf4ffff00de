import * as v from 'valibot';
import { cannotRead } from '../failures.ts';
import { isLocal } from '../locations.ts';
import type { FileInfo } from '../storage.ts';
import { isWriteId } from '../write-ids.ts';

export const RECORD_FORMAT = 2;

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

const WriteId = v.pipe(v.string(), v.check(isWriteId));
const CommitNumber = v.pipe(v.number(), v.integer());
const InnerPath = v.pipe(
  v.string(),
  v.check((path) => !/(^|\/)\.\.?(\/|$)|^\/|^$|\0/.test(path)),
);

/** A file that has another version by now is someone else's, and stays. */
const Removal = v.pipe(
  v.object({ path: InnerPath, version: v.optional(v.string()) }),
  v.check(({ path, version }) => version !== undefined || isOwnFile(path)),
);

const StoredRecord = v.object({
  format: v.literal(RECORD_FORMAT),
  write: WriteId,
  /** The writes of the earlier commits, the latest first. */
  earlier: v.pipe(v.array(v.string()), v.readonly()),
  /** Each file is staged under the last part of its path. */
  add: v.pipe(v.array(v.pipe(InnerPath, v.check(isOwnFile))), v.readonly()),
  remove: v.pipe(v.array(Removal), v.readonly()),
  /** The removed files are deleted even where the storage has a trash. */
  purges: v.optional(v.boolean()),
  /** Folders that lose their last file stay, as a metastore lists them. */
  keepsFolders: v.optional(v.boolean()),
  /** The number of the latest commit, this one included, that did more than add files. 0 if none has. */
  lastRewrite: CommitNumber,
  /** The latest write, this one included, that also changed its table's definition in a catalog. */
  definedBy: v.optional(v.string()),
  /** The writes whose staging is abandoned. */
  discard: v.pipe(v.array(WriteId), v.readonly()),
  /** In a write to several folders: this record counts only if that commit is of the same write. */
  leader: v.optional(v.object({ root: v.string(), number: CommitNumber })),
  /** The folders whose records this one decides. Their commits are finished first. */
  followers: v.optional(v.pipe(v.array(v.string()), v.readonly())),
});

/** One commit of a folder's, as stored. Its paths are relative to that folder. */
export type CommitRecord = Readonly<v.InferOutput<typeof StoredRecord>>;

const Versioned = v.pipe(v.string(), v.parseJson(), v.looseObject({ format: v.number() }));

export function parseRecord(bytes: Uint8Array, location: string, number: number): CommitRecord {
  const read = v.safeParse(Versioned, Buffer.from(bytes).toString());
  const stored = read.success ? read.output : undefined;
  if (stored && stored.format > RECORD_FORMAT) {
    const problem = `it has format ${stored.format}, which needs a newer Springbok. This one knows format ${RECORD_FORMAT}`;
    throw cannotRead('UNSUPPORTED', location, problem);
  }
  // Format 1 had no trash, and does not say which earlier commits removed files.
  const record = stored?.format === 1 ? { ...stored, format: 2, purges: true, lastRewrite: number } : stored;
  if (v.is(StoredRecord, record) && !(record.leader && record.followers?.length)) return record;
  throw cannotRead('BAD_DATA', location, 'this record of a commit is damaged');
}
