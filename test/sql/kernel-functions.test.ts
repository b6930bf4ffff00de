import { expect, it } from 'vitest';
import { AGGREGATE_FUNCTIONS, VOLATILE_FUNCTIONS } from '../../coordinator/sql/kernel-functions.ts';
import { BINDS_ANEW } from '../../coordinator/sql/remembered.ts';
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
  expect([...folded, ...macros].filter((name) => !BINDS_ANEW.test(`SELECT ${name}()`))).toEqual([]);
});
