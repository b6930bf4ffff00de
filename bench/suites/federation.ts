import { customersInMongoDb, customersInPostgres, customersSql } from '../data/customers.ts';
import { below, ensureTables, scaled } from '../data/generated.ts';
import { onFiles } from '../data/tpc.ts';
import { workerFile } from '../engines/engine.ts';
import { daemons, embedded } from '../engines/springbok.ts';
import { type Catalogs, trino } from '../engines/trino.ts';
import { startWorker } from '../engines/worker.ts';
import type { Plan, Query, Suite, Target } from '../harness/suite.ts';

const CUSTOMERS = 1e6;
const JOIN =
  'SELECT segment, count(*) AS sold, sum(total) AS revenue FROM purchases JOIN $customers c ON c.id = customer_id';
const QUERIES: Query[] = [
  // One purchase in 10,000, whose customers lie all over the table.
  { name: 'selective', sql: `${JOIN} WHERE shop = 7 GROUP BY segment ORDER BY 1` },
  { name: 'full', sql: `${JOIN} GROUP BY segment ORDER BY 1` },
  { name: 'scan', sql: 'SELECT id, name, segment, credit FROM $customers c', isUnordered: true },
];

interface Database {
  readonly label: string;
  readonly url: URL;
  readonly schema: string;
  readonly trinoCatalog: Catalogs[string];
  readonly worker: string;
  /** What that worker takes to read the whole table. */
  readonly scan: string;
}

function targetsOf(name: string, label: string): Target[] {
  return [
    { title: `${label}, selective join, faster than Trino`, of: 'trino', to: name, query: 'selective', atLeast: 3 },
    { title: `${label}, full join, faster than Trino`, of: 'trino', to: name, query: 'full', atLeast: 1 },
    { title: `${label}, full scan, of the bare driver's time`, of: name, to: 'driver', query: 'scan', atMost: 1.3 },
  ];
}

async function planOf(count: number, { label, url, schema, trinoCatalog, worker, scan }: Database): Promise<Plan> {
  const columns = `i id, ${below(count, 1)} customer_id, ${below(10_000, 2)} shop, (${below(50_000, 3)} / 100)::DECIMAL(9,2) total`;
  const tables = await ensureTables(`purchases-${count}`, { purchases: { rows: 3 * count, columns } });
  const reading = (table: string, { sql }: Query): string => sql.replace('$customers', table);
  const overFiles = (table: string, query: Query): string =>
    query.name === 'scan' ? reading(table, query) : onFiles(tables)({ ...query, sql: reading(table, query) });
  const table = `db.${schema}.customers`;
  const options = { sources: { db: url.href } };
  return {
    title: `Parquet with ${count.toLocaleString('en')} ${label} rows`,
    queries: QUERIES,
    referenceOf: (query) => overFiles(`(${customersSql(count)})`, query),
    contenders: [
      {
        name: 'driver',
        label: 'The bare driver',
        only: 'scan',
        sqlOf: () => scan,
        start: (sandbox) => startWorker([process.execPath, workerFile(worker), url.href], sandbox),
      },
      embedded((query) => overFiles(table, query), options),
      daemons((query) => overFiles(table, query), options),
      { ...trino((query) => reading(table, query), tables, { db: trinoCatalog }), warmups: 4 },
    ],
    targets: [...targetsOf('embedded', 'Embedded'), ...targetsOf('daemons', '2 daemons')],
    warmups: 0,
    runs: 3,
  };
}

export const postgres: Suite = {
  scales: [1],
  async plan(scale, scope) {
    const count = scaled(CUSTOMERS, scale);
    const url = await customersInPostgres(count, scope);
    const trinoCatalog = {
      'connector.name': 'postgresql',
      'connection-url': `jdbc:postgresql://${url.host}${url.pathname}`,
      'connection-user': url.username,
      // Its docs advise raising this, or the keys of a selective join are widened to a range.
      'domain-compaction-threshold': 1000,
    };
    const driver = { worker: 'postgres.mjs', scan: 'SELECT id, name, segment, credit FROM customers' };
    return planOf(count, { label: 'PostgreSQL', url, schema: 'public', trinoCatalog, ...driver });
  },
};

export const mongodb: Suite = {
  scales: process.arch === 'x64' ? [1] : [],
  async plan(scale, scope) {
    if (process.arch !== 'x64') throw new Error('MongoDB is emulated on this processor, which is too slow to measure');
    const count = scaled(CUSTOMERS, scale);
    const url = await customersInMongoDb(count, scope);
    const trinoCatalog = { 'connector.name': 'mongodb', 'mongodb.connection-url': `mongodb://${url.host}/` };
    const driver = { worker: 'mongodb.mjs', scan: 'customers' };
    return planOf(count, { label: 'MongoDB', url, schema: url.pathname.slice(1), trinoCatalog, ...driver });
  },
};
