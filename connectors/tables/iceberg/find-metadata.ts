import { fallBackTo, hasCode, mapBounded, maxOf } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { checkPermission, storageFor } from '../../storage/index.ts';
import type { Entry, StorageContext } from '../../storage/storage.ts';
import { fileOf, readWholeFile } from '../lake/named-files.ts';
import type { TablePlace } from '../table-format.ts';
import { HINT_FILE, METADATA_FILE, versionOfFile } from './file-names.ts';
import { readMetadata } from './metadata.ts';
import type { IcebergTable } from './table.ts';

const MAX_HINT_BYTES = 200;
const ENDINGS = ['.metadata.json', '.gz.metadata.json', '.metadata.json.gz'];

async function withMetadata(place: TablePlace, file: Entry, context: StorageContext): Promise<IcebergTable> {
  await checkPermission(file, context);
  return { ...place, metadata: await readMetadata(fileOf(file), context), origin: file.location };
}

/** A hint is written after its commit, so it may lag, be half written, or be gone for a moment. */
async function readHint(folder: string, context: StorageContext): Promise<string | undefined> {
  const hint = await (await storageFor(folder)).stat(`${folder}/${HINT_FILE}`, context);
  if (hint?.kind !== 'file' || hint.size > MAX_HINT_BYTES) return undefined;
  const text = (await readWholeFile(hint, context).catch(fallBackTo('', 'NOT_FOUND', 'BAD_DATA'))).toString().trim();
  return /^(\d+|v\d+|\d{5,}-[\w-]+)$/.test(text) ? text : undefined;
}

async function followHint(hint: string, folder: string, context: StorageContext): Promise<Entry | undefined> {
  const storage = await storageFor(folder);
  const find = async (stem: string): Promise<Entry | undefined> =>
    (await Promise.all(ENDINGS.map((ending) => storage.stat(`${folder}/${stem}${ending}`, context)))).find(
      (entry) => entry?.kind === 'file',
    );
  if (hint.includes('-')) return find(hint);
  let newest: Entry | undefined;
  for (let version = Number(hint.replace('v', '')); ; version++) {
    const next = await find(`v${version}`);
    if (!next) return newest;
    newest = next;
  }
}

async function loadNewest(place: TablePlace, context: StorageContext): Promise<IcebergTable> {
  const folder = `${place.location}/metadata`;
  const hint = await readHint(folder, context);
  const hinted = hint === undefined ? undefined : await followHint(hint, folder, context);
  if (hinted) return withMetadata(place, hinted, context);

  const entries = await (await storageFor(folder)).list(folder, context).catch(fallBackTo<Entry[]>([], 'NOT_FOUND'));
  const files = entries.filter(({ kind, name }) => kind === 'file' && METADATA_FILE.test(name));
  const highest = maxOf(files, ({ name }) => versionOfFile(name), -1);
  if (hint !== undefined && highest < Number.parseInt(hint.replace('v', ''), 10)) {
    const missing = `${folder}/${/^\d+$/.test(hint) ? 'v' : ''}${hint}.metadata.json`;
    throw cannotRead('NOT_FOUND', missing, `it does not exist, though the ${HINT_FILE} beside it names it`);
  }
  if (files.length === 0)
    throw cannotRead('NOT_FOUND', folder, `it holds no metadata file of the Iceberg table ${place.name}`);
  // A table that was dropped and made again in one folder counts its versions anew.
  const hasTwins = new Set(files.map(({ name }) => versionOfFile(name))).size < files.length;
  const latest = maxOf(files, ({ modified = 0 }) => modified);
  const candidates = files.filter(
    ({ name, modified }) => versionOfFile(name) === highest || (hasTwins && modified === latest),
  );
  const tables = await mapBounded(candidates, 4, (file) => withMetadata(place, file, context));
  return tables.reduce((newest, table) =>
    table.metadata['last-updated-ms'] > newest.metadata['last-updated-ms'] ? table : newest,
  );
}

/** The table in a folder at its newest commit: the one that the hint leads to, or else the newest metadata file. */
export function loadFromFolder(place: TablePlace, context: StorageContext): Promise<IcebergTable> {
  // A new local file seems to change once, as its writer removes its temporary name.
  return loadNewest(place, context).catch((error: unknown) =>
    hasCode(error, 'BAD_DATA') ? loadNewest(place, context) : Promise.reject(error),
  );
}
