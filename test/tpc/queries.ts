import type { TpcData } from './data.ts';

/** Makes the benchmark's table names stand for their folders, in SQL that both Springbok and DuckDB take. */
export function overFiles(sql: string, { tables }: TpcData): string {
  const definitions = Object.entries(tables)
    .filter(([name]) => new RegExp(`\\b${name}\\b`, 'i').test(sql))
    .map(([name, folder]) => `${name} AS NOT MATERIALIZED (FROM '${folder}/*.parquet')`);
  return `WITH ${definitions.join(', ')}${/^\s*WITH\b/i.test(sql) ? sql.replace(/^\s*WITH\b/i, ',') : ` ${sql}`}`;
}
