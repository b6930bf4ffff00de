/** An expression in the standard dialect, the type that clients are told, and the text that Impala would send. */
export const TYPED_VALUES: Array<[sql: string, type: string, text: string]> = [
  ['true', 'BOOLEAN', 'true'],
  ['(-128)::TINYINT', 'TINYINT', '-128'],
  ['(-32768)::SMALLINT', 'SMALLINT', '-32768'],
  ['2147483647', 'INT', '2147483647'],
  ['(-9223372036854775808)::BIGINT', 'BIGINT', '-9223372036854775808'],
  ['255::UTINYINT', 'SMALLINT', '255'],
  ['65535::USMALLINT', 'INT', '65535'],
  ['4294967295::UINTEGER', 'BIGINT', '4294967295'],
  ['18446744073709551615::UBIGINT', 'DECIMAL(20,0)', '18446744073709551615'],
  ["'-170141183460469231731687303715884105728'::HUGEINT", 'DECIMAL(38,0)', '-170141183460469231731687303715884105728'],
  ["'340282366920938463463374607431768211455'::UHUGEINT", 'DECIMAL(38,0)', '340282366920938463463374607431768211455'],
  [`'${'9'.repeat(50)}'::BIGNUM`, 'STRING', '9'.repeat(50)],
  ['1.5::FLOAT', 'FLOAT', '1.5'],
  ['0.1::DOUBLE', 'DOUBLE', '0.1'],
  ['12345678901234567890.5::DECIMAL(38,10)', 'DECIMAL(38,10)', '12345678901234567890.5000000000'],
  ['(-0.5)::DECIMAL(3,3)', 'DECIMAL(3,3)', '-0.500'],
  ["'blå 🦌'", 'STRING', 'blå 🦌'],
  ["''", 'STRING', ''],
  ["'abc'::BLOB", 'BINARY', 'abc'],
  ["DATE '2024-02-29'", 'DATE', '2024-02-29'],
  ["TIMESTAMP '2024-03-01 12:30:00'", 'TIMESTAMP', '2024-03-01 12:30:00'],
  ["TIMESTAMP_MS '1969-12-31 23:59:59.25'", 'TIMESTAMP', '1969-12-31 23:59:59.250000000'],
  ["TIMESTAMP_NS '2024-03-01 12:30:00.123456789'", 'TIMESTAMP', '2024-03-01 12:30:00.123456789'],
  ["TIMESTAMPTZ '2024-03-01 20:00:00+00'", 'TIMESTAMP', '2024-03-02 01:30:00'],
  ["TIME '12:30:00.5'", 'STRING', '12:30:00.5'],
  ['INTERVAL 14 MONTH', 'STRING', '1 year 2 months'],
  ["'00000000-0000-0000-0000-0000000000ff'::UUID", 'STRING', '00000000-0000-0000-0000-0000000000ff'],
  ["'b'::ENUM('a', 'b')", 'STRING', 'b'],
  ["'0101'::BIT", 'STRING', '0101'],
  [
    "['170141183460469231731687303715884105727'::HUGEINT, NULL]",
    'STRING',
    '[170141183460469231731687303715884105727,null]',
  ],
  ["[DATE '2024-02-29']", 'STRING', '["2024-02-29"]'],
  ["{'a': [1], 'b': 'x, y'}", 'STRING', '{"a":[1],"b":"x, y"}'],
  ["MAP {1: 'one'}", 'STRING', '{"1":"one"}'],
];

/** In which the zoned timestamp above has its text. */
export const TIME_ZONE = 'Asia/Kolkata';

/** One row of the values, and one of NULLs. */
export const TYPED_QUERY = `SELECT * EXCLUDE (place) FROM (
  SELECT 1 AS place, ${TYPED_VALUES.map(([sql], index) => `${sql} AS c${index}`)}
  UNION ALL BY NAME SELECT 2 AS place) ORDER BY place`;

export const TYPES = TYPED_VALUES.map(([, type]) => type);
export const TEXTS = TYPED_VALUES.map(([, , text]) => text);
