import { getOrCreate, groupBy } from '../../../base/index.ts';
import { CONTENT, type ManifestEntry, valueById, wholeFileOf } from './manifests.ts';
import { isUnpartitioned } from './partitioning.ts';

/** The id of the column `file_path` in a position delete file. */
const PATH_FIELD = 2147483546;

interface PathBounds {
  readonly low: Buffer | undefined;
  readonly high: Buffer | undefined;
}

const pathBounds = new WeakMap<ManifestEntry, PathBounds>();

export const isVector = ({ file }: ManifestEntry): boolean => file.file_format.toLowerCase() === 'puffin';

function pathBoundsOf(entry: ManifestEntry): PathBounds {
  return getOrCreate(pathBounds, entry, () => {
    const { lower_bounds: lows, upper_bounds: highs } = wholeFileOf(entry);
    return { low: valueById(lows, PATH_FIELD), high: valueById(highs, PATH_FIELD) };
  });
}

/** The one data file that a file of positions is about, if its metadata tells. */
export function targetOf(entry: ManifestEntry): string | undefined {
  if (entry.file.referenced_data_file) return entry.file.referenced_data_file;
  const { low, high } = pathBoundsOf(entry);
  return low && high?.equals(low) ? low.toString() : undefined;
}

function mayName(deletes: ManifestEntry, path: Buffer): boolean {
  const { low, high } = pathBoundsOf(deletes);
  return !low || !high || (low.compare(path) <= 0 && path.compare(high) <= 0);
}

/** Finds the delete files that apply to data files, by the rules of Iceberg's scan planning. */
export class DeleteIndex {
  readonly #byTarget: ReadonlyMap<string | undefined, readonly ManifestEntry[]>;
  readonly #byPartition: ReadonlyMap<string, readonly ManifestEntry[]>;
  readonly #ofKeys: readonly ManifestEntry[];

  constructor(deletes: readonly ManifestEntry[]) {
    this.#byTarget = groupBy(
      deletes.filter(({ file }) => file.content === CONTENT.positions),
      targetOf,
    );
    this.#byPartition = groupBy(this.#byTarget.get(undefined) ?? [], ({ partition }) => partition.key);
    this.#ofKeys = deletes.filter(({ file }) => file.content === CONTENT.keys);
  }

  positionDeletesOf({ file, partition, sequence }: ManifestEntry): ManifestEntry[] {
    if (this.#byTarget.size === 0) return [];
    const shared = this.#byPartition
      .get(partition.key)
      ?.filter((deletes) => mayName(deletes, Buffer.from(file.file_path)));
    const all = [...(this.#byTarget.get(file.file_path) ?? []), ...(shared ?? [])].filter(
      (deletes) => sequence <= deletes.sequence,
    );
    // A vector holds all that earlier files of positions did.
    return all.some(isVector) ? all.filter(isVector) : all;
  }

  /** The equality delete files that apply to any of these data files. */
  keyDeletesOf(files: readonly ManifestEntry[]): ManifestEntry[] {
    if (this.#ofKeys.length === 0) return [];
    const oldest = new Map<string, number>();
    for (const { partition, sequence } of files) {
      for (const key of [partition.key, '']) oldest.set(key, Math.min(sequence, oldest.get(key) ?? Infinity));
    }
    return this.#ofKeys.filter(
      ({ partition, sequence }) =>
        (oldest.get(isUnpartitioned(partition.spec) ? '' : partition.key) ?? Infinity) < sequence,
    );
  }
}
