import { fallBackTo, invalid, mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { checkMayWrite } from '../../storage/access/access.ts';
import { Conflict } from '../../storage/commit/conflict.ts';
import { cannotWrite } from '../../storage/failures.ts';
import { childLocation } from '../../storage/locations.ts';
import { cutInto } from '../../storage/ranges.ts';
import type { DeclaredPartition, DeclaredTable } from '../../tables/declared/declared-table.ts';
import { listTableFolder } from '../../tables/listing/listing.ts';
import { HIVE_NULL, type PathValue } from '../../tables/partition-values.ts';
import type { PartitionRegistry, TableGuard, TableTarget } from '../../tables/table-write.ts';
import { keyOf, partitionFolder } from '../../tables/write/partition-keys.ts';
import { folderAt } from '../../tables/write/places.ts';
import type { NewPartition, SourceTable } from '../source.ts';
import * as api from './api.ts';
import { findTable } from './find-table.ts';
import { locationOf } from './locations.ts';
import { type Metastore, MetastoreRefusal } from './metastore.ts';
import { forHadoop } from './records.ts';
import { naming } from './refusal.ts';
import { MetastoreTable, PARTITIONS_IN_A_CALL } from './table.ts';
import { cannotChange, checkLayout, checkWritable, encodingForHive } from './write-rules.ts';

/** Hive answers `count(*)` from statistics that are marked as accurate, and planners trust the others. */
const STATISTIC =
  /^(COLUMN_STATS_ACCURATE|numRows|rawDataSize|numFiles(ErasureCoded)?|totalSize|spark\.sql\.statistics\..*)$/;
/** The metastore would count the files as they are before the commit. */
const KEEP_UNCOUNTED = { properties: new Map([['DO_NOT_UPDATE_STATS', 'true']]) };

/** Undefined if the record has no statistics. */
function withoutStatistics<One extends { readonly parameters?: api.HiveProperties | undefined }>(
  record: One,
): One | undefined {
  const kept = [...(record.parameters ?? [])].filter(([key]) => !STATISTIC.test(key));
  return kept.length < (record.parameters?.size ?? 0) ? { ...record, parameters: new Map(kept) } : undefined;
}

async function inBatches<Item>(
  items: readonly Item[],
  send: (batch: readonly Item[]) => Promise<unknown>,
): Promise<void> {
  for (const { start, end } of cutInto({ start: 0, end: items.length }, PARTITIONS_IN_A_CALL))
    await send(items.slice(start, end));
}

const purging = (purges: boolean): api.HiveContext => ({ properties: new Map(purges ? [['ifPurge', 'TRUE']] : []) });

/** A table or view of a metastore, as one statement changes it. */
export class TableChanges implements SourceTable {
  readonly name: string;
  readonly kind: 'table' | 'view';
  readonly #metastore: Metastore;
  readonly #record: api.HiveTable;
  readonly #names: api.TableName;
  readonly #context: PlanContext;

  constructor(metastore: Metastore, record: api.HiveTable, context: PlanContext) {
    this.name = `${metastore.source}.${record.database}.${record.name}`;
    this.kind = record.kind === 'VIRTUAL_VIEW' ? 'view' : 'table';
    this.#metastore = metastore;
    this.#record = record;
    this.#names = { database: record.database, table: record.name };
    this.#context = context;
  }

  get partitionColumns(): DeclaredTable['partitionColumns'] {
    return this.#table.outline.partitionColumns;
  }

  /** The files of an external table are not the metastore's to delete. */
  get #ownsFiles(): boolean {
    const isTrue = (key: string): boolean => this.#record.parameters?.get(key)?.toLowerCase() === 'true';
    return this.kind === 'table' && (!isTrue('EXTERNAL') || isTrue('external.table.purge'));
  }

  get #table(): MetastoreTable {
    return this.#tableOf(this.#record);
  }

  /** A write reaches only what its user is allowed, whatever the warehouse opens for reading. */
  #tableOf(record: api.HiveTable): MetastoreTable {
    return new MetastoreTable(this.#metastore, this.#metastore.source, record, []);
  }

  async target(): Promise<TableTarget> {
    const table = await this.#table.declare(this.#context);
    checkWritable(table, this.#record);
    const guard: TableGuard = { confirm: async () => void (await this.#current()), checkOwned: async () => undefined };
    const registry: PartitionRegistry = {
      list: async () => (await this.#table.declare(this.#context)).partitions,
      prepare: async (written, changed) => {
        if (table.ignoresFolders) await this.#preparePartitions(written, changed);
        const record = withoutStatistics(await this.#current());
        if (record)
          await this.#metastore.change(
            api.alterTable,
            { ...this.#names, record, context: KEEP_UNCOUNTED },
            this.#context,
          );
      },
    };
    const purges = ['auto.purge', 'skip.trash'].some(
      (key) => this.#record.parameters?.get(key)?.toLowerCase() === 'true',
    );
    return { table, guard, registry, purges, adapt: (encoding) => encodingForHive(encoding, table, this.#record) };
  }

  async addPartitions(partitions: readonly NewPartition[], leaves: boolean): Promise<void> {
    if (!this.#table.outline.ignoresFolders) throw cannotChange(this.name, 'the metastore lists no partitions of it');
    const known = new Set((await this.#table.listed(this.#context)).map(({ values }) => keyOf(values)));
    const added: DeclaredPartition[] = [];
    for (const { values, location } of partitions) {
      const folder = this.#folderOf(values);
      if (!known.has(keyOf(values)))
        added.push({ values, location: location ?? childLocation(this.#table.outline.location, folder) });
      else if (!leaves) invalid(`${this.name} already has the partition ${folder}`);
      known.add(keyOf(values));
    }
    // The metastore makes the folders, and later deletes those of a table that owns its files.
    const made = added.filter(
      ({ values }) => this.#ownsFiles || partitions.some((one) => one.values === values && !one.location),
    );
    for (const { location } of made) await checkMayWrite(location, this.#context.access);
    await this.#add(added, leaves);
  }

  async dropPartitions(filter: Parameters<SourceTable['dropPartitions']>[0], purges: boolean): Promise<number> {
    if (!this.#table.outline.ignoresFolders) throw cannotChange(this.name, 'the metastore lists no partitions of it');
    const names = (await filter(await this.#table.listed(this.#context))).map(({ name }) => name);
    if (names.length === 0) return 0;
    if (this.#ownsFiles) await this.#checkMayDelete(await this.#table.fetchPartitions(names, this.#context.signal));
    const request = { ...this.#names, partitions: { names }, deletesData: this.#ownsFiles, mayLack: true };
    await this.#metastore.change(
      api.dropPartitions,
      { request: { ...request, context: purging(purges), needsResult: false } },
      this.#context,
    );
    return names.length;
  }

  async drop(files: 'keep' | 'remove' | 'purge'): Promise<void> {
    if (this.#record.parameters?.get('transactional')?.toLowerCase() === 'true')
      throw cannotChange(this.name, 'it is a transactional (ACID) table, which is not supported');
    const deletesData = files !== 'keep' && this.#ownsFiles;
    if (deletesData) await this.#checkMayDelete([this.#record, ...(await this.#allPartitions())]);
    await this.#metastore.change(
      api.dropTable,
      { ...this.#names, deletesData, context: purging(files === 'purge') },
      this.#context,
    );
  }

  async #allPartitions(): Promise<api.HivePartition[]> {
    if (!this.#record.partitionKeys?.length) return [];
    const { signal } = this.#context;
    const names = await this.#metastore.call(api.getPartitionNames, { ...this.#names, limit: -1 }, signal);
    const records: api.HivePartition[] = [];
    await inBatches(names, async (batch) =>
      records.push(...(await this.#metastore.call(api.getPartitionsByNames, { ...this.#names, names: batch }, signal))),
    );
    return records;
  }

  /** The metastore deletes with rights of its own, which a server's client must not borrow. */
  async #checkMayDelete(records: ReadonlyArray<Pick<api.HivePartition, 'storage'>>): Promise<void> {
    for (const { storage } of records) {
      if (storage?.location)
        await checkMayWrite(
          naming(this.name, () => locationOf(storage.location)),
          this.#context.access,
        );
    }
  }

  /** The table's record as it is now. Throws a `Conflict` if its files would be read or placed in another way. */
  async #current(): Promise<api.HiveTable> {
    const path = [this.#names.database, this.#names.table];
    const now = await findTable(this.#metastore, this.#metastore.source, path, this.#context.signal).catch(
      fallBackTo(undefined, 'NOT_FOUND'),
    );
    const layoutOf = (record: api.HiveTable): string => JSON.stringify([record.created, this.#tableOf(record).outline]);
    if (now && layoutOf(now) === layoutOf(this.#record)) return now;
    throw new Conflict(`Another statement changed ${this.name} meanwhile`);
  }

  #folderOf(values: readonly PathValue[]): string {
    return partitionFolder(
      this.partitionColumns.map(({ name }) => name.toLowerCase()),
      values,
    );
  }

  /** In one call, so that all are added or none. */
  async #add(partitions: readonly DeclaredPartition[], leaves: boolean): Promise<void> {
    const records = partitions.map(({ values, location }): api.HivePartition => {
      for (const [at, { name, maxLengths: [most] = [] }] of this.#table.partitionColumns.entries()) {
        if (most && [...(values[at] ?? '')].length > most)
          invalid(`Cannot write "${values[at]}" to column '${name}': its type in the metastore does not hold it`);
      }
      const storage = { ...this.#record.storage, location: forHadoop(location) };
      return { ...this.#names, values: values.map((value) => value ?? HIVE_NULL), storage, parameters: new Map() };
    });
    const request = { ...this.#names, partitions: records, leaves, needsResult: false };
    if (records.length > 0) await this.#metastore.change(api.addPartitions, { request }, this.#context);
  }

  /** A partition is added while it is empty, so the commit of the files is still the one moment at which rows appear. */
  async #preparePartitions(
    written: readonly DeclaredPartition[],
    changed: ReadonlyArray<readonly PathValue[]>,
  ): Promise<void> {
    const [table, context] = [this.#table, this.#context];
    const listedNames = async (): Promise<Map<string, string>> =>
      new Map((await table.listed(context)).map(({ name, values }) => [keyOf(values), name]));
    const places = new Map(written.map((partition) => [keyOf(partition.values), partition]));
    let names = await listedNames();
    const missing = [...places.values()].filter(({ values }) => !names.has(keyOf(values)));
    if (missing.length > 0) {
      const filled = await mapBounded(missing, 16, async (one) =>
        (await listTableFolder(one.location, context))?.length ? [one] : [],
      );
      // Another write may have added the partition and its files since the names were fetched.
      if (filled.flat().length > 0) names = await listedNames();
      const stale = filled.flat().find(({ values }) => !names.has(keyOf(values)));
      const problem = `it has files but is no partition of ${this.name}, so their rows would appear too. Remove them, or use ALTER TABLE ... ADD PARTITION`;
      if (stale) throw cannotWrite('INVALID_QUERY', stale.location, problem);
      // Of two writes that add one partition at once, the metastore's database may refuse the second.
      await this.#add(missing, true).catch((error: unknown) =>
        error instanceof MetastoreRefusal ? this.#add(missing, true) : Promise.reject(error),
      );
      names = await listedNames();
    }
    const keys = new Map([...new Set(changed.map(keyOf))].map((key) => [names.get(key), key]));
    if (keys.has(undefined)) throw new Conflict(`Another statement dropped a partition of ${this.name} meanwhile`);
    const records = await table.fetchPartitions([...keys.keys()] as string[], context.signal);
    for (const { values, storage } of records) {
      checkLayout(this.name, storage, undefined);
      const name = this.#folderOf(values.map((value) => (value === HIVE_NULL ? null : value)));
      const place = places.get(keys.get(name) ?? '');
      if (
        place &&
        folderAt(
          naming(this.name, () => locationOf(storage?.location)),
          context,
        ) !== place.location
      )
        throw new Conflict(`Another statement moved the partition ${name} of ${this.name} meanwhile`);
    }
    await inBatches(
      records.flatMap((record) => withoutStatistics(record) ?? []),
      (partitions) =>
        this.#metastore.change(api.alterPartitions, { ...this.#names, partitions, context: KEEP_UNCOUNTED }, context),
    );
  }
}
