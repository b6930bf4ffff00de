import { lakeJars } from '../../test/services/spark/lakes.ts';
import { tpcData } from '../data/tpc.ts';
import { spark } from '../engines/spark.ts';
import { daemons, embedded } from '../engines/springbok.ts';
import type { Contender, Suite } from '../harness/suite.ts';

/** One order in a hundred, from all over the table, so every file is rewritten. */
const IS_CHANGED = 'l_orderkey % 101 = 7';
/** A tenth of the source's rows match nothing. */
const IS_NEW = 'l_partkey % 10 = 0';

const COLUMNS =
  `l_orderkey l_partkey l_suppkey l_linenumber l_quantity l_extendedprice l_discount l_tax l_returnflag l_linestatus
  l_shipdate l_commitdate l_receiptdate l_shipinstruct l_shipmode l_comment`.split(/\s+/);

/** Each run's new rows have line numbers of their own, so no run finds its work done. */
const shiftOf = (run: number): number => 100 * (run + 1);

function sourceOf(table: string, run: number): string {
  const values: Record<string, string> = {
    l_linenumber: `l_linenumber + CASE WHEN ${IS_NEW} THEN ${shiftOf(run)} ELSE 0 END`,
    l_comment: `'run ${run}'`,
  };
  return `SELECT ${COLUMNS.map((name) => `${values[name] ?? name} AS ${name}`).join(', ')} FROM ${table}`;
}

const mergeOf = (target: string, run: number): string => `MERGE INTO ${target} t USING (${sourceOf('changes', run)}) s
  ON t.l_orderkey = s.l_orderkey AND t.l_linenumber = s.l_linenumber
  WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`;

/** The same after every run, as it leaves out the rows that earlier ones added. */
const digestOf = (table: string, run: number): string => `SELECT count(*), sum(l_extendedprice),
  count(CASE WHEN l_comment = 'run ${run}' THEN 1 END) FROM ${table} WHERE l_linenumber < ${shiftOf(0)} OR l_linenumber > ${shiftOf(run)}`;

/** Loads the table and the source outside the clock, and checks the table after each MERGE. */
function merging(contender: Contender, target: string, setUp: readonly string[]): Contender {
  let run = -1;
  return {
    ...contender,
    sqlOf: () => mergeOf(target, ++run),
    async start(sandbox) {
      const engine = await contender.start(sandbox);
      for (const sql of setUp) await engine.ask(sql);
      const rows = async () => (await engine.ask(digestOf(target, run))).rows();
      return { ...engine, ask: async (sql) => ({ ...(await engine.ask(sql)), rows }) };
    },
  };
}

const unused = (): string => '';

export const changes: Suite = {
  scales: [1],
  async plan(scale, scope) {
    const { lineitem } = (await tpcData('tpch', scale)).tables;
    const files = `'${lineitem}/*.parquet'`;
    const ours = [`CREATE TABLE target AS FROM ${files}`, `CREATE TABLE changes AS FROM ${files} WHERE ${IS_CHANGED}`];
    const iceberg = {
      jars: [await lakeJars()],
      settings: {
        'spark.sql.extensions': 'org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions',
        'spark.sql.catalog.ice': 'org.apache.iceberg.spark.SparkCatalog',
        'spark.sql.catalog.ice.type': 'hadoop',
        'spark.sql.catalog.ice.warehouse': scope.sandbox().folder,
      },
    };
    // Copy-on-write is Iceberg's default. Its default codec, zstd, takes longer than our Snappy.
    const sparks = [
      "CREATE TABLE ice.db.target USING iceberg TBLPROPERTIES ('write.parquet.compression-codec' = 'snappy') AS SELECT * FROM lineitem",
      `CREATE TABLE changes USING parquet AS SELECT * FROM lineitem WHERE ${IS_CHANGED}`,
    ];
    const merged = `(FROM ${files} WHERE NOT (${IS_CHANGED}) OR ${IS_NEW} UNION ALL ${sourceOf(files, 0)} WHERE ${IS_CHANGED})`;
    return {
      title: `A MERGE of 1% of TPC-H's lineitem at scale ${scale}`,
      queries: [{ name: 'merge', sql: digestOf(merged, 0) }],
      referenceOf: ({ sql }) => sql,
      contenders: [
        merging(embedded(unused), 'target', ours),
        merging(daemons(unused), 'target', ours),
        merging(spark(unused, { lineitem }, iceberg), 'ice.db.target', sparks),
      ],
      targets: [
        { title: "Embedded, of Spark's time", of: 'embedded', to: 'spark', atMost: 0.5 },
        { title: "Two daemons, of Spark's time", of: 'daemons', to: 'spark', atMost: 0.5 },
        { title: "Embedded, of Spark's CPU time", of: 'embedded', to: 'spark', measure: 'cpuMs' },
      ],
      warmups: 1,
      runs: 3,
    };
  },
};
