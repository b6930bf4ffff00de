import { stat } from 'node:fs/promises';
import { invalid, mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { extensionOf, formatOfExtension } from '../../../connectors/formats/extensions.ts';
import { Conflict } from '../../../connectors/storage/commit/conflict.ts';
import { cannotWrite } from '../../../connectors/storage/failures.ts';
import { displayLocation, storageFor, writerFor } from '../../../connectors/storage/index.ts';
import { parentLocation } from '../../../connectors/storage/locations.ts';
import { isAbandonedTemporary } from '../../../connectors/storage/write-ids.ts';
import { formatOfContent, isDocument, isJobFile, roleOf } from '../../../connectors/tables/declared/data-files.ts';
import { type ListedFile, listTableFolder } from '../../../connectors/tables/listing/listing.ts';
import type { PathValue } from '../../../connectors/tables/partition-values.ts';
import type { Selected } from '../../planner/plan-query.ts';
import type { Copy } from '../../sql/parser/statement.ts';
import type { StatementContext } from '../context.ts';
import { whileAppending } from './append-lock.ts';
import { findColumn } from './assign-columns.ts';
import { type CopyOptions, readCopyOptions, type WorkbookOptions } from './copy-options.ts';
import { kernelOptions } from './encodings.ts';
import { exactCast } from './exact-cast.ts';
import { writeFolder } from './folder-write.ts';
import { describeKept, type Holding } from './holdings.ts';
import { partitionFolder } from './partition-keys.ts';
import { checkMayChange, folderAt } from './places.ts';
import { type Layout, stageQuery, unplanned, type Written, writeQuery } from './stage-query.ts';
import { storedTypeOf } from './stored-type.ts';

function alreadyExists(location: string): Error {
  return cannotWrite('INVALID_QUERY', location, 'it already exists. Add (OVERWRITE) to replace it');
}

function layoutOf({ format, partitionBy }: CopyOptions): Layout {
  const asStored = (column: Selected): Selected => {
    const stored = { name: column.name, type: storedTypeOf(column) };
    return { ...stored, sql: exactCast(column, stored) };
  };
  return (columns) => {
    const twice = columns.find(
      ({ name }, index) => columns.findIndex((other) => other.name.toLowerCase() === name.toLowerCase()) < index,
    );
    if (twice) invalid(`The query has two columns named '${twice.name}'. Rename one with AS`);
    const keys = partitionBy.map(
      (name) => findColumn(columns, name) ?? invalid(`PARTITION_BY names '${name}', and the query has no such column`),
    );
    if (new Set(keys).size < keys.length) invalid('PARTITION_BY names a column twice');
    const stored = columns.filter((column) => !keys.includes(column));
    if (stored.length === 0) invalid('PARTITION_BY must leave at least one column for the files');
    return { keys, stored: format === 'parquet' ? stored.map(asStored) : stored };
  };
}

/** What a killed COPY left beside its file. */
async function removeAbandoned(folder: string, context: PlanContext): Promise<void> {
  const [storage, writer] = [await storageFor(folder), await writerFor(folder)];
  if (storage.name === 's3') return;
  for (const { name, location } of await storage.list(folder, context)) {
    if (isAbandonedTemporary(name)) await writer.removeFile(location, context);
  }
}

async function copyToFile(
  query: string,
  location: string,
  options: CopyOptions,
  statement: StatementContext,
  context: PlanContext,
): Promise<Written> {
  const { encoding, mode } = options;
  const layout = layoutOf(options);
  const select = (columns: readonly Selected[]): string[] => encoding.select(layout(columns).stored);
  const writer = await writerFor(location);
  await removeAbandoned(parentLocation(location), context).catch(() => undefined);
  const path = context.scratchPath();
  const written = await writeQuery(query, statement, async (columns) => {
    select(unplanned(columns));
    const sink = { kind: 'file', path, encoding: kernelOptions(encoding, layout(unplanned(columns)).stored) } as const;
    return { select, writers: 'coordinator', sinkOf: () => sink };
  });
  const content = { path, size: (await stat(path)).size };
  if (await writer.put(location, content, mode === 'overwrite' ? 'replace' : 'create', context)) return written;
  throw alreadyExists(location);
}

async function copyToWorkbook(
  query: string,
  location: string,
  { mode, sheet }: WorkbookOptions,
  statement: StatementContext,
  context: PlanContext,
): Promise<Written> {
  const { writeWorkbook } = await import('./copy-workbook.ts');
  const [storage, writer] = [await storageFor(location), await writerFor(location)];
  await removeAbandoned(parentLocation(location), context).catch(() => undefined);
  async function write(): Promise<Written> {
    const earlier = mode === 'append' ? await storage.stat(location, context) : undefined;
    const { content, profile } = await writeWorkbook(query, sheet, earlier, statement, context);
    if (earlier && (await storage.stat(location, context))?.identity !== earlier.identity) {
      throw new Conflict(`'${displayLocation(location)}' was replaced while a sheet was added to it`);
    }
    if (await writer.put(location, content, earlier || mode === 'overwrite' ? 'replace' : 'create', context))
      return { profile, files: [] };
    throw alreadyExists(location);
  }
  return mode === 'append' ? whileAppending(location, context, write) : write();
}

/** Whether OVERWRITE replaces a file. The folder declares no format, so a name counts for more than it does in a table. */
async function isReplaced(
  { file, name, shown }: ListedFile,
  root: string,
  { format }: CopyOptions,
  context: PlanContext,
): Promise<boolean> {
  if (isJobFile(name)) return true;
  const extension = extensionOf(name);
  if (format === 'parquet' || (extension !== 'txt' && /^[a-z]+$/.test(extension)))
    return (
      formatOfExtension(name) === format || (format === 'parquet' && (await roleOf(file, format, context)) === 'data')
    );
  if (isDocument(name) || (await formatOfContent(file, context)) !== format) return false;
  const problem = `'${shown}' would be read with the new files, and OVERWRITE cannot tell that it is old data`;
  throw cannotWrite('INVALID_QUERY', root, `${problem}. Move it or delete it first`);
}

async function oldFiles(
  root: string,
  options: CopyOptions,
  context: PlanContext,
): Promise<{ replaced: ListedFile[]; kept: ListedFile[] }> {
  const listed = (await listTableFolder(root, context)) ?? [];
  if (options.mode === 'create' && listed.length > 0)
    throw cannotWrite(
      'INVALID_QUERY',
      root,
      'it already holds files. Add (OVERWRITE) to replace them, or (APPEND) to add to them',
    );
  // A slip of the path must not cost a whole tree.
  const stranger = listed.find(({ folders }) => folders.some((name) => !name.includes('=')));
  if (stranger)
    throw cannotWrite(
      'INVALID_QUERY',
      root,
      `OVERWRITE replaces a table's files, and '${stranger.shown}' is in a folder that is no partition`,
    );
  const isData = await mapBounded(listed, 16, (file) => isReplaced(file, root, options, context));
  return { replaced: listed.filter((_, index) => isData[index]), kept: listed.filter((_, index) => !isData[index]) };
}

async function copyToFolder(
  query: string,
  root: string,
  options: CopyOptions,
  statement: StatementContext,
  context: PlanContext,
): Promise<Written> {
  const { encoding, mode, partitionBy } = options;
  const staging = { encoding, layout: layoutOf(options), root, otherRoots: {}, keepsEmptyFile: mode !== 'append' };
  let kept: ListedFile[] = [];
  const list = async (): Promise<Holding[]> => {
    const old = await oldFiles(root, options, context);
    kept = old.kept;
    return [{ values: [], root, files: old.replaced.map(({ file }) => file) }];
  };
  const plan = {
    root,
    purges: options.purges,
    otherRoots: [],
    stage: (write: string) => stageQuery(query, { ...staging, write }, statement, context),
    placeOf: (values: readonly PathValue[]) => ({ root, folder: partitionFolder(partitionBy, values) }),
    replacing: mode === 'append' ? undefined : { list, replaces: () => true },
  };
  const written = await writeFolder(plan, context, statement.executor.tell);
  if (kept.length > 0) statement.executor.tell(describeKept(kept.map(({ shown }) => shown)));
  return written;
}

export async function runCopy(copy: Copy, statement: StatementContext, context: PlanContext): Promise<Written> {
  const location = folderAt(copy.target, context);
  const existing = await checkMayChange(location, context);
  const options = readCopyOptions(copy, existing?.kind);
  if (options.format === 'xlsx') {
    if (!existing || options.mode !== 'create')
      return copyToWorkbook(copy.query, location, options, statement, context);
    throw cannotWrite(
      'INVALID_QUERY',
      location,
      'it already exists. Add (OVERWRITE) to replace it, or (APPEND) to add a sheet',
    );
  }
  if (options.isFolder) return copyToFolder(copy.query, location, options, statement, context);
  if (existing && options.mode === 'create') throw alreadyExists(location);
  return copyToFile(copy.query, location, options, statement, context);
}
