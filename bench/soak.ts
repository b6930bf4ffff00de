import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { messageOf, Session } from '../coordinator/index.ts';
import { freePort } from '../test/services/support/network.ts';
import { ask, difference, openBareDuckDb } from '../test/support/answers.ts';
import { ensureTpch } from '../test/tpc/data.ts';
import { overFiles } from '../test/tpc/queries.ts';
import { megabytesOf } from './processes.ts';

// Many clients on loopback while a daemon is killed each minute (Linux):
// npm run build && npx tsx bench/soak.ts [MINUTES] [CLIENTS]

const [minutes = 10, clients = 32] = process.argv.slice(2).map(Number);
const data = await ensureTpch(0.1);
if (!data) process.exit(1);

const duckdb = await openBareDuckDb();
const { lineitem, nation } = data.tables;
const texts = [
  ...data.queries.map(({ sql }) => overFiles(sql, data)),
  `SELECT l_orderkey, l_linenumber, l_comment FROM '${lineitem}/*.parquet' WHERE l_quantity < 3 ORDER BY ALL`,
  ...[0, 1, 2, 3, 4].map(
    (region) => `SELECT n_name FROM '${nation}/*.parquet' WHERE n_regionkey = ${region} ORDER BY 1`,
  ),
];
const queries = [];
for (const sql of texts) queries.push({ sql, expected: await duckdb.ask(sql) });
duckdb.close();

const bin = fileURLToPath(new URL('../dist/shell/bin.cjs', import.meta.url));
const start = (...args: string[]): ChildProcess =>
  spawn(process.execPath, [bin, ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
const port = String(await freePort());
const address = `127.0.0.1:${port}`;
const coordinator = start(
  'coordinator',
  '--port',
  port,
  ...Object.values(data.tables).flatMap((folder) => ['--allow', folder]),
);
const startDaemon = (): ChildProcess => start('impalad', '--coordinator', address, '--threads', '1', '--memory', '1GB');
await once(coordinator.stderr, 'data');
// The first daemon is never killed, so that a leak would show in it.
const daemons = [startDaemon(), startDaemon(), startDaemon()];

const totals = { right: 0, wrong: 0, failed: 0, retries: 0 };
const table: object[] = [];
const timer = setInterval(() => {
  const memory = {
    'coordinator MB': megabytesOf(coordinator.pid, 'VmRSS'),
    'daemon MB': megabytesOf(daemons[0].pid, 'VmRSS'),
  };
  table.push({ minute: table.length + 1, ...totals, ...memory });
  const victim = 1 + (table.length % 2);
  daemons[victim].kill('SIGKILL');
  daemons[victim] = startDaemon();
}, 60_000);

async function runClient(client: number): Promise<void> {
  const session = await Session.open({ coordinator: address });
  for (let turn = client; table.length < minutes; turn += 5) {
    const { sql, expected } = queries[turn % queries.length];
    try {
      const answer = await ask(session, sql);
      const fault = difference(answer, expected, { ordered: true });
      if (fault) console.error(`Wrong answer: ${fault}`);
      totals[fault ? 'wrong' : 'right']++;
      totals.retries += answer.profile.retries;
    } catch (error) {
      console.error(messageOf(error));
      // A coordinator that is gone would otherwise be asked without end.
      if (++totals.failed > 1000) break;
    }
  }
  await session.close();
}

await Promise.all(Array.from({ length: clients }, (_, client) => runClient(client)));
clearInterval(timer);
for (const server of [...daemons, coordinator]) server.kill('SIGTERM');
console.table(table);
console.log('With the queries that were still running:', totals);
process.exitCode = totals.wrong + totals.failed > 0 ? 1 : 0;
