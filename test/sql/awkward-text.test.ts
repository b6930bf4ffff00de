import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { afterAll, expect, it } from 'vitest';
import { connect, splitStatements } from '../../coordinator/index.ts';
import { withTables, writeSampleTables } from '../support/sample-tables.ts';

const folder = await writeSampleTables();
const db = await connect({ daemons: 2 });
afterAll(async () => {
  await db.close();
  rmSync(folder, { recursive: true });
});

const firstValue = async (sql: string, parameters?: object) =>
  Object.values((await db.rows(withTables(sql, folder), parameters))[0])[0];
const times = (count: number, text: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => text(index));

it.each([
  ['a comment that ends in a bare carriage return', 'SELECT count(*) FROM {products} -- note\r WHERE product < 2'],
  ['no-break and wide spaces', 'SELECT\u00a0count(*)\u3000FROM\u200b {products} WHERE product < 2'],
  [
    'nested comments and quotes',
    "SELECT /* a /* ' */ ; */ count(*) AS `é;'` FROM {products} WHERE product < length($x$';$x$)",
  ],
  [
    '990 nested subqueries',
    `SELECT count(*) FROM ${'(FROM '.repeat(990)}{products}${')'.repeat(990)} WHERE product < 2`,
  ],
  ['a sum of 400 terms', `SELECT count(*) FROM {products} WHERE ${times(400, () => 'product').join(' + ')} < 800`],
  ['70 distinct counts', `SELECT ${times(70, (i) => `count(DISTINCT product % ${i + 2})`)} FROM {products}`],
  [
    'a chain of 30 CTEs that each read the last twice',
    `WITH c0 AS (SELECT product AS n FROM {products} WHERE product < 2),
     ${times(30, (i) => `c${i + 1} AS MATERIALIZED (SELECT a.n FROM c${i} a JOIN c${i} b USING (n))`)} SELECT count(*) FROM c30`,
  ],
])('reads %s', async (_, sql) => {
  expect(await firstValue(sql)).toBe(2n);
});

it('matches named parameters in any letter case, and only outside strings', async () => {
  expect(await firstValue("SELECT '$Limit?' || count(*) FROM {products} WHERE product < $Limit", { limit: 3 })).toBe(
    '$Limit?3',
  );
});

it('splits a script only at semicolons of its own', () => {
  expect(splitStatements("SELECT ';' -- ;\n;; SELECT \";\" /* ; */; SELECT e'\\';")).toEqual({
    complete: ["SELECT ';'", 'SELECT ";"'],
    rest: "SELECT e'\\';",
  });
});

it("answers a short query beside long ones in a program that has libuv's default four threads", async () => {
  const program = `import { connect } from '${new URL('../../coordinator/library.ts', import.meta.url)}';
    const db = await connect({ threads: 1 });
    const endless = [1, 2, 3, 4].map(() => db.rows('SELECT max(hash(i)) FROM range(1e15::BIGINT) t(i)').catch((error) => error.code));
    await new Promise((resolve) => setTimeout(resolve, 300));
    console.log(await db.rows("WITH t AS MATERIALIZED (FROM '${folder}/products') SELECT count(*)::INT AS n FROM t a, t b"));
    await db.close();
    console.log(await Promise.all(endless));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import=tsx', '--input-type=module', '-e', program],
    {
      env: { ...process.env, UV_THREADPOOL_SIZE: '4' },
    },
  );
  expect(stdout).toBe("[ { n: 100 } ]\n[ 'CANCELLED', 'CANCELLED', 'CANCELLED', 'CANCELLED' ]\n");
});

it('explains an INSERT that starts with WITH', async () => {
  const [lead, query] = [withTables('WITH insert AS (FROM {products})', folder), 'SELECT product FROM insert'];
  expect(await db.rows(`EXPLAIN ${lead} INSERT INTO t ${query}`)).toEqual(await db.rows(`EXPLAIN ${lead} ${query}`));
});
