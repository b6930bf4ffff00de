import type { Entry } from '../../storage/storage.ts';

/** Spark reads `_day=1` as a partition, though it hides other names that start so. */
const HIDDEN = /^(\.|_(?![^=]*=)|~\$)/;
const UNFINISHED_OR_SYSTEM =
  /(\.(tmp|crc|copying|_copying_|inprogress|crdownload)|~|_\$folder\$|:zone\.identifier)$|^(thumbs\.db|desktop\.ini)$/i;

/** Whether this is what jobs, editors and copying leave beside a table's data. */
export function isLeftover(name: string, kind: Entry['kind']): boolean {
  if (kind === 'directory' && /^[^.][^=]*=/.test(name)) return false;
  return HIDDEN.test(name) || UNFINISHED_OR_SYSTEM.test(name);
}
