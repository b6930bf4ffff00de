import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freePort } from '../services/support/network.ts';
import { eventually, type Running, useCommand } from '../shell/command.ts';

const { folder, run, start, write, readJson } = useCommand();

// These tests are the steps in the life of one cluster.
describe('a coordinator and daemons as separate processes', async () => {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const env = { SPRINGBOK_SECRET: 'open sesame' };
  const [daemonFolder, coordinatorFolder] = ['daemon', 'coordinator'].map((name) => join(folder, name));
  for (const path of [daemonFolder, join(coordinatorFolder, 'sales')]) mkdirSync(path, { recursive: true });
  for (const part of [0, 1, 2, 3]) write(`coordinator/sales/${part}.csv`, `shop,amount\n1,${part}\n2,10\n`);
  const allow = process.platform === 'linux' ? ['.', '/proc/self/cwd'] : '.';
  write('secret.json', JSON.stringify({ secret: env.SPRINGBOK_SECRET, allow }));

  const daemons: Running[] = [];
  let coordinator: Running;
  const startDaemon = () => daemons.push(start(['impalad', '--coordinator', address], { env, cwd: daemonFolder }));
  const hasDaemons = (count: number) =>
    eventually(async () => expect(await (await fetch(`http://${address}/health`)).json()).toEqual({ daemons: count }));

  async function query(sql: string) {
    const result = await run(['-i', address, '-B', '--profile_output', 'profile.json', '-q', sql], { env });
    expect(result.status, result.stderr).toBe(0);
    const profile = readJson('profile.json');
    return { profile, rows: result.stdout, scanned: profile.daemons.map(({ rowsScanned }) => rowsScanned) };
  }
  const total = () => query("SELECT sum(amount) FROM 'sales'");

  test('a daemon waits for its coordinator, and registers when that is up', async () => {
    startDaemon();
    await daemons[0].says(/Waiting for it/);
    const args = ['coordinator', '--port', String(port), '--config', '../secret.json'];
    coordinator = start(args, { cwd: coordinatorFolder });
    expect(await coordinator.address()).toBe(address);
    await hasDaemons(1);
  });

  test("both daemons scan, and a relative path starts from the coordinator's folder", async () => {
    startDaemon();
    await hasDaemons(2);
    const { rows, scanned, profile } = await total();
    expect([rows, scanned]).toEqual(['46\n', [4, 4]]);
    const addresses = await Promise.all(daemons.map((daemon) => daemon.address()));
    expect(profile.daemons.map(({ name }) => name).sort()).toEqual(addresses.sort());
  });

  // /proc/self/cwd is another folder for each process, as one path is on different machines.
  test.skipIf(process.platform !== 'linux')('a file that only the coordinator sees still joins', async () => {
    write('coordinator/shops.csv', 'shop,town\n1,Oslo\n2,Bergen\n');
    const sql =
      "SELECT town, sum(amount) FROM 'sales' JOIN '/proc/self/cwd/shops.csv' USING (shop) GROUP BY 1 ORDER BY 1";
    const { rows, scanned, profile } = await query(sql);
    expect([rows, scanned, profile.coordinator.rowsScanned]).toEqual(['Bergen\t40\nOslo\t6\n', [4, 4], 2]);

    write('daemon/shops.csv', 'shop,town\n1,Roma\n2,Milano\n');
    expect((await query(sql)).rows).toBe(rows);
  });

  test('a client or a daemon without the secret is refused', async () => {
    const refusal = { status: 1, stdout: '', stderr: expect.stringContaining('SPRINGBOK_SECRET') };
    expect(await run(['-i', address, '-q', 'SELECT 1'])).toMatchObject(refusal);
    expect(await run(['impalad', '--coordinator', address], { env: { SPRINGBOK_SECRET: 'x' } })).toMatchObject(refusal);
    await hasDaemons(2);
  });

  test('a killed daemon is dropped, while heartbeats keep the other', async () => {
    await daemons[1].stop('SIGKILL');
    expect(await total()).toMatchObject({ rows: '46\n' });
    await hasDaemons(1);
    expect(await total()).toMatchObject({ rows: '46\n', scanned: [8] });
  });

  test('a daemon that is told to stop signs off, and the coordinator then works alone', async () => {
    expect(await daemons[0].stop('SIGTERM')).toMatchObject({ status: 0, stdout: '' });
    expect(await total()).toMatchObject({ rows: '46\n', profile: { coordinator: { rowsScanned: 8 } } });
  });

  test('the coordinator stops cleanly in mid-query, and its client hears of it', async () => {
    const client = start(['-i', address, '-B', '-q', 'FROM range(1000000000000000)'], { env });
    await client.floods();
    expect(await coordinator.stop('SIGINT')).toMatchObject({ status: 0, stdout: '' });
    expect(await client.ended).toMatchObject({ status: 1, stderr: expect.stringContaining(address) });
  });
});

test('a server refuses a port in use, and an address beyond loopback without a secret', async ({ onTestFinished }) => {
  // As the port is taken, nothing could listen on every interface even if the refusal failed.
  const occupant = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void occupant.close());
  await once(occupant, 'listening');
  const port = String((occupant.address() as AddressInfo).port);
  for (const server of [['coordinator'], ['impalad', '--coordinator', `127.0.0.1:${port}`]]) {
    const [busy, exposed] = await Promise.all(
      ['127.0.0.1', '0.0.0.0'].map((host) => run([...server, '--port', port, '--host', host])),
    );
    expect(busy).toMatchObject({ status: 1, stderr: expect.stringContaining(`Cannot listen on 127.0.0.1:${port}`) });
    expect(exposed).toMatchObject({ status: 1, stderr: expect.stringContaining('0.0.0.0 needs a cluster secret') });
  }
});
