import { expect, test } from 'vitest';
import { useHarness } from '../harness.ts';

const harness = useHarness();

test('reads a local file', async () => {
  await harness.kernel.run(`COPY (SELECT 1 AS a) TO '${harness.directory}/a.parquet'`);
  expect(await harness.scanRows(await harness.files('a.parquet'))).toEqual([{ a: 1 }]);
});
