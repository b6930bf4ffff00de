import {
  backOff,
  type CommitContext,
  cleanUpSignal,
  fenceWriters,
  hasEnded,
  readHead,
  storageContext,
} from '../../connectors/index.ts';
import {
  type CatalogData,
  type CatalogStore,
  type Database,
  findDatabase,
  findRelation,
  type PendingChange,
  type Relation,
} from './definitions.ts';

// A table's definition is in the catalog, and its files are in its folder's log. A statement that changes the definition
// first notes a pending change, which keeps other statements from committing to the table. It then has one commit point:
// the log's next record if files change too, and otherwise the catalog's update. The note is no lock, as any statement
// that has waited long enough may make it fail.

/** How long a live process may keep others waiting. */
const WAIT_MS = 2000;

export interface TableName {
  readonly database: string;
  readonly name: string;
}

type Outcome = 'committed' | 'lost' | 'open';

export const relationIn = (data: CatalogData, { database, name }: TableName): Relation | undefined =>
  findRelation(findDatabase(data, database), name);

export const pendingOf = (relation: Relation | undefined): PendingChange | undefined =>
  relation?.kind === 'table' ? relation.pending : undefined;

const isSame = (one: PendingChange, other: PendingChange | undefined): boolean =>
  one.write === other?.write && one.commit?.number === other.commit?.number;

/** The log is read as its writer, since a definition is also shown to users who may not read the table's files. */
async function outcomeOf({ write, commit }: PendingChange): Promise<Outcome> {
  if (!commit) return 'open';
  const { root, user } = commit;
  const context = storageContext(cleanUpSignal(), { allow: [root], deny: [], user });
  const { number, record } = await readHead(root, context, true);
  if (record?.definedBy === write) return 'committed';
  return number >= commit.number ? 'lost' : 'open';
}

/** A table or view as of the latest commit, whether or not the catalog has caught up with that. */
export async function committedRelation(store: CatalogStore, name: TableName): Promise<Relation | undefined> {
  let relation = relationIn(await store.read(), name);
  for (let pending = pendingOf(relation); pending?.commit; pending = pendingOf(relation)) {
    const outcome = await outcomeOf(pending);
    if (outcome === 'committed') return pending.commit.table;
    if (outcome === 'open') break;
    // A change also looks lost if a later one has followed it since the catalog was read.
    relation = relationIn(await store.read(), name);
    if (isSame(pending, pendingOf(relation))) break;
  }
  return relation;
}

/** For lists of names and columns, which one table's storage must not keep from being shown. */
export async function committedDatabases(store: CatalogStore): Promise<Database[]> {
  const committed = async (database: Database): Promise<Database> => {
    if (!database.relations.some(pendingOf)) return database;
    const relations = database.relations.map((relation) =>
      pendingOf(relation)
        ? committedRelation(store, { database: database.name, name: relation.name }).catch(() => relation)
        : relation,
    );
    return { ...database, relations: (await Promise.all(relations)).flatMap((relation) => relation ?? []) };
  };
  return Promise.all((await store.read()).databases.map(committed));
}

/** Carries out a pending change or takes it back, if it is still there. */
export function endPending(
  store: CatalogStore,
  name: TableName,
  pending: PendingChange,
  isCommitted: boolean,
): Promise<void> {
  return store.update((data) => {
    const [database, table] = [findDatabase(data, name.database), relationIn(data, name)];
    if (!database || table?.kind !== 'table' || !isSame(pending, table.pending)) return;
    const next = isCommitted && pending.commit ? pending.commit.table : { ...table, pending: undefined };
    database.relations = database.relations.map((other) => (other === table ? next : other));
  });
}

/** The table or view once no change is pending on it but that of the write `own`. */
export async function settledRelation(
  store: CatalogStore,
  name: TableName,
  context: CommitContext,
  own?: string,
): Promise<Relation | undefined> {
  const deadline = performance.now() + WAIT_MS;
  for (let round = -3; ; round++) {
    const relation = relationIn(await store.read(), name);
    const pending = pendingOf(relation);
    if (!pending || pending.write === own) return relation;
    const outcome = await outcomeOf(pending);
    if (outcome === 'open' && !hasEnded(pending.write) && performance.now() < deadline) {
      await backOff(Math.min(round, 1), context.signal);
    } else if (outcome === 'open' && pending.commit) {
      await fenceWriters(pending.commit.root, context);
    } else {
      await endPending(store, name, pending, outcome === 'committed');
    }
  }
}
