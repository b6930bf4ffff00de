import { sizedCache } from '../../../base/caches.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { ProfileStore } from '../../tables/scan/profile-store.ts';
import { TypeFinder } from './column-type.ts';
import type { Declaration } from './create-table.ts';
import type { Database } from './database.ts';
import { type Pages, withPages } from './pages.ts';
import type { Row } from './row.ts';
import { feederOf } from './schema.ts';
import { walkTree } from './tree.ts';

const WORTH_SAVING_BYTES = 1 << 20;

/** What only reading all of a table tells. */
export interface TableProfile {
  readonly types: readonly string[];
  readonly rows: number;
  readonly bytes: number;
  /** How many rows there are up to the end of each child of the root. None if the root is the only page. */
  readonly branchEnds: readonly number[];
}

const recentProfiles = sizedCache<TableProfile>(10_000);

async function inspect(pages: Pages, root: number, table: Declaration, signal: AbortSignal): Promise<TableProfile> {
  const finders = table.columns.map((column) => new TypeFinder(column, pages.encoding));
  const feeders = table.columns.flatMap((column, index) =>
    typeof column.place === 'number' ? [feederOf(column, pages.encoding, finders[index] as TypeFinder)] : [],
  );
  const branchEnds: number[] = [];
  let rows = 0;
  const visitor = {
    row(row: Row): void {
      rows++;
      for (const feed of feeders) feed(row);
    },
    endBranch: (): void => void branchEnds.push(rows),
  };
  const bytes = await walkTree(pages, { ...table, root }, visitor, signal);
  return { types: finders.map(({ type }) => type), rows, bytes, branchEnds };
}

/** A table's profile from memory, from disk, or by reading it. */
export async function profileOf(
  database: Database,
  root: number,
  table: Declaration,
  context: PlanContext,
): Promise<TableProfile> {
  const { file, wal } = database;
  const key = JSON.stringify(['sqlite', file.location, file.identity, wal?.version, root]);
  const store = new ProfileStore(context.stateDirectory);
  const known = recentProfiles.get(key) ?? ((await store.load(key)) as TableProfile | undefined);
  const profile = known ?? (await withPages(database, context, (pages) => inspect(pages, root, table, context.signal)));
  recentProfiles.set(key, profile);
  if (!known && profile.bytes >= WORTH_SAVING_BYTES) await store.save([[key, profile]]);
  return profile;
}
