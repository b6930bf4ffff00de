import { invalid } from '../../../base/index.ts';
import { type DeclaredTable, describeIceberg, type PartitionTerm, propertiesOf } from '../../../connectors/index.ts';
import { hideSecretProperties } from '../../access/secrets.ts';
import { declare, plainColumn, type Relation, type TableDefinition } from '../../catalog/definitions.ts';
import { ICEBERG, isTracked, openIceberg } from '../../catalog/iceberg-tables.ts';
import { locate, type OwnPlace, type Place, type SourcePlace, showPlace } from '../../catalog/locate.ts';
import type { DdlContext } from '../context.ts';
import { requireRelation } from '../ddl/names.ts';
import { columnsOfQuery } from '../subqueries.ts';
import { sqlOfPlace } from './names.ts';

/** A table or view of the catalog, or a table of a metastore. */
export interface Described {
  readonly path: readonly string[];
  readonly relation: Relation;
  /** A view has none. */
  readonly declared: DeclaredTable | undefined;
  /** A metastore's table has none. */
  readonly place?: OwnPlace;
  /** For an Iceberg table. */
  readonly partitioning?: readonly PartitionTerm[];
}

/** With the columns and the properties that the table's own metadata has now. */
export async function findDescribed(path: readonly string[], ddl: DdlContext): Promise<Described> {
  const place = await locate(path, ddl);
  const table = (await openIceberg(place, ddl))?.table;
  if (!table) {
    const recorded = await findRecorded(path, place, ddl);
    if (!isTracked(recorded.relation)) return recorded;
    const columns = await columnsOfQuery(`FROM ${sqlOfPlace(place)}`, ddl, 'standard');
    return { ...recorded, relation: { ...recorded.relation, columns: columns.map(plainColumn) } };
  }
  const { columns, partitioning, properties: all } = await describeIceberg(table, ddl.context);
  const { comment, ...own } = all;
  const declared = { ...table, columns, partitionColumns: [], partitions: [], format: { name: ICEBERG } };
  const recorded =
    place.kind === 'own'
      ? await findRecorded(path, place, ddl)
      : { path: place.path, relation: definitionOf(declared, place), declared };
  const properties = { ...hideSecretProperties(own), ...recorded.relation.properties };
  return { ...recorded, relation: { ...recorded.relation, columns: [...columns], comment, properties }, partitioning };
}

async function findRecorded(path: readonly string[], place: Place, ddl: DdlContext): Promise<Described> {
  if (place.kind === 'own') {
    const { relation } = await requireRelation(path, ddl);
    const declared = relation.kind === 'table' ? declare(place.database, relation) : undefined;
    const properties = hideSecretProperties(relation.properties);
    return { path: [place.database, place.name], relation: { ...relation, properties }, declared, place };
  }
  const declared = await declaredAt(place, ddl);
  if (!declared) invalid(`${showPlace(place)} is not a table of files. DESCRIBE shows its columns`);
  return { path: place.path, relation: definitionOf(declared, place), declared };
}

/** A metastore's table as the catalog would hold it. Other sources have none. */
export async function relationInSource(place: SourcePlace, ddl: DdlContext): Promise<TableDefinition | undefined> {
  const declared = await declaredAt(place, ddl);
  return declared && { ...definitionOf(declared, place), properties: propertiesOf(declared.format) };
}

async function declaredAt(place: SourcePlace, ddl: DdlContext): Promise<DeclaredTable | undefined> {
  const source = await ddl.pool.named(ddl.sourceUrls, place.source);
  return source.declare?.(place.path, ddl.context);
}

function definitionOf(declared: DeclaredTable, { path }: SourcePlace): TableDefinition {
  return {
    ...{ kind: 'table', id: '', name: path.at(-1) ?? '', created: '', properties: {}, isExternal: true },
    ...{ columns: declared.columns.map(plainColumn), partitionColumns: declared.partitionColumns.map(plainColumn) },
    ...{ location: declared.location, format: declared.format, partitions: [], droppedColumns: [] },
  };
}
