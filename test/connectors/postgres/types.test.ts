import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../../coordinator/library.ts';
import { requireService } from '../../services/index.ts';
import { compare } from '../sql/scan-checks.ts';
import { useDatabase } from '../sql/test-database.ts';
import {
  comparableCase as of,
  opaqueCase as opaque,
  TRICKY_TEXTS,
  type TypeCase,
  typeChecks,
} from '../sql/type-checks.ts';

const env = await requireService('postgres');

const WIDE = `${'1234567890'.repeat(4)}.5`;

const CASES: TypeCase[] = [
  of('boolean', 'BOOLEAN', 'true', 'false'),
  of('smallint', 'SMALLINT', '-32768', '0', '1', '32767'),
  of('bigint', 'BIGINT', '-9223372036854775808', '9007199254740992', '9007199254740993', '9223372036854775807'),
  of('numeric(38,2)', 'DECIMAL(38,2)', `-${'9'.repeat(30)}.99`, '0.00', '0.01', '1.50'),
  of('numeric', 'DECIMAL(38,3)', ['1.5', '1.500'], '-0.005', [
    '12345678901234567890123',
    '12345678901234567890123.000',
  ]),
  of('numeric(60,30)', 'DECIMAL(38,2)', '1.25', '-3.00'),
  opaque('numeric(78,0)', 'BIGNUM', '9'.repeat(78), `-${'9'.repeat(40)}`, '10', '9', '0'),
  of('money', 'DECIMAL(19,2)', '-92233720368547758.08', '1234.50'),
  of('real', 'FLOAT', '0.1', '3.4028235e+38', '-inf', 'nan', '1e-45'),
  of('double precision', 'DOUBLE', '0.30000000000000004', '-0.0', '5e-324', 'inf', 'nan'),
  of('text', 'VARCHAR', ...TRICKY_TEXTS, '\ufeffx', 'a\\b'),
  of('varchar(9) COLLATE "en-x-icu"', 'VARCHAR', ...TRICKY_TEXTS),
  of('text COLLATE ignoring_case', 'VARCHAR', ...TRICKY_TEXTS),
  of('citext', 'VARCHAR', ...TRICKY_TEXTS),
  of('char(3)', 'VARCHAR', 'a', ["'b  '", 'b'], ' a', 'a\t', '', 'abc'),
  of('name', 'VARCHAR', 'a', 'A'),
  of('"Mood"', 'VARCHAR', 'sad', 'ok', 'a', 'Happy'),
  of('feeling', 'VARCHAR', 'sad', 'a'),
  of('small_price', 'DECIMAL(6,2)', '1.50', '9999.99'),
  of(
    'date',
    'DATE',
    '2024-03-01',
    '1500-01-01',
    ["'0044-03-15 BC'", '0044-03-15 (BC)'],
    '12000-01-01',
    'infinity',
    '-infinity',
  ),
  of(
    'timestamp',
    'TIMESTAMP',
    '2024-03-01 12:30:00.000001',
    ["'0044-03-15 10:00 BC'", '0044-03-15 (BC) 10:00:00'],
    'infinity',
  ),
  of('timestamptz', 'TIMESTAMP WITH TIME ZONE', ["'2024-03-01 04:30-08'", '2024-03-01 18:00:00+05:30'], '-infinity'),
  of('time', 'TIME', '00:00:00', '12:30:00.000001', '24:00:00'),
  opaque('timetz', 'TIME WITH TIME ZONE', '12:30:00+05:30'),
  opaque(
    'interval',
    'INTERVAL',
    '-1 year -2 months 3 days -04:05:06.000001',
    '-1 day 100:00:00',
    '1 month',
    '00:00:00',
  ),
  of(
    'uuid',
    'UUID',
    '00000000-0000-0000-0000-000000000001',
    'f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
    '70eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
  ),
  of('bytea', 'BLOB', ["'\\x00ff5c27'", '\\x00\\xFF\\x5C\\x27'], 'abc', ''),
  opaque('json', 'JSON', '{"n": 9007199254740993,  "n": 1.10}', 'null'),
  opaque('jsonb', 'JSON', '{"a": [1.10, "ä"]}'),
  opaque('bit varying', 'VARCHAR', '0010', ''),
  opaque('inet', 'VARCHAR', '10.0.0.1', '10.0.0.0/8'),
  opaque('pair', 'VARCHAR', '(1,a)', '(,)'),
  opaque(
    'bigint[]',
    'BIGINT[]',
    ["'{9007199254740993,NULL}'", '[9007199254740993, NULL]'],
    ["'{}'", '[]'],
    ["'[0:1]={1,2}'", '[1, 2]'],
  ),
  opaque('int[][]', 'INTEGER[][]', ["'{{1,2},{3,NULL}}'", '[[1, 2], [3, NULL]]'], ["'{}'", '[]']),
  opaque('text[]', 'VARCHAR[]', [`ARRAY['a,b', 'NULL', NULL, '', '"{']`, `['a,b', 'NULL', NULL, '', '"{']`]),
  opaque('char(3)[]', 'VARCHAR[]', ["'{a}'", '[a]']),
  opaque('small_price[]', 'DECIMAL(6,2)[]', ["'{1.5}'", '[1.50]']),
  opaque('money[]', 'DECIMAL(19,2)[]', ["'{1000.5}'", '[1000.50]']),
  opaque('date[]', 'DATE[]', [`'{"0044-03-15 BC"}'`, "['0044-03-15 (BC)']"]),
  opaque('bytea[]', 'BLOB[]', ["ARRAY['ab'::bytea]", '[ab]']),
  opaque('"Mood"[]', 'VARCHAR[]', ["'{ok,sad}'", '[ok, sad]']),
];

