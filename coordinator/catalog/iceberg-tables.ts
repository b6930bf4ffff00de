import {
  findTableFormat,
  type IcebergCatalog,
  type OpenTable,
  openIcebergAt,
  type PlanContext,
} from '../../connectors/index.ts';
import type { Relation, TableDefinition } from './definitions.ts';
import { type NameScope, type Place, relationAt, showPlace } from './locate.ts';
import type { SourcePool } from './sources.ts';
import { changedMeanwhile, type FoundTable } from './table-target.ts';

// Of an Iceberg or Delta Lake table the catalog keeps the name and the folder. Its columns there are only a copy.

type Scope = NameScope & { readonly pool: SourcePool; readonly context: PlanContext };

export const ICEBERG = 'iceberg';

/** The mark keeps a table that is not tracked a table, to the compiler. */
type TrackedDefinition = TableDefinition & { readonly format: { readonly name: 'iceberg' | 'delta' } };

export const isTracked = (relation: Relation | undefined): relation is TrackedDefinition =>
  relation?.kind === 'table' && findTableFormat(relation.format.name) !== undefined;

export function openOwnIceberg(found: FoundTable, scope: Scope): Promise<OpenTable> {
  const confirm = async (): Promise<void> => {
    if ((await relationAt(found.place, scope))?.id !== found.relation.id) throw changedMeanwhile(found);
  };
  return openIcebergAt({ name: showPlace(found.place), location: found.relation.location }, confirm, scope.context);
}

export async function icebergCatalogAt(place: Place, { pool, sourceUrls }: Scope): Promise<IcebergCatalog | undefined> {
  return place.kind === 'source' ? (await pool.named(sourceUrls, place.source)).iceberg : undefined;
}

/** Undefined unless the place has an Iceberg table. */
export async function openIceberg(place: Place, scope: Scope): Promise<OpenTable | undefined> {
  if (place.kind === 'source') return (await icebergCatalogAt(place, scope))?.open(place.path, scope.context);
  const relation = await relationAt(place, scope);
  const isIceberg = relation?.kind === 'table' && relation.format.name === ICEBERG;
  return isIceberg ? openOwnIceberg({ place, relation }, scope) : undefined;
}
