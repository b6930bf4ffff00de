// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell's variables are written so
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT, useCommand } from './command.ts';

const { folder, run, write, readJson } = useCommand();

describe.concurrent('statements', () => {
  test('-q prints only results on standard output, and reads files from its folder', async () => {
    write('towns.csv', 'town,people\nOslo,700000\nÅs,20000\n');
    expect(await run(['-q', "SET pushdown=false; FROM 'towns.csv'; -- done"])).toMatchObject({
      status: 0,
      stdout:
        '+------+--------+\n| town | people |\n+------+--------+\n| Oslo | 700000 |\n| Ås   |  20000 |\n+------+--------+\n',
      stderr: expect.stringMatching(/^Fetched 2 rows in [\d.]+ s\n$/),
    });
  });

  test('-B spells each type in one way', async () => {
    const values = `NULL, true, 1.50, DATE '2024-03-01', TIMESTAMP '2024-03-01 12:30:00',
      TIMESTAMP '2024-03-01 12:30:00.25', 9007199254740993, [1, 2]`;
    expect(await run(['-B', '--quiet', '-q', `SELECT ${values}`])).toMatchObject({
      stdout: 'NULL\ttrue\t1.50\t2024-03-01\t2024-03-01 12:30:00\t2024-03-01 12:30:00.25\t9007199254740993\t[1, 2]\n',
      stderr: '',
    });
  });

  test.each([
    [',', '"a,b",c\n"1,2",3\nd\n'],
    ['\\001', 'a,b\x01c\n1,2\x013\nd\n'],
  ])('--output_delimiter %s with --print_header', async (delimiter, expected) => {
    const sql = `SELECT '1,2' AS "a,b", 3 AS c; SELECT 1 AS d WHERE false`;
    expect((await run(['-B', '--print_header', '--output_delimiter', delimiter, '-q', sql])).stdout).toBe(expected);
  });

  test('-E prints a value a line, and a plan is plain lines in every format', async () => {
    const sql = `EXPLAIN SELECT 1; SELECT 1 AS id, 'x' AS label`;
    const [vertical, table, delimited] = await Promise.all(
      [['-E'], [], ['-B', '--print_header', '--output_delimiter= ']].map((flags) => run([...flags, '-q', sql])),
    );
    const [plan, row] = vertical.stdout.split(/\*+ 1\. row \*+\n/);
    expect(row).toBe('   id: 1\nlabel: x\n');
    expect(plan).toMatch(/^Fragment /);
    expect(table.stdout.slice(0, plan.length + 1)).toBe(`${plan}+`);
    expect(delimited.stdout).toBe(`${plan}id label\n1 x\n`);
  });

  test('a script with a byte order mark and CRLF is read from a file, from - and from a pipe', async () => {
    const input = "\ufeffSET pushdown=false;\r\n-- a; note\r\nSELECT ';', length('a\r\nb');\r\nSELECT 2\r\n";
    write('script.sql', input);
    const results = await Promise.all([
      run(['-B', '-f', 'script.sql']),
      run(['-B', '-f', '-'], { input }),
      run(['-B'], { input }),
    ]);
    for (const result of results) expect(result).toMatchObject({ status: 0, stdout: ';\t3\n2\n' });
  });

  test('a failure ends a script, unless -c is given, and is never a success', async () => {
    const sql = 'SELECT 1; SELECT nope; SELECT 3; quit; SELECT 4';
    expect(await run(['-B', '-q', sql])).toMatchObject({ status: 1, stdout: '1\n' });
    expect(await run(['-B', '-c', '-q', sql])).toMatchObject({ status: 1, stdout: '1\n3\n' });
  });

  test('a script has variables, the last result, and settings that change how the rest is read and shown', async () => {
    write('inner.sql', 'SELECT n + 1 FROM _;\n\nSELECT nope');
    const script = [
      "CREATE TEMPORARY TABLE t AS SELECT 1; SELECT ${var:A} AS n -- ${var:absent}\n; SET VAR:b='x;y'",
      "SELECT n * 2 AS n, ${var:b}, '\\${var:b}' FROM _; UNSET VAR:b; SELECT ${var:b}; source inner.sql",
      "SET dialect=impala; SET delimiter=','; SELECT 'it\\'s;', 1; SELECT 2 AS n\\G SET format=jsonl; SELECT 3 AS n",
    ].join(';');
    const { stdout, stderr } = await run(['-B', '-c', '--quiet', '--var=z=20', '--var', 'a=${var:z}+1', '-q', script]);
    expect(stdout.replace(/^\*.*\n/m, '')).toBe('21\n42\tx;y\t${var:b}\n43\nit\'s;,1\nn: 2\n{"n":3}\n');
    expect(stderr).toMatch(/^ERROR: There is no variable 'b'.*\nERROR: .*nope.*starts at line 3 of inner.sql\n$/s);
  });

  test('in a script, a command on a line of its own does not take the next statement', async () => {
    write('first.sql', 'SELECT 1');
    const script = 'source first.sql\nversion\n-- next\nSELECT\n2;\nSET\nshortcuts = false; SELECT 3';
    const { stdout, status } = await run(['-B', '--quiet', '-q', script]);
    expect([status, stdout.replace(/Springbok .*/, 'version')]).toEqual([0, '1\nversion\n2\n3\n']);
  });

  test('-d starts in a database, whose tables are in --warehouse', async () => {
    const env = { SPRINGBOK_HOME: join(folder, 'home') };
    await run(['--warehouse', 'house', '-q', 'CREATE DATABASE shop; CREATE TABLE shop.t AS SELECT 7 AS n'], { env });
    expect(await run(['-B', '-d', 'shop', '-q', "FROM t; FROM 'house/**/*.parquet'"], { env })).toMatchObject({
      stdout: '7\n7\n',
    });
  });

  test('--profile_output has the last query, and -p shows it on standard error', async () => {
    write('three.csv', 'n\n1\n2\n3\n');
    const sql = "SELECT 0; SELECT sum(n) FROM 'three.csv'";
    const { stdout, stderr } = await run(['-B', '-p', '--profile_output', 'profile.json', '-q', sql]);
    expect(stdout).toBe('0\n6\n');
    expect(stderr).toContain('3 rows scanned');
    expect(readJson('profile.json')).toMatchObject({
      engine: 'mpp',
      elapsedMs: expect.any(Number),
      retries: 0,
      bytesShuffled: 0,
      rowsToCoordinator: 0,
      bytesRead: { local: expect.any(Number), remote: 0, cached: 0 },
      rowsFetched: {},
      daemons: [{ cpuMs: expect.any(Number), rowsScanned: 3 }],
    });
  });
});

