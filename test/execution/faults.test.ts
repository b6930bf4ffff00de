import { execFileSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, renameSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { batchToArrays, Session, SpringbokError } from '../../coordinator/index.ts';
import { RemoteWorker } from '../../impalad/index.ts';
import { ask, difference, openBareDuckDb, type TextRow } from '../support/answers.ts';

const folder = mkdtempSync(join(tmpdir(), 'springbok-faults-'));
const duckdb = await openBareDuckDb();

async function table(name: string, sql: string) {
  await duckdb.run(`COPY (${sql}) TO '${folder}/${name}.parquet' (ROW_GROUP_SIZE 4096)`);
  return `'${folder}/${name}.parquet'`;
}

const facts = await table('facts', 'SELECT i AS id, i * 7 % 50000 AS key FROM range(200000) t(i)');
const keys = await table('keys', 'SELECT i AS key, i % 100 AS class FROM range(50000) t(i)');
const GROUPED_JOIN = `SELECT class, count(*), sum(id), count(DISTINCT id // 3) FROM ${facts} JOIN ${keys} USING (key) GROUP BY 1`;

// Each test takes the first daemons that are left, so that one start serves them all.
const session = await Session.open({ daemons: 9, settings: { join_distribution: 'shuffle' } });
const pids = execFileSync('pgrep', ['-P', String(process.pid), '-f', 'child-main'], { encoding: 'utf8' })
  .trim()
  .split('\n')
  .map(Number);
const frozen: number[] = [];
const FAULTS = {
  killed: () => process.kill(pids.shift(), 'SIGKILL'),
  frozen: () => process.kill(frozen[frozen.push(pids.shift()) - 1], 'SIGSTOP'),
};

afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  for (const pid of frozen) process.kill(pid, 'SIGKILL');
  await session.close();
  duckdb.close();
  rmSync(folder, { recursive: true });
});

/** Has the fault happen once, just as the coordinator sends the first task of a fragment. */
function atFragment(fragment: number, fault: () => unknown) {
  const store = RemoteWorker.prototype.store;
  let isDue = true;
  return vi.spyOn(RemoteWorker.prototype, 'store').mockImplementation(async function (query, task, signal) {
    if (isDue && task.fragment === fragment) {
      isDue = false;
      fault();
    }
    return store.call(this, query, task, signal);
  });
}

/**
 * Has the fault happen when the first rows have arrived. Gives the rows without their last column, which is padding: a
 * daemon's share must not fit in the buffers of its connection.
 */
async function readThrough(sql: string, fault: () => unknown) {
  const rows: TextRow[] = [];
  let retries = 0;
  for await (const event of session.execute(sql, { output: 'text' })) {
    if (event.kind === 'profile') retries = event.profile.retries;
    if (event.kind !== 'batch') continue;
    if (rows.length === 0) fault();
    const columns = event.batch.schema.fields.map((_, index) => index).slice(0, -1);
    for (const row of batchToArrays(event.batch.selectAt(columns))) rows.push(row as TextRow);
  }
  return { rows, retries };
}

async function expectSameRows(sql: string) {
  const actual = await ask(session, sql);
  expect(difference(actual, await duckdb.ask(sql), { ordered: false })).toBeUndefined();
  expect(actual.profile.retries).toBeGreaterThan(0);
}

describe('faults that lose no daemon', () => {
  it("does not retry a user's error", async () => {
    const store = vi.spyOn(RemoteWorker.prototype, 'store');
    const sql = `SELECT CAST('k' || key AS INTEGER), count(*) FROM ${facts} GROUP BY 1`;
    await expect(ask(session, sql)).rejects.toThrow(/Could not convert string 'k\d+' to INT32/);
    expect(store.mock.calls.length).toBeLessThanOrEqual(pids.length);
  });

  it('retries a cut connection, but not for ever', async () => {
    const cut = () => {
      throw new SpringbokError('UNAVAILABLE', 'Cannot reach a daemon: ECONNRESET');
    };
    atFragment(1, cut);
    await expectSameRows(`SELECT class, count(*) FROM ${keys} GROUP BY 1`);
    vi.restoreAllMocks();
    vi.spyOn(RemoteWorker.prototype, 'store').mockImplementation(async () => cut());
    await expect(ask(session, GROUPED_JOIN)).rejects.toThrow('ECONNRESET (tried 3 times)');
  });

  it('names the file and row group of a damaged page', async () => {
    const file = await table('damaged', 'FROM range(100000) t(id)');
    const descriptor = openSync(`${folder}/damaged.parquet`, 'r+');
    writeSync(descriptor, Buffer.alloc(40, 0xff), 0, 40, 4);
    closeSync(descriptor);
    await expect(ask(session, `SELECT sum(id) FROM ${file}`)).rejects.toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringContaining('damaged.parquet row group 0, which may be damaged'),
    });
  });

  it('fails clearly when a local file is replaced in mid-query', async () => {
    const file = await table('replaced', 'FROM range(100000) t(id)');
    await table('replacement', 'FROM range(5) t(id)');
    atFragment(1, () => renameSync(`${folder}/replacement.parquet`, `${folder}/replaced.parquet`));
    await expect(ask(session, `SELECT DISTINCT id FROM ${file}`)).rejects.toThrow(/replaced\.parquet.* changed/);
  });
});

