import { SpringbokError } from '../../../base/index.ts';
import { uniqueNames } from '../../formats/text/names.ts';
import type { Dialect, RemoteColumn } from './dialect.ts';
import type { Sql } from './statement.ts';

export interface RelationColumn extends RemoteColumn {
  /** The engine's name for the column. */
  readonly name: string;
}

/** A table, a view or a subquery on a server. */
export interface Relation {
  readonly name: string;
  readonly dialect: Dialect;
  /** What follows FROM, without an alias. */
  readonly from: Sql;
  readonly columns: readonly RelationColumn[];
  readonly estimatedRows: number;
  /** The names of the relation's tables that the server reads as they are now, whatever the snapshot. */
  readonly liveTables: readonly string[];
  /** An indexed column with no NULLs, by which scans can be split. */
  readonly key?: RelationColumn | undefined;
}

export function columnNamed(relation: Relation, name: string): RelationColumn {
  const column = relation.columns.find((candidate) => candidate.name === name);
  if (!column) throw new SpringbokError('INTERNAL', `${relation.name} has no column ${name}`);
  return column;
}

/** Every SELECT calls its relation `t`. A bare name could be taken for one of the SELECT's own columns. */
export function referenceTo(column: RemoteColumn, dialect: Dialect, alias = 't'): string {
  return `${alias}.${dialect.quote(column.remoteName)}`;
}

/** The engine ignores letter case, so a later namesake gets a number. */
export function withDistinctNames(columns: readonly RelationColumn[]): RelationColumn[] {
  const names = uniqueNames(columns.map(({ name }) => name));
  return columns.map((column, position) => ({ ...column, name: names[position] as string }));
}
