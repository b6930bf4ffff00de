import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { exactCast } from '../../connectors/casts/exact-cast.ts';
import { openBareDuckDb } from '../support/answers.ts';
import { uniqueName, useFolder, useSession } from './support.ts';

const folder = useFolder();
const { run, rows } = await useSession({ settings: { timezone: 'Europe/Berlin' } });
const duckdb = await openBareDuckDb();
await duckdb.run("SET TimeZone = 'Europe/Berlin'");
afterAll(() => duckdb.close());

async function cast(value: string, type: string) {
  const [from] = (await duckdb.ask(`SELECT ${value}`)).types;
  const sql = exactCast({ name: 'v', type: from, sql: 'v' }, { name: 'c', type });
  const { rows, types } = await duckdb.ask(`SELECT ${sql} FROM (SELECT ${value} AS v)`);
  expect(types).toEqual([type]);
  return rows[0][0];
}

test.each([
  ['127', 'TINYINT', '127'],
  ['2.00', 'INTEGER', '2'],
  ['1.50', 'DECIMAL(2,1)', '1.5'],
  ['0.1::DOUBLE', 'DECIMAL(38,30)', `0.1${'0'.repeat(29)}`],
  ['0.1', 'FLOAT', '0.1'],
  ['0.1::DOUBLE', 'FLOAT', '0.1'],
  ['0.1::DECIMAL(38,20)', 'DOUBLE', '0.1'],
  ["'nan'::DOUBLE", 'FLOAT', 'nan'],
  ['9007199254740992', 'DOUBLE', '9007199254740992.0'],
  ['pow(2, 60)', 'BIGINT', '1152921504606846976'],
  ["'12'", 'SMALLINT', '12'],
  ["'2024-03-01'", 'TIMESTAMP', '2024-03-01 00:00:00'],
  ["TIMESTAMP '2024-03-01'", 'DATE', '2024-03-01'],
  ["'2024-03-01 00:00:00.000001000'::TIMESTAMP_NS", 'TIMESTAMP', '2024-03-01 00:00:00.000001'],
  ["'é\\x41'", 'BLOB', '\\xC3\\xA9\\x5Cx41'],
  ["'\\xC3\\xA9'::BLOB", 'VARCHAR', 'é'],
  ["TIMESTAMPTZ '1960-01-01 00:00:00+00'", 'VARCHAR', '1960-01-01 01:00:00+01'],
  ["TIMESTAMPTZ '-infinity'", 'VARCHAR', '-infinity'],
  ['NULL', 'STRUCT(a INTEGER)', null],
  ["[{'B': 1.0, 'a': 'x'}, NULL]", 'STRUCT(a VARCHAR, b INTEGER)[]', "[{'a': x, 'b': 1}, NULL]"],
  ["(1, 'x')", 'STRUCT(a BIGINT, b VARCHAR)', "{'a': 1, 'b': x}"],
  ['MAP {1: [2.0]}', 'MAP(VARCHAR, INTEGER[])', '{1=[2]}'],
  ['[]', 'DATE[]', '[]'],
])('%s is kept as %s', async (value, type, text) => {
  expect(await cast(value, type)).toBe(text);
});

test.each([
  ['128', 'TINYINT'],
  ['255::UTINYINT', 'TINYINT'],
  ['1.5', 'INTEGER'],
  ['1.5::DOUBLE', 'BIGINT'],
  ["'1.5'", 'INTEGER'],
  ['1.239', 'DECIMAL(5,2)'],
  ['0.1::DOUBLE + 0.2', 'DECIMAL(5,2)'],
  ['1e-30', 'DECIMAL(5,2)'],
  ['9007199254740993', 'DOUBLE'],
  ['9007199254740993::DECIMAL(20,0)', 'DOUBLE'],
  ['0.12345678901234567891', 'DOUBLE'],
  ['16777217', 'FLOAT'],
  ['pi()', 'FLOAT'],
  ['1e-300', 'FLOAT'],
  ['2', 'BOOLEAN'],
  ['1', 'DATE'],
  ["TIMESTAMP '2024-03-01 10:00:00'", 'DATE'],
  ["'2024-03-01 10:00:00'", 'DATE'],
  ["'2024-03-01 10:00:00+02'", 'TIMESTAMP'],
  ["'2024-03-01 00:00:00.000000001'", 'TIMESTAMP'],
  ["'2024-03-01 00:00:00.000000001'::TIMESTAMP_NS", 'TIMESTAMP'],
  ["TIMESTAMP '2024-03-31 02:30:00'", 'TIMESTAMP WITH TIME ZONE'],
  ["'\\xFF'::BLOB", 'VARCHAR'],
  ["TIMESTAMPTZ '1800-01-01 00:00:00+00'", 'VARCHAR'],
  ['[1.5]', 'INTEGER[]'],
  ["MAP {'k': {'a': 1.5}}", 'MAP(VARCHAR, STRUCT(a INTEGER))'],
])('%s does not fit %s', async (value, type) => {
  await expect(cast(value, type)).rejects.toThrow(/Cannot write ".*" to column 'c'/);
});

