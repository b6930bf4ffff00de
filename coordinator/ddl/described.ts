import type { DeclaredTable } from '../../connectors/tables/index.ts';
import { declare, type Relation } from '../catalog/definitions.ts';
import { locate, showPlace } from '../catalog/locate.ts';
import { type DdlContext, invalid } from './context.ts';
import { requireRelation } from './names.ts';

/** A table or view of the catalog, or a table of a metastore. */
export interface Described {
  readonly path: readonly string[];
  readonly relation: Relation;
  /** Unless it is a view. */
  readonly declared: DeclaredTable | undefined;
}

export async function findDescribed(path: readonly string[], ddl: DdlContext): Promise<Described> {
  const place = await locate(path, ddl);
  if (place.kind === 'own') {
    const { relation } = await requireRelation(path, ddl);
    const declared = relation.kind === 'table' ? declare(place.database, relation) : undefined;
    return { path: [place.database, place.name], relation, declared };
  }
  const source = await ddl.queryEnvironment(ddl.context).catalog.pool.named(ddl.sourceUrls, place.source);
  const declared = await source.declare?.(place.path, ddl.context);
  if (!declared) invalid(`${showPlace(place)} is not a table of files. DESCRIBE shows its columns`);
  const relation: Relation = {
    ...{ kind: 'table', id: '', name: place.path.at(-1) ?? '', created: '', properties: {}, isExternal: true },
    ...{ columns: [...declared.columns], partitionColumns: [...declared.partitionColumns] },
    ...{ location: declared.location, format: declared.format, partitions: [], droppedColumns: [] },
  };
  return { path: place.path, relation, declared };
}
