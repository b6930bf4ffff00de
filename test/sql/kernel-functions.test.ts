import { expect, it } from 'vitest';
import { Binder } from '../../coordinator/sql/binder.ts';
import {
  AGGREGATE_FUNCTIONS,
  bindsAlike,
  FOLDED_FUNCTIONS,
  VOLATILE_FUNCTIONS,
} from '../../coordinator/sql/kernel-functions.ts';
import { Kernel } from '../../kernel/index.ts';

it.each([
  ['aggregate', "function_type = 'aggregate'", AGGREGATE_FUNCTIONS],
  ['volatile', "stability = 'VOLATILE'", VOLATILE_FUNCTIONS],
])("knows the kernel's %s functions", async (_, condition, known) => {
  const kernel = await Kernel.open();
  const rows = await kernel.rows(`SELECT function_name FROM duckdb_functions() WHERE ${condition}`);
  await kernel.close();
  expect(new Set(rows.map((row) => row.function_name))).toEqual(known);
});

it('remembers no plan of a query whose functions are folded to the time or the session', async () => {
  const kernel = await Kernel.open();
  const rows = await kernel.rows<{ name: string; definition: string | null; stability: string | null }>(
    'SELECT DISTINCT function_name AS name, macro_definition AS definition, stability FROM duckdb_functions()',
  );
  await kernel.close();
  // The kernel calls the last three consistent.
  const folded = [
    ...rows.filter(({ stability }) => stability === 'CONSISTENT_WITHIN_QUERY').map(({ name }) => name),
    ...['age', 'current_localtime', 'current_localtimestamp'],
  ];
  const calls = new RegExp(`\\b(${[...folded, 'current_timestamp', 'current_time'].join('|')})\\b`, 'i');
  const macros = rows.filter(({ definition }) => calls.test(definition ?? '')).map(({ name }) => name);
  expect(macros).toContain('ago');
  expect([...folded, ...macros].filter((name) => !FOLDED_FUNCTIONS.has(name))).toEqual([]);
});

it.each([
  ["SELECT user, sample, today, current_price FROM samples WHERE note = 'now'", true],
  ['SELECT t.current_date FROM t', true],
  ['SELECT x FROM t WHERE day < CURRENT_DATE', false],
  ['SELECT localtimestamp', false],
  ['SELECT (SELECT main."Now"()) FROM t', false],
  ['SELECT born.age() FROM t', false],
  ['FROM t USING SAMPLE 5', false],
  ['FROM t TABLESAMPLE 5% JOIN u USING (x)', false],
])('tells by its tree whether the plan of %s may be kept', async (sql, isKept) => {
  const binder = await Binder.open();
  expect(bindsAlike(await binder.parse(sql, {}))).toBe(isKept);
  await binder.close();
});
