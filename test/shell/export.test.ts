import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import * as XLSX from '@e965/xlsx';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, describe, expect, test } from 'vitest';
import { Session, startCoordinator } from '../../coordinator/index.ts';
import { WorkbookExporter } from '../../coordinator/results/workbook.ts';
import { ScriptRunner } from '../../shell/script-runner.ts';
import { Shell } from '../../shell/shell.ts';
import { useCommand } from './command.ts';

const { folder, run, write } = useCommand();
const session = await Session.open({ settings: { timezone: 'UTC' } });
const duckdb = await (await DuckDBInstance.create()).connect();
afterAll(() => session.close());

const at = (name: string) => join(folder, name);
const text = (name: string) => readFileSync(at(name), 'utf8');
const askDuckdb = async (sql: string) => (await duckdb.runAndReadAll(sql)).getRows();

async function exported(name: string, script: string, options = {}, signal = new AbortController().signal) {
  const shell = new Shell(session, { output_file: at(name), quiet: true, ...options });
  await new ScriptRunner(shell, signal).run([{ text: script }]);
  return at(name);
}

const VALUES = {
  BIGINT: '9007199254740993',
  UBIGINT: '18446744073709551615',
  HUGEINT: '-12345678901234567890123456789012345678',
  'DECIMAL(38,9)': '12345678901234567890.123456780',
  FLOAT: '0.1',
  DOUBLE: '0.30000000000000004',
  'DOUBLE[]': '[nan, -inf, 2.0]',
  BOOLEAN: 'true',
  VARCHAR: 'a,"b"\r\n\x01\u2028😀',
  'VARCHAR ': '',
  BLOB: '\\x00a\\xFF\\x5C',
  DATE: '0001-01-01',
  TIME: '01:02:03.000004',
  TIMESTAMP_NS: '2024-03-01 12:30:00.123456789',
  TIMESTAMPTZ: '2024-03-01 12:30:00.25+01',
  INTERVAL: '1 month 3 microseconds',
  UUID: '550e8400-e29b-41d4-a716-446655440000',
  "ENUM('a', 'b')": 'b',
  'STRUCT(id HUGEINT, days DATE[])': '{id: 12345678901234567890123, days: [2020-01-01, NULL]}',
  'MAP(INT, VARCHAR)': '{1=x}',
};
const types = Object.keys(VALUES);
const EVERY_TYPE = `SELECT ${Object.entries(VALUES).map(([type, value], n) => `CASE WHEN i = 0 THEN '${value}'::${type} END AS c${n}`)} FROM range(2) t(i)`;
const declared = `{${types.map((type, n) => `c${n}: '${type.replaceAll("'", "''")}'`)}}`;
const asTheirTypes = types.map((type, n) => `c${n}::${type}::VARCHAR`);

test.each([
  ['all.csv', `read_csv($file, header = true, allow_quoted_nulls = false, columns = ${declared})`],
  ['all.tsv.gz', `read_csv($file, delim = '\t', header = true, allow_quoted_nulls = false, columns = ${declared})`],
  ['all.parquet', 'read_parquet($file)'],
])('DuckDB reads the very same values from %s', async (name, reader) => {
  const from = reader.replace('$file', `'${await exported(name, EVERY_TYPE)}'`);
  expect(await askDuckdb(`SELECT ${asTheirTypes} FROM ${from}`)).toEqual(
    await askDuckdb(`SELECT ${asTheirTypes} FROM (${EVERY_TYPE})`),
  );
});

test('JSON has every digit, nested values, and nothing that is no JSON', async () => {
  await exported('all.jsonl', EVERY_TYPE);
  const values = [
    ...['9007199254740993', '18446744073709551615', VALUES.HUGEINT, '12345678901234567890.123456780', '0.1'],
    ...['0.30000000000000004', '["NaN","-Infinity",2.0]', 'true', '"a,\\"b\\"\\r\\n\\u0001\\u2028😀"', '""'],
    ...[VALUES.BLOB, VALUES.DATE, VALUES.TIME, VALUES.TIMESTAMP_NS].map((value) => JSON.stringify(value)),
    ...['"2024-03-01 11:30:00.25+00"', '"1 month 00:00:00.000003"', `"${VALUES.UUID}"`, '"b"'],
    ...['{"id":12345678901234567890123,"days":["2020-01-01",null]}', '{"1":"x"}'],
  ];
  const lineOf = (row: string[]) => `{${row.map((value, n) => `"c${n}":${value}`)}}\n`;
  expect(text('all.jsonl')).toBe(lineOf(values) + lineOf(values.map(() => 'null')));
  await exported('documents.json', `SELECT d::JSON AS d, 1 AS d FROM (VALUES ('{"a":\n [1]}'), ('NaN')) t(d)`);
  expect(JSON.parse(text('documents.json'))).toEqual([
    { d: { a: [1] }, d_1: 1 },
    { d: 'NaN', d_1: 1 },
  ]);
});

