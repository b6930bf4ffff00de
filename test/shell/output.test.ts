import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { delimitedExporter } from '../../coordinator/results/delimited.ts';
import type { Printer } from '../../coordinator/results/printer.ts';
import { TablePrinter } from '../../shell/output/table.ts';

const session = await Session.open();
afterAll(() => session.close());

async function printed(format, sql: string, parameters = []) {
  const chunks = [];
  let printer: Printer;
  for await (const event of session.execute(sql, { output: 'text', parameters })) {
    if (event.kind === 'columns') printer = format(event.columns);
    if (event.kind === 'batch') chunks.push(...printer.add(event.batch));
  }
  return [...chunks, ...(printer.end?.() ?? [])].join('');
}

async function delimited(delimiter: string, sql: string, parameters = []) {
  const chunks = [];
  const style = { delimiter, lineEnd: '\n', nullText: 'NULL', isForPeople: false };
  const exporter = delimitedExporter(async (chunk) => void chunks.push(chunk), style, false, expect.unreachable);
  for await (const event of session.execute(sql, { output: 'text', parameters })) {
    if (event.kind === 'columns') exporter.begin(event.columns, false);
    if (event.kind === 'batch') await exporter.add(event.batch);
  }
  await exporter.end();
  return chunks.join('');
}

const table = async (sql: string) => (await printed((columns) => new TablePrinter(columns), sql)).split('\n');

test.each([',', '\t', '¦', '😀'])('values delimited by %j are quoted exactly where CSV needs it', async (delimiter) => {
  // § and 😁 start with the same bytes as two of the delimiters.
  const text = fc.string({ unit: fc.constantFrom(...'a ,\t"\r\n¦§😀😁'), maxLength: 4 });
  const rows = fc.sample(fc.tuple(fc.option(text), fc.option(text)), { seed: 7, numRuns: 300 });
  const field = (value) =>
    [delimiter, ...'"\r\n'].some((special) => value?.includes(special))
      ? `"${value.replaceAll('"', '""')}"`
      : (value ?? 'NULL');
  expect(await delimited(delimiter, 'SELECT r[1], r[2] FROM unnest(?) t(r)', [rows])).toBe(
    rows.map((row) => `${row.map(field).join(delimiter)}\n`).join(''),
  );
});

test('a batch of only quotes, or only NULLs, fits its buffer', async () => {
  expect(await delimited(',', `SELECT repeat('"', 50) FROM range(3)`)).toBe(`${'"'.repeat(102)}\n`.repeat(3));
  expect(await delimited(',', 'SELECT NULL, NULL FROM range(3)')).toBe('NULL,NULL\n'.repeat(3));
});

test('a table aligns numbers right, and measures wide and combining characters', async () => {
  expect(await table("FROM (VALUES ('日本語', 1.5, [1]), ('e\u0301😀', -10.25, NULL)) t(名, n, list)")).toEqual([
    '+--------+--------+------+',
    '| 名     |      n | list |',
    '+--------+--------+------+',
    '| 日本語 |   1.50 | [1]  |',
    '| e\u0301😀    | -10.25 | NULL |',
    '+--------+--------+------+',
    '',
  ]);
});

test('a table spells out what a terminal would obey', async () => {
  const lines = await table(`SELECT concat(chr(27), '[2J', chr(10), chr(155), chr(8238)) AS "a\tb" FROM range(2)`);
  expect(lines[1]).toMatch(/^\| a\\tb +\|$/);
  expect(lines[3]).toBe('| \\x1b[2J\\n\\x9b\\u202e |');
});

test('a result of one value is shown in its lines', async () => {
  expect((await table("SELECT 'a' || chr(10) || 'bc' AS v")).slice(3, 5)).toEqual(['| a  |', '| bc |']);
});

test('an empty table is its header', async () => {
  expect(await table('SELECT 1 AS n WHERE false')).toEqual(['+---+', '| n |', '+---+', '']);
});

test('a long table is printed before it ends, and widens without cutting a value', () => {
  const printer = new TablePrinter([{ name: 'n', type: 'INTEGER' }]);
  const early = [...printer.addRows(Array.from({ length: 1001 }, (_, n) => [String(n)]))].join('');
  expect(early).toMatch(/\| 998 \|\n\| 999 \|\n$/);
  expect([...printer.end()].join('')).toBe('+------+\n| 1000 |\n+------+\n');
});

test('one very long value does not pad the other rows to its length', async () => {
  const lines = await table("FROM (VALUES (repeat('x', 5000)), ('y'))");
  expect([lines[3].length, lines[4].length]).toEqual([5004, 204]);
});
