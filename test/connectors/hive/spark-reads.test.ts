import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { requireService } from '../../services/index.ts';
import { runSpark } from '../../services/spark/installation.ts';
import { ask } from '../../support/answers.ts';
import { uniqueName, useFolder, useSession } from '../../writes/support.ts';
import { createTable, send, storageOf, tableOf } from './records.ts';
import { OUR_ROWS, printing, SPARK_ROWS } from './spark-script.ts';

// One run of Spark reads the tables that we made and changed through the metastore, and makes views for us to read.

const folder = useFolder();
const env = await requireService('hive');
const { session, run, rows } = await useSession({ threads: 1, sources: env && { hive: env.TEST_HIVE_URL } });
const database = uniqueName();

const TABLES = {
  as_parquet: 'STORED AS PARQUET',
  as_text: "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\134' COLLECTION ITEMS TERMINATED BY '|'",
};

const EXPRESSIONS = [
  ...[
    'n / 2',
    'CAST(d AS INT)',
    'CAST(n > 1 AS STRING)',
    'CAST(s AS INT)',
    'CAST(n / 1 AS STRING)',
    'CAST(t AS STRING)',
    '7 / (n - 1)',
    'd / 3',
    'n % 2',
  ],
  ...[
    'substr(s, 0, 2)',
    'substr(s, -5, 3)',
    'substr(s, n)',
    "regexp_replace(s, '(\\\\w)', '<$1\\\\$>')",
    "concat(s, 'x')",
    'concat_ws("-", s, s)',
  ],
  ...[
    'greatest(n, 2)',
    'date_add(t, n)',
    'to_date(t)',
    'datediff(t, DATE "2024-01-01")',
    'dayofweek(t)',
    "date_format(t, 'yyyy/MM')",
    'round(d)',
  ],
  ...[
    'array(n, 5)[0]',
    'ln(n - 1)',
    'nvl(s, "none")',
    'length(s)',
    'rank() OVER (ORDER BY n)',
    'rank() OVER (ORDER BY n DESC)',
    'round(stddev(n) OVER (), 5)',
  ],
  ...[
    "s LIKE '_b%'",
    "s RLIKE '\\\\d'",
    'if(n > 1, "a", "b")',
    "split(s, 'b')[1]",
    "date_trunc('MONTH', t)",
    'avg(n) OVER ()',
  ],
];

const VIEWS = {
  expressions: `SELECT id, ${EXPRESSIONS.map((sql, at) => `${sql} AS c${at}`).join(', ')} FROM plain`,
  starred: `SELECT * FROM spark_catalog.${database}.plain WHERE n IS NOT NULL`,
  nested: `WITH big AS (SELECT * FROM starred) SELECT ${database}.plain.id, count(*) AS n FROM ${database}.plain, big GROUP BY 1`,
  united: 'SELECT id FROM plain UNION ALL SELECT n FROM plain ORDER BY id LIMIT 3',
};
const texts = (view: string) => `SELECT CAST(struct(*) AS STRING) FROM ${view}`;

