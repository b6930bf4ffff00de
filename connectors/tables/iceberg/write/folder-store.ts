import { gzipSync } from 'node:zlib';
import { hasCode, SpringbokError, stringifyExactJson, throwIfCancelled } from '../../../../base/index.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { OutcomeUnknown } from '../../../storage/commit/conflict.ts';
import { isLocal, storageFor, writerFor } from '../../../storage/index.ts';
import { lastPart } from '../../../storage/locations.ts';
import { cleanUpSignal } from '../../../storage/timeouts.ts';
import { readWholeFile } from '../../lake/named-files.ts';
import type { TablePlace } from '../../table-format.ts';
import { checkIsOutsideTables, checkMayChange } from '../../write/places.ts';
import { HINT_FILE, versionOfFile } from '../file-names.ts';
import { loadFromFolder } from '../find-metadata.ts';
import { type IcebergTable, type OpenTable, recordedRoot, type TableStore, type Update } from '../table.ts';
import { conflictOver } from './commit.ts';
import { definingUpdates, type IcebergDefinition } from './definition.ts';
import { blankMetadata, nextMetadata, withUpdates } from './updates.ts';

// A table that its folder alone describes, as in Iceberg's Hadoop catalog. Whoever creates the next numbered file commits.

/** False if another writer has created the file. It is not cancelled, as nobody would know whether it counts. */
async function createFile(location: string, bytes: Buffer, root: string, given: PlanContext): Promise<boolean> {
  throwIfCancelled(given.signal);
  const context = { ...given, signal: cleanUpSignal() };
  const isOwn = async (): Promise<boolean> => {
    const found = await (await storageFor(location)).stat(location, context);
    return found?.size === bytes.length && bytes.equals(await readWholeFile(found, context));
  };
  try {
    if (await (await writerFor(location)).put(location, bytes, 'create', context)) return true;
    // A request that was repeated finds its own file.
    return await isOwn().catch(isOwn);
  } catch (error) {
    throw hasCode(error, 'ACCESS_DENIED', 'NOT_FOUND') ? error : new OutcomeUnknown(root, error);
  }
}

/** Readers look past the hint, so it need not be written. */
async function writeHint(folder: string, version: number, given: PlanContext): Promise<void> {
  const [writer, context] = [await writerFor(folder), { ...given, signal: cleanUpSignal() }];
  // Hadoop keeps a checksum beside a local file.
  if (isLocal(folder)) await writer.removeFile(`${folder}/.${HINT_FILE}.crc`, context);
  await writer.put(`${folder}/${HINT_FILE}`, Buffer.from(String(version)), 'replace', context);
}

async function commitToFolder(base: IcebergTable, updates: readonly Update[], context: PlanContext): Promise<boolean> {
  const previous = base.origin && lastPart(base.origin);
  const metadata = nextMetadata(base, updates, previous && `${recordedRoot(base)}/metadata/${previous}`);
  const [folder, version] = [`${base.location}/metadata`, previous ? versionOfFile(previous) + 1 : 1];
  // Writers that contend must choose one name.
  const isPacked = base.metadata.properties['write.metadata.compression-codec']?.toLowerCase() === 'gzip';
  const text = Buffer.from(stringifyExactJson(metadata));
  const location = `${folder}/v${version}${isPacked ? '.gz' : ''}.metadata.json`;
  if (!(await createFile(location, isPacked ? gzipSync(text) : text, base.location, context))) return false;
  await writeHint(folder, version, context).catch(() => undefined);
  return true;
}

async function checkWritable({ name, location, origin }: IcebergTable, context: PlanContext): Promise<void> {
  await checkMayChange(location, context);
  if (!origin || lastPart(origin).startsWith('v')) return;
  const problem = `Cannot write to ${name} by its folder: a catalog keeps this Iceberg table, and would not learn of the commit`;
  throw new SpringbokError('UNSUPPORTED', `${problem}. Attach that catalog as a source`);
}

/** `confirm` throws a `Conflict` once the table's name has come to mean another. */
export async function openIcebergAt(
  place: TablePlace,
  confirm: () => Promise<void>,
  context: PlanContext,
): Promise<OpenTable> {
  const load: TableStore['load'] = (own) => loadFromFolder(place, own).finally(confirm);
  return { table: await load(context), store: { load, checkWritable, commit: commitToFolder } };
}

/** A table that comes to be with its first commit. */
export async function stageIcebergAt(
  place: TablePlace,
  defined: IcebergDefinition,
  context: PlanContext,
): Promise<OpenTable> {
  await checkMayChange(place.location, context);
  await checkIsOutsideTables(place.location, context);
  const recorded = isLocal(place.location) ? `file://${place.location}` : place.location;
  const blank = { ...place, metadata: blankMetadata(recorded), origin: '' };
  const table = withUpdates(blank, definingUpdates(defined, blank.metadata));
  const commit: TableStore['commit'] = async (base, updates, own) =>
    (await commitToFolder(base, updates, own)) || Promise.reject(conflictOver(table));
  return { table, store: { load: async () => table, checkWritable, commit } };
}
