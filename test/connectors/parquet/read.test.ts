import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { connector } from '../../../connectors/tables/scan/connector.ts';
import { useHarness } from '../harness.ts';
import { GROUP_ROWS, writeParquet } from './support.ts';

const harness = useHarness();

async function selectOf(location: string, columns: string[]) {
  const plan = await harness.plan(await harness.files(location), { columns });
  return connector.open(
    plan.scan,
    plan.splits.map(({ part }) => part),
    harness.context,
  );
}

test('every type has the name and values that the kernel reads', async () => {
  const select =
    "SELECT COLUMNS(lambda name: name NOT IN ('bit', 'union', 'bignum', 'tuple', 'empty_struct')) FROM test_all_types()";
  const path = await writeParquet(harness, 'types.parquet', select);
  const table = await harness.files(path);
  expect(table.columns).toEqual(await harness.kernel.describe(`FROM '${path}'`));
  const sql = 'SELECT CAST(COLUMNS(*) AS VARCHAR) FROM scan';
  const expected = await harness.kernel.rows(`WITH scan AS (FROM '${path}') ${sql}`, harness.context.statement);
  expect(await harness.scanRows(table, { sql })).toEqual(expected);
});

test.each([
  ['one schema', 'i'],
  ['a type that differs', 'i::INTEGER'],
])('whole files with %s are one call, which takes filters and columns', async (name, second) => {
  await writeParquet(harness, `${name}/a.parquet`, 'SELECT i AS id, i AS other FROM range(5000) t(i)');
  await writeParquet(harness, `${name}/b.parquet`, `SELECT ${second} AS id, i AS other FROM range(5000, 9000) t(i)`);
  const select = await selectOf(name, ['id', 'other']);
  expect(select).toMatch(/^SELECT [^(]* FROM read_parquet\([^)]*\)$/);
  expect(select.includes('schema=')).toBe(second !== 'i');
  const [row] = await harness.kernel.rows(`EXPLAIN (FORMAT json) SELECT b FROM (${select}) t(a, b) WHERE a = 7`);
  const plan = String(Object.values(row).at(-1));
  expect(plan).toMatch(/"Filters": "[^"]*= ?7/);
  expect(plan).not.toMatch(/"name": "FILTER/i);
});

test('any row groups in any order give their own rows in that order', async () => {
  await writeParquet(
    harness,
    'groups.parquet',
    `SELECT i, 1 AS file_row_group_number FROM range(${6 * GROUP_ROWS}) t(i)`,
  );
  const table = await harness.files('groups.parquet');
  const plan = await harness.plan(table);
  expect(plan.splits).toHaveLength(6);
  const metrics = emptyScanMetrics();
  const order = [0, 2, 5, 3, 4, 1];
  const rows = await harness.readSplits(
    table,
    plan,
    order.map((group) => plan.splits[group]),
    { metrics },
  );
  expect(rows.filter((_, at) => at % GROUP_ROWS === 0).map(({ i }) => Number(i) / GROUP_ROWS)).toEqual(order);
  expect(metrics.rowsScanned).toBe(6 * GROUP_ROWS);
  expect(metrics.bytesRead.local.local).toBeGreaterThan(0);
  const counted = await harness.scanRows(table, {
    columns: [],
    oneByOne: true,
    sql: 'SELECT count(*)::INT n FROM scan',
  });
  expect(counted).toEqual(order.map(() => ({ n: GROUP_ROWS })));
});

test('odd column names and paths stay what they are', async () => {
  const select = `SELECT 1 AS "É", 2 AS "é", 3 AS "a.b", 4 AS "it's ""x""", {'s[]': 5} AS "c0"`;
  await writeParquet(harness, "o'dd [1]/a*?.parquet", select);
  await writeParquet(harness, "o'dd [1]/abc.parquet", 'SELECT 6.5 AS "é"');
  const rows = await harness.scanRows(await harness.files("o'dd [1]"));
  expect(rows.map(Object.values)).toEqual([
    [1, '2.0', 3, 4, { 's[]': 5 }],
    [null, '6.5', null, null, null],
  ]);
});

test('a local file that is replaced after planning is an error', async () => {
  await writeParquet(harness, 'swap.parquet', 'SELECT 1 AS a');
  const table = await harness.files('swap.parquet');
  await writeParquet(harness, 'swap.parquet', 'SELECT 2 AS a');
  await expect(harness.scanRows(table)).rejects.toThrow(/swap.parquet.*changed/);
  expect(await harness.scanRows(await harness.files('swap.parquet'))).toEqual([{ a: 2 }]);
});

test('binary columns stay binary where the writer marks its text', async () => {
  await writeParquet(harness, 'blob.parquet', "SELECT 'abc'::BLOB AS b");
  expect((await harness.files('blob.parquet')).columns).toEqual([{ name: 'b', type: 'BLOB' }]);
  expect(await harness.scanRows(await harness.files('blob.parquet', { binary_as_string: true }))).toEqual([
    { b: 'abc' },
  ]);
});

test('a damaged footer is an error that names the file', async () => {
  const bytes = readFileSync(await writeParquet(harness, 'good.parquet', 'FROM range(5000)'));
  const footerStart = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  const damage = {
    tiny: Buffer.from('PAR1'),
    length: Buffer.concat([bytes.subarray(0, -8), Buffer.from('\xff\xff\xff\x7fPAR1', 'latin1')]),
    zeroed: Buffer.from(bytes).fill(0, footerStart, bytes.length - 8),
    noise: Buffer.from(bytes).fill(0xf9, footerStart, bytes.length - 8),
    gutted: bytes.subarray(footerStart - 10),
  };
  for (const [name, content] of Object.entries(damage)) {
    writeFileSync(join(harness.directory, `${name}.parquet`), content);
    await expect(harness.files(`${name}.parquet`)).rejects.toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringContaining(`${name}.parquet`),
    });
  }
});

