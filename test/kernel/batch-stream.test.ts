import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Int32, makeData, type RecordBatch } from 'apache-arrow';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { SpringbokError } from '../../base/index.ts';
import { batchOf } from '../../connectors/batch-builder.ts';
import { type BatchSource, type BatchStream, Kernel } from '../../kernel/index.ts';

let kernel: Kernel;
const streams: BatchStream[] = [];
const dropAll = () => Promise.all(streams.splice(0).map((stream) => stream.drop()));
beforeAll(async () => {
  kernel = await Kernel.open({ threads: 4 });
});
afterEach(dropAll);
afterAll(() => kernel.close());

const BATCH_ROWS = 5000;
const numbers = (batch: number, length = BATCH_ROWS) => [
  makeData({ type: new Int32(), data: Int32Array.from({ length }, (_, row) => batch * BATCH_ROWS + row) }),
];

function open(produce: BatchSource['produce'], source: Partial<BatchSource> = {}) {
  const columns = [{ name: 'n', type: 'BIGINT' }];
  const emptyBatch = batchOf(numbers(0, 0));
  const stream = kernel.createBatchStream({ columns, emptyBatch, estimatedRows: 1, produce, ...source });
  streams.push(stream);
  return stream.open();
}

it('gives the values of every type that crosses Arrow', async () => {
  const sql = 'SELECT t.* EXCLUDE (small_enum, medium_enum, large_enum) FROM range(1000), test_all_types() t';
  const batches: RecordBatch[] = [];
  for await (const batch of kernel.stream(sql, { lossless: true, batchRows: 2500 })) batches.push(batch);
  let emptyBatch: RecordBatch | undefined;
  for await (emptyBatch of kernel.stream(`${sql} LIMIT 0`, { lossless: true }));
  const select = await open(
    async (send) => {
      for (const batch of batches) await send(batch.data.children);
    },
    { columns: await kernel.describe(sql), emptyBatch },
  );
  const counted = (rows: string) =>
    kernel.rows(`SELECT *, count(*) FROM (SELECT COLUMNS(*)::VARCHAR FROM (${rows})) GROUP BY ALL ORDER BY ALL`);
  expect(await counted(select)).toEqual(await counted(sql));
});

it('keeps the order of rows on many threads, with a producer that is at times slow or sends no rows', async () => {
  const select = await open(async (send) => {
    for (let batch = 0; batch < 60; batch++) {
      await send(numbers(batch));
      await (batch % 7 === 0 ? sleep(5) : send(numbers(0, 0)));
    }
  });
  await kernel.run(`CREATE TABLE ordered AS SELECT n, md5(n::VARCHAR) FROM (${select})`);
  const check = 'SELECT count(*) AS rows, count(*) FILTER (n <> rowid) AS moved FROM ordered';
  expect(await kernel.rows(check)).toEqual([{ rows: 300_000n, moved: 0n }]);
  let next = 0n;
  for await (const batch of kernel.stream(select)) {
    expect(
      batch
        .getChildAt(0)
        ?.toArray()
        .every((n: bigint) => n === next++),
    ).toBe(true);
  }
  expect(next).toBe(300_000n);
  expect(await kernel.rows(`SELECT count(*) AS n FROM (${select}) a JOIN (${select}) b USING (n)`)).toEqual([
    { n: 300_000n },
  ]);
});

it('holds only a few batches at once, and gives all their memory back', async () => {
  let [held, most] = [0, 0];
  const select = await open(async (send) => {
    for (let batch = 0; batch < 200; batch++) {
      most = Math.max(most, ++held);
      await send(numbers(batch), () => held--);
    }
  });
  expect(await kernel.rows(`SELECT max(n) AS n FROM (${select})`)).toEqual([{ n: 999_999n }]);
  await dropAll();
  expect([most < 20, held]).toEqual([true, 0]);
});

it('stops an endless producer after a limit, and at a cancellation', async () => {
  let running = 0;
  const select = await open(async (send) => {
    running++;
    try {
      for (;;) await send(numbers(0));
    } finally {
      running--;
    }
  });
  expect(await kernel.rows(`${select} LIMIT 2`)).toEqual([{ n: 0n }, { n: 1n }]);
  const counting = kernel.rows(`SELECT count(*) FROM (${select})`, { signal: AbortSignal.timeout(50) });
  await expect(counting).rejects.toMatchObject({ code: 'CANCELLED' });
  await dropAll();
  expect(running).toBe(0);
});

it("fails the statement with the producer's own error", async () => {
  const failure = new SpringbokError('BAD_DATA', 'batch 2 is damaged');
  const select = await open((send) => send(numbers(0)).then(() => Promise.reject(failure)));
  await expect(kernel.rows(`SELECT count(*) FROM (${select})`)).rejects.toBe(failure);
  await expect(kernel.run(`CREATE TABLE failed AS ${select}`)).rejects.toBe(failure);
});

it.each([
  [2_000_000, false],
  [500_000, true],
])('builds a join on the smaller side, with %i rows in the stream', async (estimatedRows, isBuilt) => {
  await kernel.run('CREATE OR REPLACE TABLE other AS SELECT range AS n FROM range(1000000)');
  const select = await open(async () => {}, { estimatedRows });
  const [{ explain_value: plan }] = await kernel.rows(`EXPLAIN (FORMAT JSON) FROM (${select}) JOIN other USING (n)`);
  expect(/"Table".*springbok_batches/is.test(plan)).toBe(isBuilt);
});

it.each([
  ['process.exit(7)', 7],
  ['process.exit()', 0],
  ['{ throw new Error("a fault of the program") }', 1],
])('lets the process end by %s in the middle of a query', (ending, status) => {
  const script = `
    import { buildBatch } from './connectors/batch-builder.ts';
    import { Kernel } from './kernel/index.ts';
    const kernel = await Kernel.open({ threads: 2 });
    const select = await kernel.createBatchStream({
      columns: [{ name: 'n', type: 'INTEGER' }], emptyBatch: buildBatch(['int32'], []), estimatedRows: 1,
      produce: () => new Promise(() => setTimeout(() => ${ending}, 20)),
    }).open();
    await kernel.rows(select);`;
  const args = ['--import', 'tsx', '--input-type=module', '-e', script];
  const ended = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 25_000, killSignal: 'SIGKILL' });
  expect([ended.status, ended.stderr.includes('Error: a fault of the program')]).toEqual([status, status === 1]);
});
