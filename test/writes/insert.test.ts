import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { filesUnder, partitionsUnder, uniqueName, useFolder, useSession } from './support.ts';

const folder = useFolder();
const { session, run, rows } = await useSession();
const duckdb = await openBareDuckDb();
afterAll(() => duckdb.close());

async function table(definition: string) {
  const name = uniqueName();
  const location = join(folder, name);
  await run(`CREATE EXTERNAL TABLE ${name} ${definition} LOCATION '${location}'`);
  return { t: name, location, all: () => rows(`FROM ${name} ORDER BY ALL`) };
}

const PARTITIONED = '(a INT, b STRING) PARTITIONED BY (y INT, m INT) STORED AS PARQUET';

test.each([
  ["INSERT INTO $t VALUES (1, 'x', 2024, 3)", '1 x 2024 3'],
  ["INSERT INTO TABLE $t PARTITION (y = 2024, m = 1 + 2) SELECT 1, 'x'", '1 x 2024 3'],
  ["INSERT INTO $t PARTITION (y = '2024', m) [SHUFFLE] SELECT 1, 'x', 3", '1 x 2024 3'],
  ["INSERT /* +NOCLUSTERED */ INTO $t PARTITION (m, y) (SELECT 1, 'x', 3, 2024)", '1 x 2024 3'],
  ["INSERT INTO $t (b) PARTITION (y, m = NULL) VALUES ('x', 2024)", 'null x 2024 null'],
  ["INSERT INTO $t PARTITION (y = 2024, m = 3) (b, a) VALUES (('x', 1), ('x', 1))", '1 x 2024 3,1 x 2024 3'],
  ['INSERT INTO $t (M, Y, A) VALUES (3, 2024, 1)', '1 null 2024 3'],
  ['INSERT INTO $t BY NAME SELECT 3 AS m, 1 AS a, 2024 AS y', '1 null 2024 3'],
  ["WITH w AS (SELECT 1 AS n) INSERT OVERWRITE $t SELECT n, 'x', 2024, 3 FROM w", '1 x 2024 3'],
  ["WITH w AS (SELECT 1 AS n) INSERT INTO $t WITH v AS (FROM w) SELECT n, 'x', 2024, 3 FROM v", '1 x 2024 3'],
])('%s', async (sql, expected) => {
  const { t, all } = await table(PARTITIONED);
  await run(sql.replace('$t', t));
  expect((await all()).join()).toBe(expected);
});

test("no value in VALUES takes another row's type", async () => {
  const { t, all } = await table('(a BIGINT, b STRING, c TIMESTAMP, d DOUBLE, e FLOAT) STORED AS PARQUET');
  await run(`INSERT INTO ${t} VALUES (9007199254740993, '007', '2024-01-01 10:30:00', 'nan', 0.1),
    (-1e0, 2.5, DATE '2024-01-02', 1 / 4, 1), (2.0, NULL, NULL, 1e300, NULL)`);
  expect(await all()).toEqual([
    '-1 2.5 2024-01-02 00:00:00 0.25 1.0',
    '2 null null 1e+300 null',
    '9007199254740993 007 2024-01-01 10:30:00 nan 0.1',
  ]);
});

test('a statement that does not fit its table changes nothing', async () => {
  const { t, location } = await table(PARTITIONED);
  await run(`INSERT INTO ${t} VALUES (1, 'x', 2024, 3)`);
  const files = filesUnder(location);
  for (const [rest, message] of [
    ["VALUES (1, 'x', 2024)", 'needs 4 columns (a, b, y, m), and its query gives 3'],
    ["PARTITION (y = 2024) VALUES (1, 'x')", "partition column 'm' needs a value"],
    ['(a, A, y, m) VALUES (1, 1, 1, 1)', "Column 'a' is given twice"],
    ["PARTITION (y = 1, m = 1, y = 2) VALUES (1, 'x')", "Column 'y' is given twice"],
    ['(c) VALUES (1)', "has no column 'c'"],
    ['PARTITION (a = 1) VALUES (1)', "has no partition column 'a'"],
    ["PARTITION (y = 2024.5, m = 3) VALUES (1, 'x')", `Cannot write "2024.5" to column 'y'`],
    ["SELECT [1], 'x', 2024, 3", 'and the query gives it INTEGER[]'],
    ["SELECT if(i < 299999, i, error('late')), 'x', 2024, 3 FROM range(300000) r(i)", 'late'],
    ["VALUES ('2.5', 'x', 1, 1), (1, 'x', 1, 1)", 'Cannot write "2.5"'],
    ['\nPARTITION (y, m) SELECT nope', `LINE 2: PARTITION (y, m) SELECT nope\n${' '.repeat(32)}^`],
    ['', 'Syntax error'],
    ['(a', 'Syntax error'],
  ]) {
    await expect(run(`INSERT OVERWRITE ${t} ${rest}`), rest).rejects.toThrow(message);
  }
  expect(filesUnder(location)).toEqual(files);
});

