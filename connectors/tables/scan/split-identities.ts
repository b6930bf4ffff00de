import { hash } from 'node:crypto';
import { type Column, foldName, getOrCreate } from '../../../base/index.ts';
import type { Split, SplitIdentity } from '../../contracts/connector.ts';
import type { FilePiece, MergedSchema } from '../../formats/format.ts';
import type { DataFile, TableSnapshot } from '../table-snapshot.ts';

const digestOf = (value: unknown): string => hash('sha256', JSON.stringify([value]), 'base64url').slice(0, 22);

const digests = new WeakMap<object, string>();

/** Profiles and layouts outlive a query, and may be large. */
function rememberedDigestOf(value: unknown): string {
  return value instanceof Object ? getOrCreate(digests, value, () => digestOf(value)) : digestOf(value);
}

/** How a column is made of a file's inputs, and the values that it takes from the file's path. */
interface Recipe {
  readonly digest: string;
  readonly pathColumns: readonly string[];
}

/**
 * Names splits by all that decides their values. A format knows nothing but the file, its profile and the layout,
 * and a column is the snapshot's SQL over what the format gives.
 */
export class SplitIdentities<File extends DataFile> {
  readonly #snapshot: TableSnapshot<File>;
  readonly #columns: readonly Column[];
  readonly #recipesByReader = new Map<number, readonly Recipe[]>();

  constructor(snapshot: TableSnapshot<File>, columns: readonly Column[]) {
    this.#snapshot = snapshot;
    this.#columns = columns;
  }

  /** For each of a file's pieces. `reader` is the same for files that are read alike. */
  of(file: File, reader: number, pieces: readonly FilePiece<unknown>[], storage: string): SplitIdentity[] {
    const { layout, writerZone }: MergedSchema<unknown> = file.schema;
    const version = [
      file.formatName,
      file.file,
      file.deletes,
      writerZone,
      ...[file.profile, layout].map(rememberedDigestOf),
    ];
    const prefix = digestOf(version);
    const columns = getOrCreate(this.#recipesByReader, reader, () => this.#recipesOf(file)).map(
      ({ digest, pathColumns }) =>
        pathColumns.length > 0
          ? digestOf([digest, pathColumns.map((name) => this.#snapshot.pathValue(file, name))])
          : digest,
    );
    return pieces.map(({ range, label }) => ({
      storage,
      rows: `${prefix} ${range.start}-${range.end} ${label}`,
      columns,
    }));
  }

  #recipesOf(file: File): Recipe[] {
    const stored = new Map(file.schema.columns.map((column) => [foldName(column.name), column]));
    return this.#columns.map((column) => {
      const pathColumns: string[] = [];
      const sql = this.#snapshot.columnSql(column, stored.get(foldName(column.name)), file, {
        stored: ({ name, type }) => JSON.stringify(['stored', name, type]),
        position: () => 'position',
        fromPath: ({ name, type }) => JSON.stringify(['path', pathColumns.push(name), type]),
      });
      return { digest: digestOf([sql, column.type]), pathColumns };
    });
  }
}

/** Splits whose columns after the first `width` are the keys by which `sets` delete some of their rows. */
export function withKeyDeletes<Part>(splits: readonly Split<Part>[], width: number, sets: unknown): Split<Part>[] {
  const deletes = digestOf(sets);
  return splits.map(({ identity, ...split }) => ({
    ...split,
    rows: undefined,
    identity: identity && {
      ...identity,
      rows: `${identity.rows} ${digestOf([deletes, identity.columns.slice(width)])}`,
      columns: identity.columns.slice(0, width),
    },
  }));
}
