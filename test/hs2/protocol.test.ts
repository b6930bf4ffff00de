import { readdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { Logins } from '../../coordinator/access/logins.ts';
import { serveProtocol } from '../../coordinator/servers/kit/socket-server.ts';
import { PROTOCOLS } from '../../coordinator/servers/protocols.ts';
import { openSocket, rawClient, saslMessage } from './raw-client.ts';
import { ENDLESS, eventually, LOGIN, useServers } from './support.ts';

const { folder, ports, engine, running, untilRunning } = await useServers();
const FLOOD = 'SELECT i FROM range(1000000000000) t(i)';
const [FINISHED, FAILED] = [2, 5];
const asAna = () => rawClient(ports.guarded, `\0ana\0${LOGIN.password}`);

describe('logins', () => {
  it.each([
    [`\0ana\0${LOGIN.password}`, 'ana'],
    [`\0anyone\0${LOGIN.token}`, 'etl'],
    [`\0anyone\0${LOGIN.secret}`, undefined],
  ])('runs the statements of %j as %s', async (login, user) => {
    await untilRunning(0);
    await (await rawClient(ports.guarded, login)).start(FLOOD);
    expect([...running]).toMatchObject([{ user }]);
  });

  it.each([
    ['\0anonymous\0anonymous', 'password is wrong'],
    ['\0etl\0', 'password is wrong'],
    [`etl\0ana\0${LOGIN.password}`, 'act as another'],
    ['ana', 'not valid SASL'],
    [`\0ana\0${'x'.repeat(20_000)}`, 'not valid SASL'],
  ])('refuses login %#', async (login, reason) => {
    await expect(rawClient(ports.guarded, login)).rejects.toThrow(reason);
  });

  it('refuses a bare socket, Kerberos, and acting as another user', async () => {
    await expect(rawClient(ports.guarded)).rejects.toThrow('needs a login');
    const socket = openSocket(ports.guarded);
    socket.write(saslMessage(1, 'GSSAPI'));
    expect(await text(socket)).toContain('Only the PLAIN mechanism');
    const options = new Map([['impala.doas.user', 'etl']]);
    await expect((await asAna()).call('OpenSession', { version: 5, options })).rejects.toThrow('act as another');
  });

  it('listens beyond loopback only with a secret and TLS', async () => {
    const logins = new Logins(undefined);
    // Not a name that the rule takes for loopback, though it is.
    const host = '::ffff:127.0.0.1';
    await expect(serveProtocol(PROTOCOLS.hs2, engine, logins, { host })).rejects.toThrow('needs a cluster secret');
    await expect(serveProtocol(PROTOCOLS.hs2, engine, logins, { host, secret: 's' })).rejects.toThrow('needs TLS');
  });

  it("keeps a handle to its user, on any of that user's connections", async () => {
    const [ana, again, etl] = await Promise.all([asAna(), asAna(), rawClient(ports.guarded, `\0\0${LOGIN.token}`)]);
    const operation = await ana.start(FLOOD);
    await expect(etl.fetch(operation, 1)).rejects.toThrow('unknown query handle');
    await expect(etl.call('CancelOperation', { operation })).rejects.toThrow('unknown query handle');
    await expect(etl.call('CloseSession', { session: ana.session })).rejects.toThrow('unknown session handle');
    const withoutSecret = { ...operation, id: { ...operation.id, secret: Buffer.alloc(16) } };
    await expect(ana.fetch(withoutSecret, 1)).rejects.toThrow('unknown query handle');
    expect(await again.fetch(operation, 2)).toEqual({ values: [0n, 1n], hasMore: true });
  });
});

describe('statements', () => {
  it('runs only a little ahead of its client', async () => {
    await untilRunning(0);
    const { start, fetch } = await rawClient(ports.open);
    const operation = await start(FLOOD);
    const [query] = running;
    const { values } = await fetch(operation, 2 ** 40);
    // A page has about 8 MiB.
    expect(values.length).toBeLessThan(1_200_000);
    await setTimeout(300);
    expect(query.rows - values.length).toBeLessThan(300_000);
    expect((await fetch(operation, 1)).values).toEqual([BigInt(values.length)]);
    await expect(
      (await rawClient(ports.open)).call('FetchResults', { operation, orientation: 4, size: 1n }),
    ).rejects.toThrow('only once');
  });

  it('ends a small query, and one without a result, though nothing is fetched', async () => {
    const { start, fetch } = await rawClient(ports.open);
    await start('CREATE TABLE unfetched STORED AS PARQUET AS SELECT i FROM range(1000) t(i)');
    await untilRunning(0);
    await start('INSERT INTO unfetched SELECT i FROM range(500) t(i)');
    await untilRunning(0);
    const operation = await start('SELECT count(*) FROM unfetched');
    await untilRunning(0);
    expect(await fetch(operation, 10)).toEqual({ values: [1500n], hasMore: false });
    expect(await fetch(operation, 10)).toEqual({ values: [], hasMore: false });
  });

  it('answers a call that is not asynchronous with the outcome', async () => {
    const { start, call } = await rawClient(ports.open);
    await expect(start("SELECT error('no luck') FROM range(1)", false)).rejects.toThrow('no luck');
    const operation = await start('SET mem_limit=1g', false);
    expect(operation.hasResultSet).toBe(false);
    expect(await call('GetOperationStatus', { operation })).toMatchObject({ state: FINISHED });
  });

  it('reports a time limit as a failure, which impyla would not raise for a cancelled state', async () => {
    const { start, call } = await rawClient(ports.open);
    await start('SET query_timeout_s=1');
    const operation = await start(ENDLESS);
    const failed = { state: FAILED, message: expect.stringContaining('time limit') };
    await eventually(async () => expect(await call('GetOperationStatus', { operation })).toMatchObject(failed));
  });

  it.each(['destroy', 'end', 'resetAndDestroy'])('frees its queries when a connection ends by %s', async (how) => {
    await untilRunning(0);
    const [{ socket, start, fetch, session }, other] = await Promise.all([
      rawClient(ports.open),
      rawClient(ports.open),
    ]);
    await start(FLOOD);
    const waiting = fetch(await start(ENDLESS), 1).catch(() => 'failed');
    await untilRunning(2);
    socket[how]();
    await untilRunning(0);
    expect(await waiting).toBe('failed');
    await expect(other.call('CloseSession', { session })).rejects.toThrow('unknown session handle');
  });

  it("drops a session's temporary tables when its connection ends", async () => {
    const { socket, start } = await rawClient(ports.open);
    const files = () => readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.parquet'));
    const before = files();
    await start('CREATE TEMPORARY TABLE passing AS SELECT 1 AS n', false);
    expect(files()).toHaveLength(before.length + 1);
    socket.destroy();
    await eventually(() => expect(files()).toEqual(before));
  });
});

it('tells how many rows a statement has changed', async () => {
  const { call, start, fetch } = await rawClient(ports.open);
  const changed = async (sql: string) =>
    (await call('GetOperationStatus', { operation: await start(sql, false) })).rowsWritten;
  await changed('CREATE TEMPORARY TABLE t AS SELECT range AS id FROM range(5)');
  expect([
    await changed('DELETE FROM t WHERE id < 2'),
    await changed('UPDATE t SET id = 9 WHERE id = 4'),
    await changed('MERGE INTO t USING range(4) s(n) ON id = n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *'),
    await changed('DELETE FROM t WHERE id = 7'),
  ]).toEqual([2n, 1n, 4n, 0n]);
  expect((await fetch(await start('SELECT id FROM t ORDER BY id', false), 10)).values).toEqual([0n, 1n, 9n]);
});

describe('limits', () => {
  it('bounds sessions and open statements, and counts only those still open', async () => {
    const server = await serveProtocol(PROTOCOLS.hs2, engine, new Logins(undefined), {});
    const { call, start } = await rawClient(server.port);
    const operations = [];
    while (operations.length < 100) operations.push(await start('SET ALL'));
    await expect(start('SET ALL')).rejects.toThrow('already 100 open statements');
    for (const operation of operations) await call('CloseOperation', { operation });
    await expect(call('GetOperationStatus', { operation: operations[0] })).rejects.toThrow('unknown query handle');
    await start(ENDLESS);
    for (let count = 1; count < 1000; count++) await call('OpenSession', { version: 5 });
    await expect(call('OpenSession', { version: 5 })).rejects.toThrow('already 1000 sessions');
    await server.close();
    expect([...running]).toEqual([]);
  });

  it('refuses a long statement and goes on, and a long request and hangs up', async () => {
    const { start } = await rawClient(ports.open);
    await expect(start(`SELECT '${'x'.repeat(2 ** 20)}'`)).rejects.toThrow('larger than 1 MiB');
    await expect(start(' '.repeat(9 * 2 ** 20))).rejects.toThrow('larger than 8 MiB');
    await expect(start('SELECT 1')).rejects.toThrow();
  });

  it('tells an HTTP client that it has the wrong port', async () => {
    const response = await fetch(`http://127.0.0.1:${ports.open}/cliservice`, { method: 'POST', body: 'x' });
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining('HiveServer2 port')]);
  });
});
