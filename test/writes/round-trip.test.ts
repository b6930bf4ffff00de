import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { quoteText } from '../../base/index.ts';
import { Session } from '../../coordinator/index.ts';
import { pythonWith } from '../services/support/python.ts';
import { run as runProgram, unlessToolMissing } from '../services/support/tools.ts';
import { useCommand } from '../shell/command.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { useBrowser } from '../web/browser.ts';
import { TOKENS, useServers } from '../web/support.ts';

const JUDGES = ['pyarrow==21.0.0', 'openpyxl==3.1.5'];
const [{ url, post }, open, judges, duckdb, session] = await Promise.all([
  useServers([]),
  useBrowser(),
  unlessToolMissing('Python', () => pythonWith(JUDGES.join('-').replaceAll('==', '-'), JUDGES)),
  openBareDuckDb(),
  Session.open({ memory: '512MB' }),
]);
afterAll(() => session.close());
const { folder, run, write } = useCommand();

type Row = (string | null)[];
const FORMULAS = ['=1+1', '+cmd|x!A1', '-2+3', '@SUM(A1)', ' =A1', '\t=A1', '＝A1', '=HYPERLINK("a","b")'];
const HARMLESS = ['+47 123', '+1 (555) 010-0199', '-5', '-1,5', '+5%', '-', '--', '=', "'=1", 'a=b', '\tx'];
const AWKWARD = [
  '\ufeffx',
  '',
  ' ',
  'NULL',
  'null',
  '\\N',
  '007',
  '1e5',
  '#',
  'a,b;c\td',
  '"',
  'a\r\nb',
  '\n',
  '\\',
  '😀\u2028',
];
const TEXTS = [...AWKWARD, null, ...FORMULAS, ...HARMLESS, null];
const NUMBERS = {
  BIGINT: '-9007199254740993',
  UBIGINT: '18446744073709551615',
  HUGEINT: '-12345678901234567890123456789012345678',
  'DECIMAL(38,9)': '-12345678901234567890.123456789',
  DOUBLE: '-0.30000000000000004',
  DATE: '0001-01-01',
};

const listOf = (texts: Row) =>
  `[${texts.map((text) => (text === null ? 'NULL' : `decode(unhex('${Buffer.from(text).toString('hex')}'))`))}]`;
const numbers = Object.entries(NUMBERS).map(([type, text], n) => `if(s IS NULL, NULL, '${text}'::${type}) AS n${n}`);
const RESULTS = [
  { name: 'one', sql: `SELECT unnest(${listOf(TEXTS)}) AS s`, rows: TEXTS.map((text): Row => [text]) },
  {
    name: 'many',
    sql: `SELECT s, ${numbers} FROM (SELECT unnest(${listOf(TEXTS)}) AS s)`,
    rows: TEXTS.map((text): Row => [text, ...Object.values(NUMBERS).map((value) => (text === null ? null : value))]),
  },
];

/** A CSV for people has an apostrophe before each formula. Python's `csv` has no NULL, and Excel no empty text. */
const FORMS = {
  exact: (value: string | null) => value,
  people: (value: string | null) => (FORMULAS.includes(value) ? `'${value}` : (value ?? '')),
  emptyNull: (value: string | null) => value ?? '',
  wordNull: (value: string | null) => value ?? 'NULL',
  sheet: (value: string | null) => value || null,
};
type Written = readonly [file: string, reader: string, form: keyof typeof FORMS];
const NOTICE = `Put ' before ${FORMULAS.length} values that a spreadsheet would run`;

async function expectReadBack(rows: readonly Row[], files: readonly Written[]) {
  const paths = files.map(([file, reader]) => `${reader}=${join(folder, file)}`);
  const read: Row[][] = JSON.parse(
    await runProgram([judges.python, join(import.meta.dirname, 'read-back.py'), ...paths], judges),
  );
  for (const [index, [file, , form]] of files.entries()) {
    const found = read[index].map((row) => (form === 'sheet' ? row.map(FORMS.sheet) : row));
    expect.soft(found, file).toEqual(rows.map((row) => row.map(FORMS[form])));
  }
}

