import { isDeepStrictEqual } from 'node:util';
import { type Column, mapBounded, quoteText, SpringbokError } from '../../../base/index.ts';
import { exactCast } from '../../casts/exact-cast.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Encoding } from '../../formats/encoding.ts';
import { storedAs } from '../../formats/index.ts';
import { asWriteFailure, cannotWrite } from '../../storage/failures.ts';
import { childLocation, storageFor } from '../../storage/index.ts';
import { displayLocation } from '../../storage/locations.ts';
import { castPartitions } from '../declared/cast-partitions.ts';
import { dataFilesOf } from '../declared/data-files.ts';
import { type DeclaredTable, isInLayout, type StoredFormat } from '../declared/declared-table.ts';
import { listPartitions, missingFolder, type Partition } from '../declared/partitions.ts';
import { respellTypes } from '../declared/snapshot.ts';
import { listTableFolder } from '../listing/listing.ts';
import type { PathValue } from '../partition-values.ts';
import type { RowLayout, TableTarget, TableWrite, Tell } from '../table-write.ts';
import { type AddedRows, beginFolderWrite, changeFolder, type FolderChange, type Place } from './folder-write.ts';
import type { PartitionFiles } from './partition-files.ts';
import { keyOf, keyText, partitionFolder } from './partition-keys.ts';
import { folderAt } from './places.ts';

/** One entry for each partition column. Undefined matches any value. */
export type PartitionPattern = ReadonlyArray<PathValue | undefined>;

/** Picks some of a table's partitions by their values. */
export type PartitionFilter = <One extends Pick<Partition, 'values'>>(partitions: readonly One[]) => Promise<One[]>;

const isComplete = (pattern: PartitionPattern): pattern is readonly PathValue[] => !pattern.includes(undefined);

function matches(pattern: PartitionPattern, values: readonly PathValue[]): boolean {
  return pattern.every((value, index) => value === undefined || value === values[index]);
}

export interface WriteRequest {
  /** The values that the statement fixes, as `canonicalText` gives them. */
  readonly partition: PartitionPattern;
  readonly layout: RowLayout;
  /** `overwrite` replaces a partition that is fixed, or else the partitions that get rows. */
  readonly mode: 'append' | 'overwrite' | Refill;
}

/** Replaces all that a table's folder holds. `oldFormat` is the format of the files to remove, if there may be any. */
export interface Refill {
  readonly oldFormat: StoredFormat | undefined;
}

/** Writes a declared table, and knows where its partitions lie. Values are in the canonical text of their types. */
export class DeclaredWriter {
  /** With its types, locations and partition values each in their one spelling. */
  readonly table: DeclaredTable;
  readonly #declared: ReadonlyMap<string, DeclaredTable['partitions'][number]>;
  readonly #claimed: ReadonlySet<string>;
  readonly #target: TableTarget;
  readonly #context: PlanContext;
  readonly #tell: Tell;

  constructor(target: TableTarget, context: PlanContext, tell: Tell) {
    this.table = target.table;
    this.#declared = new Map(this.table.partitions.map((partition) => [keyOf(partition.values), partition]));
    this.#claimed = new Set(this.table.partitions.map(({ location }) => location));
    this.#target = target;
    this.#context = context;
    this.#tell = tell;
  }

  /** A partition column's value, from any text that spells it. */
  async canonicalText(text: PathValue, column: Column): Promise<PathValue> {
    const { kernel, statement } = this.#context;
    const sql = exactCast({ name: column.name, type: 'VARCHAR', sql: 'given' }, column);
    const query = `SELECT ${keyText({ ...column, sql })} AS text FROM (SELECT CAST(${text === null ? 'NULL' : quoteText(text)} AS VARCHAR) AS given)`;
    return (await kernel.rows<{ text: PathValue }>(query, statement))[0]?.text ?? null;
  }

