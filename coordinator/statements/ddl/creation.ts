import { randomUUID } from 'node:crypto';
import { invalid } from '../../../base/index.ts';
import { Conflict } from '../../../connectors/index.ts';
import { type CatalogData, findRelation, type Relation } from '../../catalog/definitions.ts';
import { type OwnPlace, showPlace } from '../../catalog/locate.ts';
import type { IfTaken } from '../../sql/parser/statement.ts';
import { databaseIn } from './names.ts';

export interface Creation {
  readonly place: OwnPlace;
  readonly kind: Relation['kind'];
  readonly ifTaken: IfTaken;
}

export function mayCreate({ place, kind, ifTaken }: Creation, existing: Relation | undefined): boolean {
  if (!existing || (ifTaken === 'replace' && existing.kind === kind)) return true;
  return ifTaken === 'leave' ? false : invalid(`There is already a ${existing.kind} named ${showPlace(place)}`);
}

/** Gives false if the name is taken and the statement leaves it so. A table takes the place of no other than `replaced`, which its statement has seen. */
export function record(data: CatalogData, creation: Creation, relation: Relation, replaced?: Relation): boolean {
  const database = databaseIn(data, creation.place.database);
  const existing = findRelation(database, relation.name);
  if (!mayCreate(creation, existing)) return false;
  if (existing?.kind === 'table' && existing !== replaced)
    throw new Conflict(`Another statement made ${showPlace(creation.place)} meanwhile`);
  database.relations = [...database.relations.filter((other) => other !== existing), relation];
  return true;
}

export const identityFor = ({ name }: OwnPlace): Pick<Relation, 'id' | 'name' | 'created'> => ({
  id: randomUUID(),
  name,
  created: new Date().toISOString(),
});
