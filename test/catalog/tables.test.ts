import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { type Connection, connect } from '../../coordinator/library.ts';
import { run, workspace } from './support.ts';

const { folder, home, write } = workspace();
let db: Connection;
let database = '';
let count = 0;
const sql = (...statements: string[]) => run(db, ...statements);
const folderOf = (table: string) => join(home, 'warehouse', `${database}.db`, table);

beforeAll(async () => {
  db = await connect({ workingDirectory: folder, daemons: 2 });
});
beforeEach(async () => {
  database = `db${++count}`;
  await sql('RESET dialect', `CREATE DATABASE ${database}`, `USE ${database}`);
});
afterAll(() => db.close());

test('DROP ... IF EXISTS passes over a name of the other kind', async () => {
  await sql('CREATE TABLE t AS SELECT 1 AS n', 'CREATE VIEW v AS FROM t');
  expect(await sql('DROP TABLE IF EXISTS v', 'DROP VIEW IF EXISTS t', 'FROM v')).toEqual(['1']);
  await expect(sql('DROP TABLE v')).rejects.toThrow('Use DROP VIEW');
});

describe('CREATE TABLE', () => {
  test.each([
    ['TABLE t', 'TABLE t', true],
    ['EXTERNAL TABLE t', 'EXTERNAL TABLE t', true],
    ["TABLE t LOCATION '$'", "TABLE t LOCATION '$'", true],
    ["TABLE t LOCATION '$'", 'TABLE t', false],
  ])('%s, replaced by %s, keeps its folder: %s', async (first, second, keeps) => {
    const located = (text: string) => text.replace('$', database);
    const folderNow = async () => dirname((await sql('SELECT input__file__name FROM t'))[0]);
    await sql(`CREATE ${located(first)} AS SELECT 1 AS n`);
    const before = await folderNow();
    expect(await sql(`CREATE OR REPLACE ${located(second)} AS SELECT 'x' || n AS s FROM t`, 'FROM t')).toEqual(['x1']);
    expect(await folderNow()).toBe(keeps ? before : folderOf('t'));
    expect(await sql(`FROM '${before}'`)).toEqual([keeps ? 'x1' : '1']);
  });

  test("Hive's statement reads Hive's files, and sees new ones with no refresh", async () => {
    write('logs/day=2024-03-01/a', 'id\tnote\n1\tx\\\ty\n2\t\\N\n');
    await sql(String.raw`CREATE EXTERNAL TABLE IF NOT EXISTS Logs (id INT COMMENT 'key', ${'`note`'} STRING)
      PARTITIONED BY (day DATE) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' ESCAPED BY '\\'
      STORED AS TEXTFILE LOCATION 'logs' TBLPROPERTIES ("skip.header.line.count"="1")`);
    expect(await sql('FROM logs')).toEqual(['1 x\ty 2024-03-01', '2 null 2024-03-01']);
    write('logs/day=2024-03-02/b', 'id\tnote\n3\tz\n');
    expect(await sql(`SELECT id FROM ${database}."LOGS" WHERE day > '2024-03-01'`)).toEqual(['3']);
    await sql(
      'REFRESH logs',
      "REFRESH logs PARTITION (day='2024-03-01')",
      'INVALIDATE METADATA',
      'MSCK REPAIR TABLE logs',
    );
    expect(await sql('ALTER TABLE logs RECOVER PARTITIONS', 'SELECT count(*) FROM `logs`')).toEqual(['3']);
    await sql('DROP TABLE logs');
    expect(readdirSync(join(folder, 'logs'))).toHaveLength(2);
  });

  test('AS stores a query, wherever it has the partition columns, and DROP deletes the files', async () => {
    await sql(
      'CREATE TABLE t PARTITIONED BY (k) AS SELECT range % 2 AS k, sum(range) AS total FROM range(4) GROUP BY k',
    );
    expect(await sql('FROM t ORDER BY k')).toEqual(['2 0', '4 1']);
    expect(readdirSync(folderOf('t')).filter((name) => name.startsWith('k='))).toEqual(['k=0', 'k=1']);
    expect(await sql('CREATE OR REPLACE TABLE t AS SELECT total + 1 AS n FROM t', 'FROM t ORDER BY n')).toEqual([
      '3',
      '5',
    ]);
    await sql('DROP TABLE t');
    expect(readdirSync(folderOf(''))).toEqual([]);
  });

  test('a failed AS leaves no table, no folder, and the table that it would have replaced', async () => {
    const failing = "SELECT CAST(CASE range WHEN 9999 THEN 'x' ELSE '1' END AS INT) AS n FROM range(10000)";
    await expect(sql(`CREATE TABLE t AS ${failing}`)).rejects.toThrow("'x'");
    await sql('CREATE TABLE kept AS SELECT 7 AS n');
    await expect(sql(`CREATE OR REPLACE TABLE kept AS ${failing}`)).rejects.toThrow("'x'");
    expect(await sql('SHOW TABLES')).toEqual(['kept']);
    expect(await sql('FROM kept')).toEqual(['7']);
    expect(readdirSync(folderOf(''))).toEqual(['kept']);
  });

  test('LIKE, LIKE PARQUET and a bare LOCATION give the columns', async () => {
    await sql("CREATE TABLE t PARTITIONED BY (y) AS SELECT 1.50 AS price, ['a'] AS tags, 2024 AS y");
    const [file] = await db.rows<{ path: string }>('SHOW FILES IN t');
    await sql(
      'CREATE TABLE a LIKE t',
      `CREATE TABLE b LIKE PARQUET '${file.path}' PARTITIONED BY (y INT)`,
      `CREATE EXTERNAL TABLE c STORED AS PARQUET LOCATION '${folderOf('t')}'`,
    );
    const columns = (table: string) =>
      sql(`SELECT column_name, data_type, is_partition_column FROM information_schema.columns
        WHERE table_schema = '${database}' AND table_name = '${table}' ORDER BY ordinal_position`);
    const stored = ['price DECIMAL(3,2) NO', 'tags VARCHAR[] NO'];
    expect(await columns('a')).toEqual([...stored, 'y INTEGER YES']);
    expect(await columns('b')).toEqual([...stored, 'y INTEGER YES']);
    expect(await columns('c')).toEqual([...stored, 'y BIGINT YES']);
    expect(await sql('FROM a UNION ALL FROM b UNION ALL FROM c')).toEqual(['1.50 a 2024']);
  });

  test('no files are deleted that were there before, or that another table reads', async () => {
    write('mine/a', '1\n');
    await sql("CREATE TABLE given (n INT) LOCATION 'mine'", 'DROP TABLE given');
    expect(existsSync(join(folder, 'mine/a'))).toBe(true);
    await expect(sql("CREATE TABLE given LOCATION 'mine' AS SELECT 1 AS n")).rejects.toThrow('is not empty');

    write(`home/warehouse/${database}.db/stray/a`, '1\n');
    expect(await sql('CREATE TABLE stray (n INT) STORED AS TEXTFILE', 'FROM stray')).toEqual([]);
    await sql('DROP TABLE stray');
    expect(existsSync(folderOf('stray/a'))).toBe(true);

    await sql('CREATE TABLE t AS SELECT 1 AS n', `CREATE EXTERNAL TABLE other LOCATION '${folderOf('t')}'`);
    expect(await sql('DROP TABLE t', 'FROM other')).toEqual(['1']);
  });

  test.each(['standard', 'impala'])(
    'SHOW CREATE TABLE makes the same table again, in the %s dialect',
    async (dialect) => {
      await sql(
        String.raw`CREATE EXTERNAL TABLE a ("odd ${'`'} name" MAP<STRING, ARRAY<STRUCT<x:INT, "y z":DECIMAL(9,2)>>> COMMENT 'it''s \n')
        PARTITIONED BY (p STRING) COMMENT 'c' ROW FORMAT DELIMITED FIELDS TERMINATED BY '\047' ESCAPED BY '\'
        COLLECTION ITEMS TERMINATED BY '|' NULL DEFINED AS '\\n' LOCATION 'it''s' TBLPROPERTIES ('k'='v')`,
        `CREATE TABLE b (n BIGINT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
        WITH SERDEPROPERTIES ('separatorChar'=';')`,
        'CREATE TABLE c (t TIMESTAMPTZ, u UUID, b BINARY)',
        `SET dialect = ${dialect}`,
      );
      for (const table of ['a', 'b', 'c']) {
        const details = async () =>
          (await sql(`DESCRIBE FORMATTED ${table}`)).filter((line) => !/^CreateTime|delim|Char/.test(line)).sort();
        const [[statement], before] = [await sql(`SHOW CREATE TABLE ${table}`), await details()];
        expect(await sql(`DROP TABLE ${table}`, statement, `SHOW CREATE TABLE ${table}`)).toEqual([statement]);
        expect(await details()).toEqual(before);
      }
    },
  );

  test.each([
    ['CREATE TABLE t (a INT NOT NULL)', 'Constraints'],
    ['CREATE TABLE t (a INT, A STRING)', 'two columns named A'],
    ['CREATE TABLE t AS SELECT 1 AS a, 2 AS a', 'two columns named a'],
    ['CREATE TABLE t (a INT) PARTITIONED BY (a INT)', 'leave it out'],
    ['CREATE TABLE t (a INT) PARTITIONED BY (a)', 'besides its partition columns'],
    ['CREATE TABLE t (a INT) PARTITIONED BY (p ARRAY<INT>)', 'cannot be INTEGER[]'],
    ['CREATE TABLE t (a NUMBR)', 'NUMBR'],
    ['CREATE TABLE t (a INT) STORED AS RCFILE', 'PARQUET, TEXTFILE'],
    ["CREATE TABLE t (a INT) TBLPROPERTIES ('transactional'='true')", 'transactional'],
    ["CREATE TABLE t (a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '||'", 'one ASCII character'],
    ["CREATE TABLE t (a INT) LOCATION 's3://key:secret@bucket/t'", /^(?!.*secret).*credentials/s],
    ["CREATE TABLE t (a INT) COMMENT 'open", 'quotes that close'],
    ['CREATE TABLE "../t" (a INT)', 'cannot be called'],
    ['CREATE TABLE defalt.t (a INT)', 'Did you mean default?'],
    ['CREATE TABLE t\n  (a INT) STORED PARQUET', /LINE 2: {3}\(a INT\) STORED PARQUET\n {18}\^/],
    ['CREATE TABLE t AS\nSELECT nope', /LINE 2: SELECT nope\n {15}\^/],
    ['CREATE TABLE t AS SELECT nope', 'LINE 1: CREATE TABLE t AS SELECT nope'],
  ])('%s is refused', async (statement, message) => {
    await expect(sql(statement)).rejects.toThrow(message);
    expect(await sql('SHOW TABLES')).toEqual([]);
  });
});

describe('ALTER TABLE', () => {
  test('renaming keeps the rows, and frees the name but not the folder', async () => {
    await sql('CREATE TABLE a AS SELECT 1 AS n', 'ALTER TABLE a RENAME TO b', 'CREATE TABLE a AS SELECT 2 AS n');
    expect(await sql('FROM a, b')).toEqual(['2 1']);
    await expect(sql('ALTER TABLE a RENAME TO b')).rejects.toThrow('already a table');
    expect(await sql('DROP TABLE a', 'FROM b')).toEqual(['1']);
  });

  test('columns change only in ways that leave each its own values', async () => {
    await sql("CREATE TABLE t AS SELECT 1 AS a, 'x' AS b", 'ALTER TABLE t ADD COLUMNS (c DATE)');
    expect(await sql('ALTER TABLE t CHANGE a a DECIMAL(12,1)', 'ALTER TABLE t DROP COLUMN b', 'FROM t')).toEqual([
      '1.0 null',
    ]);
    await expect(sql('ALTER TABLE t ADD COLUMN b STRING')).rejects.toThrow('still hold the values');
    await expect(sql('ALTER TABLE t RENAME COLUMN a TO z')).rejects.toThrow('would be NULL');

    await sql('CREATE TABLE text STORED AS TEXTFILE AS SELECT 1 AS a, 2 AS b', 'ALTER TABLE text CHANGE a z BIGINT');
    expect(await sql('SELECT z, b FROM text')).toEqual(['1 2']);
    await expect(sql('ALTER TABLE text DROP z')).rejects.toThrow('by position');
    await expect(sql('ALTER TABLE text REPLACE COLUMNS (b INT)')).rejects.toThrow('by position');
    for (const change of [
      "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
      "TBLPROPERTIES ('skip.header.line.count'='1')",
    ])
      await expect(sql(`ALTER TABLE text SET ${change}`)).rejects.toThrow('has files in its present format');
  });

  test("a partition at the table's own folder leaves the other partitions their rows", async () => {
    await sql("CREATE EXTERNAL TABLE rooted (a INT) PARTITIONED BY (p INT) STORED AS PARQUET LOCATION 'rooted'");
    await sql("ALTER TABLE rooted ADD PARTITION (p = 1) LOCATION 'rooted'", 'INSERT INTO rooted VALUES (1, 1), (2, 2)');
    expect(await sql('INSERT OVERWRITE rooted VALUES (3, 1)', 'FROM rooted')).toEqual(['3 1', '2 2']);
  });

  test('partitions are added, moved, listed and dropped', async () => {
    write('elsewhere/a', '9\n');
    await sql(
      'CREATE TABLE t (n INT) PARTITIONED BY (y INT, c STRING) STORED AS TEXTFILE',
      "INSERT INTO t VALUES (1, 10, 'a'), (2, 10, NULL), (3, 9, 'a/b')",
      "ALTER TABLE t ADD PARTITION (c='x', y='02') LOCATION 'elsewhere' PARTITION (y=3, c='empty')",
    );
    const partitions = () => db.rows('SHOW PARTITIONS t').then((rows) => rows.map(({ y, c }) => `${y} ${c}`));
    expect(await partitions()).toEqual(['2 x', '3 empty', '9 a/b', '10 a', '10 null']);
    expect(await sql('SELECT n FROM t WHERE y = 2')).toEqual(['9']);
    await expect(sql("ALTER TABLE t ADD PARTITION (y=9, c='a/b') LOCATION 'elsewhere'")).rejects.toThrow('already has');
    await expect(sql('ALTER TABLE t DROP PARTITION (y=11)')).rejects.toThrow('no partition y=11');
    await sql('ALTER TABLE t DROP PARTITION (y=10)', "ALTER TABLE t DROP PARTITION (y=2, c='x')");
    expect(await partitions()).toEqual(['3 empty', '9 a/b']);
    expect(existsSync(join(folder, 'elsewhere/a'))).toBe(true);

    await sql("ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='TRUE')");
    await expect(sql('ALTER TABLE t DROP PARTITION (y=9)')).rejects.toThrow('keeps its files');
    expect(await sql('TRUNCATE TABLE t', 'FROM t')).toEqual([]);
  });
});

test('COMPUTE STATS counts rows and values, and the planner goes by them', async () => {
  await sql(
    'CREATE TABLE big PARTITIONED BY (p) AS SELECT range AS id, nullif(range % 3, 0) AS few, range % 2 AS p FROM range(300000)',
  );
  const counts = async () => (await db.rows('SHOW TABLE STATS big')).map((row) => row['#rows']);
  const plan = async () => (await sql('EXPLAIN SELECT few FROM big WHERE id = 5 ORDER BY few')).join('\n');
  expect(await counts()).toEqual([-1n, -1n]);
  expect(await plan()).toMatch(/EXCHANGE range/);
  await sql('COMPUTE STATS big');
  expect(await counts()).toEqual([150000n, 150000n]);
  expect(await sql('SHOW COLUMN STATS big')).toContain('few BIGINT 2 100000');
  expect(await plan()).not.toMatch(/EXCHANGE range/);
  await sql('INSERT INTO big VALUES (1, 1, 1)');
  expect(await counts()).toEqual([150000n, -1n]);
  await sql('DROP STATS big');
  expect(await counts()).toEqual([-1n, -1n]);
});

test('EXPLAIN shows the query of a write, and writes nothing', async () => {
  await sql('CREATE TABLE t AS SELECT 1 AS n');
  const plan = await sql('EXPLAIN SELECT n FROM t');
  expect(await sql('EXPLAIN INSERT INTO TABLE t (n) SELECT n FROM t')).toEqual(plan);
  expect(await sql('EXPLAIN CREATE TABLE u STORED AS PARQUET AS SELECT n FROM t')).toEqual(plan);
  expect([await sql('SHOW TABLES'), await sql('FROM t')]).toEqual([['t'], ['1']]);
});

test("Impala's ways to reset settings leave the database", async () => {
  const before = await sql('SET');
  expect(await sql("SET timezone = 'Asia/Tokyo'", 'SET timezone = ""', 'SET')).toEqual(before);
  expect(await sql('SET engine = mpp', 'UNSET ALL', 'SET')).toEqual(before);
});

describe('views', () => {
  test('keep their database, folder and dialect, whatever the query around them', async () => {
    write('data/n.csv', 'n\n1\n2\n');
    await sql(
      'CREATE TABLE t AS SELECT 10 AS k',
      'SET dialect = impala',
      `CREATE VIEW v (total, word) AS SELECT n + k, concat("a", NULL) FROM 'data/n.csv', t ORDER BY n DESC`,
      'RESET dialect',
      "CREATE VIEW w AS SELECT v.*, concat('a', NULL) AS other FROM v JOIN read_csv('data/n.csv') c ON c.n = total - 10",
    );
    const other = await connect({ workingDirectory: home, dialect: 'impala' });
    try {
      const query = `WITH t AS (SELECT 0 AS k), v AS (SELECT 1) SELECT * FROM ${database}.w ORDER BY total`;
      expect(await run(other, 'CREATE TEMPORARY TABLE t (k INT)', query)).toEqual(['11 null a', '12 null a']);
    } finally {
      await other.close();
    }
    expect(await sql('SELECT total FROM v')).toEqual(['12', '11']);
  });

  test('a * stays the columns that it was', async () => {
    await sql('CREATE TABLE t AS SELECT 1 AS a, 2 AS b', 'CREATE VIEW v (x, y) AS SELECT * FROM t');
    expect(await sql('CREATE OR REPLACE TABLE t AS SELECT 0 AS z, 4 AS b, 3 AS a', 'FROM v')).toEqual(['3 4']);
    await expect(sql('ALTER TABLE t DROP COLUMN a', 'FROM v')).rejects.toThrow(/"a"/);
  });

  test('cannot read themselves or a temporary table, or be written', async () => {
    await sql('CREATE VIEW a AS SELECT 1 AS n', 'CREATE VIEW b AS FROM a', 'CREATE TEMP VIEW passing AS FROM b');
    await expect(sql('ALTER VIEW a AS FROM b')).rejects.toThrow('would read itself');
    await expect(sql('CREATE VIEW c AS FROM passing')).rejects.toThrow('no table named passing');
    await expect(sql('CREATE VIEW c AS FROM temp.passing')).rejects.toThrow('temporary');
    await expect(sql('INSERT INTO a VALUES (1)')).rejects.toThrow('is a view');
    await expect(sql('DROP TABLE a')).rejects.toThrow('Use DROP VIEW');
    expect(await sql('ALTER VIEW a AS SELECT 2 AS n', 'FROM passing')).toEqual(['2']);
    await sql('DROP VIEW passing');
  });
});

test('databases and their tables are listed, and dropped only on purpose', async () => {
  await sql('CREATE TABLE a_b AS SELECT 1 AS n', 'CREATE VIEW axb AS FROM a_b', 'CREATE TABLE c (n INT)');
  await sql(`COMMENT ON DATABASE ${database} IS 'ours'`, "COMMENT ON COLUMN c.n IS 'a count'");
  expect(await sql(`SHOW DATABASES LIKE '${database}'`)).toEqual([`${database} ours`]);
  expect(await sql(`SHOW TABLES IN ${database} LIKE 'A_*|c'`)).toEqual(['a_b', 'c']);
  expect(
    await sql(`SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = '${database}'`),
  ).toEqual([...['a_b BASE TABLE', 'axb VIEW', 'c BASE TABLE']]);
  expect(await sql('SET dialect = impala', 'DESCRIBE c')).toEqual(['n int a count']);
  write('sales.csv', 'n\n1\n');
  for (const name of ['sales', 'Sales.csv'])
    await expect(sql(`SELECT * FROM ${name}`)).rejects.toThrow("Did you mean 'sales.csv'");
  await expect(sql('SELECT * FROM a_bb')).rejects.toThrow('Did you mean a_b?');
  await expect(sql(`DROP DATABASE ${database}`)).rejects.toThrow('CASCADE');
  await sql(`DROP DATABASE ${database} CASCADE`, `DROP DATABASE IF EXISTS ${database}`);
  expect(readdirSync(folderOf(''))).toEqual([]);
  await expect(sql(`USE ${database}`)).rejects.toMatchObject({ code: 'NOT_FOUND' });
});
