import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useHarness } from '../harness.ts';
import { compare, writeParquet } from './support.ts';

const harness = useHarness();
let folders = 0;

async function tableOf(...selects: string[]) {
  const folder = `t${folders++}`;
  for (const [index, select] of selects.entries())
    await writeParquet(harness, `${folder}/${index}.parquet`, `SELECT ${select}`);
  return harness.files(folder);
}

test.each([
  ['1::TINYINT', '200::UTINYINT', 'SMALLINT', ['1', '200']],
  ['-1::BIGINT', '18446744073709551615::UBIGINT', 'DECIMAL(20,0)', ['-1', '18446744073709551615']],
  ['12345::INTEGER', '0.125::DECIMAL(4,3)', 'DECIMAL(13,3)', ['12345.000', '0.125']],
  ['16777217::INTEGER', '0.5::FLOAT', 'DOUBLE', ['16777217.0', '0.5']],
  ['9007199254740992::BIGINT', '0.5::DOUBLE', 'DOUBLE', ['9007199254740992.0', '0.5']],
  ["DATE '2024-03-01'", "TIMESTAMP '2024-03-01 12:30:00'", 'TIMESTAMP', ['2024-03-01 00:00:00', '2024-03-01 12:30:00']],
  [
    "TIMESTAMP '2024-03-01'",
    "TIMESTAMP_NS '2024-03-01 00:00:00.000000001'",
    'TIMESTAMP_NS',
    ['2024-03-01 00:00:00', '2024-03-01 00:00:00.000000001'],
  ],
  ['7', "'007'", 'VARCHAR', ['7', '007']],
  ['NULL', 'true', 'BOOLEAN', [null, 'true']],
  ['NULL', 'NULL', 'VARCHAR', [null, null]],
  ['NULL', '{a: [1]}', 'STRUCT("a" INTEGER[])', [null, "{'a': [1]}"]],
  ['[]', '[1.5]', 'DECIMAL(2,1)[]', ['[]', '[1.5]']],
  ['MAP {1: 2}', 'MAP {3: 4.5::DOUBLE}', 'MAP(INTEGER, DOUBLE)', ['{1=2.0}', '{3=4.5}']],
  [
    '{a: 1, b: 2}',
    '{"B": 3, "A": 4.5}',
    'STRUCT("a" DECIMAL(11,1), "b" INTEGER)',
    ["{'a': 1.0, 'b': 2}", "{'a': 4.5, 'b': 3}"],
  ],
  [
    '[{"x, y": 1}]',
    '[{"q""": 2}]',
    'STRUCT("x, y" INTEGER, "q""" INTEGER)[]',
    [`[{'x, y': 1, 'q"': NULL}]`, `[{'x, y': NULL, 'q"': 2}]`],
  ],
])('%s and %s merge as %s', async (first, second, type, values) => {
  const table = await tableOf(`${first} AS v, 1 AS k`, `2 AS k, ${second} AS "V"`);
  expect(table.columns[0]).toEqual({ name: 'v', type });
  for (const oneByOne of [false, true]) {
    const rows = await harness.scanRows(table, { oneByOne, sql: 'SELECT CAST(v AS VARCHAR) AS v FROM scan' });
    expect(rows.map(({ v }) => v)).toEqual(values);
  }
});

test.each([
  ['9007199254740993::BIGINT', '0.5::DOUBLE'],
  ['1234567890123456.78::DECIMAL(20,2)', '0.5::DOUBLE'],
  ["TIMESTAMP '2024-03-01'", "TIMESTAMPTZ '2024-03-01 00:00:00+00'"],
  ['{a: 1}', '1'],
  ['[{a: 9007199254740993}]', '[{a: 0.5::DOUBLE}]'],
  ["'\\xFF'::BLOB", "'text'"],
])('%s and %s conflict, but only when the column is read', async (first, second) => {
  const table = await tableOf(`${first} AS v, 1 AS k`, `${second} AS v, 2 AS k`);
  await expect(harness.scanRows(table)).rejects.toThrow(/Column "v" is .*0\.parquet.*1\.parquet/);
  expect(await harness.scanRows(table, { columns: ['k'] })).toEqual([{ k: 1 }, { k: 2 }]);
});

