import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { startCoordinator } from '../../coordinator/index.ts';
import { freeAddress } from '../services/support/network.ts';
import { ENDLESS_QUERY, useCommand } from './command.ts';
import { ctrl, KEY, openShell, Terminal } from './terminal.ts';

const command = useCommand();
const { folder, write } = command;
const env = { SPRINGBOK_HOME: join(folder, 'home') };
const historyFile = join(folder, 'home/history/shell.jsonl');
write('towns.csv', 'town,people\nOslo,700000\n東京,14000000\n');

describe.skipIf(process.platform !== 'linux')('the interactive shell', () => {
  let shell: Terminal;
  beforeAll(async () => {
    shell = await openShell(command, { env });
  });

  test('shows a table with its types, and lets it be queried again as _', async () => {
    await shell.run("FROM 'towns.csv';", /Fetched 2 rows/);
    expect(shell.screen.split('\n').slice(1, 8)).toEqual([
      '┌─────────┬──────────┐',
      '│ town    │   people │',
      '│ varchar │   bigint │',
      '├─────────┼──────────┤',
      '│ Oslo    │   700000 │',
      '│ 東京    │ 14000000 │',
      '└─────────┴──────────┘',
    ]);
    await shell.run('summary', /│ coordinator │ +\d+ │ +2 │[\s\S]*2 rows in \d+ ms/);
    await shell.run('profile', /Fragment [\s\S]*towns\.csv/);
    await shell.run('DESCRIBE _;', /BIGINT/);
    await shell.run('SELECT sum(people) AS everyone FROM _ \\G', /everyone: 14700000/);
    await shell.run('export total.csv', /Wrote 1 row to total\.csv/);
    expect(readFileSync(join(folder, 'total.csv'), 'utf8')).toBe('everyone\n14700000\n');
  });

  test('points at a mistake, suggests the name, and drops the rest of the entry', async () => {
    await shell.run("SELECT twon FROM 'towns.csv'; SELECT 200 + 2;", /ERROR: /);
    expect(shell.screen.split('ERROR: ')[1]).toMatch(/\btown\b/);
    const [line, caret] = shell.screen.split('\n').slice(-3);
    expect(line).toMatch(/SELECT twon FROM 'towns.csv'$/);
    expect(caret.indexOf('^')).toBe(line.indexOf('twon'));
  });

  test('shows progress, and Ctrl-C cancels the query and what was typed ahead, but keeps the settings', async () => {
    await shell.run("SET timezone = 'Asia/Tokyo';", /Done in/);
    await shell.clear();
    const sql = `SELECT sum(hash(i, town)) FROM 'towns.csv', range(1e15::BIGINT) t(i)`;
    await shell.type(`${sql};\rSELECT 200 + 2;\r`, /\n[█░]+.* \d\.\d s +[01]\/1 splits +\d rows/);
    await shell.type(ctrl('c'), /t\(i\);\nCancelled\nspringbok>$/);
    await shell.run("SELECT TIMESTAMPTZ '2024-01-01 00:00:00Z' AS at;", /2024-01-01 09:00:00\+09/);
  });

  test('pages a long result, and a reader who stops early still gets its count', async () => {
    await shell.clear();
    await shell.type('FROM range(100);\r', /│ +14 │\n More: .*$/);
    await shell.type(KEY.enter, /│ +15 │\n More: .*$/);
    await shell.type(' ', /^│ +16 │\n[\s\S]*│ +34 │\n More: .*$/);
    await shell.type('q', /│ +34 │\nFetched 100 rows.*\nspringbok>$/);
    await shell.run('SELECT count(*) FROM _;', /│ +100 │/);
    await shell.type('FROM range(50);\r', /More: .*$/);
    await shell.type('a', /│ +49 │\n└─+┘\nFetched 50 rows.*\nspringbok>$/);
  });

  test('stops an endless result, which then is not passed off as _', async () => {
    await shell.type('FROM range(1e15::BIGINT);\r', /More: .*$/);
    await shell.type('q', /Stopped after [\s\S]*springbok>$/);
    await shell.run('SELECT count(*) FROM _;', /ERROR: .*not read to\s*its\s*end/s);
    await shell.type('FROM range(1e15::BIGINT);\r', /More: .*$/);
    await shell.type(ctrl('c'), /│\nCancelled\nspringbok>$/);
  });

  test("gives a result, unfitted, to the user's own pager, and the terminal to a program", async () => {
    await shell.run("SET pager='wc -L'; SELECT repeat('x', 150) AS long; UNSET pager;", /\n154\n/);
    await shell.clear();
    await shell.type('!printf "name? "; read name; printf "hello $name"\r', /\nname\?$/);
    await shell.type('Ann\r', /\nhello Ann *\nspringbok>$/);
  });

  test.each(['table', 'vertical', 'delimited', 'csv', 'jsonl', 'markdown'])(
    'as %s, data cannot drive the terminal',
    async (format) => {
      const titles = [];
      shell.emulator.onTitleChange((title) => titles.push(title));
      const value = "chr(27) || ']0;t' || chr(7) || chr(155) || '2J'";
      await shell.run(`SET format=${format}; SELECT ${value} AS v;`, /SET format[\s\S]*(x1b|u001b)\\?\]0;t[\s\S]*2J/);
      expect(titles).toEqual([]);
      await shell.run('UNSET format;', /;/);
    },
  );

  test('runs a script, with variables, but no program from it', async () => {
    write('script.sql', `SELECT 6 * \${var:n} AS answer;\nshell echo ran;`);
    await shell.run('SET VAR:n=7; source script.sql', /│ +42 │[\s\S]*only at the prompt[\s\S]*line 2 of script\.sql/);
  });

  test('names the database and the dialect in its prompt', async () => {
    await shell.run('CREATE DATABASE sales; USE sales; SET dialect=impala;', /Done/);
    expect(shell.screen).toMatch(/\nspringbok:sales \(impala\)>$/);
    await shell.run('SELECT "it\\"s;" AS text; USE default; UNSET dialect;', /│ it"s; +│/);
  });

  test('shares a private history, without passwords, with a second shell, which honours NO_COLOR', async () => {
    await shell.run("SELECT length('postgres://ann:hunter2@db/shop');", /Fetched/);
    await shell.run(" SELECT 'unlisted';", /Fetched/);
    const second = await openShell(command, { env, line: 'NO_COLOR=1 exec "$BIN"' });
    await second.type(KEY.up, /> SELECT length\('postgres:\/\/ann:\*\*\*@db\/shop'\);$/);
    await second.run("SELECT 'second' AS who, NULL;", /Fetched/);
    await shell.run("SELECT 'first';", /Fetched/);
    await second.run('nonsense;', /ERROR/);
    await second.run('@-2', /│ second +│/);
    await second.run('history 3', /\d+ {2}nonsense;\n +\d+ {2}@-2\n +\d+ {2}history 3\n/);
    second.running.child.stdin.write('quit\r');
    expect((await second.running.ended).status).toBe(0);
    expect(second.running.stdout.replaceAll('\x1b', 'ESC')).not.toMatch(/ESC\[[\d;]*m/);
    const kept = readFileSync(historyFile, 'utf8');
    expect(kept).toMatch(/'second'.*\n.*'first'.*\n.*nonsense/);
    expect(kept).not.toMatch(/hunter2|unlisted/);
    expect(statSync(historyFile).mode & 0o777).toBe(0o600);
  });

  test('goes over to a running coordinator, but only to one that answers', async () => {
    await shell.run(`connect ${await freeAddress()}`, /ERROR: Cannot reach/);
    await shell.run("SELECT count(*) FROM 'towns.csv';", /│ +2 │/);
    const coordinator = await startCoordinator({ port: 0 });
    try {
      await shell.run(`connect 127.0.0.1:${coordinator.port}`, /\n\[127\.0\.0\.1:\d+\] /);
      await shell.run('SELECT 21 AS n; SELECT 2 * n FROM _;', /│ +42 │/);
    } finally {
      await coordinator.close();
    }
  });

  test('leaves the terminal as it found it when it is told to stop in mid-query', async () => {
    const line = 'sh -c \'echo $$ > pid; exec "$BIN"\'; stty -a | grep -o -- "-\\?icanon"';
    const other = await openShell(command, { env, line });
    await other.type(`${ENDLESS_QUERY};\r`, /█/);
    process.kill(Number(readFileSync(join(folder, 'pid'), 'utf8')), 'SIGTERM');
    await other.type('', /\nicanon$/);
  });

  test('works line by line in a terminal that cannot move its cursor', async () => {
    const plain = await openShell(command, { env: { ...env, TERM: 'dumb' } });
    await plain.type('SELECT 6 *\r', /->$/);
    await plain.type('7;\r', /│ +42 │[\s\S]*springbok>$/);
    plain.running.child.stdin.write('EXIT;\r');
    expect((await plain.running.ended).status).toBe(0);
    expect(plain.running.stdout).not.toContain('\x1b');
  });

  test('with -q, the bar is on standard error, and Ctrl-C takes it away and ends the command', async () => {
    const line = `exec "$BIN" -B -q "SELECT 1; ${ENDLESS_QUERY}" > out.txt`;
    const terminal = new Terminal(command, { env, line });
    await terminal.type('', /Fetched 1 row.*\n.*█/);
    await terminal.type(ctrl('c'), /^Fetched 1 row.*$/);
    expect((await terminal.running.ended).status).toBe(130);
    expect(readFileSync(join(folder, 'out.txt'), 'utf8')).toBe('1\n');
  });

  test('with -q, a terminal gets a fitted table and no pager', async () => {
    const line = `"$BIN" -q "SELECT i, repeat('x', 100) AS wide FROM range(40) t(i)"; echo "status $?"`;
    await new Terminal(command, { env, line }).type(
      '',
      /│ +39 │ x{46}… │\n.*\nLong values are cut\. Add -E.*\n.*\nstatus 0$/,
    );
  });
});