describe('a lost daemon', () => {
  it('killed during a scan has its splits read by another', async () => {
    atFragment(1, FAULTS.killed);
    await expectSameRows(GROUPED_JOIN);
  });

  it.each(['killed', 'frozen'] as const)('%s during a shuffle has only its own outputs made again', async (fault) => {
    const store = atFragment(3, FAULTS[fault]);
    await expectSameRows(GROUPED_JOIN);
    const scans = store.mock.calls.filter(([, task]) => task.fragment === 1);
    expect(scans).toHaveLength(new Set(scans.map(([, task]) => task.partition)).size + 1);
  });

  it('whose output cannot be repeated has the whole query start again', async () => {
    const store = atFragment(2, FAULTS.killed);
    const sql = `WITH drawn AS MATERIALIZED (SELECT id, random() AS r FROM ${facts})
      SELECT a.id < 0, count(*) FROM drawn a JOIN drawn b ON a.id = b.id AND a.r = b.r GROUP BY 1`;
    expect((await ask(session, sql)).rows).toEqual([['false', '200000']]);
    expect(new Set(store.mock.calls.map(([query]) => query.id)).size).toBe(2);
  });

  it.each(['killed', 'frozen'] as const)(
    '%s after rows have reached the client leaves a scan whole and in order',
    async (fault) => {
      const { rows, retries } = await readThrough(
        `SELECT id, n, repeat('x', 50) || n FROM (SELECT id, unnest(range(CASE WHEN id < 20000 THEN 40 ELSE 1 END)) AS n FROM ${facts})`,
        FAULTS[fault],
      );
      const expected = await duckdb.ask(
        `SELECT id, unnest(range(CASE WHEN id < 20000 THEN 40 ELSE 1 END)) AS n FROM ${facts} ORDER BY ALL`,
      );
      expect(difference({ ...expected, rows }, expected, { ordered: true })).toBeUndefined();
      expect(retries).toBeGreaterThan(0);
    },
  );

  it('killed after rows have reached the client loses and doubles none that come in another order', async () => {
    // Equal rows, in a new order each time. The kernel gives two of the values one hash.
    const rowsOf = `SELECT CAST(id % 4 - 1 AS HUGEINT) AS n FROM ${facts}, range(3)`;
    const sql = `SELECT n, repeat('x', 200) FROM (${rowsOf}) ORDER BY random()`;
    const { rows, retries } = await readThrough(sql, FAULTS.killed);
    const expected = await duckdb.ask(rowsOf);
    expect(difference({ ...expected, rows }, expected, { ordered: false })).toBeUndefined();
    expect(retries).toBeGreaterThan(0);
  });

  it('fails the query clearly if the client has rows that cannot be repeated', async () => {
    const sql = `SELECT random(), repeat('x', 200) || id FROM ${facts}, range(3)`;
    await expect(readThrough(sql, FAULTS.killed)).rejects.toThrow(/gave other rows, as random\(\)/);
  });

  it('that was the last leaves the coordinator to finish alone', async () => {
    atFragment(1, () => pids.splice(0).map((pid) => process.kill(pid, 'SIGKILL')));
    const sql = `WITH k AS MATERIALIZED (FROM ${keys}) SELECT count(*) FROM k a JOIN k b USING (key)`;
    await expectSameRows(sql);
  });
});
