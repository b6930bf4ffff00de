import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../coordinator/client/session.ts';
import { startCoordinator } from '../../coordinator/servers/coordinator.ts';
import { startImpalad } from '../../impalad/index.ts';

const folder = mkdtempSync(join(tmpdir(), 'springbok-progress-'));
const file = join(folder, 'numbers.parquet');
const ROWS = 8_000_000;
/** Each row costs so much that the scan takes many seconds. */
const SLOW_SCAN = `SELECT max(sha256(repeat(i::VARCHAR, 40))) FROM '${file}'`;
let embedded: Session;
let remote: Session;
const closings = [];

beforeAll(async () => {
  const duck = await (await DuckDBInstance.create()).connect();
  await duck.run(`COPY (FROM range(${ROWS}) t(i)) TO '${file}'`);
  embedded = await Session.open({ threads: 1 });
  const coordinator = await startCoordinator({ allow: [folder], threads: 1 });
  const address = `127.0.0.1:${coordinator.port}`;
  const daemons = await Promise.all(['a', 'b'].map((name) => startImpalad({ coordinator: address, name, threads: 1 })));
  await vi.waitUntil(async () => (await (await fetch(`http://${address}/health`)).json()).daemons === 2, 30_000);
  remote = await Session.open({ coordinator: address });
  closings.push(embedded, remote, ...daemons, coordinator);
});

afterAll(async () => {
  for (const open of closings) await open.close();
  rmSync(folder, { recursive: true });
});

test.for(['embedded', 'on a cluster'])('progress moves within one scan, %s', async (mode) => {
  const events = (mode === 'embedded' ? embedded : remote).execute(SLOW_SCAN, { wantsProgress: true });
  onTestFinished(() => void events.return(undefined));
  const seen = [];
  for await (const event of events) {
    expect(event.kind).toBe('progress');
    const last = seen.at(-1) ?? { rowsScanned: 0, bytesRead: 0, splitsDone: 0 };
    for (const key in last) expect(event.progress[key]).toBeGreaterThanOrEqual(last[key]);
    if (event.progress.rowsScanned > last.rowsScanned) seen.push(event.progress);
    if (seen.length >= 3 && event.progress.splitsDone > 0) break;
  }
  const [first, last] = [seen[0], seen.at(-1)];
  expect(last.bytesRead).toBeGreaterThan(first.bytesRead);
  expect(last.rowsScanned).toBeLessThan(ROWS);
  expect(last.splitsDone).toBeLessThan(last.splitsTotal);
});

test('the profile has a graph whose scan and exchange are counted, and a span for each task', async () => {
  let profile: unknown;
  for await (const event of remote.execute(`SELECT i % 50000 AS k, count(*) FROM '${file}' GROUP BY k`)) {
    expect(event.kind).not.toBe('progress');
    if (event.kind === 'profile') profile = event.profile;
  }
  const [first, last] = profile.graph;
  expect(first.operators[0]).toMatchObject({ title: `SCAN ${file}`, inputs: [], scanned: { rows: ROWS } });
  expect(first).toMatchObject({ tasks: 2, rows: 100_000 });
  expect(last.operators[0]).toMatchObject({ reads: [first.id], received: { bytes: profile.bytesShuffled } });
  expect(last.rows).toBe(50_000);
  const spans = profile.timeline.map(({ daemon, fragment, outcome, isRetry }) => [daemon, fragment, outcome, isRetry]);
  expect(spans.sort()).toEqual(['a', 'b'].flatMap((name) => [1, 2].map((id) => [name, id, 'done', false])));
});
