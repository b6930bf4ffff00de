import { ALL_EVENTS, IS_DELETED, lakesOver, manyFiles, PARTITIONS } from '../data/lakes.ts';
import { onFiles, tpcData } from '../data/tpc.ts';
import { daemons, embedded } from '../engines/springbok.ts';
import { LOCAL_FILES, trino } from '../engines/trino.ts';
import type { Contender, Query, Suite, Target } from '../harness/suite.ts';

/** Those that spend most of their time on lineitem. */
const QUERIES = ['q01', 'q03', 'q06', 'q12', 'q14', 'q19'];
const LABELS = {
  iceberg: 'Iceberg',
  iceberg_deleted: 'Iceberg, 1% deleted',
  delta: 'Delta',
  delta_deleted: 'Delta, 1% deleted',
};

/** The hot tier is off, as it would hide what reading costs. */
export const lakes: Suite = {
  scales: [1],
  async plan(scale) {
    const { tables, queries } = await tpcData('tpch', scale);
    const [plain, files] = [onFiles(tables), `'${tables.lineitem}/*.parquet'`];
    const over = (from: string) => (query: Query) => plain(query).replaceAll(files, from);
    const cold = (name: string, label: string, from: string): Contender => ({
      ...{ name, label, sqlOf: over(from) },
      async start(sandbox) {
        const engine = await embedded(plain).start(sandbox);
        await engine.ask('SET hot_tier = false');
        return engine;
      },
      ...(name.endsWith('deleted') && { referenceOf: over(`(FROM ${files} WHERE NOT (${IS_DELETED}))`) }),
    });
    const places = await lakesOver(tables.lineitem);
    const kinds = Object.entries(LABELS) as Array<[keyof typeof LABELS, string]>;
    return {
      title: `TPC-H SF${scale} with lineitem in Iceberg and Delta Lake`,
      queries: queries.filter(({ name }) => QUERIES.includes(name)),
      referenceOf: plain,
      contenders: [
        cold('parquet', 'Plain Parquet', files),
        ...kinds.map(([name, label]) => cold(name, label, `'${places[name]}'`)),
      ],
      targets: kinds.flatMap(([of, label]): Target[] => [
        { title: `${label}, of plain Parquet's time`, of, to: 'parquet', atMost: of.endsWith('deleted') ? 1.4 : 1.1 },
        { title: `${label}, of plain Parquet's CPU time`, of, to: 'parquet', measure: 'cpuMs' },
      ]),
      warmups: 1,
      runs: 5,
    };
  },
};

export const partition: Suite = {
  scales: [1],
  async plan(_, scope) {
    const [table, { tables }] = [await manyFiles(), await tpcData('tpch', 1)];
    const sqlOf = (shop: number): string => `SELECT count(*), sum(amount) FROM $events WHERE shop = ${shop}`;
    const over = (from: string) => (query: Query) => query.sql.replace('$events', from);
    const catalog = {
      ...{ 'connector.name': 'iceberg', 'iceberg.catalog.type': 'TESTING_FILE_METASTORE', ...LOCAL_FILES },
      'hive.metastore.catalog.dir': `local://${scope.sandbox().folder}`,
      'iceberg.register-table-procedure.enabled': 'true',
    };
    const peer = trino(over('ice.bench.events'), { nation: tables.nation }, { ice: catalog });
    const start: Contender['start'] = async (sandbox) => {
      const engine = await peer.start(sandbox);
      await engine.ask('CREATE SCHEMA ice.bench');
      await engine.ask(`CALL ice.system.register_table('bench', 'events', 'file://${table}')`);
      return engine;
    };
    const variants = Array.from({ length: 31 }, (_, at) => sqlOf((157 * at) % PARTITIONS));
    return {
      title: 'One partition of an Iceberg table of 50,000 files',
      queries: [{ name: 'partition', sql: sqlOf(0), variants }],
      referenceOf: over(`(${ALL_EVENTS})`),
      contenders: [embedded(over(`'${table}'`)), daemons(over(`'${table}'`)), { ...peer, start }],
      targets: [
        { title: "Embedded, of Trino's time", of: 'embedded', to: 'trino', atMost: 0.1 },
        { title: "Two daemons, of Trino's time", of: 'daemons', to: 'trino', atMost: 0.1 },
        { title: "Embedded, first query, of Trino's", of: 'embedded', to: 'trino', measure: 'firstMs' },
      ],
      warmups: 15,
      runs: 15,
    };
  },
};
