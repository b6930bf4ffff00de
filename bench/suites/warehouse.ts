import type { TpcData } from '../../test/tpc/data.ts';
import { starData } from '../data/star.ts';
import { onFiles, onTables, tpcData } from '../data/tpc.ts';
import { datafusion } from '../engines/datafusion.ts';
import { drill } from '../engines/drill.ts';
import { duckdb } from '../engines/duckdb.ts';
import { spark } from '../engines/spark.ts';
import { daemons, embedded } from '../engines/springbok.ts';
import { trino } from '../engines/trino.ts';
import type { Plan, Suite, Target } from '../harness/suite.ts';

const EMBEDDED = { title: "Embedded, of DuckDB's time", of: 'embedded', to: 'duckdb' };
const DAEMONS = { title: "2 daemons, of DuckDB's time", of: 'daemons', to: 'duckdb' };
const TRINO = { title: '2 daemons, faster than Trino', of: 'trino', to: 'daemons' };
const SPARK = { title: '2 daemons, faster than Spark', of: 'spark', to: 'daemons' };
const DATAFUSION = { title: 'Embedded, faster than DataFusion', of: 'datafusion', to: 'embedded' };
const NEAR_DUCKDB = [
  { ...EMBEDDED, atMost: 1.15 },
  { ...DAEMONS, atMost: 1.6 },
];
const AHEAD_OF_PEERS = [{ ...TRINO, atLeast: 4 }, { ...SPARK, atLeast: 8 }, DATAFUSION];

function planOf(title: string, { tables, queries }: TpcData, targets: Target[], hasPeers: boolean): Plan {
  const sqlOf = onFiles(tables);
  const peers = [datafusion, trino, spark].map((peer) => ({ ...peer(onTables, tables), isOptional: !hasPeers }));
  return {
    title,
    queries,
    targets,
    referenceOf: sqlOf,
    contenders: [
      duckdb(sqlOf),
      embedded(sqlOf),
      daemons(sqlOf),
      ...peers,
      { ...drill(onTables, tables), isOptional: true },
    ],
    // A JVM is still compiling in its second pass.
    warmups: hasPeers ? 1 : 0,
    runs: 3,
  };
}

export const tpch: Suite = {
  scales: [1, 10],
  async plan(scale) {
    const hasPeers = scale <= 1;
    const targets = [...NEAR_DUCKDB, ...(hasPeers ? AHEAD_OF_PEERS : [TRINO, SPARK, DATAFUSION])];
    return planOf(`TPC-H SF${scale}`, await tpcData('tpch', scale), targets, hasPeers);
  },
};

export const tpcds: Suite = {
  scales: [1],
  async plan(scale) {
    const targets = [EMBEDDED, { ...DAEMONS, atMost: 2 }, TRINO, SPARK, DATAFUSION];
    return planOf(`TPC-DS SF${scale}`, await tpcData('tpcds', scale), targets, false);
  },
};

/** Shows whether TPC-H's ratios hold on queries that no engine was tuned for. */
export const star: Suite = {
  scales: [1],
  async plan(scale) {
    const title = `Star schema, ${Number((10 * scale).toPrecision(12))} million sales`;
    return planOf(title, await starData(scale), [...NEAR_DUCKDB, ...AHEAD_OF_PEERS], true);
  },
};
