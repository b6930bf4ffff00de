import { stat } from 'node:fs/promises';
import { mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { extensionOf, formatOfExtension } from '../../formats/extensions.ts';
import { findFormat } from '../../formats/index.ts';
import { Conflict } from '../../storage/commit/conflict.ts';
import { cannotWrite } from '../../storage/failures.ts';
import { storageFor, writerFor } from '../../storage/index.ts';
import { displayLocation, parentLocation } from '../../storage/locations.ts';
import type { Entry, FileInfo } from '../../storage/storage.ts';
import { isAbandonedTemporary } from '../../storage/write-ids.ts';
import { formatOfContent, isDocument, isJobFile, roleOf } from '../declared/data-files.ts';
import { type ListedFile, listTableFolder } from '../listing/listing.ts';
import type { TableWrite, Tell } from '../table-write.ts';
import { whileAppending } from './append-lock.ts';
import { fileDestination, type RowEncoding } from './destination.ts';
import { type AddedRows, beginFolderWrite } from './folder-write.ts';
import { describeKept, type PartitionFiles } from './partition-files.ts';
import { partitionFolder } from './partition-keys.ts';
import { checkIsOutsideTables, checkMayChange, folderAt } from './places.ts';

export type WriteMode = 'create' | 'overwrite' | 'append';

/** A path to write, and what is there now. */
export interface PathTarget {
  readonly location: string;
  readonly existing: Entry | undefined;
}

export interface PathWriteRequest extends RowEncoding {
  /** The name of a file format. */
  readonly format: string;
  readonly mode: WriteMode;
  readonly isFolder: boolean;
  readonly partitionBy: readonly string[];
  /** Replaced files do not go to the trash. */
  readonly purges: boolean;
}

/** Throws unless the statement may write there. */
export async function findPathTarget(typed: string, context: PlanContext): Promise<PathTarget> {
  const location = folderAt(typed, context);
  const existing = await checkMayChange(location, context);
  await checkIsOutsideTables(location, context);
  return { location, existing };
}

export async function beginPathWrite(
  { location, existing }: PathTarget,
  request: PathWriteRequest,
  context: PlanContext,
  tell: Tell,
): Promise<TableWrite> {
  if (request.isFolder) return beginFolderCopy(location, request, context, tell);
  if (existing && request.mode === 'create') throw alreadyExists(location);
  await removeAbandoned(parentLocation(location), context).catch(() => undefined);
  const path = context.scratchPath();
  return {
    destinationOf: async (columns) => fileDestination(request, columns, path),
    commit: () => publish(path, location, request.mode === 'overwrite', context),
    abort: (error) => Promise.reject(error),
  };
}

/**
 * For a workbook, which the coordinator encodes. `write` fills a scratch file, and to append is given the version that
 * its file will replace.
 */
export async function writeWholeFile<Result>(
  location: string,
  mode: WriteMode,
  context: PlanContext,
  write: (path: string, earlier: FileInfo | undefined) => Promise<Result>,
): Promise<Result> {
  const [storage, path] = [await storageFor(location), context.scratchPath()];
  await removeAbandoned(parentLocation(location), context).catch(() => undefined);
  async function writeAndPublish(): Promise<Result> {
    const earlier = mode === 'append' ? await storage.stat(location, context) : undefined;
    const result = await write(path, earlier);
    if (earlier && (await storage.stat(location, context))?.identity !== earlier.identity) {
      throw new Conflict(`'${displayLocation(location)}' was replaced while a sheet was added to it`);
    }
    await publish(path, location, earlier !== undefined || mode === 'overwrite', context);
    return result;
  }
  return mode === 'append' ? whileAppending(location, context, writeAndPublish) : writeAndPublish();
}

async function publish(path: string, location: string, replaces: boolean, context: PlanContext): Promise<void> {
  const [writer, content] = [await writerFor(location), { path, size: (await stat(path)).size }];
  if (!(await writer.put(location, content, replaces ? 'replace' : 'create', context))) throw alreadyExists(location);
}

function alreadyExists(location: string): Error {
  return cannotWrite('INVALID_QUERY', location, 'it already exists. Add (OVERWRITE) to replace it');
}

/** What a killed COPY left beside its file. */
async function removeAbandoned(folder: string, context: PlanContext): Promise<void> {
  const [storage, writer] = [await storageFor(folder), await writerFor(folder)];
  if (storage.name === 's3') return;
  for (const { name, location } of await storage.list(folder, context)) {
    if (isAbandonedTemporary(name)) await writer.removeFile(location, context);
  }
}

/** Whether OVERWRITE replaces a file. The folder declares no format, so a name counts for more than it does in a table. */
async function isReplaced(
  { file, name, shown }: ListedFile,
  root: string,
  { format }: PathWriteRequest,
  context: PlanContext,
): Promise<boolean> {
  if (isJobFile(name)) return true;
  if (!findFormat(format)?.text)
    return formatOfExtension(name) === format || (await roleOf(file, format, context)) === 'data';
  const extension = extensionOf(name);
  if (extension !== 'txt' && /^[a-z]+$/.test(extension)) return formatOfExtension(name) === format;
  if (isDocument(name) || (await formatOfContent(file, context)) !== format) return false;
  const problem = `'${shown}' would be read with the new files, and OVERWRITE cannot tell that it is old data`;
  throw cannotWrite('INVALID_QUERY', root, `${problem}. Move it or delete it first`);
}

async function oldFiles(
  root: string,
  options: PathWriteRequest,
  context: PlanContext,
): Promise<{ replaced: ListedFile[]; kept: ListedFile[] }> {
  const listed = (await listTableFolder(root, context)) ?? [];
  if (options.mode === 'create' && listed.length > 0) {
    const advice = 'Add (OVERWRITE) to replace them, or (APPEND) to add to them';
    throw cannotWrite('INVALID_QUERY', root, `it already holds files. ${advice}`);
  }
  // A slip of the path must not cost a whole tree.
  const stranger = listed.find(({ folders }) => folders.some((name) => !name.includes('=')));
  if (stranger) {
    const problem = `OVERWRITE replaces a table's files, and '${stranger.shown}' is in a folder that is no partition`;
    throw cannotWrite('INVALID_QUERY', root, problem);
  }
  const isData = await mapBounded(listed, 16, (file) => isReplaced(file, root, options, context));
  return { replaced: listed.filter((_, index) => isData[index]), kept: listed.filter((_, index) => !isData[index]) };
}

async function beginFolderCopy(
  root: string,
  request: PathWriteRequest,
  context: PlanContext,
  tell: Tell,
): Promise<TableWrite> {
  const { mode, purges, partitionBy } = request;
  let kept: ListedFile[] = [];
  const listReplaced = async (): Promise<PartitionFiles[]> => {
    const old = await oldFiles(root, request, context);
    kept = old.kept;
    return [{ values: [], root, files: old.replaced.map(({ file }) => file) }];
  };
  const rows: AddedRows = {
    ...request,
    keepsEmptyFile: mode !== 'append',
    placeOf: (values) => ({ root, folder: partitionFolder(partitionBy, values) }),
  };
  const change = { root, purges, listReplaced: mode === 'append' ? undefined : listReplaced };
  const write = await beginFolderWrite(change, rows, context, tell);
  return {
    ...write,
    async commit(files) {
      await write.commit(files);
      if (kept.length > 0) tell(describeKept(kept.map(({ shown }) => shown)));
    },
  };
}
