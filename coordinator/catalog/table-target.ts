import { Conflict } from '../../connectors/storage/commit/conflict.ts';
import type { CommitContext } from '../../connectors/storage/commit/context.ts';
import type { TableTarget } from '../statement-context.ts';
import { declare, isStoredAlike, purgesFiles, type Relation, type TableDefinition } from './definitions.ts';
import { type NameScope, type OwnPlace, showPlace } from './locate.ts';
import { settledRelation } from './pending-change.ts';

export interface Found<Kind extends Relation = Relation> {
  readonly place: OwnPlace;
  readonly relation: Kind;
}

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
  return { table: declare(place.database, relation), guard: { confirm }, purges: purgesFiles(relation) };
}
