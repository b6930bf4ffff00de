import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findTool, unlessToolMissing } from '../services/support/tools.ts';
import { requirePyarrow } from '../writes/python.ts';
import { FAILS_LATE, PASSWORD, TOKENS, useServers } from './support.ts';

const [{ folder, data, url, call, get, post, query }, python, curlPath] = await Promise.all([
  useServers(['a', 'b']),
  requirePyarrow(),
  unlessToolMissing('curl', async () => findTool('curl', 'apt-get install curl')),
]);
writeFileSync(join(data, 'sales.csv'), 'region,total\nNorth,1.50\nSouth,2.25\nNorth,3.00\n');

const EXACT = `SELECT 9007199254740993 AS id, 12345678901234567890.123456789::DECIMAL(38, 9) AS amount,
  sum(n) AS total, [9007199254740993] AS ids FROM (VALUES (9223372036854775807), (9223372036854775807)) t(n)`;

function curl(...args: string[]) {
  return new Promise<{ status: unknown; stdout: string }>((resolve) => {
    const all = ['--silent', '--noproxy', '*', '--user', `ana:${PASSWORD}`, ...args];
    execFile(curlPath, all, (error, stdout) => resolve({ status: error?.code ?? 0, stdout }));
  });
}

test('JSON keeps every value exact', async () => {
  const others = `SELECT 7 AS i, 0.1::DOUBLE AS d, 'nan'::DOUBLE AS n, true AS b, NULL AS z, 'a"\n\u2028é' AS s,
    TIMESTAMP '2024-03-01 12:30:00.5' AS t, from_hex('00ff') AS x, {'k': 1.10} AS r, MAP {2: 'v'} AS m`;
  expect(await query(EXACT)).toMatchObject({
    columns: [{ name: 'id', type: 'BIGINT' }, { type: 'DECIMAL(38,9)' }, { type: 'HUGEINT' }, { type: 'BIGINT[]' }],
    rows: [['9007199254740993', '12345678901234567890.123456789', '18446744073709551614', ['9007199254740993']]],
    rowCount: 1,
  });
  expect((await query(others)).rows).toEqual([
    [
      7,
      0.1,
      'NaN',
      true,
      null,
      'a"\n\u2028é',
      '2024-03-01 12:30:00.5',
      'AP8=',
      { k: '1.10' },
      [{ key: 2, value: 'v' }],
    ],
  ]);
  expect((await query('FROM test_all_types()')).rows).toHaveLength(3);
  expect(await query('SELECT 1 AS a WHERE false')).toMatchObject({ columns: [{ name: 'a' }], rows: [], rowCount: 0 });
});

test('JSON has a FLOAT in its shortest digits, and a fraction on every floating-point number', async () => {
  const sql = 'SELECT 0.1::FLOAT, [16777216::FLOAT], 1e-45::FLOAT, 2::DOUBLE, 1e21::DOUBLE, 2::INTEGER';
  expect(await (await post('ana', { sql })).text()).toContain('\n[0.1,[16777216.0],1e-45,2.0,1e+21,2]\n');
});

test('USE, SET and temporary tables go with the state, and only for their user', async () => {
  let state: unknown;
  const database = `web_${process.pid}`;
  const setUp = [`CREATE DATABASE ${database}`, `USE ${database}`, "SET timezone = 'Asia/Tokyo'"];
  for (const sql of [...setUp, "CREATE TEMP VIEW north AS FROM 'sales.csv' WHERE region = 'North'"]) {
    ({ state } = await query(sql, { state }));
    expect(state, sql).toBeDefined();
  }
  const sql = "SELECT count(*)::INTEGER, current_setting('TimeZone') FROM north";
  expect(await query(sql, { state })).toMatchObject({ rows: [[2, 'Asia/Tokyo']], state: { settings: { database } } });
  expect(await query(sql)).toMatchObject({ code: 'NOT_FOUND' });
  expect((await post('bob', { sql, state })).ok).toBe(false);
  await query(`DROP DATABASE ${database}`);
});

