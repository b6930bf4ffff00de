import { onFiles, onTables, tpcData } from '../data/tpc.ts';
import { nodeCommand } from '../engines/command.ts';
import { workerFile } from '../engines/engine.ts';
import { homeIn, SPRINGBOK_BIN, server } from '../engines/springbok.ts';
import { trino } from '../engines/trino.ts';
import type { Query, Suite } from '../harness/suite.ts';

const SELECT_ONE = [{ name: 'select_1', sql: 'SELECT 1' }];
const asWritten = ({ sql }: Query): string => sql;

/** What a dashboard asks. */
const SHORT_QUERIES = {
  lookup: 'SELECT o_orderstatus, o_totalprice, o_orderdate FROM orders WHERE o_orderkey = 4711',
  count: "SELECT count(*) FROM customer WHERE c_mktsegment = 'BUILDING'",
  month: `SELECT o_orderpriority, count(*), sum(o_totalprice) FROM orders
    WHERE o_orderdate BETWEEN DATE '1995-03-01' AND DATE '1995-03-31' GROUP BY o_orderpriority ORDER BY 1`,
  join: 'SELECT n_name, count(*) FROM supplier JOIN nation ON s_nationkey = n_nationkey GROUP BY n_name ORDER BY 1',
  top: 'SELECT p_partkey, p_name, p_retailprice FROM part WHERE p_size = 15 ORDER BY 3 DESC, 1 LIMIT 10',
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
    const { lineitem, partsupp, region, ...tables } = (await tpcData('tpch', scale)).tables;
    return {
      title: `Eight clients of short queries, TPC-H SF${scale}`,
      queries: Object.entries(SHORT_QUERIES).map(([name, sql]) => ({ name, sql })),
      referenceOf: onFiles(tables),
      contenders: [server(onFiles(tables), Object.values(tables)), trino(onTables, tables)],
      targets: [
        { title: "The server, of Trino's throughput", of: 'server', to: 'trino', measure: 'throughput', atLeast: 8 },
      ],
      clients: 8,
      warmups: 15,
      runs: 7,
    };
  },
};