test('OVERWRITE replaces only the partitions that it writes, however their folders are spelled', async () => {
  const { t, location, all } = await table(PARTITIONED);
  mkdirSync(join(location, 'Y=2024/m=01'), { recursive: true });
  await duckdb.run(`COPY (SELECT 0 AS a, 'hive' AS b) TO '${location}/Y=2024/m=01/000000_0' (FORMAT parquet)`);
  await run(`INSERT INTO ${t} VALUES (1, 'old', 2024, 2), (1, 'old', 2024, 3), (1, 'old', 2025, 1)`);
  await run(`INSERT OVERWRITE ${t} PARTITION (y = 2024, m) VALUES (2, 'new', 1), (2, 'new', 2)`);
  expect(await all()).toEqual(['1 old 2024 3', '1 old 2025 1', '2 new 2024 1', '2 new 2024 2']);
  await run(`INSERT OVERWRITE ${t} FROM ${t} WHERE false`);
  await run(`INSERT OVERWRITE ${t} PARTITION (y = 2025, m = 1) SELECT 1, 'x' WHERE false`);
  expect(partitionsUnder(location)).toEqual(['y=2024/m=1', 'y=2024/m=2', 'y=2024/m=3']);
});

test('a table is overwritten from itself, and the rows are reported', async () => {
  const { t, all } = await table('(n BIGINT) STORED AS PARQUET');
  expect(await run(`INSERT INTO ${t} FROM range(3)`)).toEqual([`Wrote 3 rows to ${t}`]);
  await run(`INSERT INTO ${t} SELECT n + 3 FROM ${t}`);
  const { profile } = await ask(session, `INSERT OVERWRITE ${t} SELECT n * 10 FROM ${t} WHERE n > 1`);
  expect([profile.rows, await all()]).toEqual([4, ['20', '30', '40', '50']]);
  await run(`INSERT OVERWRITE ${t} FROM ${t} WHERE false`);
  expect(await all()).toEqual([]);
});

test('a partition with its own location is written there', async () => {
  const { t, location, all } = await table('(a INT) PARTITIONED BY (p INT) STORED AS PARQUET');
  await run(`ALTER TABLE ${t} ADD PARTITION (p = 1) LOCATION '${location}-one'`);
  await run(`ALTER TABLE ${t} ADD PARTITION (p = 2) LOCATION '${location}/p=3'`);
  await run(`INSERT INTO ${t} PARTITION (p = 1) VALUES (1)`, `INSERT INTO ${t} VALUES (2, 1), (2, 2), (2, 4)`);
  await run(`INSERT OVERWRITE ${t} VALUES (3, 2)`);
  expect([await all(), await rows(`FROM '${location}-one'`)]).toEqual([
    ['1 1', '2 1', '2 4', '3 2'],
    ['1', '2'],
  ]);
  await expect(run(`INSERT INTO ${t} VALUES (4, 3)`)).rejects.toThrow('it is the location of another partition');
  await run(`TRUNCATE TABLE ${t}`);
  expect(await all()).toEqual([]);
});

test("partition values have Hive's escapes, and those that its layout cannot hold are refused", async () => {
  const { t, location } = await table('(a INT) PARTITIONED BY (p STRING) STORED AS PARQUET');
  const folders = {
    '../../x': '..%2F..%2Fx',
    'a b+}é😀': 'a b+}é😀',
    '"#%*:=?\\{[]^\n\x7f': '%22%23%25%2A%3A%3D%3F%5C%7B%5B%5D%5E%0A%7F',
    NULL: 'NULL',
    'x.tmp': 'x.tmp',
    ['é'.repeat(126)]: 'é'.repeat(126),
  };
  const values = Object.keys(folders);
  await run(`INSERT INTO ${t} VALUES ${values.map((value, index) => `(${index}, '${value}')`)}, (9, NULL)`);
  const names = [...Object.values(folders), '__HIVE_DEFAULT_PARTITION__'];
  expect(partitionsUnder(location)).toEqual(names.map((name) => `p=${name}`).sort());
  expect((await ask(session, `SELECT p FROM ${t} ORDER BY a`)).rows.flat()).toEqual([...values, null]);
  for (const [value, message] of [
    ['', "that partition is NULL's"],
    ['__HIVE_DEFAULT_PARTITION__', "that partition is NULL's"],
    ['/'.repeat(85), 'too long'],
    ['x'.repeat(300), 'too long'],
  ]) {
    await expect(run(`INSERT INTO ${t} VALUES (1, '${value}')`)).rejects.toThrow(message);
    await expect(run(`INSERT INTO ${t} PARTITION (p = '${value}') VALUES (1)`)).rejects.toThrow(message);
  }
});

