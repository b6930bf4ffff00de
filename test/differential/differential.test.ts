import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { QueryProfile } from '../../coordinator/index.ts';
import { openWatched } from '../hot/support.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';
import { type Dice, diceFrom } from './dice.ts';
import { QueryWriter } from './queries.ts';
import { type Relation, writeTable } from './tables.ts';

// A longer run: DIFFERENTIAL_QUERIES=5000 DIFFERENTIAL_SEED=7 npx vitest run test/differential
const QUERIES = Number(process.env.DIFFERENTIAL_QUERIES ?? 150);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const QUERIES_PER_DATASET = 25;

const folder = mkdtempSync(join(tmpdir(), 'springbok-differential-'));
let roomy: Awaited<ReturnType<typeof openWatched>>;
let cramped: typeof roomy;
beforeAll(async () => {
  // The second's daemons each have room for two blocks, so queries meet hot and cold splits.
  [roomy, cramped] = [await openWatched({ daemons: 3 }), await openWatched({ daemons: 3, hotMemory: '600KB' })];
});
afterAll(async () => {
  await Promise.all([roomy.session.close(), cramped.session.close()]);
  rmSync(folder, { recursive: true });
});

const datasets = Array.from({ length: Math.ceil(QUERIES / QUERIES_PER_DATASET) }, (_, index) => SEED * 10_000 + index);

/** Writes one of a table's files over another, in place and with the old time of modification. */
function overwriteAFile(dice: Dice, table: string) {
  const files = readdirSync(table, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name)).sort();
  const [source, target] = [dice.pick(paths), dice.pick(paths)];
  const { atime, mtime } = statSync(target);
  writeFileSync(target, readFileSync(source));
  utimesSync(target, atime, mtime);
}

const STATES = ['cold', 'hot', 'half evicted', 'changing'] as const;
const rowsByState = Object.fromEntries(STATES.map((state) => [state, { scanned: 0, hot: 0 }]));
const trials = datasets.map((seed, index) => [STATES[index % STATES.length], seed] as const);

it.each(trials)('three daemons agree with DuckDB on random queries over %s dataset %i', async (state, seed) => {
  const { session, settle } = state === 'half evicted' ? cramped : roomy;
  const rows = rowsByState[state];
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
      hot_tier: state !== 'cold',
    };
    // A query that overflows has no answer to compare, so another is drawn.
    const reference = () => duckdb.ask(sql).catch(() => fc.pre(false) as never);
    let expected = await reference();
    for (const [name, value] of Object.entries(settings)) await ask(session, `SET ${name} = ${value}`);
    const check = async (): Promise<QueryProfile> => {
      const actual = await ask(session, sql).catch(String);
      const fault = typeof actual === 'string' ? actual : difference(actual, expected, { ordered });
      expect(fault, `${JSON.stringify(settings)}\n${sql}\n`).toBeUndefined();
      return actual.profile;
    };
    if (state !== 'cold') {
      await check();
      await check();
      await settle();
    }
    if (state === 'changing') {
      overwriteAFile(dice, join(folder, `${seed}`, dice.pick([...'abc'])));
      expected = await reference();
    }
    const { rowsHot, daemons } = await check();
    rows.hot += rowsHot;
    for (const { rowsScanned } of daemons) rows.scanned += rowsScanned;
  });
  await fc
    .assert(agrees, { seed, numRuns: QUERIES_PER_DATASET, endOnFailure: true, maxSkipsPerRun: 1 })
    .finally(duckdb.close);
});

it.skipIf(datasets.length < STATES.length)('those queries met each state of the hot tier', () => {
  const [cold, hot, ...mixed] = STATES.map((state) => rowsByState[state].hot / rowsByState[state].scanned);
  expect(cold).toBe(0);
  expect(hot).toBeGreaterThan(0.5);
  for (const share of mixed) expect(share > 0 && share < 1, `a share of ${share}`).toBe(true);
});