test('Markdown keeps text as text', async () => {
  await exported('table.md', `SELECT 1.50 AS unit_price, '<b>|[x](y) _a_' || chr(10) || '\\' AS "a|b"`);
  expect(text('table.md')).toBe(
    '| unit_price | a\\|b |\n| --: | --- |\n| 1.50 | \\<b\\>\\|\\[x\\](y) \\_a\\_<br>\\\\ |\n\n',
  );
});

test('a result of no rows is a valid file with its columns', async () => {
  for (const name of ['csv', 'json', 'jsonl.gz', 'parquet', 'arrow', 'xlsx'])
    await exported(`none.${name}`, 'SELECT 1 AS n LIMIT 0');
  expect([text('none.csv'), text('none.json'), gunzipSync(readFileSync(at('none.jsonl.gz'))).length]).toEqual([
    'n\n',
    '[]\n',
    0,
  ]);
  expect(await askDuckdb(`SELECT count(n) FROM '${at('none.parquet')}'`)).toEqual([[0n]]);
  expect(tableFromIPC(readFileSync(at('none.arrow'))).schema.names).toEqual(['n']);
  expect(XLSX.read(readFileSync(at('none.xlsx'))).Sheets.Sheet1.A1.v).toBe('n');
});

test('from a remote coordinator, every batch reaches a Parquet or an Arrow file in order', async () => {
  const coordinator = await startCoordinator({ port: 0 });
  const remote = await Session.open({ coordinator: `127.0.0.1:${coordinator.port}` });
  const sql = "SELECT i, (['a', 'b'][1 + i % 2])::ENUM('a', 'b') AS e FROM range(140000) t(i)";
  const script = ['parquet', 'arrow', 'arrows'].map((format) => `EXPORT '${at(`many.${format}`)}' ${sql}`).join(';');
  try {
    await new ScriptRunner(new Shell(remote, { quiet: true }), new AbortController().signal).run([{ text: script }]);
  } finally {
    await remote.close();
    await coordinator.close();
  }
  expect(
    await askDuckdb(
      `SELECT count(*) FROM '${at('many.parquet')}' WHERE i = file_row_number AND e = ['a', 'b'][1 + i % 2]`,
    ),
  ).toEqual([[140000n]]);
  for (const name of ['many.arrow', 'many.arrows']) {
    const table = tableFromIPC(readFileSync(at(name)));
    expect([table.numRows, table.get(139_999).toJSON()]).toEqual([140_000, { i: 139_999n, e: 'b' }]);
  }
});

describe('a workbook', () => {
  const cellsOf = (path: string, sheet = 'Sheet1') =>
    XLSX.read(readFileSync(path), { dense: true }).Sheets[sheet]['!data'].map((row) =>
      row.map(({ t, w, f }) => f ?? `${t} ${w}`),
    );

  test('has numbers and dates where Excel holds them exactly, text elsewhere, and never a formula', async () => {
    const cells = {
      '999999999999999': 'n 999999999999999',
      '1000000000000001': 's 1000000000000001',
      '-1.5::DECIMAL(38,10)': 'n -1.5000000000',
      '1234567890.123456': 's 1234567890.123456',
      "'inf'::DOUBLE": 's inf',
      false: 'b FALSE',
      "DATE '2024-03-01'": 'n 2024-03-01',
      "DATE '1900-02-28'": 's 1900-02-28',
      "TIMESTAMP '2024-03-01 12:30:00.25'": 'n 2024-03-01 12:30:00.250',
      "TIMESTAMP '2024-03-01 12:30:00.0001'": 'n 2024-03-01 12:30:00.000',
      "TIME '23:59:59'": 'n 23:59:59',
      "'007'": 's 007',
      "'=SUM(1,2)'": 's =SUM(1,2)',
      "' </t>&amp;_x0041_' || chr(1)": 's  </t>&amp;_x0041_\x01',
    };
    const path = await exported('cells.xlsx', `SELECT ${Object.keys(cells)}; SELECT 1 AS "=A1"`);
    expect(cellsOf(path)[1]).toEqual(Object.values(cells));
    expect(cellsOf(path, 'Sheet2')).toEqual([['s =A1'], ['n 1']]);
  });

  test('refuses what Excel cannot hold', async () => {
    await expect(exported('big.xlsx', "SELECT repeat('x', 32768) AS essay")).rejects.toThrow(
      /32,767 characters, and "essay" has 32768 in row 1/,
    );
    await expect(exported('big.xlsx', 'SELECT NULL FROM range(1048576)')).rejects.toThrow(/1,048,575 rows/);
    const exporter = new WorkbookExporter(async () => undefined);
    expect(() => exporter.begin(Array(16_385).fill({ name: 'n', type: 'INTEGER' }), false)).toThrow(/16,384 columns/);
    expect(readdirSync(folder).filter((name) => name.includes('big'))).toEqual([]);
  });
});

