import { invalid } from '../../base/index.ts';
import {
  type CommitContext,
  Conflict,
  cannotWrite,
  type FileInfo,
  isInLayout,
  type TableGuard,
  type TableTarget,
} from '../../connectors/index.ts';
import { declare, isStoredAlike, purgesFiles, type Relation, type TableDefinition } from './definitions.ts';
import { type NameScope, type OwnPlace, showPlace } from './locate.ts';
import { settledRelation } from './pending-change.ts';

export interface Found<Kind extends Relation = Relation> {
  readonly place: OwnPlace;
  readonly relation: Kind;
}

export type FoundTable = Found<TableDefinition>;

export function asTable({ place, relation }: Found): FoundTable {
  return relation.kind === 'table' ? { place, relation } : invalid(`${showPlace(place)} is a view, not a table`);
}

export function changedMeanwhile({ place, relation }: Found): Conflict {
  const root = relation.kind === 'table' ? relation.location : undefined;
  return new Conflict(`Another statement changed ${showPlace(place)} meanwhile`, root);
}

/** A table of the catalog as the target of a write, which fails if its definition changes first. */
export function targetOf(
  found: FoundTable,
  { tables }: NameScope,
  context: CommitContext,
): TableTarget & { readonly guard: TableGuard } {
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
  const table = { ...declare(place.database, relation), droppedColumns: relation.droppedColumns };
  return { table, guard: { confirm, checkOwned }, purges: purgesFiles(relation) };
}