describe.skipIf(!env)('PostgreSQL types', () => {
  const db = useDatabase(env?.TEST_POSTGRES_URL);
  beforeAll(async () => {
    await db.run(`CREATE EXTENSION citext;
      CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
      CREATE TYPE "Mood" AS ENUM ('sad', 'ok', 'a', 'Happy'); CREATE DOMAIN feeling AS "Mood";
      CREATE DOMAIN price AS numeric(6,2); CREATE DOMAIN small_price AS price; CREATE TYPE pair AS (n int, s text)`);
    // Defaults that would spoil values, and one that makes even small tables use their indexes.
    const formats = ["DateStyle = 'SQL, DMY'", "TimeZone = 'America/St_Johns'", 'IntervalStyle = iso_8601'];
    for (const setting of [
      ...formats,
      'extra_float_digits = -3',
      'bytea_output = escape',
      'enable_seqscan = off',
      'jit = off',
    ]) {
      await db.run(`ALTER DATABASE ${db.name} SET ${setting}`);
    }
  });
  typeChecks(db, CASES);

  it.each([
    ['numeric(5,2)', 'NaN'],
    ['numeric', 'NaN'],
    ['numeric', '-Infinity'],
    ['numeric(50,1)', WIDE],
    ['numeric[]', `{1,${WIDE}}`],
    ['int[]', '{{1},{2}}'],
    ['int[][]', '{1}'],
    ['timestamp', '294276-01-01 00:00:00'],
  ])('names the column when a %s holds %s', async (declared, value) => {
    await db.run(
      `DROP TABLE IF EXISTS odd; CREATE TABLE odd AS SELECT 1 id; ALTER TABLE odd ADD v ${declared} DEFAULT '${value}'`,
    );
    await expect(db.column('odd')).rejects.toThrow(`Column 'v' of db.public.odd holds ${value}, which does not fit`);
  });

  it('loses no row to an offset that the kernel prints without its seconds', async () => {
    await db.run(`CREATE TABLE old AS SELECT 1 id, timestamptz '1900-01-01 00:00+00' v`);
    const { type = '', texts } = await db.column('old');
    expect(texts).toEqual(['1900-01-01 05:21:10+05:21']);
    const filters = [compare('v', '=', String(texts[0]), type)];
    expect(await db.harness.scanRows(await db.table('old'), { filters })).toHaveLength(1);
  });

  it('orders wide numbers as numbers, and gives text only when asked', async () => {
    await db.run(`CREATE TABLE wide AS SELECT row_number() OVER () id, v, round(v) AS whole, ARRAY[least(v, 11)] AS list
      FROM unnest(ARRAY[10, 9, -2, 100, ${WIDE}, -1e50]) v`);
    const engine = await connect({
      memory: '512MB',
      daemons: 2,
      sources: { db: db.url, text: `${db.url}?wide_decimals=text` },
    });
    onTestFinished(() => engine.close());
    for (const query of [
      'SELECT id FROM %wide ORDER BY whole',
      'SELECT id FROM %wide WHERE whole > 9 ORDER BY whole DESC LIMIT 2',
      'SELECT id FROM %wide WHERE whole < 10 ORDER BY id',
      'SELECT max(whole)::text, min(whole)::text AS least, sum(whole)::text AS total FROM %wide',
      'SELECT id FROM %wide WHERE v BETWEEN 9 AND 100 ORDER BY v',
    ]) {
      const rows = await engine.rows(query.replace('%', 'db.'));
      expect(
        rows.map((row) => String(Object.values(row))),
        query,
      ).toEqual((await db.run(query.replace('%', ''))).map(String));
    }
    await expect(engine.rows('SELECT max(v) FROM db.wide')).rejects.toThrow('wide_decimals=text');
    expect(await engine.rows('SELECT v FROM text.wide WHERE id = 5')).toEqual([{ v: WIDE }]);
  });

  it('reads a negative scale, and one above the precision', async () => {
    await db.run('CREATE TABLE scales AS SELECT 1 id, 12000::numeric(2,-3) v, 0.00012::numeric(2,5) w');
    expect(await db.column('scales')).toEqual({ type: 'DECIMAL(5,0)', texts: ['12000'] });
    expect(await db.column('scales', 'w')).toEqual({ type: 'DECIMAL(5,5)', texts: ['.00012'] });
  });

  it('never rounds a numeric that a sample of a large table missed', async () => {
    await db.run(`CREATE TABLE late AS SELECT id, 1.5 AS v FROM generate_series(1, 12000) id; ANALYZE late`);
    expect((await db.column('late')).type).toBe('DECIMAL(38,10)');
    await db.run('INSERT INTO late VALUES (0, 0.123456789012)');
    await expect(db.column('late')).rejects.toThrow(/'v' of db.public.late holds 0.123456789012.*measure_decimals=all/);
    const measured = await db.column('late', 'v', `${db.url}?measure_decimals=all`);
    expect([measured.type, measured.texts[0]]).toEqual(['DECIMAL(38,12)', '0.123456789012']);
  });
});

describe.skipIf(!env)('PostgreSQL in another encoding', () => {
  const db = useDatabase(env?.TEST_POSTGRES_URL, "ENCODING 'WIN1252' TEMPLATE template0");
  typeChecks(db, [of('text', 'VARCHAR', 'a', 'A', '€', 'ÿ')]);
});
