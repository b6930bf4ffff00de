import { hasCode, SpringbokError } from '../../../../base/index.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { Conflict } from '../../../storage/commit/conflict.ts';
import { listLog } from '../../../storage/commit/log.ts';
import { isOthersTurn } from '../../../storage/commit/turn.ts';
import { backOff } from '../../../storage/timeouts.ts';
import type { IcebergTable, OpenTable, Update } from '../table.ts';

export const WRITTEN_VERSION = 2;
const MAX_ATTEMPTS = 60;

export const unwritable = ({ name }: Pick<IcebergTable, 'name'>, what: string): SpringbokError =>
  new SpringbokError('UNSUPPORTED', `Cannot write to ${name}: ${what} can only be read`);

export const conflictOver = ({ name, location }: IcebergTable): Conflict =>
  new Conflict(`Another write changed ${name} meanwhile`, location);

export function checkVersion(table: IcebergTable): void {
  const version = table.metadata['format-version'];
  if (version === WRITTEN_VERSION) return;
  const { code, message } = unwritable(table, `a table of Iceberg's format version ${version}`);
  const advice = `. ALTER TABLE ... SET TBLPROPERTIES ('format-version' = '${WRITTEN_VERSION}') upgrades it`;
  throw new SpringbokError(code, message + (version < WRITTEN_VERSION ? advice : ''));
}

/** The table as it is now. Throws a `Conflict` if another has taken its place. */
export async function reload({ table, store }: OpenTable, context: PlanContext): Promise<IcebergTable> {
  const current = await store.load(context);
  if (current.metadata['table-uuid'] !== table.metadata['table-uuid']) throw conflictOver(table);
  return current;
}

/** A statement of ours that has lost to others before goes first. */
async function awaitTurn({ location }: IcebergTable, context: PlanContext): Promise<void> {
  const since = Date.now();
  const mustWait = (): Promise<boolean> =>
    listLog(location, context).then(
      (head) => isOthersTurn(head, context.turn, since),
      () => false,
    );
  for (let round = -2; await mustWait(); round++) await backOff(Math.min(round, 2), context.signal);
}

/** Commits what `updatesFor` makes of the newest metadata, and asks it again whenever another commit comes first. */
export async function commitUpdates(
  open: OpenTable,
  updatesFor: (current: IcebergTable) => readonly Update[] | Promise<readonly Update[]>,
  context: PlanContext,
): Promise<void> {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    await awaitTurn(open.table, context);
    const current = await reload(open, context);
    let updates: readonly Update[];
    try {
      updates = await updatesFor(current);
    } catch (error) {
      // Later commits may have expired the snapshots that were being read.
      if (hasCode(error, 'NOT_FOUND') && (await reload(open, context)).origin !== current.origin) continue;
      throw error;
    }
    if (updates.length === 0 || (await open.store.commit(current, updates, context))) return;
    await backOff(Math.min(attempt - 4, 1), context.signal);
  }
  const problem = `Other commits to ${open.table.name} came first ${MAX_ATTEMPTS} times over`;
  throw new SpringbokError('UNAVAILABLE', `${problem}. This one changed nothing: run it again`);
}