/** DuckDB's reader tells NULL from the text that spells it by the quotes. */
async function expectNullsApart(rows: readonly Row[], file: string, options: string) {
  const dialect = `quote = '"', escape = '"', new_line = '\\n', auto_detect = false, allow_quoted_nulls = false, ${options}`;
  const columns = `{${rows[0].map((_, n) => `c${n}: 'VARCHAR'`)}}`;
  // Its client would take a byte order mark off a text.
  const read = await duckdb.ask(
    `SELECT hex(COLUMNS(*)) FROM read_csv('${join(folder, file)}', ${dialect}, columns = ${columns})`,
  );
  expect(read.rows.map((row) => row.map((hex) => hex && Buffer.from(hex, 'hex').toString()))).toEqual(rows);
}

const formOf = (format: string) => (/^[ct]sv$/.test(format) ? 'people' : format === 'xlsx' ? 'sheet' : 'exact');

describe.skipIf(!judges).each(RESULTS)('awkward values in $name column(s)', ({ name, sql, rows }) => {
  test('come back from COPY', async () => {
    const copy = (file: string, options = 'OVERWRITE') =>
      ask(session, `COPY (${sql}) TO ${quoteText(join(folder, file))} (${options})`);
    const files: Written[] = ['parquet', 'jsonl'].map((format) => [`copy-${name}.${format}`, format, 'exact']);
    for (const [file] of files) await copy(file);
    await copy(`copy-${name}.json`, 'ARRAY');
    await copy(`copy-${name}.tsv`, "NULLSTR 'NULL'");
    await expectNullsApart(rows, `copy-${name}.tsv`, "delim = '\t', header = true, nullstr = 'NULL'");
    files.push([`copy-${name}.json`, 'json', 'exact'], [`copy-${name}.tsv`, 'tsv', 'wordNull']);
    await ask(
      session,
      `COPY (SELECT *, 1 AS k FROM (${sql})) TO '${join(folder, name)}/' (FORMAT csv, NULLSTR 'NULL', PARTITION_BY (k))`,
    );
    const [part] = readdirSync(join(folder, name, 'k=1'));
    files.push([`${name}/k=1/${part}`, 'csv', 'wordNull']);
    if (name === 'one') {
      for (const options of ['OVERWRITE', "NULLSTR ''"])
        await expect(copy('lone.csv', options)).rejects.toThrow('blank line');
    } else {
      await copy('copy.csv');
      // A row of NULLs shows as one by `""` in its first column that cannot hold text.
      const marked = rows.map((row) => (row.every((value) => value === null) ? row.with(1, '') : row));
      await expectNullsApart(marked, 'copy.csv', "delim = ',', header = true");
      files.push(['copy.csv', 'csv', 'emptyNull']);
    }
    await expectReadBack(rows, files);
  });

  test('come back from EXPORT and -o, which say what they changed', async () => {
    const formats = ['tsv', 'json', 'jsonl', 'parquet', 'arrow', 'arrows', 'xlsx'];
    write(`${name}.sql`, [...formats.map((format) => `EXPORT '${name}.${format}' ${sql}`), sql].join(';\n'));
    const { status, stderr } = await run(['--memory', '512MB', '--quiet', '-f', `${name}.sql`, '-o', `${name}.csv`]);
    expect([status, stderr.split(NOTICE).length - 1], stderr).toEqual([0, 2]);
    expect(stderr.includes('Wrote 2 NULLs as ""')).toBe(name === 'one');
    await expectReadBack(
      rows,
      [...formats, 'csv'].map((format) => [`${name}.${format}`, format, formOf(format)]),
    );
  });

  test('come back from -B', async () => {
    const { stdout, stderr } = await run(['--memory', '512MB', '--quiet', '-B', '-q', sql]);
    write(`${name}.out`, stdout);
    expect(stderr).toBe('');
    await expectReadBack(rows, [[`${name}.out`, 'bare', 'wordNull']]);
    await expectNullsApart(rows, `${name}.out`, "delim = '\t', header = false, nullstr = 'NULL'");
  });

  test('come back from the API, which says what it changed', async () => {
    const files: Written[] = [];
    for (const format of ['json', 'events', 'csv', 'parquet', 'arrow', 'arrows', 'xlsx']) {
      const response = await post('ana', { sql }, `?format=${format}`);
      expect(response.headers.get('springbok-notice')?.startsWith(NOTICE)).toBe(format === 'csv' || undefined);
      write(`api-${name}.${format}`, Buffer.from(await response.arrayBuffer()));
      files.push([`api-${name}.${format}`, format === 'json' ? 'answer' : format, formOf(format)]);
    }
    await expectReadBack(rows, files);
  });

  test.skipIf(!open)('come back from the page, which says what it changed', async () => {
    const ui = await open(url);
    await ui.page.getByLabel('Password or token').fill(TOKENS.ana);
    await ui.button('Sign in').click();
    await ui.run(sql);
    const files: Written[] = [];
    for (const [title, format] of Object.entries({
      Excel: 'xlsx',
      JSON: 'json',
      Parquet: 'parquet',
      Arrow: 'arrow',
      CSV: 'csv',
    })) {
      write(`page-${name}.${format}`, await ui.download(new RegExp(`^${title}`)));
      files.push([`page-${name}.${format}`, format === 'json' ? 'answer' : format, formOf(format)]);
    }
    expect(await ui.page.getByRole('note').textContent()).toContain(NOTICE);
    await expectReadBack(rows, files);

    // Beyond the rows that the page holds, the statement runs again.
    await ui.run(
      `SELECT * EXCLUDE (i, range) FROM (SELECT *, row_number() OVER () AS i FROM (${sql})), range(300) ORDER BY range, i`,
    );
    write(`long-${name}.csv`, await ui.download(/^CSV runs/));
    expect(await ui.page.getByRole('note').textContent()).toContain("Put ' before 2,400 values");
    await expectReadBack(Array(300).fill(rows).flat(), [[`long-${name}.csv`, 'csv', 'people']]);
  });
});

