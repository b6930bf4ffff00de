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