test('a number is taken however a program has printed its double', async () => {
  const numbers = '0.10000000000000001, 19.990, -0.0, 1.5E-7, 1200, 5e-324, 0.30000000000000004';
  const body = `{"sql": "SELECT ${Array(7).fill('?::DOUBLE')} -- \\" 0.12345678901234567890", "parameters": [${numbers}]}`;
  const { rows } = await (await call('ana', '/api/query', { method: 'POST', body })).json();
  expect(rows[0].map(Math.abs)).toEqual(JSON.parse(`[${numbers}]`).map(Math.abs));
});

test('parameters stay values, in both dialects', async () => {
  const text = "x\\'); DROP TABLE t; --";
  for (const dialect of ['standard', 'impala']) {
    const body = { sql: 'SELECT ?, CAST(? AS BIGINT);', parameters: [text, '9007199254740993'] };
    expect((await (await post('ana', body, `?dialect=${dialect}`)).json()).rows).toEqual([[text, '9007199254740993']]);
  }
});

test.for([
  ['SELEC 1', '', 400, /syntax/i],
  ['SELECT 1; SELECT 2', '', 400, /exactly one statement/],
  ['', '', 400, /exactly one statement/],
  ['SELECT 1', '?format=xml', 400, /unknown format/],
  ['SELECT 1', '?colour=red', 400, /no setting 'colour'/],
  ['{"sql": 1}', '', 400, /no "sql" text/],
  ['{"sql": "SELECT 1"', '', 400, /not JSON/],
  ['{"sql": "SELECT 1", "limit": 1}', '', 400, /unknown key "limit"/],
  ['{"sql": "SELECT 1", "maxRows": 1}', '', 400, /Use LIMIT/],
  ['{"sql": "SELECT ?", "parameters": [9007199254740993]}', '', 400, /Send it as a string/],
  ['{"sql": "SELECT ?", "parameters": [[-1234567890.123456789]]}', '', 400, /more digits than a double/],
  ['{"sql": "SELECT ?", "parameters": [1e-400]}', '', 400, /more digits than a double/],
  [`{"sql": "SELECT ?", "parameters": ${'['.repeat(99)}${']'.repeat(99)}}`, '', 400, /more than 32 deep/],
  [JSON.stringify({ sql: `SELECT ${'$1,'.repeat(9999)}`, parameters: ['x'.repeat(9999)] }), '', 413, /too large/],
  [Buffer.from("SELECT 'é'", 'latin1'), '', 400, /not UTF-8/],
  [`SELECT '${'x'.repeat(2 ** 20)}'`, '', 413, /larger than 1 MiB/],
  [`FROM '${import.meta.filename}'`, '?format=arrows', 403, /outside what this server allows/],
  ["FROM 'absent.csv'", '?format=csv', 404, /absent.csv/],
] as const)('a bad request gets its status and a reason: %#', async ([body, search, status, message]) => {
  const response = await call('ana', `/api/query${search}`, { method: 'POST', body });
  expect([response.status, (await response.json()).message]).toEqual([status, expect.stringMatching(message)]);
});

