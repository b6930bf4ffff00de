import { join } from 'node:path';
import type { LakeStep } from '../services/spark/lakes.ts';

/** Rows of every type that Spark has, with NULLs, odd text and times before 1970. */
const rowsOf = (from: number, to: number) => `SELECT CAST(id AS INT) AS id,
    element_at(array('eu', 'a/b=c %41', NULL, 'é''😀 #?'), CAST(id % 4 + 1 AS INT)) AS region,
    CASE WHEN id % 5 > 0 THEN concat('name ', id, repeat('ü', 40)) END AS name,
    id % 2 = 0 AS flag, CAST((id - 10) * 1000000000007 AS BIGINT) AS big,
    CAST(CASE WHEN id = 7 THEN 'NaN' ELSE CAST(id / 10 AS STRING) END AS FLOAT) AS small, CAST(id / 3 AS DOUBLE) AS ratio,
    CAST((id - 10) / 4 AS DECIMAL(9,2)) AS amount, CAST(id AS DECIMAL(30,4)) - 12345678901234567890.5BD AS wide,
    date_add(DATE '1969-12-01', CAST(id * 11 AS INT)) AS day,
    timestamp_micros((id - 3) * 40000123457) AS moment, CAST(timestamp_micros((id - 5) * 2400123457) AS TIMESTAMP_NTZ) AS clock,
    unhex(concat('00ff', hex(id + 16))) AS bytes,
    CASE WHEN id % 6 > 0 THEN named_struct('a', CAST(id AS INT), 'b', concat('b', id), 'inner', named_struct('x', id * 2)) END AS nest,
    array(named_struct('k', id, 'v', 'w'), NULL) AS items, map(id, named_struct('p', CAST(id AS INT), 'q', 'r')) AS pairs
  FROM range(${from}, ${to})`;

const MERGING = ['delete', 'update'].map((kind) => `'write.${kind}.mode'='merge-on-read'`).join(', ');
/** In a deletion vector these make an array, a bitset and runs. */
const MANY_ROWS = 'id IN (3, 9) OR (id BETWEEN 65536 AND 131071 AND id % 3 = 0) OR id BETWEEN 140000 AND 150000';

/** Each table's folder, by the name of the answer that Spark gave for it. `at` is a time travel clause. */
export const SPARK_TABLES: Record<string, { path: string; at?: string }> = {
  evolved: { path: 'iceberg/db/evolved' },
  evolved_first: { path: 'iceberg/db/evolved', at: "FOR SYSTEM_VERSION AS OF 'first'" },
  transformed: { path: 'iceberg/db/transformed' },
  in_avro: { path: 'iceberg/db/in_avro' },
  in_orc: { path: 'iceberg/db/in_orc' },
  vectors: { path: 'iceberg/db/vectors' },
  keyed: { path: 'iceberg/db/keyed' },
  delta_named: { path: 'delta/named' },
  delta_named_first: { path: 'delta/named', at: 'FOR SYSTEM_VERSION AS OF 0' },
  delta_numbered: { path: 'delta/numbered' },
};

