import { quoteName, quoteText } from '../../../base/index.ts';
import type { Ask, Dialect, SnapshotSharing } from '../sql/dialect.ts';
import { sqlSources } from '../sql/source.ts';
import { sql } from '../sql/statement.ts';
import { catalog } from './catalog.ts';
import { decoding, parseArray } from './decoding.ts';
import { classify, PostgresSession } from './session.ts';
import { numericType } from './types.ts';
import { writing } from './writing.ts';

// LOCAL, so that a pooler such as PgBouncer neither loses the settings nor passes them to another client.
const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0;
  SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres';
  SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`;

const sharing: SnapshotSharing = {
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
async function findReplacedTable(ask: Ask): Promise<string | undefined> {
  const [[name] = []] = await ask(sql`
    SELECT l.relation::regclass FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
      AND (c.oid IS NULL OR c.relfilenode NOT IN (0, pg_relation_filenode(l.relation)))
      AND (pg_identify_object('pg_catalog.pg_class'::regclass, l.relation, 0)).type IN ('table', 'materialized view')
    LIMIT 1`);
  return name ?? undefined;
}

const dialect: Dialect = {
  connector: 'postgres',
  schemaWord: 'schema',
  catalog,
  hasHashJoins: true,
  begin: BEGIN,
  sharing,
  findReplacedTable,
  writing,
  createSession: (url) => new PostgresSession(url),
  classify,
  quote: quoteName,
  placeholder: (position) => `$${position}`,
  // IS NULL would also hold for a composite value whose fields are all NULL.
  isNull: (expression) => `${expression} IS NOT DISTINCT FROM NULL`,
  hasNan: true,
  sortTerm: (key, descending, nullsFirst) =>
    `${key}${descending ? ' DESC' : ''} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
  digitCounts: (value) => [
    // NaN and the infinities have no scale.
    `CASE WHEN scale(${value}) IS NOT NULL THEN length(ltrim(trunc(${value})::text, '-0')) END`,
    `scale(${value})`,
    `length(rtrim(split_part(${value}::text, '.', 2), '0'))`,
    `(${value} IS NOT NULL AND scale(${value}) IS NULL)::int`,
  ],
  totalType: numericType,
  decoding,
  parseArray,
};

export const { connector, createSource } = sqlSources(dialect);
