import { afterAll, describe, expect, it } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import type { Parameter } from '../../coordinator/sql/parameters/constants.ts';

const db = await connect({ threads: 1 });
afterAll(() => db.close());

const BIG = 9007199254740993n;

describe.each(['standard', 'impala'])('in the %s dialect', (dialect) => {
  const echo = async (value) => {
    await db.rows(`SET dialect = ${dialect}`);
    return (await db.rows('SELECT ? AS value', [value]))[0].value;
  };

  // biome-ignore format: one case to a line
  it.each<[string, Parameter, unknown]>([
    ['an integer beside a decimal', [10, '19.99', null], ['10.00', '19.99', null]],
    ['a long integer beside a fraction', [BIG, 0.5], [`${BIG}.0`, '0.5']],
    ['a long integer as text', [1, `${BIG}`], [1n, BIG]],
    ['a long decimal beside a fraction', [-1.5e-7, '0.12345678901234567891'], ['-0.00000015000000000000', '0.12345678901234567891']],
    ['numbers that DOUBLE holds', [1, 0.1 + 0.2, 1e300, Number.NaN, '19.990'], [1, 0.1 + 0.2, 1e300, Number.NaN, 19.99]],
    ['an integer beyond 128 bits', [1, 2n ** 130n], ['1', `${2n ** 130n}`]],
    ['lists in a list', [[10], [], null, ['19.99']], [['10.00'], [], null, ['19.99']]],
    ['fields in any order and case', [{ a: 10, b: 'x' }, { b: '007', A: '19.99' }], [{ a: '10.00', b: 'x' }, { a: '19.99', b: '007' }]],
    ['lists in structs in a list', [{ a: [BIG] }, { a: [0.5] }], [{ a: [`${BIG}.0`] }, { a: ['0.5'] }]],
    ['fields that share no type', { a: 10, b: '19.99' }, { a: 10, b: '19.99' }],
    ['the keys and values of a map', new Map<Parameter, Parameter>([[1, BIG], ['1.5', 0.5]]), new Map([['1.0', `${BIG}.0`], ['1.5', '0.5']])],
  ])('a parameter keeps %s', async (_, value, expected) => {
    expect(await echo(value)).toEqual(expected);
  });

  it.each<[string, Parameter]>([
    ['a code beside a number', [1, '007']],
    ['a truth value beside a number', [true, 2]],
    ['a long integer beside a huge number', [BIG, 1e300]],
    ['a long integer beside NaN', [BIG, Number.NaN]],
    ['text beside a list', [[1], '[1.5]']],
    ['text beside a Date', [new Date(0), '2024-01-01 00:00:00.123456789']],
  ])('a parameter is refused with %s', async (_, value) => {
    await expect(echo(value)).rejects.toMatchObject({ code: 'INVALID_QUERY', message: expect.stringContaining('$1') });
  });

  it('a decimal that comes as text is not rounded to the type of the number beside it', async () => {
    await db.rows(`SET dialect = ${dialect}`);
    const sql = `SELECT n = $1 AS a, n > $1 AS b, n IN ($1, '7') AS c, n NOT BETWEEN 0 AND $1 AS d, price >= $2 AS e, s = $1 AS f,
      CAST(n * $1 AS DOUBLE) AS g FROM (SELECT 20 AS n, 1.00 AS price, '19.990' AS s) t`;
    expect(await db.rows(sql, ['19.99', '1.004'])).toEqual([
      { a: false, b: true, c: false, d: true, e: false, f: false, g: 399.8 },
    ]);
  });

  // biome-ignore format: one case to a line
  it.each([
    'SELECT [$1, $2] AS l',
    'SELECT [least($1, $2), greatest($1, $2)] AS l',
    'SELECT [coalesce($1, $2), coalesce(($2), $1)] AS l',
    'SELECT list(CASE WHEN range = 0 THEN $1 ELSE $2 END ORDER BY range) AS l FROM range(2)',
    'SELECT list(if(range = 0, $1, $2) ORDER BY range) AS l FROM range(2)',
    'SELECT list(b ORDER BY a) AS l FROM (VALUES (1, $1), (2, $2)) t(a, b)',
    'SELECT list(b ORDER BY a) AS l FROM (SELECT 1 AS a, $1 AS b UNION ALL (SELECT 2, $2)) t',
  ])('separate parameters do not round each other in %s', async (sql) => {
    await db.rows(`SET dialect = ${dialect}`);
    const listOf = async (...values) => (await db.rows(sql, values))[0].l as unknown[];
    expect((await listOf(10, '19.99')).map(Number)).toEqual([10, 19.99]);
    expect(await listOf(0.5, BIG)).toEqual(['0.5', `${BIG}.0`]);
    expect(await listOf(0.5, 7n)).toEqual([0.5, 7]);
    await expect(listOf(1e300, BIG)).rejects.toThrow('no one type holds');
  });

  it('a long key leaves the type of a fraction that it does not meet', async () => {
    await db.rows(`SET dialect = ${dialect}`);
    const sql = 'SELECT $1 AS a, $2 AS b, if($1 = 1, 0, $2) AS c, CASE $1 WHEN $1 THEN $2 END AS d';
    expect(await db.rows(sql, [BIG, 0.5])).toEqual([{ a: BIG, b: 0.5, c: 0.5, d: 0.5 }]);
  });

  it.each(['19.99', '+19.990', '1.999e1'])('%s is not rounded to a column in any place', async (text) => {
    await db.rows(`SET dialect = ${dialect}`);
    const sql = `SELECT 'é' AS é, CAST(coalesce(nothing, $1) AS DOUBLE) AS a, $1 IN (SELECT 20) AS b, list_contains([n], $1) AS c,
      CASE n WHEN $1 THEN 1 END AS d, CAST($1 AS DECIMAL(3,1)) AS e, list_filter([n], lambda x: x = $1) AS f
      FROM (SELECT 20 AS n, CAST(NULL AS INT) AS nothing) t GROUP BY n, coalesce(nothing, $1)`;
    expect(await db.rows(sql, [text])).toEqual([{ é: 'é', a: 19.99, b: false, c: false, d: null, e: '20.0', f: [] }]);
    await expect(db.rows('SELECT lag(range, 1, ?) OVER () FROM range(2)', [text])).rejects.toThrow('would be rounded');
  });

  it('the rows of an INSERT do not round each other', async () => {
    await db.rows(`SET dialect = ${dialect}`);
    await db.rows(`CREATE TEMPORARY TABLE ${dialect} (a DECIMAL(20,2), b DECIMAL(20,2))`);
    await db.rows(`INSERT INTO ${dialect} VALUES (?, ?), (?, ?)`, [-10, BIG, '19.99', 0.5]);
    expect(await db.rows(`SELECT * FROM ${dialect} ORDER BY a`)).toEqual([
      { a: '-10.00', b: `${BIG}.00` },
      { a: '19.99', b: '0.50' },
    ]);
  });
});
