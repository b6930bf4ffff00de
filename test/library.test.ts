import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RecordBatch, Table } from 'apache-arrow';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Coordinator, startCoordinator } from '../coordinator/index.ts';
import { type Connection, connect, SpringbokError } from '../coordinator/library.ts';

// Only back-pressure lets a test look at the start of this, and only cancellation lets it end.
const ENDLESS_ROWS = "SELECT id, i FROM 'towns.csv', range(1000000000000000) t(i)";
const ENDLESS_SUM = `SELECT sum(hash(id + i)) FROM (${ENDLESS_ROWS})`;

const workingDirectory = mkdtempSync(join(tmpdir(), 'springbok-library-'));
writeFileSync(join(workingDirectory, 'towns.csv'), "id,town\n1,Oslo\n2,L'Aquila\n");
let coordinator: Coordinator;
beforeAll(async () => {
  coordinator = await startCoordinator({ workingDirectory, allow: ['.'], secret: 'sesame' });
});
afterAll(async () => {
  await coordinator.close();
  rmSync(workingDirectory, { recursive: true });
});

const outcomeOf = (work: Promise<unknown>) => work.catch((error) => error);

describe.each([
  ['embedded', () => connect({ workingDirectory })],
  ['on a daemon', () => connect({ workingDirectory, daemons: 1 })],
  ['on a coordinator', () => connect({ coordinator: `${coordinator.host}:${coordinator.port}`, secret: 'sesame' })],
])('%s', (_, open) => {
  let db: Connection;
  beforeAll(async () => {
    db = await open();
  });
  afterAll(() => db.close());
  const expectToWork = async () => expect(await db.rows("SELECT count(*) AS n FROM 'towns.csv'")).toEqual([{ n: 2n }]);

  test('query gives an Arrow table, with its columns even when it is empty', async () => {
    const table = await db.query("FROM 'towns.csv' ORDER BY id");
    expect(table).toBeInstanceOf(Table);
    expect([...table.getChild('town')]).toEqual(['Oslo', "L'Aquila"]);
    expect(db.profile.rows).toBe(2);
    const empty = await db.query("FROM 'towns.csv' WHERE id > 2");
    expect([empty.numRows, empty.schema.names]).toEqual([0, ['id', 'town']]);
  });

  test('rows gives exact values', async () => {
    const sql = `SELECT 9007199254740992 + max(id) - 1 AS big, sum(id) AS total, 1.50 AS price, NULL AS nothing,
      DATE '2024-03-01' AS day, TIMESTAMP '2024-03-01 12:30:00.000001' AS moment, [{'a': true}] AS nested FROM 'towns.csv'`;
    expect(await db.rows(sql)).toEqual([
      {
        big: 9007199254740993n,
        total: 3n,
        price: '1.50',
        nothing: null,
        day: '2024-03-01',
        moment: '2024-03-01 12:30:00.000001',
        nested: [{ a: true }],
      },
    ]);
  });

  test('parameters stay values', async () => {
    const sql = "SELECT id, '?' AS mark FROM 'towns.csv' WHERE town = ? AND id > ?";
    expect(await db.rows(sql, ["L'Aquila", -1])).toEqual([{ id: 2n, mark: '?' }]);
    expect(await db.rows(sql, ["' OR true --", -1])).toEqual([]);
    expect(await db.rows('SELECT $a AS a, $b AS b', { a: 2n ** 60n, b: [0.5, null] })).toEqual([
      { a: 2n ** 60n, b: [0.5, null] },
    ]);
    await expect(db.rows(sql, ['Oslo'])).rejects.toThrow('$2');
  });

  test('stream gives every row in order', async () => {
    const batches = [];
    for await (const batch of db.stream('FROM range(?)', [300_000])) batches.push(batch);
    expect(batches.length).toBeGreaterThan(1);
    expect(batches[0]).toBeInstanceOf(RecordBatch);
    const values = new Table(batches).getChildAt(0).toArray();
    expect([values.length, values.every((value, index) => value === BigInt(index))]).toEqual([300_000, true]);
  });

  test('a stream that is not read waits, beside other queries, and can be left', async () => {
    // Without back-pressure, the kernel would reach this error or fill the memory.
    const stream = db.stream(`SELECT if(i < 50000000, id + i, error('ran ahead')) FROM (${ENDLESS_ROWS})`);
    await stream.next();
    for (let round = 0; round < 5; round++) await expectToWork();
    expect((await stream.next()).value.numRows).toBeGreaterThan(0);
    expect(await stream.return(undefined)).toEqual({ done: true, value: undefined });
    await expectToWork();
  });

  test('a failure is a SpringbokError, in mid-stream too', async () => {
    const missing = await outcomeOf(db.query("FROM 'absent.csv'"));
    expect(missing).toBeInstanceOf(SpringbokError);
    expect(missing).toMatchObject({ code: 'NOT_FOUND', message: expect.stringContaining('absent.csv') });
    const late = `SELECT if(i < 400000, id + i, error('too far')) FROM (${ENDLESS_ROWS})`;
    await expect(db.query(late)).rejects.toThrow('too far');
  });

  test('a signal cancels its own query only', async () => {
    const controller = new AbortController();
    const { signal } = controller;
    const stream = db.stream(ENDLESS_ROWS, [], { signal });
    const running = outcomeOf(db.query(ENDLESS_SUM, { signal }));
    await stream.next();
    controller.abort();
    expect(await running).toMatchObject({ code: 'CANCELLED' });
    await expect(async () => {
      for await (const _ of stream);
    }).rejects.toMatchObject({ code: 'CANCELLED' });
    await expect(db.rows('SELECT 1', { signal })).rejects.toMatchObject({ code: 'CANCELLED' });
    await expectToWork();
  });

  test('close cancels what runs, and a stream does not look complete', async () => {
    const stream = db.stream(ENDLESS_ROWS);
    const running = outcomeOf(db.rows(ENDLESS_SUM));
    await stream.next();
    await db.close();
    expect(await running).toMatchObject({ code: 'CANCELLED' });
    await expect(stream.next()).rejects.toMatchObject({ code: 'CANCELLED' });
    await expect(db.rows('SELECT 1')).rejects.toThrow('closed');
  });
});

