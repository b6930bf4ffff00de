import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as XLSX from '@e965/xlsx';
import { afterAll, expect, test } from 'vitest';
import { Session, startCoordinator } from '../../coordinator/index.ts';
import { Completer } from '../../shell/repl/completer.ts';
import { Shell } from '../../shell/shell.ts';
import { useCommand } from './command.ts';

const { folder, write } = useCommand();
mkdirSync(join(folder, 'data'));
write('sales.csv', 'rep_id,Unit Price,order\n1,2,3\n');
write("data/bo's reps.csv", 'rep_id,region\n1,x\n');
write('script.sql', '');
const workbook = XLSX.utils.book_new();
for (const name of ['Q1 plan', 'Notes'])
  XLSX.utils.book_append_sheet(workbook, XLSX.utils.aoa_to_sheet([['a'], [1]]), name);
write('plans.xlsx', XLSX.write(workbook, { type: 'buffer' }));
process.chdir(folder);
process.env.SPRINGBOK_HOME = join(folder, '.home');

const session = await Session.open();
afterAll(() => session.close());
for (const sql of ['CREATE DATABASE shop', 'CREATE TABLE shop.items (sku INT)', 'CREATE TABLE staff (surname TEXT)']) {
  await session.textRows(sql);
}

/** Gives each statement that a candidate makes. `|` is the cursor. */
async function completed(marked: string, shell = new Shell(session, {})) {
  const text = marked.replace('|', '');
  const { start, end, candidates } = await new Completer(shell).complete(
    text,
    marked.indexOf('|'),
    new AbortController().signal,
  );
  return candidates.map((candidate) => text.slice(0, start) + candidate.text + text.slice(end));
}

test.each([
  ['sele|', 'select '],
  ['SELECT 1; EXPLAIN SELE|', 'SELECT 1; EXPLAIN SELECT '],
  ['FROM staff WH|', 'FROM staff WHEN ', 'FROM staff WHERE '],
  ['SELECT date_tru|', 'SELECT date_trunc('],
  ['SELECT 1::varc|', 'SELECT 1::varchar'],
  ['set join|', 'set join_distribution'],
  ['USE sh|', 'USE shop'],
  ['FROM s|', "FROM 'sales.csv'", 'FROM staff', 'FROM shop.'],
  ['FROM staff, shop.|', 'FROM staff, shop.items'],
  ['FROM read_exc|', 'FROM read_excel('],
  ['WITH best AS (SELECT 1) FROM be|', 'WITH best AS (SELECT 1) FROM best'],
  ["FROM 'd|", "FROM 'data/"],
  ["FROM read_csv('data/|', header => true)", "FROM read_csv('data/bo''s reps.csv', header => true)"],
  ["FROM read_excel('plans.xlsx', sheet => 'q|", "FROM read_excel('plans.xlsx', sheet => 'Q1 plan'"],
  ['source scr|', 'source script.sql'],
  ['export data/b|', "export 'data/bo''s reps.csv'"],
  ['SELECT surn| FROM staff; FROM shop.items', 'SELECT surname FROM staff; FROM shop.items'],
  ['SELECT items.| FROM staff JOIN shop.items ON true', 'SELECT items.sku FROM staff JOIN shop.items ON true'],
  ["SELECT un| FROM 'sales.csv'", `SELECT "Unit Price" FROM 'sales.csv'`, '…'],
  ["SELECT `Unit P| FROM 'sales.csv'", "SELECT `Unit Price` FROM 'sales.csv'"],
  ["FROM 'sales.csv' WHERE sales.or|", `FROM 'sales.csv' WHERE sales."order"`],
  ["FROM 'sales.csv' JOIN 'data' USING (rep|", "FROM 'sales.csv' JOIN 'data' USING (rep_id"],
  ['WITH a AS (SELECT 1 AS one) SELECT b.| FROM a AS b', 'WITH a AS (SELECT 1 AS one) SELECT b.one FROM a AS b'],
  ['SELECT q.| FROM (SELECT 1 AS one) q', 'SELECT q.one FROM (SELECT 1 AS one) q'],
  ['ALTER TABLE staff DROP COLUMN surn|', 'ALTER TABLE staff DROP COLUMN surname'],
  ["FROM 'data/bo''s|", "FROM 'data/bo''s reps.csv'"],
  ["SELECT t.| FROM 'absent.csv' t"],
  ['SELECT 1 -- sele|'],
])('%s', async (marked, ...expected) => {
  const found = await completed(marked);
  if (expected.at(-1) === '…') expect(found[0]).toBe(expected[0]);
  else expect(found).toEqual(expected);
});

test("with a remote coordinator, a query's paths are the coordinator's, as far as it allows", async () => {
  const coordinator = await startCoordinator({ port: 0, workingDirectory: join(folder, 'data'), allow: ['.'] });
  const impalad = `127.0.0.1:${coordinator.port}`;
  const shell = new Shell(await Session.open({ coordinator: impalad }), { impalad });
  try {
    expect(await completed("FROM '|", shell)).toEqual(["FROM 'bo''s reps.csv'"]);
    expect(await completed("FROM '../|", shell)).toEqual([]);
  } finally {
    await shell.session.close();
    await coordinator.close();
  }
});
