import { expect, it } from 'vitest';
import { AGGREGATE_FUNCTIONS, VOLATILE_FUNCTIONS } from '../../coordinator/planner/functions.ts';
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
