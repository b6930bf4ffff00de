import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runLakeSpark } from '../services/spark/lakes.ts';
import { filesUnder, storedUnder, uniqueName, useFolder, useHdfs, useS3, useSession } from '../writes/support.ts';
import { contentsOf, openSession, runPython, writtenTables } from './support.ts';

const folder = useFolder();
const [tables, hdfs, s3] = await Promise.all([writtenTables(), useHdfs(), useS3()]);
const { session, rows, run } = await useSession({ workingDirectory: folder, memory: '512MB', threads: 2 });
await run("SET TimeZone = 'Asia/Kolkata'");

/** Where Spark's catalog looks for the table. */
const folderOf = (name: string) => join(folder, 'iceberg/db', name);
const stored = (name: string) => `STORED AS ICEBERG LOCATION '${folderOf(name)}'`;
const snapshotsOf = async (name: string) => (await rows(`DESCRIBE HISTORY ${name}`)).map((row) => row.split(' ')[2]);

const TYPED = `SELECT CAST(i - 7 AS INT) AS n, (i - 9) * 123456789012 AS big, CAST((i - 6) * 0.64 AS DECIMAL(9, 2)) AS price,
  CAST(i - 5 AS DECIMAL(30, 4)) * 1000000007 AS wide, ['', 'a/b=c %41', NULL, 'é''😀 #?', repeat('long😀', 9)][i % 5 + 1] AS "the text",
  CAST([0.5, -2.25, NULL][i % 3 + 1] AS FLOAT) AS f, CAST(['1.5', 'nan', '-inf', NULL][i % 4 + 1] AS DOUBLE) AS d, nullif(i % 3, 2) = 1 AS flag,
  DATE '1968-11-30' + CAST(97 * i AS INT) AS day, TIMESTAMP '1969-12-30 23:59:59.999999' + to_hours(17 * i) AS clock,
  TIMESTAMPTZ '1969-12-31 22:30:00+00' + to_minutes(45 * i) AS moment, unhex(repeat('ff00', i)) AS bytes,
  CASE WHEN i % 4 > 0 THEN {a: i, b: [{c: 'x' || i}, NULL]} END AS nested, MAP {'k' || i: [i, NULL]} AS map
  FROM range(12) r(i)`;

const SPECS = {
  plain: '',
  identities: '"the text", n, price, wide, f, d, flag, day, clock, moment, bytes',
  buckets: ['n', 'big', 'price', 'wide', '"the text"', 'day', 'clock', 'moment', 'bytes']
    .map((c) => `bucket(97, ${c})`)
    .join(),
  truncated: 'truncate(4, n), truncate(1000, big), truncate(50, price), truncate(3, "the text"), truncate(3, bytes)',
  periods: 'year(day), month(clock), hour(moment)',
  days: 'month(day), day(clock), day(moment), void(n)',
};