test('a file without rows has no say in a type', async () => {
  const table = await tableOf("'x' AS v, 1 AS extra WHERE false", '5 AS v');
  expect(await harness.scanRows(table)).toEqual([{ v: 5, extra: null }]);
});

test.each([
  ['v > 9.5', [10, 10.25]],
  ['v = 9.5', []],
  ['v < 9.25', [9]],
  ['v <> 9.5', [9, 10, 10.25]],
  ['w IS NULL', [9, 10]],
  ['s.a > 9.5', [10, 10.25]],
  ['s.b IS NULL', [9, 10]],
  ["t < '9'", [10, 10.25]],
])('the filter %s keeps its meaning in a file of a narrower type', async (condition, values) => {
  const table = await tableOf(
    'i::INT AS v, {a: i::INT} AS s, i AS t FROM range(9, 11) r(i)',
    "10.25::DOUBLE AS v, {a: 10.25::DOUBLE, b: 1} AS s, '10.25' AS t, 1 AS w",
  );
  const rows = await harness.scanRows(table, { sql: `SELECT v FROM scan WHERE ${condition}` });
  expect(rows.map(({ v }) => v)).toEqual(values);
});

test('any mixture of schemas answers as the same rows in one table do', async () => {
  const variants = {
    v: ['i::INTEGER', 'i::BIGINT', 'i / 2', '(i / 4)::DECIMAL(9,2)', 'NULL'],
    t: ['i', 'i::VARCHAR', "DATE '2024-01-01' + i::INTEGER"],
    d: ["DATE '2024-01-01' + i::INTEGER", "TIMESTAMP '2024-01-01' + to_hours(i * 13)"],
    s: ['{a: i, b: -i}', '{b: i, a: i / 2}', '{b: i}', '{a: i, c: {x: i, y: NULL}}', '{c: {y: i}, a: 1, b: 2}', 'NULL'],
    l: ['[{x: i, y: 1}]', '[{y: i}, NULL]', '[]', '[{y: 2, x: i / 2}]'],
  };
  const questions = [
    ...['v > 9.5', 'v = 9', 'v IS NULL', 'v IN (4.5, 10)', "t < '9'", "t = '10'", "d > '2024-01-07 01:00:00'"],
    ...['s.a > 4.5', 's.b IS NULL', 's.b = -9', 's.c.y = 10', 's.c.x IS NULL', 's IS NULL', 'l[1].x = 9', 'l[1].y > 8'],
  ].map((condition) => `SELECT id FROM scan WHERE ${condition} ORDER BY id`);
  questions.push(
    'SELECT s.b, s.c.y, l[1].y AS l FROM scan ORDER BY id',
    'SELECT min(t), max(v), max(s.a), min(d) FROM scan',
  );
  const choices = Object.entries(variants).map(([name, list]) =>
    fc.constantFrom(...list.map((sql) => `${sql} AS ${name}`)),
  );
  const file = fc.tuple(...choices).chain((list) => fc.shuffledSubarray(list));
  const complete = [
    'i AS v',
    "'5' AS t",
    "DATE '2024-01-01' AS d",
    '{a: i, b: i, c: {x: i, y: i}} AS s',
    '[{x: i, y: i}] AS l',
  ];
  const check = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 3 }), fc.nat(3), async (files, at) => {
    const selects = files
      .toSpliced(at, 0, complete)
      .map((list, index) => `${[...list, `${index} * 100 + i AS id`]} FROM range(8, 12) r(i)`);
    const table = await tableOf(...selects);
    await harness.kernel.run(
      `CREATE OR REPLACE TABLE whole (${table.columns.map(({ name, type }) => `${name} ${type}`)})`,
    );
    for (const select of selects) await harness.kernel.run(`INSERT INTO whole BY NAME SELECT ${select}`);
    for (const sql of questions) {
      const expected = await harness.kernel.rows(`WITH scan AS (FROM whole) ${sql}`);
      const filters = sql.includes('s.a > 4.5') ? [compare('s.a', '>', 'DOUBLE', '4.5')] : [];
      expect(await harness.scanRows(table, { sql, filters }), sql).toEqual(expected);
    }
  });
  await fc.assert(check, { seed: 3, numRuns: Number(process.env.RUNS ?? 5), endOnFailure: true });
});
