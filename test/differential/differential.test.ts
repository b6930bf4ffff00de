import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';
import { diceFrom } from './dice.ts';
import { QueryWriter } from './queries.ts';
import { type Relation, writeTable } from './tables.ts';

// A longer run: DIFFERENTIAL_QUERIES=5000 DIFFERENTIAL_SEED=7 npx vitest run test/differential
const QUERIES = Number(process.env.DIFFERENTIAL_QUERIES ?? 150);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const QUERIES_PER_DATASET = 25;

const folder = mkdtempSync(join(tmpdir(), 'springbok-differential-'));
let session: Session;
beforeAll(async () => {
  session = await Session.open({ daemons: 3 });
});
afterAll(async () => {
  await session.close();
  rmSync(folder, { recursive: true });
});

const datasets = Array.from({ length: Math.ceil(QUERIES / QUERIES_PER_DATASET) }, (_, index) => SEED * 10_000 + index);

it.each(datasets)('three daemons agree with DuckDB on random queries over dataset %i', async (seed) => {
  // With that rewrite, DuckDB's own windows count the rows of Hive partitions that a filter has dropped.
  const duckdb = await openBareDuckDb({ threads: '1', disabled_optimizers: 'window_self_join' });
  const tables: Relation[] = [];
  const writeTables = fc.asyncProperty(fc.gen(), async (draw) => {
    for (const name of 'abc') tables.push(await writeTable(diceFrom(draw), join(folder, `${seed}`, name), duckdb));
  });
  await fc.assert(writeTables, { seed, numRuns: 1, endOnFailure: true });

  const agrees = fc.asyncProperty(fc.gen(), async (draw) => {
    const dice = diceFrom(draw);
    const { sql, ordered } = new QueryWriter(dice, tables).query();
    const settings = {
      join_distribution: dice.pick(['auto', 'auto', 'auto', 'broadcast', 'shuffle', 'shuffle']),
      shortcuts: dice.pick([true, false]),
      pushdown: dice.chance(85),
      runtime_filters: dice.chance(80),
    };
    // A query that overflows has no answer to compare, so another is drawn.
    const expected = await duckdb.ask(sql).catch(() => fc.pre(false) as never);
    for (const [name, value] of Object.entries(settings)) await ask(session, `SET ${name} = ${value}`);
    const fault = await ask(session, sql).then((actual) => difference(actual, expected, { ordered }), String);
    expect(fault, `${JSON.stringify(settings)}\n${sql}\n`).toBeUndefined();
  });
  await fc
    .assert(agrees, { seed, numRuns: QUERIES_PER_DATASET, endOnFailure: true, maxSkipsPerRun: 1 })
    .finally(duckdb.close);
});