describe.skipIf(!tables)('other engines', () => {
  test('read what was written, and lose no row to its partitions and statistics', { timeout: 400_000 }, async () => {
    await run(`CREATE TABLE typed AS ${TYPED}`);
    for (const [name, spec] of Object.entries(SPECS))
      await run(`CREATE TABLE ${name} PARTITIONED BY SPEC (${spec}) ${stored(name)} AS FROM typed`);
    await run(
      `CREATE TABLE evolved (id INT, s STRUCT<a: INT, b: STRING>, gone STRING) PARTITIONED BY SPEC (bucket(2, id)) ${stored('evolved')}`,
      "INSERT INTO evolved SELECT i, {a: i, b: 'b'}, 'old' FROM range(6) r(i)",
      ...['DROP COLUMN gone', 'ADD COLUMN gone STRING', 'CHANGE id key BIGINT', 'ALTER s TYPE STRUCT<a: BIGINT>'].map(
        (change) => `ALTER TABLE evolved ${change}`,
      ),
      'ALTER TABLE evolved ADD COLUMN s.b STRING',
      'ALTER TABLE evolved SET PARTITION SPEC (truncate(10, key))',
      "INSERT INTO evolved VALUES (5000000000, {a: 1, b: 'new'}, 'new')",
      "UPDATE evolved SET gone = 'set' WHERE key = 2",
      'DELETE FROM evolved WHERE key = 3',
      'ALTER TABLE evolved EXECUTE expire_snapshots(now() + INTERVAL 1 MINUTE)',
      `CREATE TABLE replaced PARTITIONED BY (a) ${stored('replaced')} AS SELECT 1 AS a, 2 AS b`,
      `CREATE OR REPLACE TABLE replaced PARTITIONED BY (c) ${stored('replaced')} AS SELECT a, 'x' AS c FROM replaced`,
    );
    const names = [...Object.keys(SPECS), 'evolved', 'replaced'];
    const answerOf = (reader: string, name: string) => join(folder, reader, name);
    const save = (name: string, query: string) =>
      `INSERT OVERWRITE DIRECTORY '${answerOf('spark', name)}' USING parquet ${query}`;
    // Spark's own transforms must give the partition values that were recorded.
    const misplaced = Object.entries(SPECS).flatMap(([name, spec]) => {
      const tests = [...spec.matchAll(/\b(?!void)(\w+)\((?:\d+, )?"?([\w ]+)"?\)/g)].map(
        ([call, transform, column]) => {
          const own = call.replace(/^(year|month|day|hour)/, '$1s').replaceAll('"', '`');
          return `ice.system.${own} <=> _partition.\`${column}_${transform.replace('truncate', 'trunc')}\``;
        },
      );
      return tests.length > 0
        ? `SELECT '${name}' AS name, n FROM ice.db.${name} WHERE NOT (${tests.join(' AND ')})`
        : [];
    });
    const conditions = [
      "`the text` = 'é''😀 #?'",
      "`the text` > 'long'",
      'price = -3.84',
      'wide >= 6000000042',
      'n = -7',
      'd > 1',
      'flag IS NULL',
    ];
    const filtered = (table: string) =>
      conditions.map((condition, at) => `SELECT ${at} AS test, n FROM ${table} WHERE ${condition}`).join(' UNION ALL ');
    await Promise.all([
      runLakeSpark(folder, [
        'SET spark.sql.parquet.outputTimestampType = TIMESTAMP_MICROS',
        'SET spark.sql.codegen.factoryMode = NO_CODEGEN',
        ...names.map((name) => save(name, `SELECT * FROM ice.db.${name}`)),
        save('transforms', misplaced.join(' UNION ALL ')),
        ...['plain', 'identities'].map((name) =>
          save(`${name}_filtered`, filtered(`ice.db.${name}`).replaceAll("''", "\\'")),
        ),
        "INSERT INTO ice.db.replaced VALUES (7, 'spark')",
      ]),
      runPython(
        'read_back.py',
        ...names.map((name) =>
          JSON.stringify([folderOf(name), name === 'replaced' ? "c == 'x'" : 'true', answerOf('python', name)]),
        ),
      ),
    ]);

    await run('DELETE FROM replaced WHERE a = 7');
    expect(await snapshotsOf('replaced')).toHaveLength(4);
    for (const name of names) {
      const expected = await contentsOf(session, name in SPECS ? 'typed' : name);
      for (const from of [name, `'${answerOf('spark', name)}'`, `'${answerOf('python', name)}'`])
        expect(await contentsOf(session, from), from).toEqual(expected);
    }
    expect(await rows(`FROM '${answerOf('spark', 'transforms')}'`)).toEqual([]);
    const wanted = await rows(`FROM (${filtered('typed').replaceAll('`', '"')}) ORDER BY ALL`);
    for (const name of ['plain', 'identities'])
      expect(await rows(`FROM '${answerOf('spark', `${name}_filtered`)}' ORDER BY ALL`), name).toEqual(wanted);
    expect(await rows('FROM evolved WHERE key IN (2, 3, 5000000000) ORDER BY key')).toEqual([
      "2 {'a': 2, 'b': NULL} set",
      "5000000000 {'a': 1, 'b': new} new",
    ]);
  });

  test('have written tables, whose deletes a rewrite applies and then drops', async () => {
    const ofSpark = (tables?.all ?? []).filter(
      ({ path, at }) => !at && existsSync(join(path, 'metadata/v1.metadata.json')),
    );
    let rewritten = 0;
    for (const { name, path, answer } of ofSpark) {
      const [copy, table] = [join(folder, uniqueName()), `copy_${name}`];
      cpSync(path, copy, { recursive: true });
      await run(`CREATE EXTERNAL TABLE ${table} STORED AS ICEBERG LOCATION '${copy}'`);
      const version = (await rows(`DESCRIBE FORMATTED ${table}`)).join().match(/format-version (\d)/)?.[1];
      if (version !== '2') await expect(run(`TRUNCATE ${table}`), name).rejects.toThrow(`format version ${version}`);
      if (version === '3') continue;
      await run(`ALTER TABLE ${table} SET TBLPROPERTIES ('format-version' = '2')`, `OPTIMIZE TABLE ${table}`);
      await run(`ALTER TABLE ${table} EXECUTE expire_snapshots(now() + INTERVAL 1 MINUTE)`);
      expect(await contentsOf(session, table), name).toEqual(await contentsOf(session, `'${answer}'`));
      expect((await rows(`EXPLAIN FROM ${table}`)).join(), name).not.toContain('delete files');
      rewritten++;
    }
    expect(rewritten).toBeGreaterThan(2);
  });
});

describe.each([
  { storage: 'a local folder', place: folder },
  { storage: 'HDFS', place: hdfs?.url },
  { storage: 'S3', place: s3?.url },
])('on $storage', ({ place }) => {
  test.skipIf(!place)('a table is written, overwritten, rolled back, expired and dropped', async () => {
    const [database, t] = [uniqueName(), 't'];
    const { rows } = await openSession({ threads: 1 });
    const all = () => rows(`FROM ${t} ORDER BY ALL`);
    for (const sql of [
      `CREATE DATABASE ${database} LOCATION '${place}/${database}'`,
      `USE ${database}`,
      'CREATE TABLE t (id TINYINT) PARTITIONED BY (p STRING) STORED AS ICEBERG',
      "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)",
      "INSERT OVERWRITE t VALUES (4, 'a')",
      "INSERT OVERWRITE t PARTITION (p = 'b') SELECT 1 WHERE false",
      "INSERT INTO t PARTITION (p = '') VALUES (5)",
    ])
      await rows(sql);
    expect(await all()).toEqual(['3 null', '4 a', '5 ']);
    expect((await rows('SHOW PARTITIONS t')).map((row) => row.replace(/ \d+$/, ''))).toEqual([
      'p= 1 1',
      'p=NULL 1 1',
      'p=a 1 1',
    ]);
    const [first, , , last] = await snapshotsOf(`${database}.t`);
    await rows(`ALTER TABLE t EXECUTE rollback(${first})`);
    expect(await all()).toEqual(['1 a', '2 b', '3 null']);
    await expect(rows(`ALTER TABLE t EXECUTE rollback(${last})`)).rejects.toThrow('no ancestor');
    expect(await run(`ALTER TABLE ${database}.t EXECUTE expire_snapshots(now() + INTERVAL 1 MINUTE)`)).toEqual([
      expect.stringMatching(/^Expired 3 snapshots and deleted \d+ files$/),
    ]);
    expect(await all()).toEqual(['1 a', '2 b', '3 null']);
    const files = async () =>
      (await storedUnder(`${place}/${database}`).catch(() => [])).filter((file) => !file.endsWith('/'));
    expect((await files()).filter((file) => /\.(parquet|avro)$/.test(file))).toHaveLength(5);
    await rows('TRUNCATE t');
    expect(await all()).toEqual([]);
    await rows('DROP TABLE t PURGE');
    expect(await files()).toEqual([]);
  });
});

test('SHOW CREATE TABLE makes the table again, and LIKE copies its spec', async () => {
  await run(
    `CREATE TABLE shown (id UUID COMMENT 'key', "at" TIME, ts TIMESTAMP) PARTITIONED BY SPEC (bucket(8, id), "at", days(ts))
      COMMENT 'events' STORED AS ICEBERG TBLPROPERTIES ('write.parquet.compression-codec' = 'zstd')`,
    "INSERT INTO shown VALUES ('f79c3e09-677c-4bbd-a479-3f349cb785e7', '22:31:08', '2017-11-16 22:31:08')",
    'CREATE TABLE twin LIKE shown',
  );
  // The hash of this UUID is in Iceberg's specification.
  expect((await rows('SHOW PARTITIONS shown'))[0]).toContain(
    `id_bucket=${1488055340 % 8}/at=22:31:08/ts_day=2017-11-16 1 1`,
  );
  expect(await rows("FROM shown WHERE id = 'f79c3e09-677c-4bbd-a479-3f349cb785e7' AND \"at\" > '22:00'")).toHaveLength(
    1,
  );
  expect((await rows('SHOW CREATE TABLE twin'))[0]).toContain('SPEC (BUCKET(8, `id`), `at`, DAY(`ts`))');
  const [text] = await rows('SHOW CREATE TABLE shown');
  await run('DROP TABLE shown', text);
  expect(await rows('SHOW CREATE TABLE shown')).toEqual([text]);
  expect(await rows('DESCRIBE FORMATTED shown')).toEqual(
    expect.arrayContaining(['id UUID key', 'at TIME ', 'ts DAY ']),
  );
});

test('a table changes its format when it is replaced, and a repeated query sees each commit', async () => {
  await run(
    'CREATE TABLE turning AS SELECT 0 AS id',
    'CREATE OR REPLACE TABLE turning STORED AS ICEBERG AS FROM turning',
  );
  for (const id of [1, 2, 3]) {
    await run(`INSERT INTO turning VALUES (${id})`);
    expect(await rows(`SELECT count(*) FROM turning WHERE id <= ${id}`)).toEqual([`${id + 1}`]);
  }
  for (const [at, id] of (await snapshotsOf('turning')).entries())
    expect(await rows(`SELECT max(id) FROM turning FOR SYSTEM_VERSION AS OF ${id}`)).toEqual([`${at}`]);
  const [file] = await rows('SELECT input__file__name FROM turning');
  await run('ALTER TABLE turning RENAME TO turned', 'CREATE OR REPLACE TABLE turned AS FROM turned');
  expect(await rows('SELECT count(*) FROM turned')).toEqual(['4']);
  expect(existsSync(file)).toBe(false);
  await run('CREATE OR REPLACE TABLE turned STORED AS ICEBERG AS FROM turned WHERE false');
  expect(await rows('FROM turned')).toEqual([]);
});

test('many small commits leave few manifests', async () => {
  await run('CREATE TABLE busy (id INT) STORED AS ICEBERG');
  for (let id = 0; id < 103; id++) await run(`INSERT INTO busy VALUES (${id})`);
  expect(await rows('SELECT count(DISTINCT id) FROM busy')).toEqual(['103']);
  expect((await rows('EXPLAIN FROM busy WHERE id = 7')).join()).toMatch(/manifests: 4 of 4.*files: 1 of 103/s);
});

test.each([
  ['INT', 7, -(2n ** 31n)],
  ['BIGINT', 7, -(2n ** 63n)],
])('the least %s is found, though truncating it overflows', async (type, width, least) => {
  const t = uniqueName();
  await run(
    `CREATE TABLE ${t} (n ${type}) PARTITIONED BY SPEC (truncate(${width}, n)) STORED AS ICEBERG`,
    `INSERT INTO ${t} VALUES (${least}), (0), (${-least - 1n})`,
  );
  expect(await rows(`FROM ${t} WHERE n < 0`)).toEqual([`${least}`]);
});

test('partition columns may have names that Avro spells alike', async () => {
  await run(
    `CREATE TABLE spelled PARTITIONED BY ("1", _1, __proto__) STORED AS ICEBERG
      AS SELECT 0 AS id, 1 AS "1", 2 AS _1, 3 AS __proto__`,
  );
  expect(await rows('SELECT id FROM spelled WHERE "1" = 1 AND _1 = 2 AND __proto__ = 3')).toEqual(['0']);
});

test.each([
  ['counts', 'a', 3],
  ['truncate(1)', 'a', 2],
  ['truncate(16)', 'a'.repeat(20), 2],
  ['FULL', 'a'.repeat(20), 1],
  ['full', '😀'.repeat(100), 2],
])('the metrics mode %s sets the length of bounds', async (mode, start, files) => {
  const t = uniqueName();
  await run(
    `CREATE TABLE ${t} (s STRING) STORED AS ICEBERG TBLPROPERTIES ('write.metadata.metrics.default' = '${mode}')`,
    ...[`${start}1`, `${start}2`, 'z'].map((text) => `INSERT INTO ${t} VALUES ('${text}')`),
  );
  const query = `SELECT count(*) FROM ${t} WHERE s = '${start}2'`;
  expect(await rows(query)).toEqual(['1']);
  expect((await rows(`EXPLAIN ${query}`)).join()).toMatch(new RegExp(`files: ${files}\\b`));
});

test('an UPDATE whose snapshot expires starts again', async () => {
  await run(
    'CREATE TABLE expiring (id INT, n INT) PARTITIONED BY (id) STORED AS ICEBERG',
    'INSERT INTO expiring VALUES (1, 0)',
  );
  const repeat = async (...statements: string[]) => {
    for (let round = 0; round < 4; round++) await run(...statements);
  };
  await Promise.all([
    repeat('UPDATE expiring SET n = n + 1 WHERE id = 1'),
    repeat('INSERT INTO expiring VALUES (2, 1)', 'ALTER TABLE expiring EXECUTE expire_snapshots(now())'),
  ]);
  expect(await rows('SELECT id, sum(n) FROM expiring GROUP BY id ORDER BY id')).toEqual(['1 4', '2 4']);
});

test('what cannot be done is refused, and leaves no file', async () => {
  await run(
    `CREATE TABLE strict (id INT, d DATE, s STRING) PARTITIONED BY SPEC (bucket(4, id), s) ${stored('strict')}`,
    "INSERT INTO strict VALUES (1, NULL, 'a')",
    'CREATE TABLE ordinary (id INT)',
  );
  const before = filesUnder(folderOf('strict'));
  for (const [sql, message] of [
    ["INSERT INTO strict VALUES (1, 'infinity', 'a')", 'no infinite dates'],
    ["INSERT INTO strict VALUES (1, NULL, repeat('a', 300))", 'too long for a partition value'],
    ["INSERT INTO strict VALUES (1.5, NULL, 'a')", 'does not hold it unchanged'],
    ["INSERT INTO strict PARTITION (id = 1) VALUES (NULL, 'a')", "no partition column 'id'"],
    ['INSERT OVERWRITE strict FROM strict', 'partitioned by buckets'],
    ['ALTER TABLE strict DROP COLUMN id', 'is or was partitioned by it'],
    ['ALTER TABLE strict ALTER d TYPE STRING', 'cannot change to VARCHAR'],
    ['ALTER TABLE strict ADD COLUMN D INT', 'two columns named D'],
    ['ALTER TABLE strict SET PARTITION SPEC (hour(d))', 'cannot be partitioned by hour'],
    ['ALTER TABLE strict SET FILEFORMAT TEXTFILE', 'is an Iceberg table'],
    ["ALTER TABLE strict SET TBLPROPERTIES ('format-version' = '3')", 'version 2 is written'],
    ["ALTER TABLE strict EXECUTE rollback('2001-01-01')", 'no snapshot that old'],
    ['ALTER TABLE strict EXECUTE expire_snapshots(NULL)', 'cannot be NULL'],
    ["TRUNCATE strict PARTITION (s = 'a')", 'Use DELETE'],
    ['ALTER TABLE ordinary EXECUTE rollback(1)', 'not an Iceberg table'],
    ['CREATE TABLE other (id INT) PARTITIONED BY SPEC (bucket(2, id))', 'Add STORED AS ICEBERG'],
    [`CREATE TABLE other (x INT) ${stored('strict')}`, 'has other columns'],
    [`CREATE TABLE other ${stored('strict')} AS SELECT 1`, 'is not empty'],
    ['CREATE TABLE other (id INT) STORED AS DELTA', 'Cannot make a Delta Lake table'],
  ])
    await expect(run(sql), sql).rejects.toThrow(message);
  expect(filesUnder(folderOf('strict'))).toEqual(before);
});

test("a required column takes no NULL, and a catalog's table or a Delta table no write by its folder", async () => {
  await run(`CREATE TABLE firm (id INT, s STRUCT<a: INT>) ${stored('firm')}`);
  const file = join(folderOf('firm'), 'metadata/v1.metadata.json');
  writeFileSync(file, readFileSync(file, 'utf8').replace(/"required":false(,"name":"(id|a)")/g, '"required":true$1'));
  await run('INSERT INTO firm VALUES (1, NULL), (2, {a: 1})');
  for (const row of ['NULL, NULL', '1, {a: NULL}'])
    await expect(run(`INSERT INTO firm VALUES (${row})`)).rejects.toThrow('requires a value');
  if (!tables) return;
  for (const [name, format, message] of [
    ['sales', 'ICEBERG', 'a catalog keeps this Iceberg table'],
    ['delta_sales', 'DELTA', 'can only be queried'],
  ]) {
    const copy = join(folder, uniqueName());
    cpSync(tables.named[name].path, copy, { recursive: true });
    await run(`CREATE EXTERNAL TABLE ${name} STORED AS ${format} LOCATION '${copy}'`, `COMPUTE STATS ${name}`);
    expect(await contentsOf(session, name)).toEqual(await contentsOf(session, `'${tables.named[name].answer}'`));
    for (const sql of [`INSERT INTO ${name} FROM ${name}`, `DELETE FROM ${name}`, `TRUNCATE ${name}`])
      await expect(run(sql)).rejects.toThrow(message);
    await run(`DROP TABLE ${name}`);
    expect(filesUnder(copy)).toEqual(filesUnder(tables.named[name].path));
  }
});
