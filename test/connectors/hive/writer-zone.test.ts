import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useHarness } from '../harness.ts';
import { writeParquet } from '../parquet/support.ts';
import { tablesOn } from '../tables/support.ts';

const harness = useHarness({ timeZone: 'Asia/Tokyo' });
const { declare, texts } = tablesOn(harness);

/** What fixtures/Make.java gives Hive's writers. */
const MOMENTS = [
  ...['0001-01-05 12:00:00', '1850-06-01 12:00:00', '1969-12-31 23:59:59.999', '2024-01-15 20:30:00.123'],
  ...['2024-07-15 20:30:00', '2024-11-03 01:30:00', '9999-12-31 00:00:00', null],
];
const FILES = ['region', 'legacy', 'offset'];
const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name);

test.each(['parquet', 'avro'] as const)('a table of %s files has the times that Hive was given', async (name) => {
  for (const file of FILES) harness.write(`${name}/${file}`, readFileSync(fixture(`${file}.${name}`)));
  const types = { moment: 'TIMESTAMP', nested: 'STRUCT(n INTEGER, moments TIMESTAMP[])' };
  const rows = MOMENTS.map((moment, n) => [moment, `{'n': ${n}, 'moments': [${moment ? `'${moment}'` : 'NULL'}]}`]);
  expect(await texts(declare(name, types, { format: { name } }))).toEqual(FILES.flatMap(() => rows));
});

test.each([{}, { int96_as: 'timestamp' }])('so has a Parquet file that is read with %o', async (options) => {
  const table = await harness.files(fixture('region.parquet'), options);
  const sql = "SELECT id FROM scan WHERE moment = TIMESTAMP '2024-07-15 20:30:00'";
  expect(await harness.scanRows(table, { sql })).toEqual([{ id: 4 }]);
});

test('an Avro file that is read by its path has instants', async () => {
  const sql = "SELECT id FROM scan WHERE moment = TIMESTAMPTZ '2024-07-15 20:30:00 America/Los_Angeles'";
  expect(await harness.scanRows(await harness.files(fixture('region.avro')), { sql })).toEqual([{ id: 4 }]);
});

test('nanoseconds survive the shift', async () => {
  const bytes = readFileSync(fixture('region.parquet'));
  const table = await harness.files(harness.write('nanos.parquet', bytes), { int96_as: 'timestamp_ns' });
  const sql = 'SELECT moment::VARCHAR AS moment FROM scan WHERE id BETWEEN 1 AND 5';
  expect((await harness.scanRows(table, { sql })).map(({ moment }) => moment)).toEqual(MOMENTS.slice(1, 6));
});

test('a file of Spark from before it gave its version has the Julian calendar', async () => {
  const path = await writeParquet(harness, 'early.parquet', 'SELECT 1');
  const key = 'org.apache.spark.sql.parquet.row.metadata';
  await harness.kernel.run(`COPY (SELECT DATE '1582-10-14' AS day) TO '${path}' (KV_METADATA {'${key}': '{}'})`);
  const read = async () => harness.scanRows(await harness.files(path), { sql: 'SELECT day::VARCHAR AS day FROM scan' });
  expect(await read()).toEqual([{ day: '1582-10-14' }]);
  const bytes = readFileSync(path);
  bytes.write('parquet-mr version 1.8.3 ', bytes.lastIndexOf('DuckDB version'));
  harness.write('early.parquet', bytes);
  expect(await read()).toEqual([{ day: '1582-10-04' }]);
});
