import { expect, test } from 'vitest';
import { buildBatch } from '../../connectors/batch-builder.ts';
import { useHarness } from './harness.ts';

const harness = useHarness();

test.each([
  ['int32', 'INTEGER', -7, '-7'],
  ['int64', 'BIGINT', 9007199254740993n, '9007199254740993'],
  ['int64', 'BIGINT', 12, '12'],
  ['float32', 'FLOAT', 1.5, '1.5'],
  ['float64', 'DOUBLE', Number.NaN, 'nan'],
  ['boolean', 'BOOLEAN', true, 'true'],
  ['text', 'VARCHAR', 'plain', 'plain'],
  ['text', 'VARCHAR', 'é😀', 'é😀'],
  ['text', 'DECIMAL(38,2)', '1.5', '1.50'],
  ['binary', 'BLOB', Uint8Array.of(65, 0), 'A\\x00'],
  ['date', 'DATE', -1, '1969-12-31'],
  ['time', 'TIME', 1_500_000, '00:00:01.5'],
  ['timestamp', 'TIMESTAMP', 1n, '1970-01-01 00:00:00.000001'],
  ['timestamptz', 'TIMESTAMPTZ', 0, '1970-01-01 00:00:00+00'],
  [{ list: { list: 'int32' } }, 'INTEGER[][]', [[1, null], null, []], '[[1, NULL], NULL, []]'],
  [{ struct: [{ name: 'a', type: 'text' }] }, 'STRUCT(a DECIMAL(4,1))', ['2'], "{'a': 2.0}"],
  [{ map: ['text', 'int32'] }, 'MAP(VARCHAR, INTEGER)', [['k', 1]], '{k=1}'],
])('%j enters the kernel as %s', async (valueType, type, value, text) => {
  const buffer = harness.context.createRowBuffer([{ name: 'v', type }]);
  await buffer.append(buildBatch([valueType], [[value], [null], [undefined], [value]]));
  await buffer.append(buildBatch([valueType], [[null]]));
  const sql = `SELECT v::VARCHAR AS v FROM (${await buffer.seal()})`;
  const rows = await harness.kernel.rows(sql, harness.context.statement);
  expect(rows.map((row) => row.v)).toEqual([text, null, null, text, null]);
});
