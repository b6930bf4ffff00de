import type { PlanContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import { hadoopLocation } from '../../storage/locations.ts';
import type { TablePlace } from '../table-format.ts';
import type { Metadata, Reference, Schema, Snapshot, Spec } from './metadata.ts';

/** An Iceberg table at one commit. */
export interface IcebergTable extends TablePlace {
  readonly metadata: Metadata;
  /** Where the metadata was read. Empty for a table that has had no commit. */
  readonly origin: string;
}

/** A step of a commit, as a REST catalog takes it. */
export type Update =
  | { readonly action: 'add-snapshot'; readonly snapshot: Snapshot }
  | ({ readonly action: 'set-snapshot-ref'; readonly 'ref-name': string } & Reference)
  | { readonly action: 'remove-snapshots'; readonly 'snapshot-ids': readonly bigint[] }
  | { readonly action: 'add-schema'; readonly schema: Schema; readonly 'last-column-id': number }
  /** An id of -1 stands for the schema or the spec that was added last. */
  | { readonly action: 'set-current-schema'; readonly 'schema-id': number }
  | { readonly action: 'add-spec'; readonly spec: Spec }
  | { readonly action: 'set-default-spec'; readonly 'spec-id': number }
  | { readonly action: 'set-properties'; readonly updates: Readonly<Record<string, string>> }
  | { readonly action: 'remove-properties'; readonly removals: readonly string[] }
  | { readonly action: 'upgrade-format-version'; readonly 'format-version': number };

/** What knows a table's current metadata, and replaces it in one step: a folder, a REST catalog or a metastore. */
export interface TableStore {
  load(context: PlanContext): Promise<IcebergTable>;
  /** Throws unless the statement may commit to this table. */
  checkWritable(table: IcebergTable, context: PlanContext): Promise<void>;
  /** False if another commit has come since `base`. Throws `OutcomeUnknown` if the commit may or may not count. */
  commit(base: IcebergTable, updates: readonly Update[], context: PlanContext): Promise<boolean>;
}

/** A table as a statement has found it, and where the statement commits. */
export interface OpenTable {
  readonly table: IcebergTable;
  readonly store: TableStore;
}

/** The table's folder as its metadata spells it. */
export const recordedRoot = ({ metadata }: Pick<IcebergTable, 'metadata'>): string =>
  metadata.location.replace(/\/+$/, '');

/** Where a path in a table's metadata leads. A path in the table's folder follows the folder, if that was copied or moved. */
export function locate(table: Pick<IcebergTable, 'metadata' | 'location' | 'origin'>, path: string): string {
  const [root, location] = [recordedRoot(table), hadoopLocation(path)];
  const start = `${hadoopLocation(root) ?? root}/`;
  if ((location ?? path).startsWith(start)) return `${table.location}/${(location ?? path).slice(start.length)}`;
  if (location) return location;
  throw cannotRead('BAD_DATA', table.origin, `the table names the file '${path}', whose path is not absolute`);
}

/** The table of a catalog, which lies where its metadata says. */
export function tableInCatalog(place: Omit<TablePlace, 'location'>, metadata: Metadata, origin: string): IcebergTable {
  const location = hadoopLocation(recordedRoot({ metadata }));
  if (!location) throw cannotRead('BAD_DATA', origin, `the table's location '${metadata.location}' is not absolute`);
  return { ...place, location, metadata, origin };
}
