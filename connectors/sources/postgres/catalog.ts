import { quoteName } from '../../../base/index.ts';
import type { Ask, Catalog, TableDescription, TableName } from '../sql/dialect.ts';
import { parameter, type Sql, sql } from '../sql/statement.ts';
import { remoteType } from './types.ts';
import { writeRuleOf } from './writing.ts';

/** One row a readable column. Each step of the recursion unwraps a domain or an array. */
function columnsQuery(table: string): Sql {
  return sql`
    WITH RECURSIVE unwrapped(attnum, depth, type, modifier, dimensions, declared) AS (
      SELECT attnum, 0, atttypid, atttypmod, 0, attndims::int FROM pg_catalog.pg_attribute
      WHERE attrelid = ${parameter(table)}::regclass AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(attrelid, attnum, 'SELECT')
      UNION ALL
      SELECT attnum, depth + 1,
        CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END,
        CASE WHEN typtype = 'd' THEN typtypmod ELSE modifier END,
        CASE WHEN typtype = 'd' THEN dimensions ELSE greatest(declared, 1) END,
        greatest(declared, typndims)
      FROM unwrapped, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = type OFFSET 0) t
      WHERE typtype = 'd' OR (dimensions = 0 AND typoutput = 'array_out'::regproc AND typdelim = ',')
    )
    SELECT DISTINCT ON (u.attnum) a.attname,
      (SELECT typname FROM pg_catalog.pg_type
        WHERE oid = u.type AND (typnamespace = 'pg_catalog'::regnamespace OR typname = 'citext')),
      format_type(u.type, NULL), u.modifier, (SELECT typtype = 'e' FROM pg_catalog.pg_type WHERE oid = u.type),
      u.dimensions, a.attcollation,
      (SELECT collisdeterministic FROM pg_catalog.pg_collation WHERE oid = a.attcollation),
      -- Foreign tables, also as partitions, and inheriting tables need not keep a NOT NULL.
      -- Neither need the rows that are older than one that was added as NOT VALID.
      a.attnotnull AND (SELECT relkind = 'p' OR (relkind = 'r' AND NOT relhassubclass)
        FROM pg_catalog.pg_class WHERE oid = a.attrelid)
        AND NOT EXISTS (SELECT FROM pg_partition_tree(a.attrelid) JOIN pg_catalog.pg_foreign_table ON ftrelid = relid)
        AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint
          WHERE conrelid = a.attrelid AND contype = 'n' AND conkey[1] = a.attnum AND NOT convalidated),
      (SELECT bool_or(indisprimary) FROM pg_catalog.pg_index WHERE indrelid = a.attrelid AND indkey[0] = a.attnum)
    FROM unwrapped u JOIN pg_catalog.pg_attribute a ON a.attrelid = ${parameter(table)}::regclass AND a.attnum = u.attnum
    ORDER BY u.attnum, u.depth DESC`;
}

async function describe(ask: Ask, { schema, table }: TableName): Promise<TableDescription> {
  const quoted = `${quoteName(schema)}.${quoteName(table)}`;
  // The planner has an estimate even for views and for tables that were never analysed.
  const [[plan] = []] = await ask(sql`EXPLAIN (FORMAT JSON) SELECT FROM ${quoted}`);
  const [[encoding, moneyScale] = []] = await ask(sql`SELECT getdatabaseencoding(), scale(0::money::numeric)`);
  const database = { isUtf8: encoding === 'UTF8', moneyScale: Number(moneyScale) };
  const rows = await ask(columnsQuery(quoted));
  const columns = rows.map((row) => {
    const [remoteName, name, sqlName, modifier, isEnum, dimensions, collation, deterministic, notNull, primary] = row;
    const type = {
      name: name ?? '',
      sqlName: String(sqlName),
      modifier: Number(modifier),
      isEnum: isEnum === 't',
      dimensions: Number(dimensions),
      collation: String(collation),
      isDeterministic: deterministic === 't',
    };
    return {
      remoteName: String(remoteName),
      type: remoteType(type, database),
      nullable: notNull !== 't',
      indexed: primary !== null,
      writeRule: writeRuleOf(type),
      isKey: primary === 't',
    };
  });
  const estimatedRows: number = JSON.parse(String(plan))[0].Plan['Plan Rows'];
  return { columns, estimatedRows, keyColumn: columns.find(({ isKey }) => isKey)?.remoteName };
}

export const catalog: Catalog = {
  async defaultSchemas(ask) {
    return (await ask(sql`SELECT unnest(current_schemas(true))`)).map(([schema]) => String(schema));
  },
  async tables(ask, name) {
    const rows = await ask(sql`
      SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
        ${name === undefined ? '' : sql`AND relname = ${parameter(name)}`}
      ORDER BY 1, 2`);
    return rows.map(([schema, table]) => ({ schema: String(schema), table: String(table) }));
  },
  describe,
  isSystemSchema: (schema) => schema.startsWith('pg_') || schema === 'information_schema',
};