test("a long CSV has the API's notice as a trailer", async () => {
  const sending = request(`${url}/api/query?format=csv`, {
    method: 'POST',
    headers: { authorization: `Bearer ${TOKENS.ana}` },
  });
  const [response] = await once(sending.end("SELECT '=A' || range FROM range(200000)"), 'response');
  await once(response.resume(), 'end');
  expect(response.trailers['springbok-notice']).toContain("Put ' before 200,000 values");
});

test('-B keeps an instant from when the zone had an offset with seconds', async () => {
  const instants = ['1900-01-01 00:00:00+00', '2024-01-01 00:00:00+00'];
  const sql = `SET timezone = 'Asia/Kolkata'; SELECT unnest(${listOf(instants)})::TIMESTAMPTZ`;
  const { stdout } = await run(['--memory', '512MB', '-B', '-q', sql]);
  expect(stdout).toBe('1900-01-01 00:00:00+00\n2024-01-01 05:30:00+05:30\n');
});

test('-B keeps such an instant inside a list, a struct and a map', async () => {
  const nested = "[t, NULL], {born: t, s: 'a, b', z: NULL::STRUCT(t TIMESTAMPTZ)}, MAP {t: [t]}";
  const query = `SELECT ${nested} FROM (SELECT TIMESTAMPTZ '1900-01-01 00:00:00+00' AS t)`;
  const printed = async (zone: string) =>
    (await run(['--memory', '512MB', '-B', '-q', `SET timezone = '${zone}'; ${query}`])).stdout;
  const inUtc = await printed('UTC');
  expect(inUtc).toContain("['1900-01-01 00:00:00+00', NULL]");
  expect(await printed('Asia/Kolkata')).toBe(inUtc);
});