  async beginWrite({ partition, layout, mode }: WriteRequest): Promise<TableWrite> {
    const { table } = this;
    const encoding = await encodingOf(table);
    const replacing =
      typeof mode === 'object'
        ? { listReplaced: () => oldFiles(table, mode, this.#context) }
        : mode === 'overwrite' && {
            listReplaced: () => this.#partitionFiles(partition),
            keepsUnwritten: !isComplete(partition),
          };
    const change = { ...this.changeOf(partition), ...replacing };
    return beginFolderWrite(change, this.rowsOf(encoding, layout), this.#context, this.#tell);
  }

  /** Where a write to the partitions that match takes place. Without a pattern, it may write any. */
  changeOf(partition: PartitionPattern = this.table.partitionColumns.map(() => undefined)): FolderChange {
    const root = isComplete(partition) ? this.#placeOf(partition).root : this.table.location;
    const otherRoots = isComplete(partition) ? {} : this.#otherRoots(partition);
    const check = (): Promise<void> => this.#requireFolders([root, ...Object.values(otherRoots)]);
    return { ...this.#target, root, otherRoots, check };
  }

  rowsOf(encoding: Encoding, layout: RowLayout): AddedRows {
    return {
      encoding: this.#target.adapt?.(encoding) ?? encoding,
      layout,
      keepsEmptyFile: false,
      placeOf: (values) => this.#placeOf(values),
    };
  }

  /** The table's partitions with their files. */
  async listNow(): Promise<Partition[]> {
    const partitions = (await this.#target.registry?.list()) ?? this.table.partitions;
    return listPartitions({ ...this.table, partitions }, this.#context);
  }

  async removePartitions(chosen: PartitionPattern | PartitionFilter): Promise<void> {
    const pattern = typeof chosen === 'function' ? undefined : await this.#canonicalPattern(chosen);
    const root = pattern && isComplete(pattern) ? this.rootOf(pattern) : this.table.location;
    const check = (): Promise<void> => this.#requireFolders([root]);
    const listReplaced = (): Promise<PartitionFiles[]> => this.#partitionFiles(pattern ?? chosen);
    await changeFolder({ ...this.#target, root, check, listReplaced }, this.#context, this.#tell);
  }

  #canonicalPattern(typed: PartitionPattern): Promise<PartitionPattern> {
    return Promise.all(
      this.table.partitionColumns.map((column, index) => {
        const text = typed[index];
        return text === undefined ? undefined : this.canonicalText(text, column);
      }),
    );
  }

  /** A write would make a missing folder again, and so hide that the table's rows were lost. */
  async #requireFolders(roots: readonly string[]): Promise<void> {
    if (!this.table.requiresFolders) return;
    await mapBounded([...new Set([this.table.location, ...roots])], 16, async (root) => {
      const folder = await (await storageFor(root)).stat(root, this.#context).catch(asWriteFailure);
      if (!folder) throw missingFolder(this.table, root);
    });
  }

  /** The partitions that a reader would not find the table's log from, by their keys. They have logs of their own. */
  #otherRoots(pattern: PartitionPattern): Record<string, string> {
    const matching = this.table.partitions.filter(({ values }) => matches(pattern, values));
    const roots = matching.map(({ values }) => [keyOf(values), this.rootOf(values)] as const);
    return Object.fromEntries(roots.filter(([, root]) => root !== this.table.location));
  }

  /** The folder whose log has a partition's commits. */
  rootOf(values: readonly PathValue[]): string {
    const own = this.#declared.get(keyOf(values))?.location ?? this.table.location;
    return isInLayout(own, this.table) ? this.table.location : own;
  }

  #placeOf(values: readonly PathValue[]): Place {
    const { name, format, partitionColumns } = this.table;
    const root = this.rootOf(values);
    const declared = this.#declared.get(keyOf(values));
    if (declared?.format && !isDeepStrictEqual(plain(declared.format), plain(format)))
      throw cannotWrite('UNSUPPORTED', declared.location, `this partition has another format than its table ${name}`);
    if (declared) return { root, folder: declared.location.slice(childLocation(root, '').length) };
    const names = partitionColumns.map((column) => column.name.toLowerCase());
    const folder = partitionFolder(names, values);
    const location = childLocation(root, folder);
    if (!this.#claimed.has(location)) return { root, folder };
    throw cannotWrite('INVALID_QUERY', location, `it is the location of another partition of ${name}`);
  }

  /** The data files of the partitions that may match. */
  async #partitionFiles(chosen: PartitionPattern | PartitionFilter): Promise<PartitionFiles[]> {
    const partitions = await this.listNow();
    const matching =
      typeof chosen === 'function'
        ? await chosen(partitions)
        : partitions.filter(({ values }) => matches(chosen, values));
    return mapBounded(matching, 4, async ({ values, files, format }) => ({
      values,
      files: await dataFilesOf(files, format.name, this.#context),
      root: this.rootOf(values),
    }));
  }
}

export async function openDeclaredWriter(
  target: TableTarget,
  context: PlanContext,
  tell: Tell,
): Promise<DeclaredWriter> {
  const { table } = target;
  const columns = await respellTypes(table.columns, context);
  const partitionColumns = await respellTypes(table.partitionColumns, context);
  const spelled = table.partitions.map(({ values }) => ({ values, origin: table.name }));
  const cast = await castPartitions(table.name, partitionColumns, spelled, context);
  const partitions = table.partitions.map((partition, index) => {
    return { ...partition, values: cast[index]?.values ?? [], location: folderAt(partition.location, context) };
  });
  const respelled = { ...table, columns, partitionColumns, partitions, location: folderAt(table.location, context) };
  return new DeclaredWriter({ ...target, table: respelled }, context, tell);
}

/** Removes the rows of the partitions that match, in one commit. The values may be in any spelling. */
export async function removePartitions(
  target: TableTarget,
  pattern: PartitionPattern | PartitionFilter,
  context: PlanContext,
  tell: Tell,
): Promise<void> {
  await (await openDeclaredWriter(target, context, tell)).removePartitions(pattern);
}

/** A refill with no rows, which a table of any format can have. */
export function clearFolder(target: TableTarget, refill: Refill, context: PlanContext, tell: Tell): Promise<void> {
  const root = folderAt(target.table.location, context);
  return changeFolder({ ...target, root, listReplaced: () => oldFiles(target.table, refill, context) }, context, tell);
}

/** The files that a refill removes. Throws if any that stay would be read as rows. */
async function oldFiles(
  { name, format, location }: DeclaredTable,
  { oldFormat }: Refill,
  context: PlanContext,
): Promise<PartitionFiles[]> {
  const root = folderAt(location, context);
  const listed = ((await listTableFolder(root, context)) ?? []).map(({ file }) => file);
  const old = new Set(oldFormat ? await dataFilesOf(listed, oldFormat.name, context) : []);
  const kept = listed.filter((file) => !old.has(file));
  const [stray] = await dataFilesOf(kept, format.name, context);
  if (!stray) return [{ values: [], root, files: [...old] }];
  const problem = `'${displayLocation(stray.location)}' would add rows to ${name}. Move it away first`;
  throw cannotWrite('INVALID_QUERY', root, problem);
}

export async function encodingOf({ name, format, columns }: DeclaredTable): Promise<Encoding> {
  const { encodingFor, description = format.name } = storedAs(format.name);
  const encoding = await encodingFor?.(format, columns, name);
  if (encoding) return encoding;
  const problem = `Table ${name} is stored as ${description}, which cannot be written`;
  throw new SpringbokError('UNSUPPORTED', `${problem}. Parquet, JSON and delimited text can be`);
}

/** Without the fields that are undefined. */
function plain(format: DeclaredTable['format']): unknown {
  return JSON.parse(JSON.stringify(format));
}