test('in CSV, text never becomes a formula, and numbers stay as they are', async () => {
  const sql = `SELECT '=1+1' AS "@a", '+cmd', ' -x()', '-5', -1.5, chr(9) || '=x', '', NULL, 'a,"b"' AS last`;
  const [header, row] = (await (await post('ana', { sql }, '?format=csv')).text()).split('\r\n');
  expect(header).toMatch(/^'@a,.*,last$/);
  expect(row).toBe(`'=1+1,'+cmd,' -x(),-5,-1.5,"'\t=x","",,"a,""b"""`);
});

test('events say whether a result is whole, cut at maxRows, or has failed', async () => {
  const lastOf = async (body: object) =>
    JSON.parse((await (await post('ana', body, '?format=events')).text()).trim().split('\n').at(-1));
  expect(await lastOf({ sql: 'FROM range(5)', maxRows: 5 })).toMatchObject({ kind: 'end', rowCount: 5 });
  expect(await lastOf({ sql: 'FROM range(1000000000000)', maxRows: 5 })).toEqual({ kind: 'cut', rowCount: 5 });
  expect(await lastOf({ sql: "SELECT error('no')" })).toMatchObject({ kind: 'error', code: 'INVALID_QUERY' });
  expect((await get('ana', '/api/queries')).slice(0, 3).map(({ state }) => state)).toEqual([
    'failed',
    'stopped',
    'finished',
  ]);
});

describe.skipIf(!curlPath)('curl', () => {
  test('sends plain SQL', async () => {
    const sql = "SELECT region, sum(total) FROM 'sales.csv' GROUP BY ALL ORDER BY 1";
    const { stdout } = await curl(`${url}/api/query`, '--data-binary', sql);
    expect(JSON.parse(stdout).rows).toEqual([
      ['North', '4.50'],
      ['South', '2.25'],
    ]);
  });

  test.for(['json', 'csv'])('fails if %s fails after its first rows, which end in the reason', async (format) => {
    const [body, headers] = [join(folder, 'body'), join(folder, 'headers')];
    const { status } = await curl(`${url}/api/query?format=${format}`, '-d', FAILS_LATE, '-o', body, '-D', headers);
    const [, id] = /^HTTP\/1.1 200.*springbok-query-id: (\S+)/s.exec(readFileSync(headers, 'utf8'));
    expect(status).toBe(18);
    expect(readFileSync(body, 'utf8').slice(-200)).toMatch(/\n"ERROR INVALID_QUERY: [^"]*ran aground\n$/);
    expect(await get('ana', `/api/queries/${id}`)).toMatchObject({ state: 'failed', error: { code: 'INVALID_QUERY' } });
  });

  test('gets no CSV over HTTP/1.0, which cannot show a cut', async () => {
    expect((await curl(`${url}/api/query?format=csv`, '--http1.0', '-d', 'SELECT 1')).stdout).toMatch(
      /needs HTTP\/1.1/,
    );
  });
});

test.skipIf(!python || !curlPath)('pyarrow reads whole results exactly, and refuses any other', async () => {
  const cut = join(folder, 'cut');
  await Promise.all(
    ['arrows', 'arrow'].map((format) =>
      curl(`${url}/api/query?format=${format}`, '-d', FAILS_LATE, '-o', `${cut}.${format}`),
    ),
  );
  const program = `
import io, json, os, sys, urllib.request, pyarrow as pa, pyarrow.parquet as pq
os.environ['no_proxy'] = '127.0.0.1'
url, token, exact, fails, cut = sys.argv[1:]
def ask(sql, accept='application/vnd.apache.arrow.stream'):
    headers = {'Authorization': 'Bearer ' + token, 'Accept': accept}
    return urllib.request.urlopen(urllib.request.Request(url + '/api/query', sql.encode(), headers))
def outcome(read):
    try: return read().read_all().num_rows
    except Exception: return 'refused'
tables = [pa.ipc.open_stream(ask(exact)).read_all(),
          pa.ipc.open_file(ask(exact, 'application/vnd.apache.arrow.file').read()).read_all(),
          pq.ParquetFile(io.BytesIO(ask(exact, 'application/vnd.apache.parquet').read())).read()]
many = pa.ipc.open_stream(ask("SELECT i, (['x', 'y'][1 + i % 2])::ENUM('x', 'y') FROM range(400000) t(i)")).read_all()
print(json.dumps({
    'exact': [[str(value) for value in table.to_pylist()[0].values()] for table in tables],
    'many': [many.num_rows, many.slice(399999).to_pylist()[0]['i'], many.column(1)[399999].as_py()],
    'empty': pa.ipc.open_stream(ask('SELECT 1 AS a WHERE false')).read_all().column_names,
    'failed': outcome(lambda: pa.ipc.open_stream(ask(fails))),
    'saved': [os.path.getsize(cut + '.arrows') > 1e6, outcome(lambda: pa.ipc.open_stream(cut + '.arrows')),
              outcome(lambda: pa.ipc.open_file(cut + '.arrow'))],
}))`;
  const values = ['9007199254740993', '12345678901234567890.123456789', '18446744073709551614', '[9007199254740993]'];
  expect(JSON.parse(await python(program, url, TOKENS.ana, EXACT, FAILS_LATE, cut))).toEqual({
    exact: [values, values, values],
    many: [400_000, 399_999, 'y'],
    empty: ['a'],
    failed: 'refused',
    saved: [true, 'refused', 'refused'],
  });
});
