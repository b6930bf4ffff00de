import { getOrCreate, SpringbokError } from '../../../base/index.ts';
import { displayLocation, isLocal, storageFor } from '../../storage/index.ts';
import type { Entry, StorageContext } from '../../storage/storage.ts';
import { TABLE_FORMATS, type TableFormat } from '../table-format.ts';

// In some tables a log decides which files count, so reading all would bring back deleted and replaced rows.

type Kind = Omit<TableFormat, 'load' | 'name'> & Partial<Pick<TableFormat, 'name'>>;
type List = (location: string) => Promise<readonly Entry[]>;

const HUDI: Kind = {
  description: 'a Hudi table',
  marker: '.hoodie',
  mayUse: (names) => names.every((name) => name.includes('=')),
};
const ACID_FOLDER = /^(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_|$)/;

const kinds = (): Kind[] => [...TABLE_FORMATS, HUDI];
const probesByView = new WeakMap<StorageContext, Map<string, Promise<boolean>>>();

/** The files in a folder belong to a table that its metadata describes. */
export class TrackedFolder extends SpringbokError {
  readonly root: string;
  /** The name of its table format, unless the table cannot be read. */
  readonly format: string | undefined;

  constructor(root: string, { name, description }: Pick<Kind, 'name' | 'description'>) {
    const shown = displayLocation(root);
    const advice = name
      ? `whose files cannot be read or written as plain ones: its metadata says which rows count. Read it whole, as in FROM '${shown}'`
      : 'which is not supported. Export it as plain Parquet';
    super(name ? 'INVALID_QUERY' : 'UNSUPPORTED', `'${shown}' is ${description}, ${advice}`);
    this.root = root;
    this.format = name;
  }
}

const holdsMarkerFile = async ({ markerFile }: Kind, marker: string, list: List): Promise<boolean> =>
  !markerFile || (await list(marker)).some(({ name }) => markerFile.test(name));

/** Set if a folder with these entries is such a table's. */
export async function refusalOf(
  folder: string,
  entries: readonly Entry[],
  list: List,
): Promise<TrackedFolder | undefined> {
  const folders = entries.filter(({ kind }) => kind === 'directory');
  for (const kind of kinds()) {
    const marker = folders.find(({ name }) => name === kind.marker);
    if (marker && (await holdsMarkerFile(kind, marker.location, list))) return new TrackedFolder(folder, kind);
  }
  const acid = folders.find(({ name }) => ACID_FOLDER.test(name));
  return (
    acid &&
    new TrackedFolder(folder, { description: `a transactional (ACID) Hive table, as its folder ${acid.name} shows` })
  );
}

async function isRootOf(kind: Kind, root: string, context: StorageContext): Promise<boolean> {
  const [storage, marker] = [await storageFor(root || '/'), `${root}/${kind.marker}`];
  const isMarked = kind.markerFile
    ? holdsMarkerFile(kind, marker, (location) => storage.list(location, context))
    : storage.stat(marker, context).then((entry) => entry?.kind === 'directory');
  // Whoever may read only a part of a table cannot look above it.
  return isMarked.catch(() => false);
}

/**
 * Set if a folder lies inside such a table's. Each look costs a request, so only the folders that a table would use are
 * suspected, unless `isThorough`.
 */
export async function refusalAbove(
  folder: string,
  context: StorageContext,
  isThorough = false,
): Promise<TrackedFolder | undefined> {
  const names = folder.replace(/\/+$/, '').split('/');
  // A table may list thousands of its partitions one by one.
  const probes = ('view' in context && probesByView.get(context)) || new Map<string, Promise<boolean>>();
  probesByView.set(context, probes);
  const suspects = names.flatMap((name, at) => {
    const below = names.slice(at + 1);
    if (at < (isLocal(folder) ? 0 : 2) || below.length === 0 || name.includes('=')) return [];
    const root = names.slice(0, at + 1).join('/');
    return kinds().flatMap((kind) => (kind.mayUse(below) || (isThorough && kind.name) ? [{ root, kind }] : []));
  });
  const found = await Promise.all(
    suspects.map(({ root, kind }) =>
      getOrCreate(probes, `${root}/${kind.marker}`, () => isRootOf(kind, root, context)),
    ),
  );
  const table = suspects[found.indexOf(true)];
  return table && new TrackedFolder(table.root || '/', table.kind);
}