test('fixed-width values in the BYTE_STREAM_SPLIT encoding are exact', async () => {
  const path = join(harness.directory, 'split.parquet');
  const select =
    'SELECT i, (12345678901234567890.25 - i * 10000000000000000000)::DECIMAL(30,2) AS d FROM range(3) t(i)';
  await harness.kernel.run(`COPY (${select}) TO '${path}' (COMPRESSION uncompressed)`);
  const [{ start, end }] = await harness.kernel.rows(`
    SELECT data_page_offset::INTEGER AS start, start + total_compressed_size::INTEGER AS "end"
    FROM parquet_metadata('${path}') WHERE path_in_schema = 'd'`);
  // The kernel cannot write it, so its plain page is transposed, and the encoding changed in header and footer.
  const bytes = readFileSync(path);
  const plain = Buffer.from(bytes.subarray(end - 48, end));
  for (const [at, byte] of plain.entries()) bytes[end - 48 + (at % 16) * 3 + Math.floor(at / 16)] = byte;
  bytes[bytes.indexOf('2c15061500', start, 'hex') + 4] = 18;
  bytes[bytes.indexOf('150e191500', end, 'hex') + 4] = 18;
  writeFileSync(path, bytes);
  await expect(harness.kernel.rows(`FROM '${path}'`)).rejects.toThrow('BYTE_STREAM_SPLIT');
  expect(await harness.scanRows(await harness.files(path))).toEqual(await harness.kernel.rows(select));
});

test('decimals of more than 38 digits are rounded only on request', async () => {
  const path = await writeParquet(harness, 'wide.parquet', 'SELECT 1 AS k, 2.5::DECIMAL(38,1) AS d');
  // The precision, after the scale, in both of the schema's annotations.
  writeFileSync(path, Buffer.from(readFileSync(path, 'hex').replaceAll('1502154c', '1502154e'), 'hex'));
  await expect(harness.scanRows(await harness.files(path))).rejects.toThrow(/"d".*wide_decimals_as_double/);
  expect(await harness.scanRows(await harness.files(path), { columns: ['k'] })).toEqual([{ k: 1 }]);
  expect(await harness.scanRows(await harness.files(path, { wide_decimals_as_double: true }))).toEqual([
    { k: 1, d: 2.5 },
  ]);
});

test('INT96 loses neither far years nor, unless asked to, nanoseconds', async () => {
  const read = async (name: string, options = {}) => {
    const table = await harness.files(join(import.meta.dirname, `fixtures/int96-${name}.parquet`), options);
    return (await harness.scanRows(table, { sql: 'SELECT t::VARCHAR AS t FROM scan' })).map(({ t }) => t);
  };
  expect(await read('micros')).toEqual(['1969-12-31 23:59:59.999999', null, '9999-12-31 23:59:59']);
  await expect(read('nanos')).rejects.toThrow(/int96-nanos.parquet': column "t" has nanoseconds.*int96_as/);
  expect(await read('nanos', { int96_as: 'timestamp_ns' })).toEqual(['2024-03-01 12:30:00.123456789']);
  expect(await read('nanos', { int96_as: 'timestamp' })).toEqual(['2024-03-01 12:30:00.123456']);
  await expect(read('micros', { int96_as: 'timestamp_ns' })).rejects.toThrow('a year outside 1678 to 2261');
});

test.each([
  ['t', '1970-01-01 00:00:00'],
  ['s', "{'n': 1, 'at': '@'}"],
  ['l', "[[{'at': '@'}, NULL, {'at': NULL}], NULL]"],
  ['m', "{'@'='@'}"],
])('INT96 in the column %s of a file with nested ones is not cut either', async (column, shape) => {
  const read = async (name: string, options = {}) => {
    const table = await harness.files(join(import.meta.dirname, `fixtures/int96-nested-${name}.parquet`), options);
    const rows = await harness.scanRows(table, { columns: [column], sql: `SELECT ${column}::VARCHAR AS v FROM scan` });
    return rows.map(({ v }) => v);
  };
  const rowsWith = (moment: string) => [shape.replaceAll('@', moment), null];
  expect(await read('micros')).toEqual(rowsWith('9999-12-31 23:59:59.000001'));
  expect(await read('nanos', { int96_as: 'timestamp_ns' })).toEqual(rowsWith('2024-03-01 12:30:00.123456789'));
  expect(await read('nanos', { int96_as: 'timestamp' })).toEqual(rowsWith('2024-03-01 12:30:00.123456'));
  if (column !== 't') await expect(read('nanos')).rejects.toThrow(`column "${column}" has nanoseconds`);
});

const corpus = process.env.SPRINGBOK_CORPUS && join(process.env.SPRINGBOK_CORPUS, 'parquet');
describe.skipIf(!corpus)('the samples in SPRINGBOK_CORPUS', () => {
  const lines = corpus ? readFileSync(join(corpus, 'expected.tsv'), 'utf8').trim().split('\n') : [];
  test.each(lines.map((line) => line.split('\t')))('%s has %s rows', async (name, count) => {
    const table = await harness.files(join(corpus, name));
    const rows = await harness.scanRows(table, { oneByOne: true, sql: 'SELECT CAST(COLUMNS(*) AS VARCHAR) FROM scan' });
    expect(rows).toHaveLength(Number(count));
    for (const { name: split } of table.columns.filter((column) => column.name.endsWith('_byte_stream_split'))) {
      expect(rows.map((row) => row[split])).toEqual(
        rows.map((row) => row[split.replace('byte_stream_split', 'plain')]),
      );
    }
  });
});
