import { tableFromIPC } from 'apache-arrow';
import { parquetMetadata } from 'hyparquet';
import { requirePythonClients } from '../../test/hs2/clients.ts';
import { freePort, LOOPBACK } from '../../test/services/support/network.ts';
import { pidOf } from '../../test/services/support/process-id.ts';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import { ensureTables, scaled } from '../data/generated.ts';
import { duckdb } from '../engines/duckdb.ts';
import { type Engine, THREADS, workerFile } from '../engines/engine.ts';
import { callBytes, callJson } from '../engines/http.ts';
import { homeIn, SPRINGBOK_BIN } from '../engines/springbok.ts';
import { startWorker } from '../engines/worker.ts';
import type { Contender, Suite, Target } from '../harness/suite.ts';
import { usageOfTrees } from '../processes.ts';
import { VISIT_COLUMNS } from './csv.ts';

const ROWS = 500_000;

/** A way to get all of a result's rows, and what bare DuckDB does that is most like it. The answer is their count. */
interface Door {
  readonly name: string;
  start(sandbox: Sandbox, folder: string): Promise<Engine>;
  startPeer(sandbox: Sandbox): Promise<Engine>;
}

/** A coordinator that reads the files for each query, as DuckDB does. */
async function startCoordinator(
  sandbox: Sandbox,
  folder: string,
): Promise<Omit<Engine, 'ask'> & { port: number; hs2Port: number }> {
  const [port, hs2Port] = [await freePort(), await freePort()];
  const flags = [
    `--port=${port}`,
    `--hs2-port=${hs2Port}`,
    `--allow=${folder}`,
    `--threads=${THREADS}`,
    '--hot_memory=0',
  ];
  const server = await sandbox.launch('coordinator', [process.execPath, SPRINGBOK_BIN, 'coordinator', ...flags], {
    env: homeIn(sandbox),
  });
  await sandbox.waitUntil(() => callJson(`http://${LOOPBACK}:${port}/health`));
  return { ...usageOfTrees([pidOf(server)]), port, hs2Port };
}

function copying(format: string): Door['startPeer'] {
  return async (sandbox) => {
    const engine = await duckdb(() => '').start(sandbox);
    return { ...engine, ask: (sql) => engine.ask(`COPY (${sql}) TO 'rows' (FORMAT ${format}, USE_TMP_FILE false)`) };
  };
}

const program =
  (...args: string[]): Door['startPeer'] =>
  (sandbox) =>
    startWorker([process.execPath, workerFile('fetch-rows.mjs'), String(THREADS), ...args], sandbox, {
      ...homeIn(sandbox),
      UV_THREADPOOL_SIZE: '32',
    });

/** The clock stops at the last byte. */
function overHttp(format: string, startPeer: Door['startPeer'], count: (body: Buffer) => number | bigint): Door {
  return {
    name: `http-${format}`,
    startPeer,
    async start(sandbox, folder) {
      const server = await startCoordinator(sandbox, folder);
      return {
        ...server,
        async ask(sql) {
          const start = performance.now();
          const body = await callBytes(`http://${LOOPBACK}:${server.port}/api/query?format=${format}`, sql);
          return { ms: performance.now() - start, rows: async () => [[String(count(body))]] };
        },
      };
    },
  };
}

const DOORS: readonly Door[] = [
  { name: 'library-arrow', start: program('springbok', 'columns'), startPeer: program('duckdb', 'columns') },
  { name: 'library-objects', start: program('springbok', 'objects'), startPeer: program('duckdb', 'objects') },
  overHttp('json', copying('json'), (body) => JSON.parse(body.toString()).rows.length),
  overHttp('csv', copying('csv'), (body) => body.toString().trimEnd().split('\n').length - 1),
  overHttp('arrows', program('duckdb', 'columns'), (body) => tableFromIPC(body).numRows),
  overHttp('parquet', copying('parquet'), (body) => parquetMetadata(new Uint8Array(body).buffer).num_rows),
  {
    // The client takes most of the time, so only the server's CPU time tells anything.
    name: 'hiveserver2',
    startPeer: copying('csv'),
    async start(sandbox, folder) {
      const { hs2Port, cpuMs, peakMb } = await startCoordinator(sandbox, folder);
      const clients = await requirePythonClients();
      if (!clients) throw new Error('impyla cannot be installed');
      const setUp = `from impala.dbapi import connect\ncursor = connect('${LOOPBACK}', ${hs2Port}).cursor(convert_types=False)\ncursor.arraysize = 10000`;
      const client = await startWorker([clients.python, workerFile('python_worker.py'), setUp], sandbox, clients.env);
      const ask: Engine['ask'] = (sql) =>
        client.ask(
          `cursor.execute(${JSON.stringify(sql)})\nrows = [[sum(len(batch) for batch in cursor.fetchcolumnar())]]`,
        );
      return { ...client, cpuMs, peakMb, ask };
    },
  },
];

function targetsOf({ name }: Door): Target[] {
  const pair = { of: name, to: `${name}-peer` };
  return [
    { ...pair, title: `${name}, of DuckDB's time` },
    { ...pair, title: `${name}, of its CPU time`, measure: 'cpuMs' },
  ];
}

export const doors: Suite = {
  scales: [0.002, 1],
  async plan(scale) {
    const rows = scaled(ROWS, scale);
    const { visits } = await ensureTables(`doors-sf${scale}`, { visits: { rows, columns: VISIT_COLUMNS } });
    const sqlOf = (): string => `SELECT * FROM read_parquet('${visits}/*.parquet')`;
    process.setMaxListeners(0);
    return {
      title: `${rows.toLocaleString('en')} rows through each front door`,
      queries: DOORS.map(({ name }) => ({ name, sql: `SELECT ${rows}` })),
      referenceOf: ({ sql }) => sql,
      contenders: DOORS.flatMap(({ name, start, startPeer }): Contender[] => [
        { only: name, sqlOf, name, label: `${name}: Springbok`, start: (sandbox) => start(sandbox, visits) },
        { only: name, sqlOf, name: `${name}-peer`, label: `${name}: DuckDB`, start: startPeer },
      ]),
      targets: DOORS.flatMap(targetsOf),
      warmups: 0,
      runs: scale < 1 ? 20 : 2,
    };
  },
};
