/** Each column's type in Spark and here, and one value in the SQL of each. */
export const COLUMNS = [
  ['flag', 'BOOLEAN', 'BOOLEAN', 'true', 'true'],
  ['tiny', 'TINYINT', 'TINYINT', '-128', '-128'],
  ['small', 'SMALLINT', 'SMALLINT', '32767', '32767'],
  ['big', 'BIGINT', 'BIGINT', '9223372036854775807', '9223372036854775807'],
  ['single', 'FLOAT', 'FLOAT', '0.1', '0.1'],
  ['twice', 'DOUBLE', 'DOUBLE', "'-1.7976931348623157E308'", "'-1.7976931348623157E308'"],
  ['price', 'DECIMAL(9,2)', 'DECIMAL(9,2)', '-1234567.80', '-1234567.80'],
  ['wide', 'DECIMAL(38,10)', 'DECIMAL(38,10)', ...twice("'1234567890123456789012345678.0123456789'")],
  ['words', 'STRING', 'VARCHAR', `'é, "q" 😀 \\\\ x'`, `'é, "q" 😀 \\ x'`],
  ['bytes', 'BINARY', 'BLOB', "X'00FF41'", "'\\x00\\xFFA'"],
  ['day', 'DATE', 'DATE', ...twice("'1969-12-31'")],
  ['moment', 'TIMESTAMP', 'TIMESTAMP', ...twice("'2024-03-01 12:30:00.123456'")],
  ['numbers', 'ARRAY<INT>', 'INTEGER[]', 'array(1, 2)', '[1, 2]'],
  [
    'tags',
    'MAP<STRING,ARRAY<STRING>>',
    'MAP(VARCHAR, VARCHAR[])',
    "map('k', array('a', 'b'))",
    "MAP {'k': ['a', 'b']}",
  ],
  [
    'place',
    'STRUCT<city:STRING,zip:INT>',
    'STRUCT(city VARCHAR, zip INTEGER)',
    "struct('Oslo', NULL)",
    "('Oslo', NULL)",
  ],
] as const;

function twice(sql: string) {
  return [sql, sql] as const;
}

const PARTITIONS = ["'a/b=c %2F:é', DATE '2024-03-01'", 'NULL, NULL'];

/** A row of values and a row of NULLs, each in a partition of its own. */
function rowsSql(values: Array<[sql: string, type: string, name: string]>) {
  const names = values.map(([, , name]) => name).join(', ');
  const row = (id: number) =>
    `(${id}, ${values.map(([sql, type]) => `CAST(${id === 0 ? sql : 'NULL'} AS ${type})`).join(', ')}, ${PARTITIONS[id]})`;
  return `SELECT * FROM (VALUES ${row(0)}, ${row(1)}) AS t(id, ${names}, label, since)`;
}

export const OUR_ROWS = rowsSql(COLUMNS.map(([name, , type, , sql]) => [sql, type, name]));
export const SPARK_ROWS = rowsSql(COLUMNS.map(([name, type, , sql]) => [sql, type, name]));
export const SPARK_COLUMNS = `id INT, ${COLUMNS.map(([name, type]) => `${name} ${type}`).join(', ')}`;

/** Tables with those rows. */
export const TYPED_TABLES = {
  hive_parquet: 'STORED AS PARQUET',
  hive_avro: 'STORED AS AVRO',
  hive_orc: 'STORED AS ORC',
  hive_sequence: 'STORED AS SEQUENCEFILE',
  hive_text: 'STORED AS TEXTFILE',
  hive_escaped:
    "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\' COLLECTION ITEMS TERMINATED BY '|' MAP KEYS TERMINATED BY ':' TBLPROPERTIES ('serialization.null.format' = 'nil')",
  spark_parquet: 'USING parquet',
  spark_orc: 'USING orc',
  spark_json: 'USING json',
};

const OPEN_CSV = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'";

/** Files that are written by hand, and that Spark must read as we do. */
export const RAW_TABLES = {
  raw_text: [
    "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\'",
    'a\\,b\\nc,\\N,extra\r\n\nshort\r,\\\\N\n"q",\\',
  ],
  raw_csv: [OPEN_CSV, '"a,""b""","\\"c\\""\n,\nshort\n\n"x",y,extra\n'],
  raw_regex: [
    String.raw`ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
      WITH SERDEPROPERTIES ('input.regex' = 'id=(\\S+)(?: \\[(\\p{Alpha}*)\\])?.*', 'input.regex.case.insensitive' = 'true')`,
    'id=1 [ab] rest\r\nID=é\u00a0x\nid=- []\nid=4 [é]',
  ],
  raw_spark_csv: ["USING csv OPTIONS (header true, sep ';')", 'a;b\n"x;\\"y";\n\n"";z\n\\N; q\n'],
};

export const OLD_DAYS = ['0001-01-01', '1000-02-28', '1000-03-01', '1582-10-04', '1582-10-15', '2024-03-01'];

