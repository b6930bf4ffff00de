import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { openBareDuckDb } from '../support/answers.ts';

const folder = mkdtempSync(join(tmpdir(), 'offsets-'));
const duckdb = await openBareDuckDb({ threads: '1' });
afterAll(() => {
  duckdb.close();
  rmSync(folder, { recursive: true });
});

// Rows are numbered through the files, which have row groups of 2,048 rows. One file is empty.
const ENDS = [5000, 5000, 5001, 13_193, 20_000];
for (const [at, end] of ENDS.entries()) {
  const rows = `SELECT range AS id, [id, id] AS twice FROM range(${ENDS[at - 1] ?? 0}, ${end})`;
  await duckdb.run(`COPY (${rows}) TO '${folder}/part-${at}.parquet' (ROW_GROUP_SIZE 2048)`);
}
const table = `'${folder}/*.parquet'`;
const edges = [0, 2048, 4096, 7049, ...ENDS].flatMap((edge) => [Math.max(edge - 1, 0), edge, edge + 1]);
const count = fc.oneof(fc.constantFrom(...edges), fc.nat(21_000));

describe.each([0, 2])('with %i daemons', async (daemons) => {
  const db = await connect({ daemons, threads: 1 });
  afterAll(() => db.close());

  test('an offset reads only the row groups that hold its rows', async () => {
    expect(await db.rows(`SELECT id FROM ${table} LIMIT 2 OFFSET 7048`)).toEqual([{ id: 7048n }, { id: 7049n }]);
    expect(db.profile.daemons.reduce((sum, { rowsScanned }) => sum + rowsScanned, 0)).toBe(4096);
  });

  test("any stretch of rows is DuckDB's", async () => {
    const from = fc.constantFrom(
      `id FROM ${table}`,
      `id + 1 AS id FROM ${table}`,
      `7 AS id FROM ${table}`,
      `unnest(twice) AS id FROM ${table}`,
      `id FROM ${table} WHERE id % 3 > 0`,
      `id FROM (FROM ${table} LIMIT 9000 OFFSET 3000)`,
    );
    const check = fc.asyncProperty(
      from,
      fc.option(fc.oneof(count, fc.constant(200_000))),
      count,
      async (rest, limit, offset) => {
        const stretch = `SELECT ${rest} ${limit === null ? '' : `LIMIT ${limit}`} OFFSET ${offset}`;
        const sql = `SELECT concat_ws(' ', count(*), min(id), max(id), sum(id)) AS summary FROM (${stretch})`;
        expect((await db.rows(sql))[0].summary).toBe((await duckdb.ask(sql)).rows[0][0]);
      },
    );
    await fc.assert(check, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: 80 });
  });
});
