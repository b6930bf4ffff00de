import { mkdirSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { openBareDuckDb } from '../../test/support/answers.ts';
import { ensureTpcds, ensureTpch, type TpcData } from '../../test/tpc/data.ts';
import { overFiles } from '../../test/tpc/queries.ts';
import type { Tables } from '../engines/engine.ts';
import type { Query } from '../harness/suite.ts';

export async function tpcData(benchmark: 'tpch' | 'tpcds', scale: number): Promise<TpcData> {
  const data = await (benchmark === 'tpch' ? ensureTpch : ensureTpcds)(scale);
  if (!data) throw new Error('The data cannot be generated');
  return data;
}

/** For Springbok and DuckDB, which read the files by their paths. */
export function onFiles(tables: Tables): (query: Query) => string {
  return ({ sql }) => overFiles(sql, { tables, queries: [] });
}

/** For the engines that have the tables declared. DuckDB's Q15 groups by an alias, where TPC-H has the column. */
export const onTables = ({ sql }: Query): string => sql.replace(/(GROUP BY\s+)supplier_no/, '$1l_suppkey');

/** The same tables in as many files, with each row in a place that looks random. */
export async function withRowsShuffled({ tables, queries }: TpcData): Promise<TpcData> {
  const name = `${basename(dirname(Object.values(tables)[0]))}-shuffled`;
  const root = await cachedFolder(name, async (folder) => {
    const duckdb = await openBareDuckDb();
    for (const [table, source] of Object.entries(tables)) {
      mkdirSync(join(folder, table));
      const files = readdirSync(source);
      for (const [at, file] of files.entries()) {
        const rows = `SELECT t.* FROM '${source}/*.parquet' t WHERE hash(t) % ${files.length} = ${at} ORDER BY hash(t)`;
        await duckdb.run(`COPY (${rows}) TO '${join(folder, table, file)}'`);
      }
    }
    duckdb.close();
  });
  return { tables: Object.fromEntries(Object.keys(tables).map((table) => [table, join(root, table)])), queries };
}
