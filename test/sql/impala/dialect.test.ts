import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { Session } from '../../../coordinator/index.ts';
import { applyEdits } from '../../../coordinator/sql/edited-sql.ts';
import { isWord, tokenize } from '../../../coordinator/sql/lexer.ts';
import { ask, difference, openBareDuckDb } from '../../support/answers.ts';
import { withParameters } from '../../support/parameters.ts';
import { withTables, writeSampleTables } from '../../support/sample-tables.ts';
import { ensureTpch } from '../../tpc/data.ts';
import { overFiles } from '../../tpc/queries.ts';

// The views made here are in no catalog that other tests read.
process.env.SPRINGBOK_HOME = mkdtempSync(join(process.env.SPRINGBOK_HOME, 'impala-'));

const read = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8').trimEnd();

// A line is an expression, a tab, and its value in Impala or `error: text`.
const expressions = ['expressions.tsv', 'more-expressions.tsv'].flatMap((name) =>
  read(name)
    .split('\n')
    .map((line) => line.split('\t')),
);

// A block is a title, a query, `-- is` and a query that gives its rows in bare DuckDB. Most hold in both dialects.
const queries = read('queries.sql')
  .split('\n\n')
  .map((block) => {
    const [, title, sql, same] = /^-- (.*?)\n(.*)\n-- is\n(.*)$/s.exec(block);
    return { title, sql, same };
  });

const [folder, tpch, duckdb, embedded, cluster] = await Promise.all([
  writeSampleTables(),
  ensureTpch(0.01),
  openBareDuckDb(),
  Session.open({ threads: 1 }),
  Session.open({ daemons: 2, threads: 1 }),
]);
afterAll(async () => {
  await Promise.all([embedded.close(), cluster.close()]);
  duckdb.close();
  rmSync(folder, { recursive: true });
});

async function askIn(dialect: string, sql: string, session = embedded) {
  await ask(session, `SET dialect = ${dialect}`);
  return ask(session, withTables(sql, folder));
}

const valuesOf = async (...question: Parameters<typeof askIn>) =>
  (await askIn(...question)).rows[0].map((value) => value ?? 'NULL');

it.each(['JOIN', 'FULL JOIN', 'LEFT SEMI JOIN'])('%s with USING refuses a key that is NaN', async (join) => {
  const joined = (key: string) =>
    `WITH t AS (SELECT ${key} k FROM {products}) SELECT count(*) FROM t a ${join} (SELECT DISTINCT k FROM t) b USING (k)`;
  await expect(askIn('impala', joined('sqrt(parent)'), cluster)).rejects.toThrow('Write the condition with ON');
  const rows = await valuesOf('impala', 'SELECT count(*) FROM {products}');
  expect(await valuesOf('impala', joined('sqrt(product)'), cluster)).toEqual(rows);
});

it("a field's name does not pass for a part of its type", async () => {
  const nested = 'SELECT l.pos FROM (SELECT [struct_pack(a := struct_pack(b := 1, pos := 5))] l) t, t.l l';
  expect(await valuesOf('impala', nested)).toEqual(['0']);
  const [, type] = await valuesOf('impala', 'DESCRIBE SELECT struct_pack(`UNION(` := 1) s');
  expect(type).toBe('struct<`UNION(`:int>');
});

