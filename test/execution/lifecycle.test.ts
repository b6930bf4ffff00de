import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { freePort } from '../services/support/network.ts';
import { BIN, eventually, type Running, useCommand } from '../shell/command.ts';

const { folder, run, start, write } = useCommand();
const home = join(folder, 'home');
const env = { SPRINGBOK_HOME: home };
for (const part of [1, 2, 3, 4]) write(`n${part}.csv`, `n\n${part}\n`);

/** Both daemons fill more than their memory, and then compute for ever. */
const SPILLS_FOR_EVER = `WITH big AS MATERIALIZED (SELECT i, repeat('x', 2000) || i AS text FROM 'n*.csv', range(n + 25000) t(i))
  SELECT max(hash(a.i, b.i, c.i)) FROM big a, big b, (SELECT i FROM big WHERE length(text) > 5) c`;

// The kernel marks its spill folder with an empty file for as long as it runs.
const scratchFiles = () =>
  readdirSync(join(home, 'scratch'), { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && !entry.name.endsWith('_owner'),
  );

// These tests are the steps in the life of one cluster.
describe.skipIf(process.platform !== 'linux')('a running cluster', async () => {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const startCoordinator = () =>
    start(
      [
        'coordinator',
        '--port',
        String(port),
        '--allow',
        folder,
        '--max_running_queries',
        '1',
        '--max_queued_queries',
        '1',
      ],
      { env },
    );
  const startDaemon = () => start(['impalad', '--coordinator', address, '--memory', '100MB'], { env });
  const hasDaemons = (count: number) =>
    eventually(async () => expect(await (await fetch(`http://${address}/health`)).json()).toEqual({ daemons: count }));
  let coordinator: Running;
  let daemons: Running[];
  const db = await connect({ coordinator: address });
  const total = async () => (await db.rows("SELECT sum(n) AS total FROM 'n*.csv'"))[0].total;

  const cpuTicks = () =>
    daemons
      .flatMap(({ child }) => readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ').slice(13, 15))
      .reduce((sum, ticks) => sum + Number(ticks), 0);
  const isSpilling = () => eventually(() => expect(scratchFiles()).not.toEqual([]));
  async function expectIdle(): Promise<void> {
    const before = cpuTicks();
    await sleep(400);
    expect(cpuTicks() - before).toBeLessThan(3);
  }
  const hasStopped = () =>
    eventually(async () => {
      await expectIdle();
      expect(scratchFiles()).toEqual([]);
    });

  test('starts', async () => {
    coordinator = startCoordinator();
    daemons = [startDaemon(), startDaemon()];
    await hasDaemons(2);
    expect(await total()).toBe(10n);
  });

  test('a cancelled query stops on every daemon, and leaves no file', async () => {
    const cancelling = new AbortController();
    const query = db.rows(SPILLS_FOR_EVER, cancelling);
    await isSpilling();
    expect(await total()).toBe(10n);
    cancelling.abort();
    await expect(query).rejects.toMatchObject({ code: 'CANCELLED' });
    await hasStopped();
  });

  test('so does one whose client is killed', async () => {
    const client = start(['-i', address, '-q', SPILLS_FOR_EVER]);
    await isSpilling();
    await client.stop('SIGKILL');
    await hasStopped();
  });

  test('so does one that runs past its time limit', async () => {
    const result = await run(['-i', address, '-Q', 'query_timeout_s=1', '-q', SPILLS_FOR_EVER]);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('time limit of 1 s') });
    await hasStopped();
  });

  test('large queries queue, one too many is refused, and a small one passes them', async () => {
    write('large.csv', `${Array.from({ length: 60 }, (_, i) => `c${i}`)}\n${`${Array(60).fill(1)}\n`.repeat(100_000)}`);
    const cancelling = new AbortController();
    const { signal } = cancelling;
    const holding = db.stream("SELECT c0, i FROM 'large.csv', range(1000000000000) t(i)", { signal });
    await holding.next();
    const reading = (async () => {
      for await (const _ of holding);
    })().catch(() => undefined);
    const notices: string[] = [];
    const queued = db.rows("SELECT count(*) AS n FROM 'large.csv'", { onInfo: (text) => notices.push(text) });
    await eventually(() => expect(notices).toEqual([expect.stringContaining('Queued')]));
    await expect(db.rows("FROM 'large.csv'")).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
    expect(await total()).toBe(10n);
    cancelling.abort();
    expect(await queued).toEqual([{ n: 100_000n }]);
    expect(db.profile?.queuedMs).toBeGreaterThan(0);
    await reading;
  });

  test('a query that is killed while its client does not read is freed everywhere', async () => {
    const paused = db.stream("SELECT c0, i FROM 'large.csv', range(1000000000000) t(i)");
    await paused.next();
    const heldQueries = async (): Promise<string[]> =>
      (await (await fetch(`http://${address}/metrics`)).text()).match(/(?<=^springbok_daemon_queries\S* )\d+/gm);
    await eventually(async () => expect((await heldQueries()).at(-1)).toBe('1'));
    await eventually(expectIdle);
    await db.rows(`KILL QUERY '${(await db.rows('SHOW QUERIES'))[0].id}'`);
    await eventually(async () => expect(await heldQueries()).toEqual(['0', '0', '0']));
    await hasStopped();
    const rest = async (): Promise<void> => {
      for await (const _ of paused);
    };
    await expect(rest()).rejects.toThrow('KILL QUERY');
  });

  test('a daemon that gets SIGTERM finishes its query, and takes no new one', async () => {
    const batches = db.stream("SELECT n, repeat('x', 200) || i FROM 'n*.csv', range(n + 100000) t(i)");
    let rows = (await batches.next()).value.numRows;
    const stopped = daemons[1].stop('SIGTERM');
    await hasDaemons(1);
    expect(await total()).toBe(10n);
    expect(db.profile?.daemons).toHaveLength(1);
    for await (const batch of batches) rows += batch.numRows;
    expect([rows, db.profile?.retries, db.profile?.daemons.length]).toEqual([400_010, 0, 2]);
    expect(await stopped).toMatchObject({ status: 0 });
    daemons.pop();
  });

  test("a daemon frees a killed coordinator's query, and registers with the next", async () => {
    const query = db.rows(SPILLS_FOR_EVER).catch((error) => error);
    await isSpilling();
    await coordinator.stop('SIGKILL');
    expect(await query).toMatchObject({ code: 'UNAVAILABLE' });
    coordinator = startCoordinator();
    await hasDaemons(1);
    await hasStopped();
    expect(await total()).toBe(10n);
  });

  test("a crashed daemon's files are removed at the next start", async () => {
    const client = start(['-i', address, '-q', SPILLS_FOR_EVER]);
    await isSpilling();
    const crashed = daemons[0].child.pid;
    await daemons[0].stop('SIGKILL');
    await client.stop('SIGKILL');
    const leftovers = () => readdirSync(join(home, 'scratch')).filter((name) => name.includes(`-${crashed}-`));
    expect(leftovers()).toHaveLength(1);
    daemons = [startDaemon()];
    await daemons[0].says(/Registered/);
    expect(leftovers()).toEqual([]);
  });

  test('a daemon of another version is refused', async () => {
    const heartbeat = {
      address: { name: 'old', url: 'http://127.0.0.1:1', token: 't' },
      version: '0.0.1',
      status: 'ready',
      queries: [],
      hostAddresses: [],
    };
    const reply = await fetch(`http://${address}/heartbeat`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(heartbeat),
    });
    expect(await reply.json()).toMatchObject({ message: expect.stringContaining('The daemon has version 0.0.1') });
    await hasDaemons(1);
  });
});

test('a disk that takes no more gives an error, never a short result', async () => {
  const sql = 'SELECT count(*) FROM (SELECT md5(i::VARCHAR) AS text FROM range(5000000) t(i) GROUP BY 1)';
  const limited = ['-c', 'ulimit -f 2000; exec "$0" "$@"', BIN, '--memory', '100MB', '-B', '-q', sql];
  expect(await run(limited, { program: '/bin/sh', env })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/Could not write file .*scratch/),
  });
});
