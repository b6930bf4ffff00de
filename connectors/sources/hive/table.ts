import { type Column, mapBounded, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { displayLocation, isLocal, storageFor } from '../../storage/index.ts';
import { isOnHdfs } from '../../storage/locations.ts';
import { cutInto } from '../../storage/ranges.ts';
import { castPartitions } from '../../tables/declared/cast-partitions.ts';
import type { DeclaredPartition, DeclaredTable } from '../../tables/declared/declared-table.ts';
import { listPartitions, type Partition } from '../../tables/declared/partitions.ts';
import { type PartitionList, resolveDeclared, respellTypes, tableOfDeclared } from '../../tables/declared/snapshot.ts';
import { estimateRows } from '../../tables/declared/stored-files.ts';
import { type PathValue, parsePartitionFolder, partitionValue } from '../../tables/partition-values.ts';
import { withOpenedFolders } from '../../tables/scan/opened-folders.ts';
import { getPartitionNames, getPartitionsByNames, type HivePartition, type HiveTable } from './api.ts';
import { type Definition, definitionOf, recordedRows } from './definition.ts';
import { locationOf } from './locations.ts';
import type { Metastore } from './metastore.ts';
import { naming } from './refusal.ts';

const SAMPLED_PARTITIONS = 3;
const GUESSED_PARTITION_ROWS = 100_000;
/** Hive's own client asks for as many at a time. */
export const PARTITIONS_IN_A_CALL = 300;
const PARALLEL_CALLS = 2;

/** One of the metastore's tables, as one statement sees it. */
export class MetastoreTable {
  readonly #metastore: Metastore;
  readonly #name: string;
  readonly #record: HiveTable;
  readonly #definition: Definition;
  readonly #openedFolders: readonly string[];

  constructor(metastore: Metastore, source: string, record: HiveTable, openedFolders: readonly string[]) {
    this.#metastore = metastore;
    this.#name = `${source}.${record.database}.${record.name}`;
    this.#record = record;
    this.#definition = naming(this.#name, () => definitionOf(record));
    this.#openedFolders = openedFolders;
  }

  /** The table without its partitions. */
  get outline(): DeclaredTable {
    return this.#declared([]);
  }

  get partitionColumns(): Definition['partitionColumns'] {
    return this.#definition.partitionColumns;
  }

  async declare({ signal }: PlanContext): Promise<DeclaredTable> {
    const names = this.#definition.listsPartitions ? await this.#partitionNames(signal) : [];
    return this.#declared(await this.fetchPartitions(names, signal));
  }

  /** A partitioned table gets only its partitions' names now. A scan fetches and lists the partitions that it keeps. */
  async resolve(request: ResolveRequest, context: PlanContext): Promise<Table> {
    const declared = this.#declared([]);
    const rows = recordedRows(this.#record.parameters);
    if (!this.#definition.listsPartitions) {
      const table = await resolveDeclared(declared, request, context);
      if (table.estimatedRows === 0) await this.#requireFolder(declared.location, context);
      return table.estimatedRows > 0 && rows ? { ...table, estimatedRows: rows } : table;
    }
    const sorted = await this.listed(context);
    const names = sorted.map(({ name }) => name);
    const columns = await respellTypes(declared.columns, context);
    const list: PartitionList = {
      estimatedRows: rows ?? (await this.#estimateRows(columns, names, context)),
      locations: [declared.location],
      inspectedFiles: undefined,
      values: sorted.map(({ values }) => values),
      load: async (indexes, scanContext) => {
        const kept = indexes.map((index) => sorted[index]?.name as string);
        return this.#list(await this.fetchPartitions(kept, scanContext.signal), scanContext);
      },
    };
    return tableOfDeclared({ ...declared, columns }, list, request);
  }

  /** The partitions' names, sorted by their values, which are in the canonical text of their types. */
  async listed(context: PlanContext): Promise<Array<{ name: string; values: PathValue[] }>> {
    const names = await this.#partitionNames(context.signal);
    const spelled = names.map((name) => ({
      origin: name,
      values: this.#unpadded(name.split('/').map((part) => parsePartitionFolder(part).value)),
    }));
    const cast = await castPartitions(this.#name, this.partitionColumns, spelled, context);
    return cast.map((partition, at) => ({ ...partition, name: names[at] as string })).sort((a, b) => a.rank - b.rank);
  }

  /** Each name is spelled as its folder would be, such as `year=2026/city=a%2Fb`. */
  #partitionNames(signal: AbortSignal): Promise<readonly string[]> {
    const { database, name: table } = this.#record;
    return this.#metastore.call(getPartitionNames, { database, table, limit: -1 }, signal);
  }

  async fetchPartitions(names: readonly string[], signal: AbortSignal): Promise<HivePartition[]> {
    const { database, name: table } = this.#record;
    const batches = cutInto({ start: 0, end: names.length }, PARTITIONS_IN_A_CALL);
    const replies = await mapBounded(batches, PARALLEL_CALLS, ({ start, end }) =>
      this.#metastore.call(getPartitionsByNames, { database, table, names: names.slice(start, end) }, signal),
    );
    const partitions = replies.flat();
    if (partitions.length === names.length) return partitions;
    const problem = `Partitions of ${database}.${table} were dropped while it was read`;
    throw new SpringbokError('UNAVAILABLE', `${problem}. Run the statement again`);
  }

  #declared(records: readonly HivePartition[]): DeclaredTable {
    const partitions = records.map((record) => this.#declaredPartition(record));
    const { columns, partitionColumns, location, listsPartitions, formatOf } = this.#definition;
    return {
      name: this.#name,
      columns,
      partitionColumns,
      location,
      format: naming(this.#name, () => formatOf(this.#record.storage ?? {})),
      partitions,
      ignoresFolders: listsPartitions,
      openedFolders: this.#openedFolders,
    };
  }

  #declaredPartition({ values, storage = {} }: HivePartition): DeclaredPartition {
    const name = this.#definition.partitionColumns.map(({ name }, at) => `${name}=${values[at]}`).join('/');
    return naming(`partition ${name} of ${this.#name}`, () => ({
      values: this.#unpadded(values.map(partitionValue)),
      location: locationOf(storage.location),
      format: this.#definition.formatOf(storage),
    }));
  }

  #unpadded(values: readonly PathValue[]): PathValue[] {
    return values.map((value, at) =>
      this.#definition.partitionColumns[at]?.isPadded ? (value?.replace(/ +$/, '') ?? null) : value,
    );
  }

  async #list(records: readonly HivePartition[], context: PlanContext): Promise<Partition[]> {
    const partitions = await listPartitions(this.#declared(records), context);
    const empty = partitions.filter(({ files }) => files.length === 0);
    await mapBounded(empty, 16, ({ location }) => this.#requireFolder(location, context));
    return partitions;
  }

  /** The metastore makes every folder that it records, so one that is missing is lost or on another machine's disk. */
  async #requireFolder(location: string, context: PlanContext): Promise<void> {
    // An object store has no empty folders.
    if (!isLocal(location) && !isOnHdfs(location)) return;
    if (await (await storageFor(location)).stat(location, withOpenedFolders(context, this.#openedFolders))) return;
    const problem = `its folder '${displayLocation(location)}' does not exist`;
    throw new SpringbokError('NOT_FOUND', `Cannot read ${this.#name}: ${problem}`);
  }

  /** From the statistics of a few partitions, or else from their files. */
  async #estimateRows(columns: readonly Column[], names: readonly string[], context: PlanContext): Promise<number> {
    const count = Math.min(SAMPLED_PARTITIONS, names.length);
    if (count === 0) return 0;
    const spread = Array.from(
      { length: count },
      (_, index) => names[Math.floor(((index + 0.5) * names.length) / count)] as string,
    );
    const sample = await this.fetchPartitions(spread, context.signal);
    const uncounted = sample.filter(({ parameters }) => recordedRows(parameters) === undefined);
    const counted = sample.reduce((sum, { parameters }) => sum + (recordedRows(parameters) ?? 0), 0);
    try {
      const opened = withOpenedFolders(context, this.#openedFolders);
      const found = await estimateRows(await this.#list(uncounted, context), { columns }, opened);
      return Math.ceil((Math.max(1, counted + found) * names.length) / count);
    } catch {
      // The scan reports what is wrong with a partition, if it needs it.
      throwIfCancelled(context.signal);
      return GUESSED_PARTITION_ROWS * names.length;
    }
  }
}