describe('expressions', () => {
  it.each(expressions)('%s is %s', async (expression, expected) => {
    const value = valuesOf('impala', `SELECT ${expression}`);
    if (expected.startsWith('error: ')) await expect(value).rejects.toThrow(expected.slice('error: '.length));
    else expect(await value).toEqual([expected]);
  });

  // A literal is folded before any daemon sees it, and a volatile operand takes another way through the rewrite.
  it.each(['product >= 0', 'random() < 2'])(
    'are the same on daemons when their first string depends on %s',
    async (condition) => {
      const varied = expressions.flatMap(([expression, expected]) => {
        const tokens = tokenize(expression, 'impala');
        const at = tokens.findIndex(({ text }) => text.startsWith("'"));
        const isFixed =
          isWord(tokens[at - 1], 'DATE') || isWord(tokens[at - 2], 'DATE_TRUNC') || tokens[at - 1]?.text === ',';
        if (at < 0 || isFixed || isWord(tokens[1], 'SELECT') || expected.startsWith('error: ')) return [];
        return [
          [
            applyEdits(expression, [{ ...tokens[at], replacement: `if(${condition}, ${tokens[at].text}, NULL)` }]),
            expected,
          ],
        ];
      });
      expect(varied.length).toBeGreaterThan(130);
      const { rows, profile } = await askIn('impala', `SELECT ${varied.map(([sql]) => sql)} FROM {products}`, cluster);
      expect(varied.map(([sql], index) => [sql, rows[9][index] ?? 'NULL'])).toEqual(varied);
      expect(profile.plan.join()).not.toContain('WHOLE QUERY');
    },
  );

  it('in the standard dialect keep the meaning that DuckDB has, beside spellings that it lacks', async () => {
    const own = String.raw`2 ^ 3, 1.00 / 3, concat('a', NULL), greatest(1, NULL), length('a\tb'), log(100), [10, 20][1], CAST('2.7' AS INT),
      dayofweek(DATE '2024-03-10'), datediff('day', DATE '2024-01-01', DATE '2024-01-03'), date_add(DATE '2024-01-01', INTERVAL 1 DAY),
      decode('a'::BLOB), trunc(1.5), substr('hello', 0, 2), split('a.b', '.'), [1.0, 0] <=> [1.0, 0], true || false, {'div': 1}.div,
      [length(x)::INT FOR x IN ['a']]`;
    const added =
      "nvl(NULL, 1), datediff('2024-01-03', '2024-01-01'), decode(2, 1, 'a', 'b'), year('2021-08-09'), CAST(['1'] AS ARRAY<INT>)";
    const [expected] = (await duckdb.ask(`SELECT ${own}`)).rows;
    expect(await valuesOf('standard', `SELECT ${own}, ${added}`)).toEqual([...expected, '1', '2', 'b', '2021', '[1]']);
  });

  it('may nest deeply', async () => {
    const nested = Array.from({ length: 30 }).reduce((inner) => `greatest(nullif(${inner}, -1), 0)`, 'product');
    expect(await valuesOf('impala', `SELECT max(${nested}) FROM {products}`)).toEqual(['9']);
  });
});

describe.each([
  { dialect: 'standard', session: embedded },

  { dialect: 'impala', session: cluster },
])('queries in the $dialect dialect', ({ dialect, session }) => {
  it.each(queries.filter(({ title }) => dialect === 'impala' || !title.startsWith('impala:')))(
    '$title',
    async ({ title, sql, same }) => {
      const [actual, expected] = [await askIn(dialect, sql, session), await duckdb.ask(withTables(same, folder))];
      expect(actual.rows.map(String).sort()).toEqual(expected.rows.map(String).sort());
      expect(actual.profile.plan.join().includes('cannot split')).toBe(title.includes('cannot split'));
    },
  );
});

describe.skipIf(!tpch)('TPC-H in the impala dialect', () => {
  it.each(tpch?.queries ?? [])("$name is DuckDB's answer to six places", async (query) => {
    const sql = overFiles(query.sql, tpch);
    const [actual, expected] = [await askIn('impala', sql), await duckdb.ask(sql)];
    const isNear = (value: string, row: number, column: number) =>
      expected.types[column] === 'DOUBLE' && Math.abs(Number(value) - Number(expected.rows[row]?.[column])) < 6e-7;
    const rows = actual.rows.map((values, row) =>
      values.map((value, column) => (value && isNear(value, row, column) ? expected.rows[row][column] : value)),
    );
    expect(difference({ ...expected, rows }, expected, { ordered: true })).toBeUndefined();
    expect(actual.profile.plan.join()).not.toContain('WHOLE QUERY');
  });
});

