import { rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { useHarness } from '../harness.ts';
import { savedTable } from './saved-tables.ts';

const harness = useHarness();
const FILES = Number(process.env.SAVED_TABLES ?? 800);
const FIRST_SEED = Number(process.env.SAVED_TABLES_SEED ?? 0);

type Saved = ReturnType<typeof savedTable>;

/** `right`, what was read instead, or the error. */
async function read(saved: Saved, path: string, options: object): Promise<string | Error> {
  try {
    const table = await harness.files(path, { ...options }, { format: saved.format });
    const sql = 'SELECT COLUMNS(*)::VARCHAR FROM scan';
    const rows = (await harness.scanRows(table, { sql })).map((row) => table.columns.map(({ name }) => row[name]));
    const isNumber = (at: number) => /INT|DECIMAL|DOUBLE/.test(table.columns[at].type);
    const found = {
      names: table.columns.map(({ name }) => name),
      isText: table.columns.map(({ type }) => type === 'VARCHAR'),
      values: rows.map((row) => row.map((text, at) => (text !== null && isNumber(at) ? Number(text) : text))),
    };
    const { names, isText } = saved;
    const values = (options.skip_totals === false && saved.withTotals) || saved.values;
    return isDeepStrictEqual(found, { names, isText, values }) ? 'right' : JSON.stringify(found);
  } catch (error) {
    if (error.code !== 'BAD_DATA') throw error;
    return error;
  }
}

/** Whether some choice among the options that the errors name leads to the right table. */
async function isAdviceGood(saved: Saved, path: string, error: Error, options: object = {}): Promise<boolean> {
  const named = [...error.message.matchAll(/\b(\w+) => (true|false|\d+|'[^']*')/g)].map(([, name, value]) => ({
    [name]: value.startsWith("'") ? value.slice(1, -1) : JSON.parse(value),
  }));
  const pairs = named.flatMap((one) =>
    named.filter((other) => 'skip' in one && 'header' in other).map((other) => ({ ...one, ...other })),
  );
  for (const choice of [...named, ...pairs].filter((one) => Object.keys(one).some((name) => !(name in options)))) {
    const outcome = await read(saved, path, { ...options, ...choice });
    if (outcome === 'right') return true;
    if (outcome instanceof Error && (await isAdviceGood(saved, path, outcome, { ...options, ...choice }))) return true;
  }
  return false;
}

test.each([31_010_549, 31_016_436, 31_019_695])('the table of seed %i, which a long run found', async (seed) => {
  const saved = savedTable(seed);
  const path = harness.write(`found${seed}.${saved.format === 'csv' ? 'csv' : 'xlsx'}`, saved.content);
  const outcome = await read(saved, path, {});
  expect(outcome instanceof Error && (await isAdviceGood(saved, path, outcome)) ? 'right' : outcome).toBe('right');
});

test('tables that are saved as people do are read right, or refused with good advice', {
  timeout: 60_000 + 300 * FILES,
}, async () => {
  const faults: string[] = [];
  const counts = { plain: 0, decorated: 0, refused: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + FILES; seed++) {
    const saved = savedTable(seed);
    const path = harness.write(`t${seed}.${saved.format === 'csv' ? 'csv' : 'xlsx'}`, saved.content);
    const outcome = await read(saved, path, {});
    const isPlain = saved.decorations.length === 0;
    counts[isPlain ? 'plain' : 'decorated']++;
    if (outcome instanceof Error) counts.refused++;
    const isFine =
      outcome === 'right' || (outcome instanceof Error && !isPlain && (await isAdviceGood(saved, path, outcome)));
    const withFooter = saved.withTotals && (await read(saved, path, { footer: 1 }));
    const endsInTotal = /Grand Total.*\s*$/.test(saved.shown);
    if (endsInTotal && typeof withFooter === 'string' && withFooter !== 'right')
      faults.push(`Seed ${seed}, with a footer`);
    if (!isFine)
      faults.push(
        `Seed ${seed}, ${saved.format} with ${saved.decorations}:\n${saved.shown.slice(0, 1500)}\n${String(outcome).slice(0, 1500)}`,
      );
    rmSync(path);
  }
  console.log(`Refused ${counts.refused} of ${counts.decorated} decorated files, beside ${counts.plain} plain ones`);
  expect(faults).toEqual([]);
  expect(counts.refused / counts.decorated).toBeLessThan(0.05);
});
