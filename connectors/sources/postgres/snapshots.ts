import { quoteText } from '../../../base/index.ts';
import type { Ask, SnapshotSharing } from '../sql/dialect.ts';
import { sql } from '../sql/statement.ts';

export const sharing: SnapshotSharing = {
  async share(ask) {
    const [[name] = []] = await ask(sql`SELECT pg_catalog.pg_export_snapshot()`);
    return String(name);
  },
  join: (name) => `SET TRANSACTION SNAPSHOT ${quoteText(name)}`,
};

/**
 * After TRUNCATE or a rewriting ALTER TABLE, a table looks empty to an older snapshot. The transaction's locks name the
 * tables that it has read, `pg_class` shows their files as of the snapshot, and the functions show the present.
 * Locking the tables beforehand would instead make a split wait for a TRUNCATE that waits for the query.
 */
export async function findReplacedTable(ask: Ask): Promise<string | undefined> {
  const [[name] = []] = await ask(sql`
    SELECT l.relation::regclass FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
      AND (c.oid IS NULL OR c.relfilenode NOT IN (0, pg_relation_filenode(l.relation)))
      AND (pg_identify_object('pg_catalog.pg_class'::regclass, l.relation, 0)).type IN ('table', 'materialized view')
    LIMIT 1`);
  return name ?? undefined;
}
