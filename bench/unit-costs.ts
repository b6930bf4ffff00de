// Measures the unit costs of the planner's cost model, as CPU time on one thread: npx tsx bench/unit-costs.ts

import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UNRESTRICTED } from '../connectors/index.ts';
import { UNIT_COSTS } from '../coordinator/planner/cost/cost-model.ts';
import { Daemon, listen, RemoteWorker, type SqlPart, workerRoutes } from '../impalad/index.ts';

const ROWS = 2_000_000;
const KEYS = 5000;
const REPEATS = 30;

const folder = mkdtempSync(join(tmpdir(), 'springbok-unit-costs-'));
process.env.SPRINGBOK_HOME = folder;
const daemon = await Daemon.start('costs', { threads: 1, memory: '1GB' });
const server = await listen(workerRoutes(daemon, 'token'), { secret: 'secret' });
// Under another name than its own, the daemon pulls from itself over HTTP. Both ends then count.
const from = { name: 'peer', url: `http://${server.host}:${server.port}`, token: 'token' };
const worker = new RemoteWorker(from);
const query = { id: 'costs', settings: { TimeZone: 'UTC' }, access: UNRESTRICTED };
const { signal } = new AbortController();
let fragments = 0;

async function store(...sql: SqlPart[]): Promise<SqlPart> {
  const task = { fragment: ++fragments, partition: 0, sql };
  await worker.store(query, task, signal);
  return { kind: 'stored', fragment: task.fragment, partition: 0 };
}

async function run(...sql: SqlPart[]): Promise<void> {
  for await (const _ of worker.stream(query, { fragment: 0, partition: 0, sql }, true, signal));
}

function pulled(table: SqlPart): SqlPart {
  const task = { fragment: 0, partition: 0, sql: ['FROM ', table], readsOutput: true };
  return { kind: 'exchange', columns: ['a', 'b', 'c'], pulls: [{ from, task }], ordered: false };
}

/** The mean in nanoseconds, after a run that does not count. */
async function cpuOf(work: () => Promise<unknown>, runs = 1): Promise<number> {
  await work();
  const start = process.cpuUsage();
  for (let done = 0; done < runs; done++) await work();
  const { user, system } = process.cpuUsage(start);
  return (1000 * (user + system)) / runs;
}

const rowsOf = (count: number): string =>
  `SELECT (hash(i) % ${count})::BIGINT AS a, i % 1000 AS b, i * 7 % 50000 AS c FROM range(${count}) t(i)`;
const [few, many] = [await store(rowsOf(100)), await store(rowsOf(ROWS))];

async function fileOf(
  name: string,
  rows: string,
  compression: string,
): Promise<{ path: string; sql: string; bytes: number }> {
  const path = join(folder, `${name}.parquet`);
  await run(`COPY (${rows}) TO '${path}' (COMPRESSION ${compression})`);
  return { path, sql: `SELECT bit_xor(COLUMNS(*)) FROM '${path}'`, bytes: statSync(path).size };
}
const small = await fileOf('small', rowsOf(100), 'snappy');
const plain = await fileOf('plain', rowsOf(ROWS), 'uncompressed');
const text = await fileOf('text', `SELECT repeat(md5(i::VARCHAR)[:16], 3) AS t FROM range(${ROWS}) t(i)`, 'snappy');

const request = await cpuOf(() => run('FROM ', few), REPEATS);
const pass = await cpuOf(() => run('SELECT bit_xor(a) FROM ', many));
const perRow = async (...sql: SqlPart[]): Promise<number> => ((await cpuOf(() => run(...sql))) - pass) / ROWS;
const decoding = await cpuOf(() => run(plain.sql));
const storeByte = (await cpuOf(() => store('FROM ', many))) / (24 * ROWS);
const list = Array.from({ length: KEYS }, (_, key) => 3 * key).join();
const measured: Record<keyof typeof UNIT_COSTS, number> = {
  request,
  task: await cpuOf(
    () => store(`SELECT b, sum(a) FROM (`, pulled(few), `) JOIN (${small.sql}) t(x, y, z) ON a < x GROUP BY b`),
    REPEATS,
  ),
  openScan: (await cpuOf(() => run(small.sql), REPEATS)) - request,
  listedKey: (await cpuOf(() => run('FROM ', few, ` WHERE a IN (${list})`))) / KEYS,
  decodeValue: decoding / (3 * ROWS),
  unpackByte: (await cpuOf(() => run(`SELECT max(strlen(t)) FROM '${text.path}'`))) / text.bytes,
  searchByte: (await cpuOf(() => run(`SELECT count(*) FROM '${text.path}' WHERE t LIKE '%ab%cd%'`))) / text.bytes,
  moveByte: storeByte + (await cpuOf(() => run('SELECT count(*) FROM (', pulled(many), ')'))) / (24 * ROWS),
  storeByte,
  hashRow: await perRow('SELECT max(a) FROM ', many, ' WHERE (hash(a) >> 28) % 3 = 0'),
  buildRow: await perRow('SELECT a IN (SELECT a FROM ', many, ') FROM ', few),
  groupRow: await perRow('SELECT max(n) FROM (SELECT sum(b) AS n FROM ', many, ' GROUP BY a)'),
  compare: (await perRow('SELECT count(*) FROM ', many, ' m, ', few, ' f WHERE m.a < f.a OR m.b < 0')) / 100,
};
const names = Object.keys(measured) as Array<keyof typeof measured>;
console.table(
  names.map((name) => ({ name, model: UNIT_COSTS[name], measured: Number(measured[name].toPrecision(2)) })),
);

await server.close();
await daemon.close();
rmSync(folder, { recursive: true });
