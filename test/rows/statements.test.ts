import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { QueryExecutor } from '../../coordinator/execution/query-executor.ts';
import { Session, startCoordinator } from '../../coordinator/index.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { filesUnder, partitionsUnder, uniqueName, useFolder, useSession } from '../writes/support.ts';

const folder = useFolder();
const { session, run, rows } = await useSession({ threads: 2, workingDirectory: folder });
const impala = await useSession({ threads: 1 });
await impala.run('SET dialect = impala');
const cluster = await useSession({ daemons: 2, threads: 1 });
const duckdb = await openBareDuckDb();
afterAll(() => duckdb.close());
afterEach(() => vi.restoreAllMocks());

async function newTable(
  definition = '(id INT, v STRING) PARTITIONED BY (p INT) STORED AS PARQUET',
  ...inserts: string[]
) {
  const name = uniqueName();
  const location = join(folder, name);
  await run(
    `CREATE TABLE ${name} ${definition} LOCATION '${location}'`,
    ...inserts.map((one) => `INSERT INTO ${name} ${one}`),
  );
  return {
    name,
    location,
    all: async () => String(await rows(`FROM ${name} ORDER BY ALL`)),
    files: () => filesUnder(location).filter((path) => !/\.(commit|done)$/.test(path)),
  };
}

const usual = () => newTable(undefined, "VALUES (1, 'a', 1), (2, NULL, 1), (3, 'c', 2)", "VALUES (4, 'd', 1)");

