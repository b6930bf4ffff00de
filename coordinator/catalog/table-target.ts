import { Conflict } from '../../connectors/storage/commit/conflict.ts';
import type { CommitContext } from '../../connectors/storage/commit/context.ts';
import { cannotWrite } from '../../connectors/storage/failures.ts';
import type { FileInfo } from '../../connectors/storage/storage.ts';
import type { DeclaredTable } from '../../connectors/tables/declared/declared-table.ts';
import { isInLayout } from '../../connectors/tables/declared/partitions.ts';
import { declare, isStoredAlike, purgesFiles, type Relation, type TableDefinition } from './definitions.ts';
import { type NameScope, type OwnPlace, showPlace } from './locate.ts';
import { settledRelation } from './pending-change.ts';

/** Ties a write to the definition of its table. */
export interface TableGuard {
  /** Throws a `Conflict` unless the table is still as it was found. */
  confirm(write: string): Promise<void>;
  /** Throws if one of these files lies in a folder inside the table's that is another table's own. */
  checkOwned(files: readonly FileInfo[]): Promise<void>;
  /** For a commit that changes the definition too. Is told the number that the commit is about to take. */
  announce?(write: string, root: string, number: number): Promise<void>;
}

export interface TableTarget {
  readonly table: DeclaredTable;
  /** Absent while the table is in no catalog yet. */
  readonly guard?: TableGuard | undefined;
  /** The files that a write removes do not go to the trash. */
  readonly purges: boolean;
}

export interface Found<Kind extends Relation = Relation> {
  readonly place: OwnPlace;
  readonly relation: Kind;
}

export type FoundTable = Found<TableDefinition>;

export function changedMeanwhile({ place, relation }: Found): Conflict {
  const root = relation.kind === 'table' ? relation.location : undefined;
  return new Conflict(`Another statement changed ${showPlace(place)} meanwhile`, root);
}

/** A table of the catalog as the target of a write, which fails if its definition changes first. */
export function targetOf(
  found: Found<TableDefinition>,
  { tables }: NameScope,
  context: CommitContext,
): Required<TableTarget> {
  const { place, relation } = found;
  const confirm = async (write: string): Promise<void> => {
    if (!isStoredAlike(relation, await settledRelation(tables.storeOf(place.database), place, context, write)))
      throw changedMeanwhile(found);
  };
  const checkOwned = async (files: readonly FileInfo[]): Promise<void> => {
    for (const { name: database, relations } of (await tables.storeOf(place.database).read()).databases) {
      for (const other of relations) {
        if (other.kind !== 'table' || !other.location.startsWith(`${relation.location}/`)) continue;
        const file = files.find(({ location }) => location.startsWith(`${other.location}/`));
        if (!file || isInLayout(other.location, relation)) continue;
        const problem = `it is a file of table ${database}.${other.name}, whose folder lies inside that of ${showPlace(place)}`;
        throw cannotWrite('INVALID_QUERY', file.location, `${problem}. Truncate or drop that table first`);
      }
    }
  };
  return { table: declare(place.database, relation), guard: { confirm, checkOwned }, purges: purgesFiles(relation) };
}