const textOf = (location: string) => readFileSync(join(location, filesUnder(location).at(-1)), 'utf8');

test('delimited text is written as Hive writes it', async () => {
  const columns = 's STRING, d DOUBLE, b BINARY, l ARRAY<STRING>, m MAP<STRING,INT>, r STRUCT<x:INT,y:ARRAY<INT>>';
  const { t, location, all } = await table(`(${columns}) STORED AS TEXTFILE`);
  const values = `VALUES ('"a",b', '-inf'::DOUBLE, 'hi'::BLOB, ['p', NULL], MAP {'k': 1, 'j': NULL}, {'x': 1, 'y': [2, 3]}),
    ('', NULL, NULL, [], MAP {}, NULL)`;
  await run(`INSERT INTO ${t} ${values}`);
  expect(textOf(location)).toBe(
    '"a",b\x01-Infinity\x01aGk=\x01p\x02\\N\x01k\x031\x02j\x03\\N\x011\x022\x033\n\x01\\N\x01\\N\x01\x01\x01\\N\n',
  );
  expect(await all()).toEqual(await rows(`FROM (${values}) ORDER BY ALL`));
  for (const [column, value, message] of [
    ['s', "'a' || chr(1)", 'it holds a delimiter'],
    ['s', "'a' || chr(10)", 'cannot hold a line break'],
    ['s', "'\\N'", 'would be read as NULL'],
    ['s', "chr(65279) || 'a'", 'byte order mark'],
    ['l', '[chr(2)]', 'it holds a delimiter'],
    ['l', "['']", 'would be read as an empty list'],
  ]) {
    await expect(run(`INSERT INTO ${t} (${column}) SELECT ${value}`)).rejects.toThrow(message);
  }
});

test('delimited text may have an escape and a header', async () => {
  const format = `ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' STORED AS TEXTFILE`;
  const { t, location, all } = await table(`(s STRING, n INT) ${format}`);
  await run(`ALTER TABLE ${t} SET TBLPROPERTIES ('skip.header.line.count' = '1')`);
  await run(`INSERT INTO ${t} VALUES ('a,b\\', 1), ('\\N', NULL)`);
  expect(textOf(location)).toBe('s,n\na\\,b\\\\,1\n\\\\N,\\N\n');
  expect(await all()).toEqual(['\\N null', 'a,b\\ 1']);
});

test('a JSON table is read as it was written', async () => {
  const { t, all } = await table(
    '(d DECIMAL(38,10), f FLOAT, at TIMESTAMP, m MAP<INT,STRING>, s STRUCT<x:DATE>) STORED AS JSONFILE',
  );
  const row = `SELECT ${'9'.repeat(28)}.0123456789, 0.1::FLOAT, TIMESTAMP '2024-01-01 00:00:00.000001', MAP {1: 'a'}, {'x': DATE '2024-01-01'}`;
  await run(`INSERT INTO ${t} ${row}`);
  expect(await all()).toEqual(await rows(row));
  const binary = await table('(b ARRAY<BINARY>) STORED AS JSONFILE');
  await expect(run(`INSERT INTO ${binary.t} VALUES (NULL)`)).rejects.toThrow('cannot be written as JSON');
});

test('what cannot be written is refused', async () => {
  const avro = await table('(n INT) STORED AS AVRO');
  await expect(run(`INSERT INTO ${avro.t} VALUES (1)`)).rejects.toThrow('is stored as Avro, which cannot be written');
  const delta = await table('(n INT) STORED AS PARQUET');
  mkdirSync(join(delta.location, '_delta_log'), { recursive: true });
  await expect(run(`INSERT INTO ${delta.t} VALUES (1)`)).rejects.toThrow('is a Delta Lake table');
  const blocked = await table('(n INT) PARTITIONED BY (p INT) STORED AS PARQUET');
  mkdirSync(blocked.location, { recursive: true });
  writeFileSync(join(blocked.location, 'p=2'), '');
  await expect(run(`INSERT INTO ${blocked.t} VALUES (1, 1), (1, 2)`)).rejects.toThrow(
    'a file is in the place of a folder',
  );
  expect(filesUnder(blocked.location)).toEqual(['p=2']);
});
