import { onFiles, onTables, tpcData } from '../data/tpc.ts';
import { nodeCommand } from '../engines/command.ts';
import { duckdb } from '../engines/duckdb.ts';
import { type Tables, workerFile } from '../engines/engine.ts';
import { embedded, homeIn, SPRINGBOK_BIN, server } from '../engines/springbok.ts';
import { trino } from '../engines/trino.ts';
import type { Query, Suite, Target } from '../harness/suite.ts';

const SELECT_ONE = [{ name: 'select_1', sql: 'SELECT 1' }];
const asWritten = ({ sql }: Query): string => sql;

const SEGMENTS = ['BUILDING', 'AUTOMOBILE', 'MACHINERY', 'HOUSEHOLD', 'FURNITURE'];
const dayOf = (run: number): string => `DATE '${new Date(Date.UTC(1993, 0, 1 + 3 * run)).toJSON().slice(0, 10)}'`;

/** What a dashboard asks, with other constants in each run. */
const SHORT_QUERIES: Readonly<Record<string, (run: number) => string>> = {
  lookup: (run) =>
    `SELECT o_orderstatus, o_totalprice, o_orderdate FROM orders WHERE o_orderkey = ${32 * 37 * run + 1}`,
  count: (run) => `SELECT count(*) FROM customer WHERE c_mktsegment = '${SEGMENTS[run % 5]}' AND c_acctbal > ${run}`,
  month: (run) => `SELECT o_orderpriority, count(*), sum(o_totalprice) FROM orders
    WHERE o_orderdate BETWEEN ${dayOf(run)} AND ${dayOf(run + 10)} GROUP BY o_orderpriority ORDER BY 1`,
  join: (run) => `SELECT n_name, count(*) FROM supplier JOIN nation ON s_nationkey = n_nationkey
    WHERE s_acctbal > ${run} GROUP BY n_name ORDER BY 1`,
  top: (run) => `SELECT p_partkey, p_name, p_retailprice FROM part
    WHERE p_size = ${1 + (run % 50)} AND p_partkey > ${run} ORDER BY 3 DESC, 1 LIMIT 10`,
};
const VARIANTS = 400;

async function shortQueries(scale: number): Promise<{ tables: Tables; queries: Query[] }> {
  const { lineitem, partsupp, region, ...tables } = (await tpcData('tpch', scale)).tables;
  const queries = Object.entries(SHORT_QUERIES).map(([name, sqlOf]) => {
    return { name, sql: sqlOf(0), variants: Array.from({ length: VARIANTS }, (_, run) => sqlOf(run)) };
  });
  return { tables, queries };
}

export const short: Suite = {
  scales: [0.1],
  async plan(scale) {
    const { tables, queries } = await shortQueries(scale);
    const sqlOf = onFiles(tables);
    const targets = Object.entries({ embedded: 'Embedded', server: 'The server' }).map(
      ([of, name]): Target => ({
        title: `${name}, of DuckDB's CPU time`,
        of,
        to: 'duckdb',
        measure: 'cpuMs',
        atMost: 2,
      }),
    );
    return {
      title: `Short queries with new constants, TPC-H SF${scale}`,
      queries,
      referenceOf: sqlOf,
      contenders: [{ ...duckdb(sqlOf), warmups: 10 }, embedded(sqlOf), server(sqlOf, Object.values(tables))],
      targets,
      warmups: 200,
      runs: 150,
    };
  },
};

export const startup: Suite = {
  scales: [1],
  plan: async () => ({
    title: 'From process start to a first answer',
    queries: SELECT_ONE,
    referenceOf: asWritten,
    contenders: [
      {
        name: 'duckdb',
        label: 'A Node script on DuckDB',
        sqlOf: asWritten,
        start: async () => nodeCommand([workerFile('duckdb-once.mjs')], {}),
      },
      {
        name: 'command',
        label: 'springbok -q',
        sqlOf: asWritten,
        start: async (sandbox) => nodeCommand([SPRINGBOK_BIN, '-B', '-q'], homeIn(sandbox)),
      },
    ],
    targets: [{ title: "The command, of the script's time", of: 'command', to: 'duckdb', atMost: 2.5 }],
    warmups: 1,
    runs: 15,
  }),
};

export const latency: Suite = {
  scales: [1],
  plan: async () => ({
    title: 'SELECT 1 over HTTP',
    queries: SELECT_ONE,
    referenceOf: asWritten,
    contenders: [server(asWritten, []), trino(asWritten, {})],
    targets: [{ title: "The server, of Trino's time", of: 'server', to: 'trino', atMost: 0.2 }],
    warmups: 500,
    runs: 200,
  }),
};

export const clients: Suite = {
  scales: [0.1],
  async plan(scale) {
    const { tables, queries } = await shortQueries(scale);
    return {
      title: `Eight clients of short queries, TPC-H SF${scale}`,
      queries,
      referenceOf: onFiles(tables),
      contenders: [server(onFiles(tables), Object.values(tables)), trino(onTables, tables)],
      targets: [
        { title: "The server, of Trino's throughput", of: 'server', to: 'trino', measure: 'throughput', atLeast: 15 },
      ],
      clients: 8,
      warmups: 15,
      runs: 7,
    };
  },
};