describe.skipIf(!env)('Spark', () => {
  const answers = new Map<string, unknown>();
  const throughHive = printing('(SELECT * EXCEPT (price, label) FROM as_parquet)');
  // Spark's reader of Hive's formats takes the NULL partition's name for its value.
  const labelled = (table: string) =>
    `(SELECT * EXCEPT (label, since), nullif(label, '__HIVE_DEFAULT_PARTITION__') AS label, since FROM ${table})`;

  beforeAll(async () => {
    await run(`CREATE DATABASE hive.${database} LOCATION '${join(folder, 'db')}'`, `USE hive.${database}`);
    for (const [name, format] of Object.entries(TABLES)) {
      await run(
        `CREATE TABLE ${name} PARTITIONED BY (label, since) ${format} AS SELECT * REPLACE (id + 5 AS id) FROM (${OUR_ROWS})`,
        `MERGE INTO ${name} t USING (${OUR_ROWS}) s ON t.id = s.id + 5 AND s.id = 0 WHEN MATCHED THEN UPDATE SET id = s.id
          WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN UPDATE SET label = 'gone', since = DATE '2000-01-01'`,
        `DELETE FROM ${name} WHERE label = 'gone'`,
      );
    }
    await run(`CREATE TABLE plain AS FROM (VALUES (1, 1, 'abc', 2.5, TIMESTAMP '2024-01-31 10:00:00.5'), (2, 3, '2.7', -2.5, TIMESTAMP '2024-03-03'),
      (3, NULL, NULL, NULL, NULL)) t(id, n, s, d, t)`);
    const statements = [
      ...[`USE ${database}`, 'SET spark.sql.ansi.enabled=false', `CREATE TEMPORARY VIEW source AS ${SPARK_ROWS}`],
      ...[printing('source'), ...Object.keys(TABLES).map((name) => printing(labelled(name)))],
      ...Object.entries(VIEWS).flatMap(([name, sql]) => [`CREATE VIEW ${name} AS ${sql}`, texts(name)]),
      'CREATE VIEW hashed AS SELECT weekday(t) AS day FROM plain',
      'CREATE TABLE theirs (Id INT, Seen TIMESTAMP_NTZ, Part STRING) USING parquet PARTITIONED BY (Part)',
      "INSERT INTO theirs VALUES (1, TIMESTAMP_NTZ '2024-01-01 10:00:00', 'a')",
      ...['SET spark.sql.hive.convertMetastoreParquet=false', 'REFRESH TABLE as_parquet', throughHive],
      printing('(SELECT * EXCEPT (price, label) FROM source)'),
    ];
    for (const [at, answer] of (await runSpark(env.TEST_HIVE_URL, folder, statements)).entries())
      answers.set(statements[at], answer);
    await run('USE springbok.default', 'CREATE TABLE plain AS SELECT 0 AS id');
  }, 400_000);

  test.each(Object.keys(TABLES))('reads the rows that we left in %s', (name) => {
    expect(answers.get(printing('source'))).toHaveLength(2);
    expect(answers.get(printing(labelled(name)))).toEqual(answers.get(printing('source')));
  });

  test("reads our Parquet with Hive's own SerDe too", () => {
    expect(answers.get(throughHive)).toEqual(answers.get(printing('(SELECT * EXCEPT (price, label) FROM source)')));
  });

  test.each(Object.keys(VIEWS))('gives the same rows of its view %s', async (name) => {
    const ours = (await ask(session, `FROM hive.${database}.${name}`)).rows.map(
      (row) => `{${row.map(String).join(', ')}}`,
    );
    expect(ours.sort()).toEqual((answers.get(texts(name)) as string[][]).flat().sort());
  });

  test('has a table of its own kind changed', async () => {
    await run(`INSERT INTO hive.${database}.theirs SELECT 2, Seen, 'b' FROM hive.${database}.theirs`);
    expect(await rows(`FROM hive.${database}.theirs ORDER BY 1`)).toEqual([
      '1 2024-01-01 10:00:00 a',
      '2 2024-01-01 10:00:00 b',
    ]);
    expect(await rows(`SHOW VIEWS IN hive.${database}`)).toEqual([...Object.keys(VIEWS), 'hashed'].sort());
    await expect(rows(`FROM hive.${database}.hashed`)).rejects.toThrow('weekday is not supported');
    await expect(run(`DROP TABLE hive.${database}.hashed`)).rejects.toThrow('Use DROP VIEW');
    await run(`DROP VIEW hive.${database}.hashed`);
  });

  const spread = 'SELECT variance(`plain`.`n`) AS `id` FROM `@`.`plain`';
  test.each([
    ['of_hive', 'SELECT variance(n) id FROM plain', spread, {}, '1'],
    ['of_impala', spread, spread, {}, '2'],
    ['of_trino', '/* Presto View: e30= */', '/* Presto View */', { presto_view: 'true' }, /view of Trino/],
    ['looping', 'SELECT id FROM looping', 'SELECT `id` FROM `@`.`looping`', {}, /would read itself/],
  ])('is not the only writer of views: %s', async (name, original, expanded, properties, expected) => {
    const [originalText, expandedText] = [original, expanded].map((sql) => sql.replace('@', database));
    const table = {
      ...tableOf(database, name, storageOf('text'), properties),
      kind: 'VIRTUAL_VIEW',
      originalText,
      expandedText,
    };
    await send(env.TEST_HIVE_URL, createTable, { table });
    const reading = rows(`FROM hive.${database}.${name}`);
    await (typeof expected === 'string'
      ? expect(reading).resolves.toEqual([expected])
      : expect(reading).rejects.toThrow(expected));
  });
});
