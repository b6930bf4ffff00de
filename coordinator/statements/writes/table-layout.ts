import { isDeepStrictEqual } from 'node:util';
import { mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { cannotWrite } from '../../../connectors/storage/failures.ts';
import { childLocation } from '../../../connectors/storage/index.ts';
import { dataFilesOf } from '../../../connectors/tables/declared/data-files.ts';
import { type DeclaredTable, listPartitions } from '../../../connectors/tables/declared/index.ts';
import { castPartitions } from '../../../connectors/tables/declared/partition-values.ts';
import { isInLayout } from '../../../connectors/tables/declared/partitions.ts';
import { respellTypes } from '../../../connectors/tables/declared/resolve.ts';
import type { PathValue } from '../../../connectors/tables/partition-values.ts';
import type { Place } from './folder-write.ts';
import type { Holding } from './holdings.ts';
import { keyOf, partitionFolder } from './partition-keys.ts';
import { folderAt } from './places.ts';

/** One entry for each partition column. Undefined matches any value. */
export type PartitionPattern = ReadonlyArray<PathValue | undefined>;

export function matches(pattern: PartitionPattern, values: readonly PathValue[]): boolean {
  return pattern.every((value, index) => value === undefined || value === values[index]);
}

/** Where a declared table's partitions lie. Values are in the canonical text of their types. */
export class TableLayout {
  /** With its types, locations and partition values each in their one spelling. */
  readonly table: DeclaredTable;
  readonly #declared: ReadonlyMap<string, DeclaredTable['partitions'][number]>;
  readonly #claimed: ReadonlySet<string>;
  readonly #context: PlanContext;

  private constructor(table: DeclaredTable, context: PlanContext) {
    this.table = table;
    this.#declared = new Map(table.partitions.map((partition) => [keyOf(partition.values), partition]));
    this.#claimed = new Set(table.partitions.map(({ location }) => location));
    this.#context = context;
  }

  static async of(table: DeclaredTable, context: PlanContext): Promise<TableLayout> {
    const columns = await respellTypes(table.columns, context);
    const partitionColumns = await respellTypes(table.partitionColumns, context);
    const spelled = table.partitions.map(({ values }) => ({ values, origin: table.name }));
    const cast = await castPartitions(table.name, partitionColumns, spelled, context);
    const partitions = table.partitions.map((partition, index) => {
      return { ...partition, values: cast[index]?.values ?? [], location: folderAt(partition.location, context) };
    });
    const location = folderAt(table.location, context);
    return new TableLayout({ ...table, columns, partitionColumns, partitions, location }, context);
  }

  /** The partitions that a reader would not find the table's log from, by their keys. They have logs of their own. */
  otherRoots(pattern: PartitionPattern): Record<string, string> {
    const matching = this.table.partitions.filter(({ values }) => matches(pattern, values));
    const roots = matching.map(({ values }) => [keyOf(values), this.rootOf(values)] as const);
    return Object.fromEntries(roots.filter(([, root]) => root !== this.table.location));
  }

  rootOf(values: readonly PathValue[]): string {
    const own = this.#declared.get(keyOf(values))?.location ?? this.table.location;
    return isInLayout(own, this.table) ? this.table.location : own;
  }

  placeOf(values: readonly PathValue[]): Place {
    const { name, format, partitionColumns } = this.table;
    const root = this.rootOf(values);
    const declared = this.#declared.get(keyOf(values));
    if (declared?.format && !isDeepStrictEqual(plain(declared.format), plain(format)))
      throw cannotWrite('UNSUPPORTED', declared.location, `this partition has another format than its table ${name}`);
    if (declared) return { root, folder: declared.location.slice(childLocation(root, '').length) };
    const folder = partitionFolder(
      partitionColumns.map((column) => column.name.toLowerCase()),
      values,
    );
    if (!this.#claimed.has(childLocation(root, folder))) return { root, folder };
    throw cannotWrite(
      'INVALID_QUERY',
      childLocation(root, folder),
      `it is the location of another partition of ${name}`,
    );
  }

  /** The data files of the partitions that may match. */
  async holdings(pattern: PartitionPattern): Promise<Holding[]> {
    const partitions = await listPartitions(this.table, this.#context);
    const matching = partitions.filter(({ values }) => matches(pattern, values));
    return mapBounded(matching, 4, async ({ values, files, format }) => ({
      values,
      files: await dataFilesOf(files, format.name, this.#context),
      root: this.rootOf(values),
    }));
  }
}

/** Without the fields that are undefined. */
function plain(format: DeclaredTable['format']): unknown {
  return JSON.parse(JSON.stringify(format));
}
