import type { Column } from '../../../base/index.ts';
import type { Dialect } from './dialect.ts';
import type { KeyRange } from './key-ranges.ts';
import type { Server } from './server.ts';
import type { SnapshotId } from './snapshot.ts';
import { type Sql, type Statement, sql, toStatement, whereClause } from './statement.ts';

/** What the splits of a scan share. */
export interface SqlScan {
  readonly server: Server;
  readonly snapshot: SnapshotId;
  readonly table: string;
  readonly liveTables: readonly string[];
  readonly columns: readonly Column[];
  readonly selectFrom: Sql;
  readonly conditions: readonly Sql[];
  /** ORDER BY and LIMIT. */
  readonly ending: string;
}

export function scanStatement(scan: SqlScan, { atLeast, below }: KeyRange, dialect: Dialect): Statement {
  const conditions = [...scan.conditions, atLeast, below].filter((condition) => condition !== undefined);
  return toStatement(sql`${scan.selectFrom}${whereClause(conditions)}${scan.ending}`, dialect.placeholder);
}