test.each(["{'a': 1, 'b': 2}", "{'b': 1}", "'{a: 1}'"])('%s is no STRUCT(a)', async (value) => {
  await expect(cast(value, 'STRUCT(a INTEGER)')).rejects.toThrow('Convert it in the query');
});

test("each of the kernel's types comes back from Parquet with its value, in a type that Hive has", async () => {
  const hasNoStoredType = /^(STRUCT$|UNION|TUPLE|VARIANT)/;
  const { names, types } = await duckdb.ask('FROM test_all_types()');
  const kept = names.filter(
    (_, index) => !hasNoStoredType.test(types[index]) && !/^(U?HUGEINT|BIGNUM)$/.test(types[index]),
  );
  const wide = `${'9'.repeat(38)}::HUGEINT AS wide, [{'i': INTERVAL '-1 microsecond', 'h': 9007199254740993::HUGEINT}] AS deep`;
  const query = `SELECT ${kept.map((name) => `"${name}"`)}, ${wide} FROM test_all_types()`;
  const file = join(folder, 'all.parquet');
  await run(`COPY (${query}) TO '${file}'`);
  const stored = await duckdb.ask(`FROM '${file}'`);
  expect(stored.rows).toEqual((await duckdb.ask(query)).rows);
  expect(stored.types.join()).not.toMatch(/\bU[A-Z]*INT|HUGEINT|INTERVAL|UUID|ENUM|\bTIME\b(?! ZONE)/);
});

test.each([
  [`1${'0'.repeat(38)}::HUGEINT`, 'parquet', 'DECIMAL(38,0) does not hold it'],
  ['union_value(a := 1)', 'parquet', 'cannot be stored'],
  ['(1, 2)', 'parquet', 'Name its fields'],
  ["TIMESTAMPTZ '1800-01-01 00:00:00+00'", 'csv', 'is another instant'],
  ["['1800-01-01 00:00:00+00'::TIMESTAMPTZ_NS]", 'json', 'is another instant'],
  ['NULL::VARCHAR', 'csv', 'pass over a blank line'],
  ["[{'a': 'nan'::DOUBLE}]", 'json', 'JSON has no such number'],
])('%s is refused for %s', async (value, format, message) => {
  await expect(run(`COPY (SELECT ${value} AS v) TO '${folder}/refused.${format}'`)).rejects.toThrow(message);
});

test.each([
  ['DECIMAL(20,1)[]', '([9007199254740993, 0.5e0]), ([])', ['[9007199254740993.0, 0.5]', '[]']],
  ['VARCHAR[][]', "([['007']]), ([[1.5], NULL])", ['[[007]]', '[[1.5], NULL]']],
  [
    'STRUCT(a VARCHAR, b INT)',
    `({'a': '007', b: 1}), ({"B": 2, a: 1.5})`,
    ["{'a': 007, 'b': 1}", "{'a': 1.5, 'b': 2}"],
  ],
  ['MAP(VARCHAR, BIGINT)', "(MAP {'007': 9007199254740993}), (MAP {1.5: 2e0})", ['{007=9007199254740993}', '{1.5=2}']],
])('constants inside %s are not given one type before they are checked', async (type, values, expected) => {
  const name = uniqueName();
  await run(`CREATE TABLE ${name} (v ${type})`, `INSERT INTO ${name} VALUES ${values}`);
  expect(await rows(`FROM ${name}`)).toEqual(expected);
});
