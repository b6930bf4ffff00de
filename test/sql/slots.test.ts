import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { Binder } from '../../coordinator/sql/binder.ts';
import { openBareDuckDb } from '../support/answers.ts';
import { withParameters } from '../support/parameters.ts';

const folder = mkdtempSync(join(tmpdir(), 'slots-'));
const db = await connect({ threads: 1, workingDirectory: folder });
afterAll(() => db.close().then(() => rmSync(folder, { recursive: true })));
await db.rows(`COPY (SELECT range AS id, CAST(range % 7 AS INT) AS i, CAST(range % 5 AS TINYINT) AS t, range / 4 AS f,
  CAST(range / 4 AS DECIMAL(9,2)) AS m, nullif(CAST(range % 9 AS VARCHAR), '8') AS s, DATE '2024-02-25' + i AS d,
  CAST(d AS VARCHAR) AS day, d + INTERVAL 1 HOUR AS moment, range % 3 AS user, range % 2 AS p FROM range(60))
  TO 'rows' (PARTITION_BY p)`);

async function plansMadeBy(run) {
  const optimize = vi.spyOn(Binder.prototype, 'optimize');
  await run();
  const count = optimize.mock.calls.length;
  optimize.mockRestore();
  return count;
}

test('a lookup is planned once for all values, and still prunes by them', async () => {
  const sql = "SELECT id, user FROM 'rows' WHERE id BETWEEN ? AND ? AND s IN (?, ?) AND d >= ? AND p = ?";
  const plans = await plansMadeBy(async () => {
    for (const id of [10, 21, 30, 43]) {
      const rows = await db.rows(sql, [id, id + 1, String(id % 9), "it's", '2024-02-25', BigInt(id % 2)]);
      expect(rows).toEqual([{ id: BigInt(id), user: BigInt(id % 3) }]);
      expect(db.profile.daemons[0].rowsScanned).toBe(30);
    }
  });
  expect(plans).toBe(1);
});

test('constants that change from query to query share a plan, also in a join', async () => {
  const sqlOf = (id: number) => `WITH r AS (FROM 'rows') SELECT a.id, count(*) AS n FROM r a JOIN 'rows' b USING (i)
    WHERE a.id = ${id} AND a.m >= ${id >> 2}.0 AND a.f < ${id} AND b.moment >= DATE '2024-02-2${id % 5}' AND b.t <> 9 GROUP BY ALL`;
  const plans = await plansMadeBy(async () => {
    for (const id of [12, 13, 19, 27, 38])
      expect(await db.rows(sqlOf(id))).toEqual([{ id: BigInt(id), n: id % 7 < 4 ? 9n : 8n }]);
  });
  expect(plans).toBe(3);
});

test("a changing constant stays in a column's name", async () => {
  for (const id of [1, 2, 3]) {
    const [row] = await db.rows(`SELECT (SELECT max(id) FROM 'rows' WHERE id < ${id})`);
    expect(Object.entries(row)).toEqual([[expect.stringContaining(`id < ${id}`), BigInt(id - 1)]]);
  }
});

test('a changing constant gives what DuckDB gives for it', async () => {
  const duckdb = await openBareDuckDb();
  const constants = [
    ['0', '3', '-2', '7', '007', '2147483648', '-2147483648', '-0'],
    ['1.25', '0.5', '3.75', '-0.25', '2.250', '14.75', '-0.0'],
    ["'3'", "'03'", "''", "'it''s'", "'1.5'"],
    [
      "'2024-02-27'",
      "DATE '2024-02-29'",
      "'2024-02-30'",
      "'2024-02-27 01:00:00'",
      "TIMESTAMP '2024-02-28 01:00:00'",
      "TIMESTAMP '2024-02-28'",
    ],
  ];
  const column = fc.constantFrom('id', 'i', 't', 'f', 'm', 's', 'd', 'day', 'moment');
  const form = fc.constantFrom(
    '# = ?',
    '? < #',
    '# >= ?',
    '# IN (?, ?)',
    '# NOT IN (?, ?)',
    '# BETWEEN ? AND ?',
    '# - ? > 1',
  );
  const runs = fc
    .constantFrom(...constants)
    .chain((kind) => fc.array(fc.constantFrom(...kind), { minLength: 6, maxLength: 6 }));
  const check = fc.asyncProperty(column, form, runs, async (name, text, values) => {
    for (const _ of 'abc') {
      const where = text.replace('#', name).replaceAll('?', () => values.pop());
      const sql = `SELECT CAST(list(id ORDER BY id) AS VARCHAR) AS ids FROM '${folder}/rows/*/*' WHERE ${where}`;
      const ours = await db.rows(sql).catch(() => undefined);
      // Springbok also takes some of what DuckDB refuses.
      const expected = await duckdb.ask(sql).catch(() => undefined);
      const fixed = await db
        .rows(sql.replace('SELECT', `SELECT /* ${values.length} ${where} */`))
        .catch(() => undefined);
      expect(ours, sql).toEqual(fixed);
      if (ours && expected) expect(ours[0].ids, sql).toBe(expected.rows[0][0]);
    }
  });
  await fc
    .assert(check, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_CASES ?? 100) })
    .finally(duckdb.close);
});

