import { describe, expect, it } from 'vitest';
import { useDatabase } from '../sql/test-database.ts';
import {
  comparableCase as of,
  opaqueCase as opaque,
  TRICKY_TEXTS,
  type TypeCase,
  typeChecks,
} from '../sql/type-checks.ts';
import { MYSQL_SERVERS } from './servers.ts';

const LONG = 'x'.repeat(3000);
const CASES: TypeCase[] = [
  of('boolean', 'TINYINT', '0', '1', '2', '-128'),
  of('mediumint unsigned', 'UINTEGER', '0', '16777215'),
  of('int(5) unsigned zerofill', 'UINTEGER', '1', '4294967295'),
  of('bigint', 'BIGINT', '-9223372036854775808', '9007199254740992', '9007199254740993', '9223372036854775807'),
  of('bigint unsigned', 'UBIGINT', '0', '9223372036854775808', '18446744073709551614', '18446744073709551615'),
  of('decimal(32,2)', 'DECIMAL(32,2)', `-${'9'.repeat(30)}.99`, `-${'9'.repeat(30)}.98`, '0.00', '0.01', '1.50'),
  of('decimal(5,2) zerofill', 'DECIMAL(5,2)', '0.00', '1.50'),
  of('decimal(65,30)', 'DECIMAL(38,2)', '1.25', '-3.00'),
  of('decimal(50,0)', 'DECIMAL(38,0)', '1000', '-3'),
  opaque('decimal(65,0)', 'BIGNUM', '1234567890'.repeat(6), '-1', '0'),
  of('float', 'FLOAT', '0.1', '16777216.0', '1.2345678', '-3e+38'),
  of('float(7,2)', 'FLOAT', '0.1', '1.1'),
  of('double', 'DOUBLE', '0.1', '0.30000000000000004', '0.0', '-1.7976931348623157e+308'),
  of('double(7,2)', 'DOUBLE', '0.1', '1.1'),
  of('bit(1)', 'BOOLEAN', ['1', 'true'], ['0', 'false']),
  of('bit(64)', 'UBIGINT', ['5', '5'], ['18446744073709551615', '18446744073709551615']),
  of('year', 'SMALLINT', '2024', '1901', ['0', '0']),
  of('varchar(9)', 'VARCHAR', ...TRICKY_TEXTS, 'a\0', '\ufeffx'),
  of('varchar(9) COLLATE utf8mb4_bin', 'VARCHAR', ...TRICKY_TEXTS),
  of('varchar(9) COLLATE utf8mb4_unicode_ci', 'VARCHAR', ...TRICKY_TEXTS),
  of('varchar(9) CHARACTER SET latin1', 'VARCHAR', 'a', 'A', 'ä', '€', 'ÿ', '?'),
  of('varchar(9) CHARACTER SET utf8mb3', 'VARCHAR', 'a', 'A', 'ä', '?'),
  of('varchar(9) CHARACTER SET utf16', 'VARCHAR', 'a', 'ｚ', '😀'),
  of('varchar(9) CHARACTER SET sjis', 'VARCHAR', 'a', 'A', 'あ'),
  of('char(3)', 'VARCHAR', 'a', ["'b  '", 'b'], ' a', 'a\t', ''),
  { ...of('text', 'VARCHAR', `${LONG}b`, `${LONG}a`, 'a'), isLong: true },
  of("enum('z','a','2','1')", 'VARCHAR', 'z', 'a', '1', '2'),
  of("set('z','a')", 'VARCHAR', 'z,a', 'a', ''),
  of('varbinary(9)', 'BLOB', ["x'00ff5c27'", '\\x00\\xFF\\x5C\\x27'], 'a', 'a ', ["x'6100'", 'a\\x00'], ''),
  of('binary(2)', 'BLOB', ["'a'", 'a\\x00'], 'ab'),
  of('date', 'DATE', '2024-03-01', '2024-02-29', '0001-01-01', '9999-12-31', ["'0000-00-00'", '-infinity']),
  of('datetime', 'TIMESTAMP', '2024-03-01 12:30:00', '2024-03-01 00:00:00', ["'0000-00-00'", '-infinity']),
  of('datetime(6)', 'TIMESTAMP', '2024-03-01 12:30:00.000001', '9999-12-31 23:59:59.999999'),
  of(
    'timestamp(3) NULL',
    'TIMESTAMP WITH TIME ZONE',
    ["'2024-03-01 12:30:00'", '2024-03-01 18:00:00+05:30'],
    ["'2024-03-01 12:30:00.05'", '2024-03-01 18:00:00.05+05:30'],
    ['0', '-infinity'],
  ),
  opaque('time(6)', 'INTERVAL', '12:30:00', '838:59:59', '-838:59:58.000001', '-00:00:00.5'),
  opaque('point', 'VARCHAR', ['POINT(1, 2.5)', 'POINT(1 2.5)']),
];
const MYSQL_CASES = [opaque('json', 'JSON', '{"n": 9007199254740993}', 'null')];
const MARIADB_CASES = [
  { ...of('json', 'VARCHAR', '{"n": 9007199254740993}', 'null'), isLong: true },
  of('uuid', 'UUID', 'f0eebc99-9c0b-1ef8-bb6d-000000000001', '00eebc99-9c0b-1ef8-bb6d-6bb9bd380a11'),
  of('inet6', 'VARCHAR', '::1', '2001:db8::1'),
];

describe.each(MYSQL_SERVERS)('$product types', ({ url, isMariaDb }) => {
  const db = useDatabase(url, 'CHARACTER SET utf8mb4');
  typeChecks(db, [...CASES, ...(isMariaDb ? MARIADB_CASES : MYSQL_CASES)]);

  it.each(['2024-00-10', '2024-03-00', '2023-02-29', '2024-04-31'])('names the column that holds %s', async (date) => {
    await db.run(`DROP TABLE IF EXISTS odd; CREATE TABLE odd (id int, v date); INSERT INTO odd VALUES (1, '${date}')`);
    await expect(db.column('odd')).rejects.toThrow(`Column 'v' of db.${db.name}.odd holds ${date}, which does not fit`);
  });

  it('does not take a zero date for NULL', async () => {
    await db.run(`CREATE TABLE zero (v date NOT NULL); INSERT INTO zero VALUES ('0000-00-00')`);
    const table = await db.table('zero');
    const matching = (kind: 'isNull' | 'isNotNull') =>
      db.harness.scanRows(table, { filters: [{ kind, column: ['v'] }] });
    expect([await matching('isNull'), await matching('isNotNull')]).toEqual([[], [{ v: '-infinity' }]]);
  });
});
