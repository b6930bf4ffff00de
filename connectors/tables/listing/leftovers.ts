import { SpringbokError } from '../../../base/index.ts';
import { displayLocation, storageFor } from '../../storage/index.ts';
import type { Entry, StorageContext } from '../../storage/storage.ts';

/** Spark reads `_day=1` as a partition, though it hides other names that start so. */
const HIDDEN = /^(\.|_(?![^=]*=)|~\$)/;
const UNFINISHED_OR_SYSTEM =
  /(\.(tmp|crc|copying|_copying_|inprogress|crdownload)|~|_\$folder\$|:zone\.identifier)$|^(thumbs\.db|desktop\.ini)$/i;
const LOG_FOLDERS = [
  ['_delta_log', 'a Delta Lake table'],
  ['.hoodie', 'a Hudi table'],
] as const;
const ACID_FOLDER = /^(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_|$)/;

const refusalsByView = new WeakMap<StorageContext, Map<string, Promise<SpringbokError | undefined>>>();

/** Whether this is what jobs, editors and copying leave beside a table's data. */
export function isLeftover(name: string, kind: Entry['kind']): boolean {
  if (kind === 'directory' && /^[^.][^=]*=/.test(name)) return false;
  return HIDDEN.test(name) || UNFINISHED_OR_SYSTEM.test(name);
}

/** In these tables a log decides which files count, so reading all would bring back deleted and replaced rows. */
export async function refusalOf(
  folder: string,
  entries: readonly Entry[],
  list: (location: string) => Promise<readonly Entry[]>,
): Promise<SpringbokError | undefined> {
  const folders = entries.filter(({ kind }) => kind === 'directory');
  const refuse = (table: string): SpringbokError => unsupportedTable(folder, table);
  const logged = LOG_FOLDERS.find(([log]) => folders.some(({ name }) => name === log));
  if (logged) return refuse(logged[1]);
  const acid = folders.find(({ name }) => ACID_FOLDER.test(name));
  if (acid) return refuse(`a transactional (ACID) Hive table, as its folder ${acid.name} shows`);
  const metadata = folders.find(({ name }) => name === 'metadata');
  const described = metadata ? await list(metadata.location) : [];
  const isIceberg = described.some(({ name }) => /^(v\d+|\d{5}-[\w-]+)(\.gz)?\.metadata\.json(\.gz)?$/.test(name));
  return isIceberg ? refuse('an Iceberg table') : undefined;
}

/** As `refusalOf`, for a partition that is read on its own, whose table's log lies above it. */
export async function refusalAbove(base: Entry, context: StorageContext): Promise<SpringbokError | undefined> {
  const names = base.location.replace(/\/$/, '').split('/');
  const depth = names.findLastIndex((name) => !name.includes('=')) + 1;
  if (base.kind === 'file' || depth === names.length) return undefined;
  const root = names.slice(0, depth).join('/');
  // A table may list thousands of its partitions one by one.
  const known = ('view' in context && refusalsByView.get(context)) || new Map();
  refusalsByView.set(context, known);
  if (!known.has(root)) known.set(root, refusalAt(root, context));
  return known.get(root);
}

async function refusalAt(root: string, context: StorageContext): Promise<SpringbokError | undefined> {
  const storage = await storageFor(root);
  // Whoever may read only this partition cannot look above it.
  const logs = await Promise.all(
    LOG_FOLDERS.map(([log]) => storage.stat(`${root}/${log}`, context).catch(() => undefined)),
  );
  const logged = LOG_FOLDERS.find((_, index) => logs[index]);
  return logged && unsupportedTable(root, logged[1]);
}

function unsupportedTable(folder: string, table: string): SpringbokError {
  const message = `'${displayLocation(folder)}' is ${table}, which is not supported. Export it as plain Parquet`;
  return new SpringbokError('UNSUPPORTED', message);
}