test('a parameter gives what the same constant does, wherever it stands', async () => {
  const value = fc.oneof(
    fc.integer({ min: -2, max: 9 }),
    fc.constantFrom(300, -(2 ** 31), 2 ** 31, 2 ** 53 - 1, 2n ** 70n, 1.25, null, true, '', '3', '03', '1.5', "'"),
    fc.constantFrom('2024-02-27', '2024-02-29', '2024-02-30', '2024-2-27', '2024-02-27 01:00:00', 'springbok slot 0'),
  );
  const column = fc.constantFrom('id', 'i', 't', 'f', 'm', 's', 'd', 'day', 'moment', 'p');
  const forms = ['# = ?', '? < #', '# <> ?', '# >= ?', '# IN (?, ?)', '# NOT IN (?, ?)', '# BETWEEN ? AND ?', '? = ?'];
  const odd = ['# + ? > 3', 'TRY(# = ?)', 'coalesce(#, ?) = ?', '# IS DISTINCT FROM ?', 'NOT # = ?', 'typeof(?) = s'];
  const condition = fc.tuple(column, fc.constantFrom(...forms, ...forms, ...odd, '# LIKE ?', '# < 3', '? IS NULL'));
  const where = fc
    .tuple(fc.array(condition, { minLength: 1, maxLength: 3 }), fc.constantFrom(' AND ', ' OR '))
    .map(([all, joint]) => all.map(([name, form]) => form.replace('#', name)).join(joint));
  const outcome = (...query) => db.rows(...query).catch(({ code }) => code);
  const check = fc.asyncProperty(where, fc.array(value, { minLength: 6, maxLength: 6 }), async (text, values) => {
    const sql = `SELECT list(id ORDER BY id) AS ids FROM 'rows' WHERE ${text}`;
    const given = values.slice(0, sql.split('?').length - 1);
    expect(await outcome(sql, given)).toEqual(await outcome(withParameters(sql, given)));
  });
  await fc.assert(check, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_CASES ?? 250) });
});

test.each([
  'CREATE TABLE made STORED AS PARQUET AS\n  SELECT id, nmae FROM range(3) r(id)',
  'CREATE VIEW made AS SELECT nmae FROM range(3)',
  "EXPLAIN COPY (SELECT nmae FROM range(3)) TO 'out.csv'",
  "WITH w AS (SELECT 1) INSERT INTO target VALUES (1, 'x'), ('2', 2.5), (nmae, 3)",
  '/* first */ SELECT nmae',
])('an error in the query of %j points into the statement', async (sql) => {
  await db.rows('CREATE TEMPORARY TABLE IF NOT EXISTS target (a INT, b STRING)');
  const { message } = await db.rows(sql).catch((error) => error);
  const [line, caret] = message.split('\n').slice(-2);
  expect(line.slice(caret.length - 1)).toMatch(/^nmae/);
  expect(sql.split('\n').at(-1)).toContain(line.replace(/^LINE \d: (\.\.\.)?/, ''));
});

test.each(['nope', "'nope.csv'", "read_text('nope.txt')"])('an error about %s quotes the value', async (table) => {
  const { message } = await db.rows(`SELECT a FROM ${table} WHERE a = ?`, [17]).catch((e) => e);
  expect(message).toContain('17');
  expect(message).not.toContain('CAST');
});

test('EXPLAIN ANALYZE DESCRIBE reads no rows', async () => {
  await db.rows('SET dialect = impala');
  const plan = await db.rows('EXPLAIN ANALYZE DESCRIBE dfs.`rows`').finally(() => db.rows('SET dialect = standard'));
  expect(JSON.stringify(plan)).not.toContain('SCAN');
});
