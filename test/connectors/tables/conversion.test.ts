import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { container, long, record, string } from '../avro/containers.ts';
import { useHarness } from '../harness.ts';
import { tablesOn } from './support.ts';

const harness = useHarness({ timeZone: 'Asia/Tokyo' });
const { declare, read, texts, parquet } = tablesOn(harness);
let count = 0;

async function convert(value: string, type: string) {
  const folder = `t${count++}`;
  await parquet(`${folder}/data`, `SELECT ${value} AS v`);
  return (await texts(declare(folder, { v: type })))[0]?.[0];
}

describe("a declared table's Parquet files", () => {
  it('match by name whatever the case, also inside structs', async () => {
    await parquet('names/1', "SELECT 'x' AS extra, [{B: 1, extra: 2}, NULL] AS Items, 1 AS ID");
    await parquet('names/2', "SELECT 2::BIGINT AS id, 'two' AS name");
    await parquet('names/3', 'SELECT 3 AS unrelated');
    const table = declare('names', { id: 'BIGINT', name: 'VARCHAR', items: 'STRUCT(a DATE, b BIGINT)[]' });
    expect(await read(table)).toEqual([
      { id: 1n, name: null, items: [{ a: null, b: 1n }, null] },
      { id: 2n, name: 'two', items: null },
      { id: null, name: null, items: null },
    ]);
    expect(await read(table, { sql: 'SELECT items[1].b AS b FROM scan WHERE id = 1' })).toEqual([{ b: 1n }]);
  });

  it.each([
    ['127::BIGINT', 'TINYINT', '127'],
    ['2.0::DOUBLE', 'INTEGER', '2'],
    ['1.50::DECIMAL(9,2)', 'DECIMAL(4, 1)', '1.5'],
    ['0.5::FLOAT', 'DOUBLE', '0.5'],
    ["'nan'::DOUBLE", 'FLOAT', 'nan'],
    ['12345678901234567890::DECIMAL(38,0)', 'HUGEINT', '12345678901234567890'],
    ["'12'", 'INTEGER', '12'],
    ['12', 'VARCHAR', '12'],
    ["encode('é')", 'VARCHAR', 'é'],
    ["'é'", 'BLOB', '\\xC3\\xA9'],
    ["DATE '2024-03-01'", 'TIMESTAMP', '2024-03-01 00:00:00'],
    ["TIMESTAMP '2024-03-01'", 'DATE', '2024-03-01'],
    ["TIMESTAMP_NS '2024-03-01 01:02:03.123456'", 'TIMESTAMP', '2024-03-01 01:02:03.123456'],
    ["TIMESTAMPTZ '2024-03-01 12:00:00+00'", 'TIMESTAMP', '2024-03-01 12:00:00'],
    ["TIMESTAMPTZ 'infinity'", 'TIMESTAMP', 'infinity'],
    ["TIMESTAMP '2024-03-01 12:00:00'", 'TIMESTAMPTZ', '2024-03-01 21:00:00+09'],
    ['MAP {1: [1.0]}', 'MAP(BIGINT, INTEGER[])', '{1=[1]}'],
    ['NULL::MAP(INT, INT)', 'MAP(BIGINT, BIGINT)', null],
    ['NULL::INTEGER', 'STRUCT(a INTEGER)', null],
    ['[1, 2]', 'BIGINT[2]', '[1, 2]'],
    ["'b'", "ENUM('a', 'b')", 'b'],
  ])('give %s as %s', async (value, type, text) => {
    expect(await convert(value, type)).toBe(text);
  });

  it.each([
    ['128::BIGINT', 'TINYINT'],
    ['1.5::DOUBLE', 'INTEGER'],
    ['1.55::DECIMAL(9,2)', 'DECIMAL(4,1)'],
    ['0.1::DOUBLE', 'FLOAT'],
    ['16777217', 'FLOAT'],
    ['9007199254740993', 'DOUBLE'],
    ["'1.5'", 'INTEGER'],
    ['2', 'BOOLEAN'],
    ['20240301', 'DATE'],
    ["'\\xFF'::BLOB", 'VARCHAR'],
    ["TIMESTAMP '2024-03-01 00:00:01'", 'DATE'],
    ["TIMESTAMP_NS '2024-03-01 01:02:03.123456789'", 'TIMESTAMP'],
    ['[{a: 1.5}]', 'STRUCT(a INTEGER)[]'],
    ['[1]', 'INTEGER'],
    ['1', 'INTEGER[]'],
  ])('refuse %s as %s', async (value, type) => {
    await expect(convert(value, type)).rejects.toThrow(
      /Cannot read '.*\/data': ".*" in column 'v', stored as .* does not fit/,
    );
  });
});

it('reads INT96 as the kind of timestamp that is declared', async () => {
  harness.write('int96/f', readFileSync(new URL('../parquet/fixtures/int96-nanos.parquet', import.meta.url)));
  const [{ name }] = (await harness.files('int96')).columns.filter(({ type }) => type === 'TIMESTAMP');
  expect((await texts(declare('int96', { [name]: 'TIMESTAMP_NS' }))).join()).toMatch(/\.\d{9}/);
  await expect(texts(declare('int96', { [name]: 'TIMESTAMP' }))).rejects.toThrow(/has nanoseconds/);
});

it('matches and converts Avro in the same way', async () => {
  const schema = record({ N: 'long', extra: 'long', Inner: record({ S: 'string' }, 'Inner') });
  harness.write('avro/f', container(schema, [[1, long(300), long(0), string('x')]]));
  const table = (n: string) =>
    declare('avro', { n, inner: 'STRUCT(gone DATE, s VARCHAR)' }, { format: { name: 'avro' } });
  expect(await read(table('SMALLINT'))).toEqual([{ n: 300, inner: { gone: null, s: 'x' } }]);
  await expect(read(table('TINYINT'))).rejects.toThrow(/avro\/f': "300" in column 'n', stored as BIGINT/);
});
