import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { SpringbokError, stringifyExactJson, throwIfCancelled } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { hadoopUser } from '../../storage/access/access.ts';
import { OutcomeUnknown } from '../../storage/commit/conflict.ts';
import { writerFor } from '../../storage/index.ts';
import { lastPart } from '../../storage/locations.ts';
import { backOff, cleanUpSignal } from '../../storage/timeouts.ts';
import { versionOfFile } from '../../tables/iceberg/file-names.ts';
import {
  type IcebergTable,
  locate,
  type OpenTable,
  recordedRoot,
  type TableStore,
} from '../../tables/iceberg/table.ts';
import { nextMetadata } from '../../tables/iceberg/write/updates.ts';
import { checkMayChange } from '../../tables/write/places.ts';
import * as api from './api.ts';
import { findTable } from './find-table.ts';
import { locationOf } from './locations.ts';
import { type Metastore, MetastoreRefusal } from './metastore.ts';
import { loadIceberg, METADATA_LOCATION } from './tracked-tables.ts';

// As Iceberg's own Hive catalog commits: under the table's lock, the record is pointed to a new metadata file.

const LOCK = { exclusive: 3, ofTable: 2, acquired: 1, waiting: 2 };
const MAX_LOCK_WAIT_MS = 180_000;
/** What Iceberg copies from the metadata into the record, and would be stale. */
const COPIED =
  /^(current-(snapshot-.*|schema)|snapshot-count|default-partition-spec|numRows|numFiles|totalSize|COLUMN_STATS_ACCURATE)$/;

async function withLock<T>(
  metastore: Metastore,
  names: api.TableName,
  context: PlanContext,
  work: () => Promise<T>,
): Promise<T> {
  const components = [{ ...names, kind: LOCK.exclusive, level: LOCK.ofTable }];
  const request = {
    components,
    user: hadoopUser(context.access),
    host: hostname(),
    agent: `Springbok-${randomUUID()}`,
  };
  let { id, state } = await metastore.change(api.lock, { request }, context);
  try {
    const since = performance.now();
    for (let round = 0; state === LOCK.waiting && performance.now() - since < MAX_LOCK_WAIT_MS; round++) {
      await backOff(round, context.signal);
      ({ state } = await metastore.call(api.checkLock, { request: { id } }, context.signal));
    }
    if (state === LOCK.acquired) return await work();
    throw new SpringbokError(
      'UNAVAILABLE',
      `The metastore gave no lock on ${names.database}.${names.table}. Nothing was changed`,
    );
  } finally {
    // A lock that is left expires.
    await metastore
      .change(api.unlock, { request: { id } }, { ...context, signal: cleanUpSignal() })
      .catch(() => undefined);
  }
}

export async function openInMetastore(
  metastore: Metastore,
  first: api.HiveTable,
  place: Pick<IcebergTable, 'name' | 'openedFolders'>,
  given: PlanContext,
): Promise<OpenTable> {
  const names = { database: first.database, table: first.name };
  const find = ({ signal }: PlanContext): Promise<api.HiveTable> =>
    findTable(metastore, metastore.source, [names.database, names.table], signal);

  async function swap(base: IcebergTable, path: string, context: PlanContext): Promise<boolean> {
    const found = await find(context);
    const previous = found.parameters?.get(METADATA_LOCATION) ?? '';
    if (locationOf(previous) !== base.origin) return false;
    const kept = [...(found.parameters ?? [])].filter(([key]) => !COPIED.test(key));
    const parameters = new Map([...kept, [METADATA_LOCATION, path], [`previous_${METADATA_LOCATION}`, previous]]);
    // Newer metastores make this check themselves, which is all that guards a table without locks.
    const expected = { expected_parameter_key: METADATA_LOCATION, expected_parameter_value: previous };
    const properties = new Map(Object.entries({ DO_NOT_UPDATE_STATS: 'true', ...expected }));
    throwIfCancelled(context.signal);
    try {
      await metastore.change(
        api.alterTable,
        { ...names, record: { ...found, parameters }, context: { properties } },
        context,
      );
      return true;
    } catch (error) {
      if (!(error instanceof MetastoreRefusal)) throw error;
      if (error.message.includes('The table has been modified')) return false;
      // A listener of the metastore may fail after the change has been stored.
      throw new OutcomeUnknown(place.name, error);
    }
  }

  const store: TableStore = {
    load: async (context) => loadIceberg(await find(context), place, context),
    async checkWritable({ location }, context) {
      await metastore.checkMayChange(context);
      await checkMayChange(location, context);
    },
    async commit(base, updates, context) {
      const version = String((versionOfFile(lastPart(base.origin)) || 0) + 1).padStart(5, '0');
      const [folder, writer] = [`${recordedRoot(base)}/metadata`, await writerFor(base.location)];
      const path = `${folder}/${version}-${randomUUID()}.metadata.json`;
      const text = stringifyExactJson(nextMetadata(base, updates, `${folder}/${lastPart(base.origin)}`));
      await writer.put(locate(base, path), Buffer.from(text), 'replace', context);
      // A reader of the folder takes its newest file for the current one.
      const remove = (): Promise<void> =>
        writer.removeFile(locate(base, path), { ...context, signal: cleanUpSignal() }).catch(() => undefined);
      const locks = base.metadata.properties['engine.hive.lock-enabled']?.toLowerCase() !== 'false';
      const work = (): Promise<boolean> => swap(base, path, context);
      const isCommitted = await (locks ? withLock(metastore, names, context, work) : work()).catch(
        async (error: unknown) => {
          if (!(error instanceof OutcomeUnknown)) await remove();
          throw error;
        },
      );
      if (!isCommitted) await remove();
      return isCommitted;
    },
  };
  return { table: await loadIceberg(first, place, given), store };
}
