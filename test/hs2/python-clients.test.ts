import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { requirePythonClients } from './clients.ts';
import { ENDLESS, eventually, LARGE, LARGE_ROWS, LOGIN, useServers } from './support.ts';
import { TEXTS, TIME_ZONE, TYPED_QUERY, TYPES } from './typed-values.ts';

const [clients, { folder, cert, ports, running, untilRunning }] = await Promise.all([
  requirePythonClients(),
  useServers(),
]);
const containing = (text: string) => expect.stringContaining(text);

describe.skipIf(!clients)('impyla', () => {
  let seen: Record<string, unknown[]>;
  beforeAll(async () => {
    const failing = [
      'SELECT nope',
      "SELECT CASE WHEN i < 400000 THEN i ELSE error('late') END FROM range(500000) t(i)",
      `SELECT * FROM read_csv('${import.meta.filename}')`,
    ];
    const queries = { typed: TYPED_QUERY, large: LARGE, endless: ENDLESS, failing };
    seen = JSON.parse(
      await clients.impyla([JSON.stringify({ ...queries, ...LOGIN, ports, cert, timeZone: TIME_ZONE })]),
    );
  });

  it('gets each type as the Python value for it', () => {
    expect(seen.types).toEqual(TYPES);
    const inPython = (text: string, type: string) => {
      const numbers = text.slice(0, 26).split(/\D/).map(Number);
      if (type === 'TIMESTAMP') return `datetime.datetime(${numbers.join(', ').replace(/, 0$/, '')})`;
      if (type === 'DATE') return `datetime.date(${numbers.join(', ')})`;
      if (type.startsWith('DECIMAL')) return `Decimal('${text}')`;
      return { BOOLEAN: 'True', STRING: `'${text}'`, BINARY: `b'${text}'` }[type] ?? text;
    };
    expect(seen.values).toEqual(TEXTS.map((text, index) => inPython(text, TYPES[index])));
    expect(seen.nulls).toEqual(TYPES.map(() => null));
    expect(seen.everyType).toEqual([0, 0, 1]);
    expect(seen.beforeChrist).toContain('Cannot convert "-0043-03-15"');
  });

  it("is in the Impala dialect, whatever an earlier statement's options were", () => {
    expect(seen.dialectAfter).toEqual([['text']]);
    expect(seen.parameters).toEqual([['it\'s \\ "so"\n', 2]]);
  });

  it('fetches large and empty results', () => {
    expect(seen.large).toEqual([LARGE_ROWS, true]);
    expect(seen.empty).toEqual([[], 2]);
  });

  it('sees errors, early and late, and cancels', () => {
    expect(seen.errors).toEqual([containing('nope'), containing('late'), containing('--allow')]);
    expect([seen.wasRunning, ...seen.cancelled]).toEqual([true, 'CANCELED_STATE', containing('cancelled')]);
  });

  it('writes a table, and finds it in the catalog', () => {
    expect(seen).toMatchObject({
      written: [2, 2],
      readBack: [['Rex'], ['Tom']],
      databases: expect.arrayContaining(['default', 'zoo']),
      tables: [[null, 'zoo', 'pets', 'TABLE', null]],
      exists: [true, true, false, true],
      columns: [
        ['name', 'STRING'],
        ['weight', 'DECIMAL'],
        ['tags', 'ARRAY<STRING>'],
      ],
      hasUpper: true,
    });
  });

  it('logs in over TLS, and is told why it cannot', () => {
    expect(seen.logins).toEqual([null, containing('password is wrong'), containing("auth_mechanism='PLAIN'")]);
  });
});

describe.skipIf(!clients)('impala-shell', () => {
  const shell = (port: number, sql: string, ...flags: string[]) =>
    clients.impalaShell(['-i', `127.0.0.1:${port}`, '-B', ...flags, '-q', sql]);

  it('prints each type as it would from Impala', async () => {
    const { stdout } = await shell(ports.open, `set dialect=standard; ${TYPED_QUERY}`, '-Q', `timezone=${TIME_ZONE}`);
    const quoted = TEXTS.map((text) => (text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text));
    expect(stdout).toBe(`${quoted.join('\t')}\n${TEXTS.map(() => 'NULL').join('\t')}\n`);
  });

  it('runs a script with its own commands', async () => {
    writeFileSync(join(folder, 'visits.csv'), 'page,seconds\nhome,3\nhome,4\nhelp,5\n');
    const { status, stdout, stderr } = await shell(
      ports.open,
      `set mem_limit=2g; set pushdown=false; create database web; use web; unset pushdown; set;
       create table totals (page string, seconds bigint) stored as parquet;
       insert into totals select page, sum(seconds) from read_csv('visits.csv') group by page;
       show tables; describe totals; explain select * from totals;
       select page, max(seconds) from totals group by 1 order by 1; summary; profile`,
    );
    expect({ status, stderr }).toEqual({ status: 0, stderr: containing('Modified 2 row(s)') });
    expect(stderr).not.toContain('WARNINGS');
    expect(stdout).toContain('PUSHDOWN: [true]');
    expect(stdout).toContain('totals\npage\tstring\t\nseconds\tbigint\t\nFragment F01');
    expect(stdout).toContain('help\t5\nhome\t7\n');
    expect(stdout).toMatch(/\| F01 +\| 1 +\| 1 +\|.*\| 2 +\|.*\| SORT, AGGREGATE, SCAN /);
    expect(stdout).toMatch(/Query Status: OK.*Total: 2 rows/s);
  });

  it('fetches in pages with a login, in its strict mode too, and fails with the cause', async () => {
    const login = (name: string, password: string) => [
      '-l',
      '-u',
      name,
      `--ldap_password_cmd=printf '%s' '${password}'`,
    ];
    const [strict, failed] = await Promise.all([
      shell(ports.guarded, LARGE, '--strict_hs2_protocol', '--auth_creds_ok_in_clear', ...login('etl', LOGIN.token)),
      shell(
        ports.secure,
        "select error('no luck') from range(1)",
        '--ssl',
        `--ca_cert=${cert}`,
        ...login('ana', LOGIN.password),
      ),
    ]);
    const lines = Array.from({ length: LARGE_ROWS }, (_, i) => `${i}\t${i % 7 ? `é${i}` : 'NULL'}\t${i % 3 === 0}\n`);
    expect(strict.stdout === lines.join(''), strict.stderr).toBe(true);
    expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(/ERROR: .*no luck/) });
  });

  it('cancels on Ctrl-C', async () => {
    const started = shell(ports.open, ENDLESS, '--rpc_stdout');
    // Only then does the shell hold the query's handle.
    await eventually(() => expect(started.output.stdout).toContain('OPERATION: GetOperationStatus'));
    expect([...running]).toMatchObject([{ sql: ENDLESS }]);
    started.child.kill('SIGINT');
    const { stdout, stderr } = await started;
    expect(stdout).toContain('OPERATION: CancelOperation');
    expect(stderr).toContain('cancelled');
    await untilRunning(0);
  });
});