describe('an output file', () => {
  /** Runs as the real one does, but a statement that says `late` fails after its rows. */
  const failingLate = {
    settings: session.settings,
    async *execute(sql, options) {
      yield* session.execute(sql, options);
      if (sql.includes('late')) throw new Error('late');
    },
  };
  const runLate = (name: string, text: string, options = {}) =>
    new ScriptRunner(
      new Shell(failingLate, { output_file: at(name), quiet: true, ...options }),
      new AbortController().signal,
    ).run([{ text }]);

  test.each(['csv', 'json', 'parquet', 'arrow', 'xlsx'])(
    'of %s stays whole when the query fails late',
    async (extension) => {
      mkdirSync(at(extension));
      write(`${extension}/kept.${extension}`, 'before');
      await expect(runLate(`${extension}/kept.${extension}`, 'FROM range(3000) late')).rejects.toThrow('late');
      expect([readdirSync(at(extension)), text(`${extension}/kept.${extension}`)]).toEqual([
        [`kept.${extension}`],
        'before',
      ]);
    },
  );

  test('is not replaced by a script that gives two results for one, or is cancelled', async () => {
    write('one.csv', 'before');
    await expect(exported('one.csv', 'SELECT 1; SELECT 2')).rejects.toThrow('holds one result');
    await expect(exported('one.csv', 'FROM range(1e15::BIGINT)', {}, AbortSignal.timeout(100))).rejects.toThrow();
    expect(text('one.csv')).toBe('before');
  });

  test('may be what the query reads, and keeps its mode and the link to it', async () => {
    write('real.csv', 'n\n1\n');
    chmodSync(at('real.csv'), 0o600);
    symlinkSync('real.csv', at('link.csv'));
    await exported('link.csv', `SELECT n + 1 AS n FROM '${at('link.csv')}'`);
    expect([
      text('real.csv'),
      statSync(at('real.csv')).mode & 0o777,
      lstatSync(at('link.csv')).isSymbolicLink(),
    ]).toEqual(['n\n2\n', 0o600, true]);
  });

  test('takes its format from --format, then its name, then -B', async () => {
    await exported('a.csv', 'SELECT 1 AS n', { format: 'jsonl' });
    await exported('b.jsonl', 'SELECT 1 AS n', { delimited: true });
    await exported('c.csv', 'SELECT 1, NULL; SELECT 2', { delimited: true, output_delimiter: '|' });
    await exported('d.txt', 'SELECT 1 AS n');
    expect(['a.csv', 'b.jsonl', 'c.csv', 'd.txt'].map(text)).toEqual([
      '{"n":1}\n',
      '{"n":1}\n',
      '1|NULL\n2\n',
      '+---+\n| n |\n+---+\n| 1 |\n+---+\n',
    ]);
  });

  test('with -c, holds the results that succeeded, unless one broke off', async () => {
    write('broken.jsonl', 'before');
    const script = 'SELECT 1 AS n; SELECT nope; SELECT 3 AS n';
    expect(await run(['-c', '-o', 'skipped.jsonl', '-q', script])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('Wrote 2 rows to skipped.jsonl'),
    });
    await runLate('broken.jsonl', 'SELECT 1; SELECT 2 AS late; SELECT 3', { ignore_query_failure: true });
    expect([text('skipped.jsonl'), text('broken.jsonl')]).toEqual(['{"n":1}\n{"n":3}\n', 'before']);
  });
});