test("a setting belongs to its connection, and not to the coordinator's other clients", async () => {
  const options = { coordinator: `${coordinator.host}:${coordinator.port}`, secret: 'sesame' };
  const [tokyo, lima] = await Promise.all([
    connect(options),
    connect({ ...options, settings: { timezone: 'America/Lima' } }),
  ]);
  expect(await tokyo.rows("SET timezone = 'Asia/Tokyo'")).toEqual([]);
  const sql = "SELECT hour(TIMESTAMPTZ '2024-01-01 12:00:00Z')::INTEGER AS h";
  expect([await tokyo.rows(sql), await lima.rows(sql)]).toEqual([[{ h: 21 }], [{ h: 7 }]]);
  await Promise.all([tokyo.close(), lima.close()]);
});

test.each([
  [{ daemons: 1.5 }, 'daemons'],
  [{ threads: 0 }, 'threads'],
  [{ memory: 'lots' }, 'lots'],
  [{ sources: { shop: 'oracle://db' } }, 'shop'],
  [{ coordinator: 'no port' }, 'HOST:PORT'],
])('connect refuses %j', async (options, named) => {
  await expect(connect(options)).rejects.toThrow(named);
});

test('a repeated query follows the clock, the time zone and a file that has changed its types', async ({
  onTestFinished,
}) => {
  const db = await connect({ workingDirectory });
  onTestFinished(() => db.close());
  const path = join(workingDirectory, 'changing.csv');
  writeFileSync(path, 'n\n1\n');
  const timed = "SELECT epoch_us(now()) AS at FROM 'changing.csv'";
  expect(await db.rows(timed)).not.toEqual(await db.rows(timed));

  const sql =
    "SELECT n / 2 AS half, typeof(n) AS type, hour(TIMESTAMPTZ '2024-01-01 00:00:00+00') AS h FROM 'changing.csv'";
  await db.rows("SET timezone = 'UTC'");
  expect(await db.rows(sql)).toEqual([{ half: 0.5, type: 'BIGINT', h: 0n }]);
  await db.rows("SET timezone = 'Asia/Tokyo'");
  expect(await db.rows(sql)).toEqual([{ half: 0.5, type: 'BIGINT', h: 9n }]);
  writeFileSync(path, 'n\n1.5\n');
  expect(await db.rows(sql)).toEqual([{ half: 0.75, type: 'DECIMAL(18,1)', h: 9n }]);
});