describe.concurrent('options', () => {
  test('flags win over the configuration file, and add to its sources and settings', async () => {
    const config = {
      delimited: true,
      output_delimiter: ';',
      threads: 3,
      port: 1234,
      sources: { filed: 'postgres://127.0.0.1/a' },
      query_options: { timezone: 'Asia/Tokyo', pushdown: false },
    };
    write('config.json', `\ufeff${JSON.stringify(config)}`);
    const flags = ['--output_delimiter=|', '--source', 'flagged=mysql://127.0.0.1/b', '-Q', 'TIMEZONE=Europe/Oslo'];
    const sql = "SELECT current_setting('threads'), current_setting('memory_limit'); SET; SHOW SOURCES";
    const { stdout } = await run(['--config', 'config.json', ...flags, '--memory', '1GiB', '-q', sql]);
    for (const line of [
      /^3\|768\.0 MiB$/m,
      /^timezone\|Europe\/Oslo$/m,
      /^pushdown\|false$/m,
      /^filed\|/m,
      /^flagged\|/m,
    ]) {
      expect(stdout).toMatch(line);
    }
  });

  test('--version and --help load no native library', async () => {
    const env = { NODE_OPTIONS: '--no-addons' };
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    expect(await run(['--version'], { env })).toMatchObject({ status: 0, stdout: `${version}\n` });
    expect(await run(['--help'], { env })).toMatchObject({ status: 0, stdout: expect.stringContaining('Examples:') });
    expect((await run(['help', 'coordinator'], { env })).stdout).toMatch(/default:\s+21050/);
    expect((await run(['-q', 'SELECT 1'], { env })).status).toBe(1);
  });
});