describe('files', () => {
  test('only those with a changed row are rewritten, and a NULL condition keeps its row', async () => {
    const { name, all, files } = await usual();
    const before = files();
    expect(await run(`DELETE FROM ${name} WHERE v < 'b'`)).toEqual([`Deleted 1 row from ${name}`]);
    expect(await all()).toBe('2 null 1,3 c 2,4 d 1');
    expect(files().filter((file) => before.includes(file))).toEqual(before.slice(1));
    const after = files();
    expect(await run(`UPDATE ${name} SET v = 'x' WHERE id > 9`)).toEqual([`Updated 0 rows in ${name}`]);
    expect(files()).toEqual(after);
  });

  test('a row moves to its new partition, and a partition goes with its last row', async () => {
    const { name, location, all } = await usual();
    await run(
      `ALTER TABLE ${name} ADD PARTITION (p = 2) PARTITION (p = 8)`,
      `UPDATE ${name} SET p = NULL WHERE id = 3`,
    );
    expect(partitionsUnder(location)).toEqual(['p=1', 'p=__HIVE_DEFAULT_PARTITION__']);
    expect((await rows(`SHOW PARTITIONS ${name}`)).some((row) => row.startsWith('8 '))).toBe(true);
    expect((await rows(`SHOW PARTITIONS ${name}`)).some((row) => row.startsWith('2 '))).toBe(false);
    await run(`DELETE ${name}`);
    expect([await all(), partitionsUnder(location)]).toEqual(['', []]);
  });

  test('a partition with its own location is changed there', async () => {
    const { name, location, all } = await usual();
    await run(
      `ALTER TABLE ${name} ADD PARTITION (p = 5) LOCATION '${location}-5'`,
      `UPDATE ${name} SET p = 5 WHERE id < 3`,
    );
    await run(`DELETE FROM ${name} WHERE id = 1`);
    expect([await all(), await rows(`FROM '${location}-5'`)]).toEqual(['2 null 5,3 c 2,4 d 1', ['2 null']]);
  });

  test('rows are found again across row groups and pieces of text', async () => {
    const parquet = await newTable('(id BIGINT, file_row_number BIGINT) STORED AS PARQUET');
    await duckdb.run(
      `COPY (SELECT i AS id, 7 AS file_row_number FROM range(20000) r(i)) TO '${parquet.location}/a.parquet' (ROW_GROUP_SIZE 2048)`,
    );
    const [text, json] = [
      await newTable('(id BIGINT, s STRING) STORED AS TEXTFILE'),
      await newTable('(id BIGINT, s STRING) STORED AS JSONFILE'),
    ];
    for (const { name } of [text, json])
      await run(`INSERT INTO ${name} SELECT i, repeat('x', 1000) FROM range(20000) r(i)`);
    for (const { name } of [parquet, text, json]) {
      await run(`DELETE FROM ${name} WHERE id IN (SELECT 9000 + range * 1000 FROM range(11))`);
      const missing = await rows(
        `SELECT count(*), min(range), max(range) FROM range(20000) WHERE range NOT IN (SELECT id FROM ${name})`,
      );
      expect([missing, await rows(`SELECT count(*) FROM ${name}`)]).toEqual([['11 9000 19000'], ['19989']]);
    }
  });

  test.each([
    ['PARQUET', "SELECT 1 AS id, 'kept' AS extra UNION ALL SELECT 2, 'too'", "lose 'extra'"],
    ['PARQUET', 'SELECT range + 1 AS id, [{a: 1, b: 2}] AS l FROM range(2)', "lose 'l.element.b'"],
    ['JSONFILE', '{"id": 1}\n{"id": 2, "extra": true}\n', "lose 'extra'"],
    ['JSONFILE', '{"id": 1}\n{"id": 2, "l": [{"a": 1, "b": 2}]}\n', "lose 'l.element.b'"],
    ['TEXTFILE', '1\n2\x01\\N\x01\\N\x01kept\n', 'lose "kept"'],
    ['TEXTFILE', '1\n2\x011\x03kept\n', 'lose "kept"'],
  ])('%s that holds more than its table declares is not rewritten: %j', async (format, content, problem) => {
    const { name, location, files } = await newTable(`(id INT, l ARRAY<STRUCT<a:INT>>) STORED AS ${format}`);
    if (format === 'PARQUET') await duckdb.run(`COPY (${content}) TO '${location}/part-00000' (FORMAT parquet)`);
    else writeFileSync(join(location, 'part-00000'), content);
    await expect(run(`DELETE FROM ${name} WHERE id = 1`)).rejects.toThrow(problem);
    await run(`INSERT INTO ${name} (id) VALUES (3)`);
    await expect(run(`OPTIMIZE TABLE ${name}`)).rejects.toThrow(problem);
    await run(`DELETE FROM ${name} WHERE id = 3`);
    expect(files()).toEqual(['part-00000']);
  });

  test('an empty JSON object holds nothing that could be lost', async () => {
    const { name, location, all } = await newTable('(id INT, s STRUCT<a:INT>) STORED AS JSONFILE');
    writeFileSync(join(location, 'a.json'), '{"id": 1, "s": {}}\n{"id": 2, "s": {}}\n');
    writeFileSync(join(location, 'b.json'), '{}\n');
    await run(`DELETE FROM ${name} WHERE id = 1`, `OPTIMIZE TABLE ${name}`);
    expect(await all()).toBe("2 {'a': NULL},null null");
  });

  test('a dropped column and a delimiter at the end of a line may be lost', async () => {
    const parquet = await usual();
    await run(`ALTER TABLE ${parquet.name} DROP COLUMN v`, `DELETE FROM ${parquet.name} WHERE id = 1`);
    expect(await parquet.all()).toBe('2 1,3 2,4 1');
    const text = await newTable("(id INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'");
    writeFileSync(join(text.location, 'a.tbl'), '1|\n2|\n');
    await run(`DELETE FROM ${text.name} WHERE id = 1`);
    expect(await text.all()).toBe('2');
  });

  test('values of every stored type pass through a rewrite unchanged', async () => {
    const { name } = await newTable(
      `(id INT, d DOUBLE, f FLOAT, m DECIMAL(38,9), n DECIMAL(5,2), b BINARY, t TIMESTAMP, ns TIMESTAMP_NS, z TIMESTAMPTZ, day DATE,
        l ARRAY<STRUCT<a:TINYINT,s:STRING>>, mp MAP<STRING,ARRAY<INT>>, ok BOOLEAN) STORED AS PARQUET`,
      `SELECT range, 'nan'::DOUBLE, '-0.0'::FLOAT, 12345678901234567890.123456789, -1.25, '\\xff'::BLOB, TIMESTAMP '0001-01-01 00:00:00.000001',
        '2020-01-01 00:00:00.000000001'::TIMESTAMP_NS, TIMESTAMPTZ '1890-01-01 00:00:00+00', DATE '1500-03-01', [{a: 1, s: ''}, NULL], MAP {'k': [1, NULL]}, true FROM range(2)`,
    );
    const [before] = await rows(`SELECT DISTINCT * EXCLUDE (id) FROM ${name}`);
    await run(
      `MERGE INTO ${name} t USING (SELECT * REPLACE (id + 1 AS id) FROM ${name}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
    );
    expect(await rows(`SELECT * EXCLUDE (id) FROM ${name}`)).toEqual([before, before, before]);
  });
});

describe('values', () => {
  test('are cast as INSERT casts them, each clause by itself', async () => {
    const { name, all } = await newTable(
      '(id BIGINT, s STRING, l ARRAY<STRUCT<a:INT>>) STORED AS PARQUET',
      "VALUES (1, 'a', [{a: 1}]), (2, 'b', NULL)",
    );
    await expect(run(`UPDATE ${name} SET id = id / 2`)).rejects.toThrow(/Cannot write "0.5" to column 'id'/);
    await run(
      `UPDATE ${name} SET id = CASE WHEN id = 1 THEN '1' ELSE '2.0' END, l = []`,
      `UPDATE ${name} SET (s, l) = (DEFAULT, NULL) WHERE id = 2`,
    );
    await run(`MERGE INTO ${name} t USING (VALUES (1), (3)) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 9007199254740993, s = '007'
      WHEN NOT MATCHED THEN INSERT (id, s) VALUES (3e0, 1.50)`);
    expect(await all()).toBe('2 null null,3 1.50 null,9007199254740993 007 []');
  });

  test('are computed only for the rows that change', async () => {
    const { name, all } = await newTable(undefined, "VALUES (1, '7', 1), (2, 'no number', 1)");
    await run(
      `MERGE INTO ${name} t USING (VALUES (2), (0)) s(n) ON t.id + s.n * 1 = s.n * 2 - 1 WHEN MATCHED THEN UPDATE SET id = CAST(v AS INT)`,
      `UPDATE ${name} SET p = CAST(v AS INT) WHERE id = 7`,
    );
    expect(await all()).toBe('2 no number 1,7 7 7');
  });

  test('may be parameters', async () => {
    const { name, all } = await usual();
    for await (const _ of session.execute(`UPDATE ${name} SET v = ? WHERE id = ?`, { parameters: ["it's", 2] }));
    expect(await all()).toBe("1 a 1,2 it's 1,3 c 2,4 d 1");
  });

  test('that are random are drawn once', async () => {
    const { name } = await newTable(
      '(id INT, r DOUBLE) PARTITIONED BY (p INT) STORED AS PARQUET',
      'SELECT range, NULL, range % 40 FROM range(400)',
    );
    const changed = async (sql: string) => (await ask(session, sql)).profile.rows;
    const count = async (where = 'true') => Number(await rows(`SELECT count(DISTINCT id) FROM ${name} WHERE ${where}`));
    const deleted = await changed(`DELETE FROM ${name} WHERE random() < 0.1`);
    expect([await count(), deleted > 5]).toEqual([400 - deleted, true]);
    expect(await changed(`DELETE FROM ${name} WHERE id IN (SELECT id FROM ${name} ORDER BY random() LIMIT 10)`)).toBe(
      10,
    );
    const left = await count();
    const merged =
      await changed(`MERGE INTO ${name} t USING (SELECT id, random() AS r FROM ${name}) s ON t.id = s.id AND random() < 0.5
      WHEN MATCHED AND s.r < 0.5 THEN UPDATE SET r = s.r WHEN MATCHED AND random() < 0.5 THEN UPDATE SET r = -1 WHEN MATCHED THEN UPDATE SET r = -2
      WHEN NOT MATCHED BY SOURCE THEN UPDATE SET r = -3`);
    expect([merged, await count('r < 0.5')]).toEqual([left, left]);
    await run(`UPDATE ${name} SET r = random()`);
    expect(await rows(`SELECT count(DISTINCT r) FROM ${name}`)).toEqual([`${left}`]);
  });
});

describe('syntax', () => {
  test("Impala's joins name the table after FROM", async () => {
    const { name, all } = await usual();
    await impala.run(
      `UPDATE t SET t.v = concat(nvl(t.v, "none"), s.x) FROM ${name} t JOIN [shuffle] (SELECT 2 AS id, '\\'' AS x) s ON t.id = s.id`,
      `DELETE ${name} FROM (VALUES (1 AS id), (1), (9)) s LEFT JOIN default.${name} ON s.id = default.${name}.id`,
      `WITH s AS (SELECT 3 AS a, 'z' AS b, 7 AS c) MERGE INTO ${name} USING s ON id = a WHEN MATCHED THEN UPDATE SET *`,
    );
    expect(await all()).toBe("2 none' 1,3 z 7,4 d 1");
  });

  test('a source may be a file, and * takes its columns by name', async () => {
    const { name, all } = await usual();
    writeFileSync(join(folder, 'news.csv'), 'op,p,id,v\nD,1,1,x\nU,3,2,y\nU,3,5,z\n');
    const said =
      await run(`MERGE INTO ${name} USING 'news.csv' ON ${name}.id = news.id WHEN MATCHED AND op = 'D' THEN DELETE
      WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED BY TARGET THEN INSERT *
      WHEN NOT MATCHED BY SOURCE AND CASE WHEN id = 3 THEN true END THEN DO NOTHING WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = upper(v)`);
    expect(said).toEqual([`Updated 2 rows, deleted 1 row and inserted 1 row in ${name}`]);
    expect(await all()).toBe('2 y 3,3 c 2,4 D 1,5 z 3');
  });

  test("a subquery's table and a lambda's parameter may have the name of the table", async () => {
    const { name, all } = await usual();
    await run(
      `UPDATE ${name} t SET v = (SELECT to_json(t) FROM (SELECT 7 AS n) t) WHERE id = 1`,
      `DELETE FROM ${name} t USING unnest([1]) WHERE list_transform([id], lambda t: t > 1)[1]`,
    );
    expect(await all()).toBe('1 {"n":7} 1');
  });

  test('tables of one name in two databases are not taken for each other', async () => {
    const { name, all } = await usual();
    const [own, other] = [`default.${name}`, `${name}.${name}`];
    await run(`CREATE DATABASE ${name}`, `CREATE TABLE ${other} AS SELECT 1 AS id`);
    const exists = `EXISTS (SELECT 1 FROM ${other} WHERE ${other}.id = ${own}.id)`;
    for (const sql of [
      `SELECT id FROM ${own} WHERE ${exists}`,
      `DELETE FROM ${own} WHERE ${exists}`,
      `DELETE FROM ${own} WHERE EXISTS (SELECT 1 FROM (SELECT 1 AS id) AS ${name} WHERE ${name}.id = ${own}.id)`,
      `DELETE FROM ${name} USING ${other} WHERE ${name}.id = ${other}.id`,
      `UPDATE ${name} SET id = 0 FROM ${other} WHERE ${name}.id = ${other}.id`,
    ])
      await expect(run(sql)).rejects.toThrow('Give each table an alias');
    expect(await rows(`SELECT ${own}.id FROM ${own} WHERE id IN (SELECT ${other}.id FROM ${other})`)).toEqual(['1']);
    await run(
      `DELETE FROM ${own} WHERE EXISTS (SELECT 1 FROM ${other} o WHERE o.id = ${own}.id)`,
      `DELETE FROM ${own} WHERE ${own}.id = (SELECT max(${own}.id) FROM ${own})`,
    );
    expect([await all(), await rows(`FROM ${other}`)]).toEqual(['2 null 1,3 c 2', ['1']]);
  });

  test('EXPLAIN shows what is pruned, and changes nothing', async () => {
    const { name, files } = await usual();
    const before = files();
    const plan = (await rows(`EXPLAIN DELETE FROM ${name} WHERE p = 2`)).join('\n');
    expect(plan).toMatch(/^DELETE default\.\w+: rewrites.*partitions: 1 of 2/s);
    expect((await rows(`EXPLAIN OPTIMIZE TABLE ${name}`)).join('\n')).toContain('files: 2');
    await rows(`EXPLAIN WITH s AS (FROM ${name}) MERGE INTO ${name} t USING s ON t.id = s.id WHEN MATCHED THEN DELETE`);
    await expect(rows(`EXPLAIN ANALYZE DELETE FROM ${name}`)).rejects.toThrow('Syntax error');
    expect(files()).toEqual(before);
  });

  test.each([
    ['UPDATE @ SET nope = 1', /no column 'nope'/],
    ['UPDATE @ SET v = 1, V = 2', /given twice/],
    ['UPDATE @ t SET v = 1 WHERE nope = 1', /nope.*LINE 1: UPDATE \w+ t SET v = 1 WHERE nope = 1\n {47}\^/s],
    ['UPDATE @ t SET v = to_json(t)', /no whole row/],
    ['UPDATE @ t SET v = (SELECT to_json(t))', /no whole row/],
    ['DELETE FROM @ t WHERE EXISTS (SELECT t.*)', /no whole row/],
    [
      'MERGE INTO @ t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = to_json(s)',
      /no whole row/,
    ],
    ['UPDATE @ SET id = max(id)', /an aggregate only in a subquery/],
    ['UPDATE @ SET id = unnest([]::INT[])', /unnest only in a subquery/],
    [
      'MERGE INTO @ t USING (SELECT 9 AS k) s ON id = k WHEN NOT MATCHED THEN INSERT (id) VALUES (count(*) OVER ())',
      /a window function only/,
    ],
    [
      'MERGE INTO @ t USING (SELECT 9 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (id, v)',
      /column "v" (was )?not found/,
    ],
    [
      'MERGE INTO @ t USING (SELECT 9 AS k) s ON id = k WHEN NOT MATCHED BY SOURCE AND s.k IS DISTINCT FROM 1 THEN DELETE',
      /table "s" not found/,
    ],
    ['UPDATE @ SET v = rowid', /^(?!.*springbok).*"rowid" not found/s],
    ['DELETE FROM @ WHERE COLUMNS(*) IS NULL', /no whole row/],
    ['DELETE FROM @ WHERE id = 1 LIMIT 1', /syntax error/i],
    ['DELETE FROM @ WHERE id = 1) OR (true', /syntax error/i],
    ['DELETE FROM @ WHERE', /expected a condition/],
    ['DELETE FROM @ RETURNING id', /expected the end/],
    ["DELETE FROM 'folder'", /CREATE EXTERNAL TABLE/],
    [
      'UPDATE @ t SET v = s.v FROM (VALUES (1, 1), (1, 2)) s(id, v) WHERE t.id = s.id',
      /matches several rows of the join/,
    ],
    [
      'MERGE INTO @ t USING (VALUES (1, 1), (1, 2)) s(id, v) ON t.id = s.id WHEN MATCHED AND s.v = 1 THEN DELETE',
      /several rows of the source/,
    ],
    [
      'MERGE INTO @ t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *',
      /source has no column 'v'/,
    ],
    [
      'MERGE INTO @ t USING (SELECT 9 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (1)',
      /needs 3 values/,
    ],
    ['MERGE INTO @ t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = id', /Ambiguous/],
    [
      'MERGE INTO @ t USING (SELECT 1 AS id) s ON true WHEN MATCHED THEN DELETE WHEN MATCHED THEN DELETE',
      /earlier one has no condition/,
    ],
  ])('%s is refused', async (sql, problem) => {
    const { name, files } = await usual();
    const before = files();
    await expect(run(sql.replace('@', name))).rejects.toThrow(problem);
    expect(files()).toEqual(before);
  });
});

describe('beside another write', () => {
  /** Runs `other` when the statement has found its rows, and has yet to rewrite them. */
  async function interrupted(sql: string, other: string) {
    const { write } = QueryExecutor.prototype;
    const spy = vi.spyOn(QueryExecutor.prototype, 'write').mockImplementationOnce(async function (
      this: QueryExecutor,
      ...args
    ) {
      const found = await write.apply(this, args);
      spy.mockRestore();
      await impala.run(other);
      return found;
    });
    return (await run(sql)).some((line) => line.includes('starts again'));
  }

  test.each([
    ['DELETE FROM @ WHERE p = 1 AND id > 1', "INSERT INTO @ VALUES (5, 'e', 2)", false, '1 a 1,3 c 2,5 e 2'],
    ['DELETE FROM @ WHERE p = 1 AND id > 1', "INSERT INTO @ VALUES (5, 'e', 1)", true, '1 a 1,3 c 2'],
    ['DELETE FROM @ WHERE p > 1', "INSERT INTO @ VALUES (5, 'e', 9)", true, '1 a 1,2 null 1,4 d 1'],
    ['DELETE FROM @ WHERE id = 1', 'DELETE FROM @ WHERE id = 2', true, '3 c 2,4 d 1'],
    [
      'DELETE FROM @ WHERE p = 1 AND id < (SELECT max(id) FROM @ WHERE p = 2)',
      "INSERT INTO @ VALUES (5, 'e', 2)",
      true,
      '3 c 2,5 e 2',
    ],
    ['UPDATE @ SET id = 0 WHERE id = 1', 'ALTER TABLE @ DROP COLUMN v', true, '0 1,2 1,3 2,4 1'],
    ['OPTIMIZE TABLE @', "INSERT INTO @ VALUES (5, 'e', 1)", false, '1 a 1,2 null 1,3 c 2,4 d 1,5 e 1'],
    ['OPTIMIZE TABLE @', 'DELETE FROM @ WHERE id = 4', true, '1 a 1,2 null 1,3 c 2'],
  ])('%s, with %s', async (sql, other, startsAgain, after) => {
    const { name, all } = await usual();
    expect(await interrupted(sql.replaceAll('@', name), other.replaceAll('@', name))).toBe(startsAgain);
    expect(await all()).toBe(after);
  });
});

test('OPTIMIZE leaves one file in each partition, on daemons too', async () => {
  const { name, all, files } = await newTable(
    undefined,
    ...[1, 2, 3].map((n) => `SELECT range, 'v${n}', range % 3 FROM range(9000)`),
    "VALUES (0, '', 7)",
  );
  const [before, lone] = [await all(), files().at(-1)];
  expect(await run(`OPTIMIZE TABLE ${name} (FILE_SIZE_THRESHOLD_MB = 0)`)).toEqual([
    `No files of ${name} need to be rewritten`,
  ]);
  await cluster.run('SET shortcuts = false');
  expect(await cluster.run(`OPTIMIZE TABLE ${name}`)).toEqual([`Rewrote 9 files of ${name} as 3`]);
  expect([await all(), files().length, files().at(-1)]).toEqual([before, 4, lone]);
});

test("a server's client changes rows only where it may write", async () => {
  const [closed, open] = [await usual(), await usual()];
  const server = await startCoordinator({ allow: [folder], allowWrite: [open.location], threads: 1 });
  const client = await Session.open({ coordinator: `127.0.0.1:${server.port}` });
  try {
    for (const sql of [`DELETE FROM ${closed.name}`, `OPTIMIZE TABLE ${closed.name}`])
      await expect(ask(client, sql)).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
    await expect(
      ask(client, `UPDATE ${open.name} SET v = (FROM read_lines('${folder}-home/catalog/catalog.json') LIMIT 1)`),
    ).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
    await ask(client, `UPDATE ${open.name} SET v = 'b' WHERE id = 2`);
    expect(await open.all()).toBe('1 a 1,2 b 1,3 c 2,4 d 1');
  } finally {
    await client.close();
    await server.close();
  }
});