describe('what the user sees', () => {
  it('ordinary filters reach the scan as they do in the standard dialect', async () => {
    const sql = `EXPLAIN SELECT id FROM {sales} WHERE id BETWEEN 100 + 1 AND 2 * 900 AND note LIKE 'note%' AND amount > 1.5
      AND day >= DATE '2024-01-03' - INTERVAL 1 DAY AND day < '2024-03-01' AND product IN (1, 2) AND year(day) = 2024`;
    const plans = [(await askIn('standard', sql)).rows.join('\n'), (await askIn('impala', sql)).rows.join('\n')];
    const [standard, impala] = plans.map((plan) => plan.slice(plan.indexOf('SCAN')).split('\n').sort().join('\n'));
    expect(standard).toMatch(/pruned/);
    expect(impala).toBe(standard);
  });

  it.each(['standard', 'impala'])('columns are named as they are written, in the %s dialect', async (dialect) => {
    const names = ['nvl(note, NULL)', 'id DIV 2', '(SELECT max(product) FROM {products})', 'FLATTEN(tags)', 'id'];
    expect((await askIn(dialect, `SELECT ${names} FROM {sales} LIMIT 1`)).names).toEqual(
      names.map((name) => withTables(name, folder)),
    );
  });

  it.each([
    ['standard', 'SELECT `id` DIV 2, nvl(nots, 1) FROM {sales}', 'nots', 'Candidate bindings: "note"'],
    ['standard', 'SELECT FLATTEN(tags), nots FROM {sales}', 'nots', 'not found'],
    ['standard', 'SELECT from_unixtme(id) FROM {sales}', 'from_unixtme', 'Did you mean "from_unixtime"?'],
    ['standard', 'SELECT id DIV 2 FROM {sales} WHERE id id', 'id', 'syntax error at or near "id"'],
    ['standard', "SELECT * FROM read_exel('a.xlsx')", 'read_exel', 'Did you mean "read_excel"?'],
    ['standard', 'SELECT * form {sales}', "'", 'Did you mean FROM for "form"?'],
    [
      'standard',
      'SELECT * FROM {sales} JOIN {products} USING (id)',
      'id',
      'right side of the join, which has "product", "label"',
    ],
    ['standard', 'SELECT * FROM {sales} WHERE note = "first"', '"first"', 'Text goes in single quotes'],
    ['standard', 'SELECT abs(nvl(1, 2)', '(nvl', 'this bracket is never closed'],
    ['standard', 'SELECT nvl(1, 2) FROM nowhere', 'nowhere', 'There is no table named nowhere'],
    ['impala', 'SELECT "é",\n  1 + 1,\n  amount / amont FROM {sales}', 'amont', '"amount"'],
    [
      'impala',
      'SELECT id + 1, strleft(id, 2) FROM {sales}',
      'strleft',
      'strleft does not take (BIGINT, INTEGER). It takes (text, integer)',
    ],
    ['impala', 'SELECT id RLIKE 2 FROM {sales}', 'id RLIKE', 'The operands of id RLIKE 2'],
    ['impala', "SELECT 'it''s'", "'s'", String.raw`write \' for a quote`],
    ['impala', String.raw`SELECT 'a\'`, "'a", 'unterminated string'],
    ['impala', 'SELECT 1 FROM {sales} LATERAL VIEW explode(id) v', 'explode', 'LATERAL VIEW takes'],
  ])('%s: the error of %s points at %s', async (dialect, sql, place, words) => {
    const message: string = await askIn(dialect, sql).then(
      () => '',
      (error) => error.message,
    );
    expect(message).toContain(words);
    const [, line, caret] = /^(LINE \d+: .*)\n( *)\^/m.exec(message);
    expect(line.slice(caret.length).startsWith(place)).toBe(true);
    expect(withTables(sql, folder)).toContain(line.replace(/^LINE \d+: (\.\.\.)?|\.\.\.$/g, ''));
  });

  it('the caret allows for wide characters', async () => {
    await expect(askIn('standard', "SELECT '日本', nope")).rejects.toThrow(
      `nope\n${' '.repeat("LINE 1: SELECT '....', ".length)}^`,
    );
  });

  it('a view keeps its dialect, and a column may be qualified by its database', async () => {
    await askIn('impala', 'CREATE TEMPORARY VIEW bits AS SELECT 2 ^ 3 AS x, "a" AS y');
    await askIn('standard', 'CREATE TEMPORARY VIEW powers AS SELECT 2 ^ 3 AS x');
    for (const dialect of ['standard', 'impala']) {
      expect(await valuesOf(dialect, 'SELECT temp.bits.x, y, powers.x FROM temp.bits, powers')).toEqual([
        '1',
        'a',
        '8.0',
      ]);
    }
  });

  it.each(['standard', 'impala'])('a reserved word beside a dot is a name, in the %s dialect', async (dialect) => {
    await askIn(dialect, `CREATE VIEW default.\`order\` AS SELECT 7 AS \`from\``);
    const sql = 'SELECT order.from DIV 2, default.order.from FROM default.order';
    expect(await valuesOf(dialect, sql).finally(() => askIn(dialect, 'DROP VIEW default.`order`'))).toEqual(['3', '7']);
  });

  it('parameters stay values', async () => {
    await ask(embedded, 'SET dialect = impala');
    const awkward = `${String.raw`\'; "\%\t`}\x0001`;
    const bound = withParameters('SELECT concat(?, "?"), ?.a', [awkward, { a: 2 }], 'impala');
    expect((await ask(embedded, bound)).rows).toEqual([[`${awkward}?`, '2']]);
  });
});
