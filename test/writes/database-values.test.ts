import { beforeAll, describe, expect, test } from 'vitest';
import { quoteText } from '../../base/index.ts';
import { MYSQL_SERVERS } from '../connectors/mysql/servers.ts';
import { useDatabase } from '../connectors/sql/test-database.ts';
import { requireService } from '../services/index.ts';
import { useFolder, useSession } from './support.ts';

useFolder();
const postgres = (await requireService('postgres'))?.TEST_POSTGRES_URL;
const { run } = await useSession({ memory: '512MB', settings: { timezone: 'UTC' } });

/** Text that the server must print again as it is, or else kernel SQL and what the server must print. */
type Kept = string | readonly [sql: string, printed: string | null];
/** A column's type, the values that it must keep, those that must be refused, and how the server prints it. */
type Case = readonly [declared: string, kept: readonly Kept[], refused: readonly Kept[], print?: string];

const sql = (text: string): Kept => [text, null];
const TEXTS = ['', ' a', 'a ', 'NULL', '\\N', 'a\'"\\', 'a\r\n\t', '😀', '\ufeffx', '007', '?', '$1'];

const MYSQL_CASES: Case[] = [
  ['year', [['0', '0000'], '1901', '2155'], ['1', '24', '69', '70', '99', '100', '1900', '2156', '-1']],
  [
    "enum('z','2','1','it''s','a\\\\b','x,y','')",
    ['z', '1', '2', "it's", 'a\\b', 'x,y', ''],
    ['3', '0', 'Z', 'z ', 'ź', 'q'],
  ],
  ["enum('z','a')", ['a'], ['1', '2', '', sql('1')]],
  ["enum('😀','😁') COLLATE utf8mb4_bin", ['😁'], ['😂', '?']],
  ["enum('😀','b') COLLATE utf8mb4_general_ci", ['b'], ['😂']],
  ["set('z','a','4')", ['', 'z', 'z,a', '4', 'a,4'], ['1', '3', '0', 'A', 'a,z', 'a,a', 'z,', 'z,q', 'a ']],
  ['char(3)', ['', ' a', 'a\t'], ['a ', ' ', 'abcd']],
  ['varchar(4)', [...TEXTS, 'a\0'], ['abcd ', 'abcde']],
  ['tinytext', TEXTS, [`${'a'.repeat(255)} `]],
  ['varchar(4) CHARACTER SET latin1', ['ä€'], ['ł', '😀']],
  ['varchar(4) CHARACTER SET utf8mb3', ['ł'], ['😀']],
  ['varchar(4) CHARACTER SET sjis', ['あ', '\\', '~'], ['ä']],
  ['binary(2)', ['ab', 'a\0'], ['a', '', 'abc']],
  ['varbinary(2)', ['', 'a ', 'a\0'], ['ab ']],
  ['tinyint', ['-128', ['true', '1']], ['128', '1.5']],
  ['mediumint unsigned', ['16777215'], ['16777216', '-1']],
  ['bigint unsigned', ['18446744073709551615'], ['18446744073709551616']],
  ['bit(3)', ['7', '0'], ['8'], 'v + 0'],
  ['decimal(5,2) unsigned', ['999.99'], ['1000', '0.001', '-1']],
  ['decimal(50,1)', [`${'9'.repeat(49)}.9`], ['0.15', '1E-5', '', 'x', '1x']],
  [
    'float',
    [
      ['3.4028235e38::FLOAT', '3.4028234663852886e38'],
      ["'7.038531e-26'::FLOAT", '7.038530691851209e-26'],
    ],
    ['16777217', 'nan', 'inf'],
    'v + 0e0',
  ],
  ['double', ['0.30000000000000004', '1.7976931348623157e308', '5e-324'], ['nan', '-inf']],
  ['double(5,2)', ['1.25'], ['1.255', '1000', '1e-9']],
  ['date', ['0024-01-01', '9999-12-31', ["'-infinity'", '0000-00-00']], ['infinity', '0044-03-15 (BC)', '12000-01-01']],
  [
    'datetime',
    ['0069-01-01 00:00:00', ["'-infinity'", '0000-00-00 00:00:00']],
    ['2024-01-01 00:00:00.5', '12000-01-01'],
  ],
  ['timestamp NOT NULL', ['2038-01-19 03:14:07'], [sql('NULL'), '1970-01-01 00:00:00', '1969-12-31', '2200-01-01']],
  ['time', ['838:59:59', '-00:00:01'], ['839:00:00', '1 month', '1 day', '2 days 03:00:00', '00:00:00.5']],
  ['point', ['POINT(1 2.5)'], ['nonsense', 'POINT(1)', '', 'LINESTRING(0 0,1 1)'], 'ST_AsText(v)'],
];
const withSrid = (declared: string): Case => [
  declared,
  [["'POINT(59.9 110.7)'", '4326 POINT(59.9 110.7)']],
  ['x'],
  "concat(ST_SRID(v), ' ', ST_AsText(v))",
];
const ONLY_MYSQL: Case[] = [
  withSrid('point SRID 4326'),
  [
    'json',
    ['{"a": [18446744073709551615, 0.1, "1:2"], "b": {"a": null}}'],
    ['[18446744073709551617]', '0.12345678901234567890', '1e-999', '{"a": 1, "a": 2}'],
  ],
];
const ONLY_MARIADB: Case[] = [
  withSrid('point REF_SYSTEM_ID=4326'),
  ['inet6', ['::1'], ['1.2.3']],
  ['json', ['{"a":1,"a":1e-999}'], ['{']],
];

