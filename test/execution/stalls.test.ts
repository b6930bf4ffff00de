import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Session, startCoordinator } from '../../coordinator/index.ts';
import { Daemon, RemoteWorker, type Task } from '../../impalad/index.ts';
import { Kernel } from '../../kernel/index.ts';
import { whenAborted } from '../../shell/stop-signals.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';

const ROWS = 400_000;
const folder = mkdtempSync(join(tmpdir(), 'springbok-stalls-'));
const duckdb = await openBareDuckDb();
await duckdb.run(`COPY (FROM range(${ROWS}) t(id)) TO '${folder}/ids.parquet' (ROW_GROUP_SIZE 50000)`);
const session = await Session.open({ daemons: 2, memory: '512MB', settings: { shortcuts: 'false' } });

afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  await session.close();
  duckdb.close();
  rmSync(folder, { recursive: true });
});

it('a query ends though a frozen daemon has stopped reading its rows from another', async () => {
  const { stream } = RemoteWorker.prototype;
  const frozen = new AbortController();
  let stalledPulls = 0;
  // The test stands in for the frozen daemon. It opens the same pulls, each too large for a socket's buffers.
  vi.spyOn(RemoteWorker.prototype, 'stream').mockImplementation(async function* (query, task: Task, lossless, signal) {
    const pulls = task.sql.flatMap((part) => (typeof part !== 'string' && part.kind === 'exchange' ? part.pulls : []));
    for (const pull of pulls) {
      const padded = { ...pull.task, sql: ["SELECT repeat('x', 500) FROM (", ...pull.task.sql, ')'] };
      await stream.call(new RemoteWorker(pull.from), query, padded, true, frozen.signal).next();
      stalledPulls++;
    }
    yield* stream.call(this, query, task, lossless, signal);
  });
  const sql = `SELECT id % 200000 AS key, median(id) FROM '${folder}/ids.parquet' GROUP BY 1 HAVING median(id) < 100003`;
  const { rows, profile } = await ask(session, sql).finally(() => frozen.abort());
  expect(stalledPulls).toBeGreaterThan(0);
  expect(rows).toHaveLength(3);
  // Each daemon has answered the release with its report.
  expect(profile.daemons.reduce((sum, { rowsScanned }) => sum + rowsScanned, 0)).toBe(ROWS);
});

it('a query ends though a daemon sends heartbeats and never answers its release', async () => {
  vi.spyOn(RemoteWorker.prototype, 'release').mockImplementation(async (_, signal) => {
    await whenAborted(signal);
    throw signal.reason;
  });
  expect((await ask(session, `SELECT count(id + 1) FROM '${folder}/ids.parquet'`)).rows).toEqual([[String(ROWS)]]);
});

describe('a client that has stopped reading', async () => {
  const large = `${folder}/large.parquet`;
  await duckdb.run(`COPY (FROM range(6000000) t(id)) TO '${large}'`);
  const { url, close } = await startCoordinator({ memory: '512MB', allow: [large], admission: { maxRunning: 1 } });
  afterAll(close);
  const post = (format: string, body: string) => fetch(`${url}/api/query?format=${format}`, { method: 'POST', body });
  const stopReading = () => post('arrows', `SELECT id, -id FROM '${large}'`);
  const another = async () => (await post('json', `SELECT max(id % 7) FROM '${large}'`)).json();

  it('holds up no other, and still gets all its rows', async () => {
    const paused = await stopReading();
    expect(await another()).toMatchObject({ rows: [['6']] });
    expect(tableFromIPC(await paused.arrayBuffer()).numRows).toBe(6_000_000);
  });

  it('loses its query if another runs out of memory', async () => {
    const paused = await stopReading();
    // The kernel's own failure, in place of a shortage that would depend on timing.
    const kernel = await Kernel.open({ memoryLimit: '1MB' });
    onTestFinished(() => kernel.close());
    vi.spyOn(Daemon.prototype, 'stream').mockImplementationOnce(() =>
      kernel.stream('SELECT list(i) FROM range(9000000) t(i)'),
    );
    expect(await another()).toMatchObject({ rows: [['6']] });
    await expect(paused.arrayBuffer()).rejects.toThrow();
    const { error } = await (await fetch(`${url}/api/queries/${paused.headers.get('springbok-query-id')}`)).json();
    expect(error.message).toContain('another query needed its memory');
  });
});
