import { type Column, scalarOf } from '../../base/index.ts';
import { withoutPasswords } from '../access/secrets.ts';
import {
  allColumnsOf,
  CATALOG_NAME,
  type Database,
  type Relation,
  TEMPORARY_DATABASE,
} from '../catalog/definitions.ts';
import { rowsAsQuery } from '../sql/rows-as-query.ts';

interface Listing {
  readonly columns: readonly string[];
  rowsOf(database: Database): unknown[][];
}

const NUMBER_COLUMNS = ['ordinal_position', 'numeric_precision', 'numeric_scale'];
const TABLE_NAME = ['table_catalog', 'table_schema', 'table_name'];

function tableTypeOf(database: Database, relation: Relation): string {
  if (relation.kind === 'view') return 'VIEW';
  return database.name === TEMPORARY_DATABASE ? 'LOCAL TEMPORARY' : 'BASE TABLE';
}

function eachRelation(rowsOf: (relation: Relation, database: Database) => unknown[][]): Listing['rowsOf'] {
  return (database) =>
    database.relations
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((relation) =>
        rowsOf(relation, database).map((row) => [CATALOG_NAME, database.name, relation.name, ...row]),
      );
}

const LISTINGS: ReadonlyMap<string, Listing> = new Map<string, Listing>(
  Object.entries({
    schemata: {
      columns: ['catalog_name', 'schema_name', 'comment'],
      rowsOf: ({ name, comment }: Database) => [[CATALOG_NAME, name, comment]],
    },
    tables: {
      columns: [...TABLE_NAME, 'table_type', 'comment'],
      rowsOf: eachRelation((relation, database) => [[tableTypeOf(database, relation), relation.comment]]),
    },
    columns: {
      columns: [
        ...[...TABLE_NAME, 'column_name', 'ordinal_position', 'column_default', 'is_nullable', 'data_type'],
        ...['numeric_precision', 'numeric_scale', 'is_partition_column', 'comment'],
      ],
      rowsOf: eachRelation((relation) =>
        allColumnsOf(relation).map(({ name, type, comment }, index) => {
          const { precision, scale } = scalarOf(type, 'decimal') ?? {};
          const isPartition = index < relation.columns.length ? 'NO' : 'YES';
          return [name, index + 1, null, 'YES', type, precision, scale, isPartition, comment];
        }),
      ),
    },
    views: {
      columns: [...TABLE_NAME, 'view_definition'],
      rowsOf: eachRelation((relation) => (relation.kind === 'view' ? [[withoutPasswords(relation.sql)]] : [])),
    },
  }),
);

export const INFORMATION_TABLES: readonly string[] = [...LISTINGS.keys()];

/** The databases that listings show, by name: the temporary one only while it has something. */
export function listedDatabases(databases: readonly Database[]): Database[] {
  return databases
    .filter(({ name, relations }) => name !== TEMPORARY_DATABASE || relations.length > 0)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function informationQuery(table: string, databases: readonly Database[]): string | undefined {
  const listing = LISTINGS.get(table);
  if (!listing) return undefined;
  const columns = listing.columns.map(
    (name): Column => ({ name, type: NUMBER_COLUMNS.includes(name) ? 'INTEGER' : 'VARCHAR' }),
  );
  const rows = listedDatabases(databases).flatMap(listing.rowsOf);
  return rowsAsQuery(columns, rows);
}