const POSTGRES_CASES: Case[] = [
  ['text', TEXTS, ['a\0']],
  ['varchar(2)', ['a ', '😀 '], ['ab ', 'abc']],
  ['varchar(2)[]', [["['a ', NULL, 'é']", '{"a ",NULL,é}']], [sql("['a', 'ab ']")]],
  ['char(3)', [' a'], ['a ', 'abcd']],
  ['name', ['a'.repeat(63)], ['a'.repeat(64), 'ä'.repeat(32)]],
  ['"char"', ['a'], ['ab', 'ä']],
  ['numeric(2,-3)', ['12000', '0'], ['12345', '400']],
  ['numeric(50,1)', [`${'9'.repeat(49)}.9`, 'NaN'], ['0.15', '1E-5', '1.e-5']],
  ['numeric(50,1)[]', [["['1.5']", '{1.5}']], [sql("['1.55']")]],
  ['money', ['1234.50', '-92233720368547758.08'], ['0.001'], 'v::numeric'],
  ['money[]', [['[1.5]', '{1.50}']], [], 'v::numeric[]'],
  ['real', ['3.4028235e+38', '7.038531e-26', 'NaN', '-0'], ['16777217']],
  ['interval', [["'-1 month 2 days -3 seconds'", '-1 mons +2 days -00:00:03']], []],
  ['interval year', ['2 years', '00:00:00'], ['14 months', '1 day', '1 second']],
  ['interval year to month', [["'14 months'", '1 year 2 mons']], ['1 day', '-1 hour']],
  ['interval day', ['3 days'], ['3 days 01:00:00', '100 hours']],
  ['interval day to hour', ['3 days 10:00:00', '00:00:00'], ['00:30:00', '01:00:01', '01:00:00.5']],
  ['interval minute', ['01:30:00'], ['00:00:30', '00:01:00.5']],
  ['interval(1)', ['00:00:00.5'], ['00:00:00.55']],
  ['time(0)', ['24:00:00'], ['00:00:00.5']],
  ['timestamp(0)[]', [], [sql("['2024-01-01 00:00:00.5']")]],
  ['date', ['0024-01-01', '12000-01-01', '-infinity', ["'0044-03-15 (BC)'", '0044-03-15 BC']], ['2024-01-01 12:00:00']],
  ['jsonb', ['{"a": {"a": 0.12345678901234567890}, "b": ":"}'], ['{"a": 1, "a": 2}', '[{"a": 1, "\\u0061": 2}]']],
  [
    'int[][]',
    [
      ['[[1, NULL]]', '{{1,NULL}}'],
      ['[]::INT[][]', '{}'],
    ],
    [sql('[[]]::INT[][]'), sql('[NULL]::INT[][]'), sql('[[1], [2, 3]]')],
  ],
  ['bit(3)', ['101'], ['1', '1010']],
];

const SERVERS = [
  { product: 'PostgreSQL', url: postgres, cases: POSTGRES_CASES, asText: (value: string) => `(${value})::text` },
  ...MYSQL_SERVERS.map(({ isMariaDb, ...server }) => ({
    ...server,
    cases: [...MYSQL_CASES, ...(isMariaDb ? ONLY_MARIADB : ONLY_MYSQL)],
    asText: (value: string) => `CAST(${value} AS CHAR)`,
  })),
].filter(({ url }) => url);

const literal = (value: Kept): string =>
  typeof value === 'string' ? value.split('\0').map(quoteText).join(' || chr(0) || ') : value[0];

describe.each(SERVERS)('$product, read back by its own driver', ({ product, url, cases, asText }) => {
  const db = useDatabase(url, url === postgres ? '' : 'CHARACTER SET utf8mb4');
  beforeAll(async () => void (await run(`ATTACH '${db.url}' AS ${product}`)));

  test.each(cases.map((each, index) => [each[0], each, `t${index}`] as const))(
    'a column of %s keeps a value or refuses it',
    async (declared, [, kept, refused, print = 'v'], table) => {
      await db.run(`CREATE TABLE ${table} (id int, v ${declared})`);
      const insert = (value: Kept, id: number) =>
        run(`INSERT INTO ${product}.${table} SELECT ${id}, ${literal(value)}`);
      const all = declared.includes('NOT NULL') ? kept : [...kept, sql('NULL')];
      for (const [id, value] of all.entries()) await insert(value, id);
      for (const value of refused) {
        await expect
          .soft(insert(value, 99), literal(value))
          .rejects.toMatchObject({ code: expect.stringMatching(/BAD_DATA|INVALID_QUERY/) });
      }
      const stored = await db.run(`SELECT ${asText(print)} FROM ${table} ORDER BY id`);
      expect(stored.flat()).toEqual(all.map((value) => (typeof value === 'string' ? value : value[1])));
    },
  );
});
