import {
  fenceFolders,
  isInLayout,
  listPartitions,
  loginOf,
  OutcomeUnknown,
  type Partition,
  type TableGuard,
  withWriteId,
} from '../../../connectors/index.ts';
import {
  type CatalogData,
  declare,
  isStoredAlike,
  type PendingChange,
  type Relation,
  type TableDefinition,
} from '../../catalog/definitions.ts';
import { relationAt } from '../../catalog/locate.ts';
import { endPending, pendingOf, relationIn, settledRelation } from '../../catalog/pending-change.ts';
import { changedMeanwhile, type Found, type FoundTable, targetOf } from '../../catalog/table-target.ts';
import type { DdlContext } from '../context.ts';

/** Changes the newest definition of what was found, in a way that no write to it depends on. */
export async function updateRelation<Kind extends Relation, T>(
  found: Found<Kind>,
  ddl: DdlContext,
  change: (newest: Kind, data: CatalogData) => T,
  ownWrite?: string,
): Promise<T> {
  const { place, relation } = found;
  const store = ddl.tables.storeOf(place.database);
  for (;;) {
    await settledRelation(store, place, ddl.context, ownWrite);
    const changed = await store.update((data) => {
      const newest = relationIn(data, place);
      if (newest?.id !== relation.id) throw changedMeanwhile(found);
      const pending = pendingOf(newest);
      return pending && pending.write !== ownWrite ? undefined : { result: change(newest as Kind, data) };
    });
    if (changed) return changed.result;
  }
}

/** The folders of partitions that have logs of their own. */
export function otherRootsOf(table: TableDefinition): string[] {
  return table.partitions.flatMap(({ location }) => (location && !isInLayout(location, table) ? [location] : []));
}

/** Changes how a table's files are found or read. No write commits to the table from `check` until `change` has been made. */
export function changeTable<Checked, T>(
  found: FoundTable,
  ddl: DdlContext,
  check: (newest: FoundTable, ddl: DdlContext) => Promise<Checked>,
  change: (newest: TableDefinition, checked: Checked, data: CatalogData) => T,
): Promise<T> {
  const { place } = found;
  const store = ddl.tables.storeOf(place.database);
  return withWriteId(async (write) => {
    const pending = { write };
    const relation = await updateRelation(found, ddl, (table) => Object.assign(table, { pending }));
    try {
      await fenceFolders([relation.location, ...otherRootsOf(relation)], ddl.context);
      const checked = await check({ place, relation }, ddl);
      return await store.update((data) => {
        const table = relationIn(data, place);
        if (table?.kind !== 'table' || table.pending?.write !== write) throw changedMeanwhile(found);
        table.pending = undefined;
        return change(table, checked, data);
      });
    } catch (error) {
      await endPending(store, place, pending, false).catch(() => undefined);
      throw error;
    }
  });
}

/** Changes a table's definition and its files at once: the commit that `write` makes with the guard decides both. */
export async function changeTableAndFiles<T>(
  found: FoundTable,
  redefine: (newest: TableDefinition) => TableDefinition,
  ddl: DdlContext,
  write: (guard: TableGuard) => Promise<T>,
  check?: () => Promise<void>,
): Promise<T> {
  const { place, relation } = found;
  let pending: PendingChange | undefined;
  const announce: TableGuard['announce'] = async (id, root, number) => {
    const note = (table: TableDefinition): PendingChange => {
      if (!isStoredAlike(relation, table)) throw changedMeanwhile(found);
      const next = { ...redefine(table), pending: undefined };
      table.pending = { write: id, commit: { root, number, user: loginOf(ddl.context.access), table: next } };
      return table.pending;
    };
    pending = await updateRelation(found, ddl, note, id);
    await fenceFolders(otherRootsOf(relation), ddl.context);
    await check?.();
  };
  // If this fails, the log still tells the outcome, and the next change of the table records it.
  const end = async (isCommitted: boolean): Promise<void> =>
    pending && endPending(ddl.tables.storeOf(place.database), place, pending, isCommitted).catch(() => undefined);
  try {
    const result = await write({ ...targetOf(found, ddl, ddl.context).guard, announce });
    await end(true);
    return result;
  } catch (error) {
    if (!(error instanceof OutcomeUnknown)) await end(false);
    throw error;
  }
}

/** What `read` gives or throws, unless the table's definition has changed by then. */
export function whileUnchanged<T>(found: FoundTable, ddl: DdlContext, read: () => Promise<T>): Promise<T> {
  return read().finally(async () => {
    if (!isStoredAlike(found.relation, await relationAt(found.place, ddl))) throw changedMeanwhile(found);
  });
}

export function listTable(found: FoundTable, ddl: DdlContext): Promise<Partition[]> {
  return whileUnchanged(found, ddl, () => listPartitions(declare(found.place.database, found.relation), ddl.context));
}

export async function hasFilesNow(found: FoundTable, ddl: DdlContext): Promise<boolean> {
  return (await listTable(found, ddl)).some(({ files }) => files.length > 0);
}
