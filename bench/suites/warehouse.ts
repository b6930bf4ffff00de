import type { TpcData } from '../../test/tpc/data.ts';
import { starData } from '../data/star.ts';
import { onFiles, onTables, tpcData, withRowsShuffled } from '../data/tpc.ts';
import { chdb } from '../engines/chdb.ts';
import { datafusion } from '../engines/datafusion.ts';
import { drill } from '../engines/drill.ts';
import { duckdb, duckdbStorage } from '../engines/duckdb.ts';
import { spark } from '../engines/spark.ts';
import { daemons, embedded, PASSES_UNTIL_HOT } from '../engines/springbok.ts';
import { trino } from '../engines/trino.ts';
import type { Plan, Suite, Target } from '../harness/suite.ts';

const TRINO = { title: '2 daemons, faster than Trino', of: 'trino', to: 'daemons' };
const AGAINST_PEERS = [
  { title: '2 daemons, faster than Spark', of: 'spark', to: 'daemons' },
  { title: 'Embedded, faster than DataFusion', of: 'datafusion', to: 'embedded' },
  { title: 'Embedded, faster than ClickHouse', of: 'chdb', to: 'embedded' },
  { title: "DuckDB's own storage, of its time on Parquet", of: 'storage', to: 'duckdb' },
];

/** `hot` has the targets embedded and on daemons. */
function againstDuckDb(hot: readonly [number, number] | undefined, isGeometric = false): Target[] {
  const setUps = [
    ['embedded', 'Embedded', 1.15],
    ['daemons', '2 daemons', 1.35],
  ] as const;
  return setUps.flatMap(([of, name, first], at): Target[] => [
    { title: `${name}, hot, of DuckDB's time`, of, to: 'duckdb', isGeometric, atMost: hot?.[at] },
    {
      title: `${name}, first pass, of DuckDB's`,
      of,
      to: 'duckdb',
      isGeometric,
      measure: 'firstMs',
      atMost: hot && first,
    },
  ]);
}

function planOf(title: string, { tables, queries }: TpcData, targets: Target[], usualPeers: readonly string[]): Plan {
  const sqlOf = onFiles(tables);
  const peers = [duckdbStorage, chdb, datafusion, trino, spark, drill].map((peer) => peer(onTables, tables));
  return {
    title,
    queries,
    targets: [...targets, ...AGAINST_PEERS],
    referenceOf: sqlOf,
    contenders: [
      { ...duckdb(sqlOf), warmups: 0 },
      { ...embedded(sqlOf), warmups: 1 },
      { ...daemons(sqlOf), warmups: PASSES_UNTIL_HOT },
      ...peers.map((peer) => ({ ...peer, isOptional: !usualPeers.includes(peer.name) })),
    ],
    // A JVM is still compiling in its second pass.
    warmups: 1,
    runs: 3,
  };
}

export const tpch: Suite = {
  scales: [1, 10],
  async plan(scale) {
    const targets = [...againstDuckDb([0.5, 0.65]), { ...TRINO, atLeast: 10 }];
    const peers = scale <= 1 ? ['storage', 'chdb', 'trino'] : [];
    return planOf(`TPC-H SF${scale}`, await tpcData('tpch', scale), targets, peers);
  },
};

/** TPC-H's files are sorted by their keys, which spares exchanges and prunes row groups. These are not. */
export const shuffled: Suite = {
  scales: [1],
  async plan(scale) {
    const data = await withRowsShuffled(await tpcData('tpch', scale));
    return planOf(`TPC-H SF${scale}, rows shuffled`, data, [...againstDuckDb(undefined), TRINO], []);
  },
};

export const tpcds: Suite = {
  scales: [1],
  async plan(scale) {
    const targets = [...againstDuckDb([0.6, 0.75], true), TRINO];
    return planOf(`TPC-DS SF${scale}`, await tpcData('tpcds', scale), targets, []);
  },
};

/** Shows whether TPC-H's ratios hold on queries that no engine was tuned for. */
export const star: Suite = {
  scales: [1],
  async plan(scale) {
    const title = `Star schema, ${Number((10 * scale).toPrecision(12))} million sales`;
    return planOf(title, await starData(scale), [...againstDuckDb([0.6, 0.75], true), TRINO], ['storage']);
  },
};
