import { below, ensureTables, scaled } from '../data/generated.ts';
import { duckdb } from '../engines/duckdb.ts';
import { embedded } from '../engines/springbok.ts';
import type { Query, Suite } from '../harness/suite.ts';

const ROWS_PER_GIGABYTE = 10_500_000;
export const VISIT_COLUMNS = `i id, TIMESTAMP '2024-01-01' + to_seconds(i * 3) AS seen_at, ${below(2e6, 1)} visitor,
  'country ' || ${below(40, 2)} country, '/catalog/item/' || ${below(100_000, 3)} page, ${below(5000, 4)} duration,
  (${below(100_000, 5)} / 100)::DECIMAL(9,2) amount, ${below(3, 6)} = 0 is_mobile,
  CASE WHEN ${below(10, 7)} = 0 THEN 'sent back, as "unfit"' ELSE 'note ' || ${below(1e6, 8)} END remark`;

export const csv: Suite = {
  scales: [1],
  async plan(scale) {
    const visits = { rows: scaled(ROWS_PER_GIGABYTE, scale), columns: VISIT_COLUMNS };
    const tables = await ensureTables(`csv-sf${scale}`, { visits }, 'csv');
    const sql = `SELECT country, count(*), sum(amount), avg(duration), max(seen_at) FROM '${tables.visits}/part-0.csv'
      WHERE NOT is_mobile GROUP BY country ORDER BY country`;
    const sqlOf = (query: Query): string => query.sql;
    return {
      title: `A ${scale} GB CSV file`,
      queries: ['first', 'repeat'].map((name) => ({ name, sql })),
      referenceOf: sqlOf,
      contenders: [duckdb(sqlOf), embedded(sqlOf)],
      targets: [
        { title: "The first query, of DuckDB's time", of: 'embedded', to: 'duckdb', query: 'first', atMost: 2.5 },
        { title: "Its repeat, of DuckDB's time", of: 'embedded', to: 'duckdb', query: 'repeat', atMost: 1.2 },
      ],
      restarts: true,
      warmups: 0,
      runs: 3,
    };
  },
};