export function sparkSteps(folder: string): LakeStep[] {
  const [named, numbered] = ['named', 'numbered'].map((name) => `delta.\`${join(folder, 'delta', name)}\``);
  const tableOf = (path: string) =>
    path.startsWith('delta') ? `delta.\`${join(folder, path)}\`` : `ice.db.${path.split('/').at(-1)}`;
  const keyed = { table: 'ice.db.keyed' };
  const addKeyed = (from: number, to: number) =>
    `INSERT INTO ice.db.keyed SELECT id % 10, IF(id % 2 = 0, 'eu', 'us'), IF(id % 7 = 0, NULL, concat('t', id % 3)), named_struct('z', id % 11), id FROM range(${from}, ${to})`;
  return [
    `CREATE TABLE ice.db.evolved USING iceberg PARTITIONED BY (region) TBLPROPERTIES ('format-version'='2', ${MERGING}, 'write.delete.granularity'='partition') AS ${rowsOf(0, 20)}`,
    'ALTER TABLE ice.db.evolved CREATE TAG first',
    `INSERT INTO ice.db.evolved ${rowsOf(20, 40)}`,
    'DELETE FROM ice.db.evolved WHERE id IN (1, 2, 21, 22, 24)',
    ...[
      ...[
        'RENAME COLUMN ratio TO swapped',
        'RENAME COLUMN small TO ratio',
        'RENAME COLUMN nest.a TO c',
        'RENAME COLUMN items.element.k TO v2',
      ],
      ...[
        'DROP COLUMN name',
        'ADD COLUMN name STRING',
        'DROP COLUMN nest.b',
        'ADD COLUMN nest.b STRING FIRST',
        'ADD COLUMN pairs.value.n INT',
      ],
      ...[
        'ALTER COLUMN id TYPE BIGINT',
        'ALTER COLUMN ratio TYPE DOUBLE',
        'ALTER COLUMN amount TYPE DECIMAL(20,2)',
        'ALTER COLUMN nest.c TYPE BIGINT',
      ],
      ...['ADD PARTITION FIELD bucket(3, id)', 'DROP PARTITION FIELD region'],
    ].map((change) => `ALTER TABLE ice.db.evolved ${change}`),
    "UPDATE ice.db.evolved SET name = 'again' WHERE id IN (5, 6, 25)",

    `CREATE TABLE ice.db.transformed USING iceberg PARTITIONED BY (months(day), days(moment), hours(clock), truncate(7, name), truncate(50, amount), bucket(4, wide))
      TBLPROPERTIES ('format-version'='1', 'write.metadata.compression-codec'='gzip') AS ${rowsOf(0, 12)}`,
    'ALTER TABLE ice.db.transformed DROP PARTITION FIELD hours(clock)',
    ...['bucket(5, big)', 'bucket(3, region)', 'truncate(4, id)', 'flag', 'bucket(2, moment)'].map(
      (field) => `ALTER TABLE ice.db.transformed ADD PARTITION FIELD ${field}`,
    ),
    `INSERT INTO ice.db.transformed ${rowsOf(12, 20)}`,

    ...['avro', 'orc'].flatMap((format) => [
      `CREATE TABLE ice.db.in_${format} USING iceberg TBLPROPERTIES ('write.format.default'='${format}', ${MERGING}) AS ${rowsOf(0, 20)}`,
      `DELETE FROM ice.db.in_${format} WHERE id IN (0, 13)`,
      `ALTER TABLE ice.db.in_${format} RENAME COLUMN pairs.value.p TO renamed`,
    ]),

    `CREATE TABLE ice.db.vectors USING iceberg TBLPROPERTIES ('format-version'='3', ${MERGING}, 'write.parquet.row-group-size-bytes'='100000') AS SELECT id FROM range(160000)`,
    `DELETE FROM ice.db.vectors WHERE ${MANY_ROWS}`,
    'DELETE FROM ice.db.vectors WHERE id = 159999',
    ...Object.entries({ string: "it's", long: '9007199254740993', date: '2020-02-29' }).map(([type, initial]) => ({
      table: 'ice.db.vectors',
      addColumn: `a_${type}`,
      type,
      initial,
    })),
    "INSERT INTO ice.db.vectors VALUES (-1, NULL, 5, DATE '2001-01-01')",

    'CREATE TABLE ice.db.keyed (id BIGINT, region STRING, tag STRING, nest STRUCT<z: BIGINT>, n BIGINT) USING iceberg',
    addKeyed(0, 30),
    'ALTER TABLE ice.db.keyed ADD PARTITION FIELD region',
    addKeyed(30, 60),
    { ...keyed, deleteBy: ['id'], rows: 'VALUES (1L), (2L)' },
    { ...keyed, deleteBy: ['id'], rows: 'VALUES (4L), (5L)', partition: 'eu' },
    { ...keyed, deleteBy: ['id', 'tag'], rows: "VALUES (7L, NULL), (8L, 't2')" },
    { ...keyed, deleteBy: ['nest.z'], rows: "SELECT named_struct('z', 9L)" },
    addKeyed(60, 80),
    { ...keyed, deleteBy: ['id'], rows: 'VALUES (3L)', partition: 'us' },
    'ALTER TABLE ice.db.keyed RENAME COLUMN id TO key',

    'SET spark.databricks.delta.checkpoint.partSize=3',
    `CREATE TABLE ${named} USING delta PARTITIONED BY (region)
      TBLPROPERTIES ('delta.enableDeletionVectors'='true', 'delta.columnMapping.mode'='name', 'delta.checkpointInterval'='3') AS ${rowsOf(0, 20)}`,
    `DELETE FROM ${named} WHERE id IN (1, 2, 4)`,
    ...['RENAME COLUMN nest.a TO c', 'DROP COLUMN name', 'ADD COLUMN name STRING'].map(
      (change) => `ALTER TABLE ${named} ${change}`,
    ),
    `UPDATE ${named} SET name = 'again' WHERE id IN (5, 6)`,

    `CREATE TABLE ${numbered} USING delta TBLPROPERTIES ('delta.enableDeletionVectors'='true', 'delta.columnMapping.mode'='id',
      'delta.checkpointPolicy'='v2', 'delta.checkpointInterval'='2', 'delta.enableTypeWidening'='true', 'delta.enableInCommitTimestamps'='true',
      'delta.checkpoint.writeStatsAsJson'='false', 'delta.checkpoint.writeStatsAsStruct'='true')
      AS SELECT CAST(id AS INT) AS id, CAST(id % 7 / 10 AS FLOAT) AS part FROM range(160000)`,
    `DELETE FROM ${numbered} WHERE ${MANY_ROWS}`,
    `ALTER TABLE ${numbered} ALTER COLUMN part TYPE DOUBLE`,
    `INSERT INTO ${numbered} VALUES (-1, 0.1D)`,

    'SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS',
    ...Object.entries(SPARK_TABLES).map(
      ([name, { path, at = '' }]) =>
        `INSERT OVERWRITE DIRECTORY '${join(folder, 'answers', name)}' USING parquet SELECT * FROM ${tableOf(path)} ${at}`,
    ),
  ];
}