export function creations(folder: string) {
  const partitioned = 'PARTITIONED BY (label STRING, since DATE)';
  const compressed = (name: string, codec: string) => [
    `SET mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.${codec}`,
    `INSERT INTO packed PARTITION (codec = '${name}') SELECT id FROM range(50000)`,
  ];
  return [
    `CREATE TEMPORARY VIEW source AS ${SPARK_ROWS}`,
    ...Object.entries(TYPED_TABLES).flatMap(([name, format]) => [
      `CREATE TABLE ${name} (${SPARK_COLUMNS}) ${format.startsWith('USING') ? `${format} ${partitioned}` : `${partitioned} ${format}`}`,
      `INSERT INTO ${name} SELECT * FROM source`,
    ]),
    ...Object.entries(RAW_TABLES).map(
      ([name, [format]]) => `CREATE TABLE ${name} (a STRING, b STRING) ${format} LOCATION '${folder}/${name}'`,
    ),

    'CREATE TABLE packed (id BIGINT) PARTITIONED BY (codec STRING) STORED AS TEXTFILE',
    'SET hive.exec.compress.output=true',
    ...compressed('gzip', 'GzipCodec'),
    ...compressed('deflate', 'DefaultCodec'),
    ...compressed('snappy', 'SnappyCodec'),
    'SET hive.exec.compress.output=false',

    'CREATE TABLE mixed (id INT) PARTITIONED BY (month INT) STORED AS TEXTFILE',
    'INSERT INTO mixed PARTITION (month = 1) VALUES (1)',
    `INSERT OVERWRITE DIRECTORY '${folder}/elsewhere' USING parquet SELECT 2 AS ID`,

    "CREATE TABLE cased USING parquet AS SELECT CAST(id AS INT) AS OrderId, TIMESTAMP_NTZ '2024-03-01 12:00:00' AS SeenAt FROM range(1000)",
    'ANALYZE TABLE cased COMPUTE STATISTICS',
    'CREATE TABLE padded (code CHAR(5), name VARCHAR(9)) USING parquet',
    "INSERT INTO padded VALUES ('ab', 'ab ')",
    ...Object.entries({ spark_chars: 'USING parquet', hive_chars: 'STORED AS TEXTFILE' }).flatMap(([name, format]) => [
      `CREATE TABLE ${name} (s STRUCT<name:STRING,code:CHAR(5)>, m MAP<CHAR(3),ARRAY<CHAR(4)>>) ${format}`,
      `INSERT INTO ${name} VALUES (struct('ab ', 'ab'), map('k', array('v')))`,
    ]),
    'ALTER TABLE padded ADD COLUMNS (added INT, preset INT DEFAULT 7)',
    ...['datetime', 'int96'].map((kind) => `SET spark.sql.parquet.${kind}RebaseModeInWrite=LEGACY`),
    `CREATE TABLE julian USING parquet AS SELECT /*+ COALESCE(1) */ day, timestamp(day) AS moment, named_struct('n', 1,
      'local', CAST(day AS TIMESTAMP_NTZ), 'days', map(day, array(array(day)))) AS nested
      FROM (SELECT date(explode) AS day FROM explode(array(${OLD_DAYS.map((day) => `'${day}'`)})) AS t(explode))`,
    ...['datetime', 'int96'].map((kind) => `SET spark.sql.parquet.${kind}RebaseModeInWrite=CORRECTED`),
    'CREATE TABLE vacant (id INT) STORED AS PARQUET',

    'CREATE TABLE rcfile (id INT) STORED AS RCFILE',
    "CREATE TABLE footed (id INT) STORED AS TEXTFILE TBLPROPERTIES ('skip.footer.line.count' = '1')",
    'CREATE VIEW a_view AS SELECT 1 AS id',
  ];
}

/** The formats in which we write those rows, for Spark to read. */
export const OUR_TABLES = {
  our_parquet: 'STORED AS PARQUET',
  our_text: "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\134' STORED AS TEXTFILE",
};

export function registrations(folder: string, database: string) {
  const tables = Object.entries(OUR_TABLES).flatMap(([name, format]) => [
    `CREATE TABLE ${name} (${SPARK_COLUMNS}) PARTITIONED BY (label STRING, since DATE) ${format} LOCATION '${folder}/${name}'`,
    `MSCK REPAIR TABLE ${name}`,
  ]);
  // Spark's reader of Hive text takes the NULL partition's name for its value.
  const label = "nullif(label, '__HIVE_DEFAULT_PARTITION__') AS label";
  return [
    ...tables,
    'SET spark.sql.ansi.enabled=false',
    `CREATE TEMPORARY VIEW our_text AS SELECT * EXCEPT (label, since), ${label}, since FROM ${database}.our_text`,
  ];
}

/** JSON keeps bytes and tells NULL from text, and the cast keeps microseconds. */
export const printing = (table: string) =>
  `SELECT to_json(struct(*)), CAST(struct(*) AS STRING) FROM ${table} ORDER BY id`;
