import { SpringbokError } from '../../kernel/index.ts';
import { displayLocation } from '../storage/index.ts';
import type { Entry } from '../storage/storage.ts';

/** Spark reads `_day=1` as a partition, though it hides other names that start so. */
const HIDDEN = /^(\.|_(?![^=]*=)|~\$)/;
const UNFINISHED_OR_SYSTEM =
  /(\.(tmp|crc|copying|_copying_|inprogress|crdownload)|~|_\$folder\$|:zone\.identifier)$|^(thumbs\.db|desktop\.ini)$/i;
const ACID_FOLDER = /^(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_|$)/;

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
  const refuse = (table: string): SpringbokError => {
    const message = `'${displayLocation(folder)}' is ${table}, which is not supported. Export it as plain Parquet`;
    return new SpringbokError('UNSUPPORTED', message);
  };
  if (folders.some(({ name }) => name === '_delta_log')) return refuse('a Delta Lake table');
  if (folders.some(({ name }) => name === '.hoodie')) return refuse('a Hudi table');
  const acid = folders.find(({ name }) => ACID_FOLDER.test(name));
  if (acid) return refuse(`a transactional (ACID) Hive table, as its folder ${acid.name} shows`);
  const metadata = folders.find(({ name }) => name === 'metadata');
  const described = metadata ? await list(metadata.location) : [];
  const isIceberg = described.some(({ name }) => /^(v\d+|\d{5}-[\w-]+)(\.gz)?\.metadata\.json(\.gz)?$/.test(name));
  return isIceberg ? refuse('an Iceberg table') : undefined;
}
