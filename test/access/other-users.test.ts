import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findOwnerInProc, findOwnerOnLinux, findOwnerWithLsof } from '../../impalad/http/socket-owner.ts';
import { RemoteWorker } from '../../impalad/index.ts';
import { requirePythonClients } from '../hs2/clients.ts';
import { saslMessage } from '../hs2/raw-client.ts';
import { findTool, unlessToolMissing } from '../services/support/tools.ts';
import { eventually, useCommand } from '../shell/command.ts';
import { refusal, rowsOf, SECRET } from './support.ts';

const NOBODY = 65534;
const AS_NOBODY = { uid: NOBODY, gid: NOBODY, cwd: '/', env: { PATH: process.env.PATH } };
const ONLY_ITS_USER = 'lets in only the user who started it';
// Only root can start a process as another user. The Python of the system is one that every user may run.
const isRoot = process.geteuid() === 0;
const PYTHON = '/usr/bin/python3';

const { start, run } = useCommand();
const SMALL = ['--memory', '512MB'];
const [clients, lsof] = await Promise.all([
  requirePythonClients(),
  unlessToolMissing('lsof', async () => findTool('lsof', 'apt-get install lsof')),
]);

const output = (program: string, args: string[], options = {}): Promise<string> =>
  new Promise((resolve) => execFile(program, args, options, (_, stdout, stderr) => resolve(`${stdout}${stderr}`)));
const curl = (args: string[], options = {}) =>
  output('curl', ['-s', '--noproxy', '*', '-w', ' %{http_code}', ...args], options);

/** Sends bytes as another user, and gives the answer. Without `waits`, it closes its socket at once. */
function sendAsNobody(port: string, bytes: Buffer, waits = true): Promise<string> {
  const script = `import socket, sys
s = socket.create_connection(('127.0.0.1', ${port}))
s.sendall(bytes.fromhex('${bytes.toString('hex')}'))
${waits ? 'print(s.makefile("rb").read())' : 's.close()'}`;
  return output(PYTHON, ['-c', script], AS_NOBODY);
}

/** Another user's listener, which prints how many bytes its first connection brought. */
async function listenAsNobody() {
  const script = `import socket
s = socket.create_server(('127.0.0.1', 0))
print(s.getsockname()[1], flush=True)
print(len(s.accept()[0].recv(100)), flush=True)`;
  const child = spawn(PYTHON, ['-c', script], AS_NOBODY);
  onTestFinished(() => void child.kill());
  const nextLine = async (): Promise<number> => Number((await once(child.stdout, 'data'))[0]);
  const port = await nextLine();
  return { address: `127.0.0.1:${port}`, bytesReceived: nextLine() };
}

describe.skipIf(!isRoot)('a cluster without a secret', async () => {
  if (!isRoot) return;
  const coordinator = start(['coordinator', '--port', '0', '--hs2-port', '0', ...SMALL]);
  const [, hs2Port] = await coordinator.says(/HiveServer2 protocol on 127\.0\.0\.1:(\d+)/);
  const address = await coordinator.address();
  const daemon = start(['impalad', '--coordinator', address, ...SMALL]);
  await daemon.says(/Registered/);
  const daemonAddress = await daemon.address();

  test.each([
    [address, '/', []],
    [address, '/api/login', ['-d', '']],
    [address, '/api/query', ['-d', 'SELECT 1']],
    [address, '/statement', ['-d', '{"sql": "SELECT 1"}', '-o', '/dev/null']],
    [address, '/api/queries', []],
    [address, '/metrics', []],
    [daemonAddress, '/metrics', []],
  ])("answers its own user's curl and no other's: %#", async (host, path, args) => {
    expect(await curl([host + path, ...args])).toMatch(/ 200$/);
    expect(await curl([host + path, ...args], AS_NOBODY)).toMatch(/ 403$/);
  });

  test('takes no daemon and no task from another user, but tells anyone its health', async () => {
    for (const url of [`${address}/heartbeat`, `${address}/worker/status`, `${daemonAddress}/worker/status`])
      expect(await curl([url, '-d', '{}'], AS_NOBODY)).toContain(ONLY_ITS_USER);
    expect(await curl([`${address}/health`], AS_NOBODY)).toBe('{"daemons":1} 200');
  });

  test('tells the user of an IPv6 socket, as Java has, that reaches an IPv4 port', async () => {
    const args = [`http://[::ffff:127.0.0.1]:${address.split(':')[1]}/api/queries`, '-H', `Host: ${address}`];
    expect(await curl(args)).toMatch(/ 200$/);
    expect(await curl(args, AS_NOBODY)).toMatch(/ 403$/);
  });

  test("does not take a socket that has closed for root's", async () => {
    const sql = 'CREATE DATABASE intruded';
    const request = `POST /api/query HTTP/1.1\r\nHost: ${address}\r\nContent-Length: ${sql.length}\r\n\r\n${sql}`;
    const refusals = (): number => coordinator.stderr.split(ONLY_ITS_USER).length;
    const before = refusals();
    // The coordinator finds the connection only when its client has gone.
    coordinator.child.kill('SIGSTOP');
    await sendAsNobody(address.split(':')[1], Buffer.from(request), false).finally(() =>
      coordinator.child.kill('SIGCONT'),
    );
    await eventually(() => expect(refusals()).toBe(before + 1));
    expect(JSON.stringify(await rowsOf({ coordinator: address }, 'SHOW DATABASES'))).not.toContain('intruded');
  });

  test('refuses another user on the HiveServer2 port, with and without SASL', async () => {
    // The call OpenSession, with a request that names protocol V6.
    const bare = Buffer.from(
      `800100010000000b${Buffer.from('OpenSession').toString('hex')}000000010c0001080001000000050000`,
      'hex',
    );
    const sasl = Buffer.concat([saslMessage(1, 'PLAIN'), saslMessage(2, '\0root\0anything')]);
    for (const bytes of [bare, sasl]) expect(await sendAsNobody(hs2Port, bytes)).toContain(ONLY_ITS_USER);
  });

  test("serves its own user's shell and impala-shell with no set-up", async () => {
    const answer = { status: 0, stdout: '7\n' };
    expect(await run(['-i', address, '-B', '-q', 'SELECT 7'])).toMatchObject(answer);
    if (clients)
      expect(await clients.impalaShell(['-i', `127.0.0.1:${hs2Port}`, '-B', '-q', 'SELECT 7'])).toMatchObject(answer);
  });
});

describe.skipIf(!isRoot)("another user's listener", () => {
  test.each([
    ['a shell', (address: string) => ['-i', address, '-q', 'SELECT 1']],
    ['a daemon', (address: string) => ['impalad', '--coordinator', address, ...SMALL]],
  ])('gets not a byte from %s', async (_, argsFor) => {
    const { address, bytesReceived } = await listenAsNobody();
    const { status, stderr } = await run(argsFor(address));
    expect([status, stderr]).toEqual([1, expect.stringContaining(`another user (uid ${NOBODY}) listens there`)]);
    expect(await bytesReceived).toBe(0);
  });

  test('gets no task on the port that a daemon had', async () => {
    const { address, bytesReceived } = await listenAsNobody();
    const worker = new RemoteWorker({ name: 'gone', url: `http://${address}`, token: 'token', isSameUser: true });
    await expect(worker.status()).rejects.toMatchObject(refusal('another user'));
    expect(await bytesReceived).toBe(0);
  });
});

test.skipIf(!isRoot)('a coordinator with a secret lets in any user who has it', async () => {
  const address = await start(['coordinator', '--port', '0', ...SMALL], {
    env: { SPRINGBOK_SECRET: SECRET },
  }).address();
  const args = [`${address}/api/query`, '-d', 'SELECT 7', '-H', `Authorization: Bearer ${SECRET}`];
  expect(await curl(args, AS_NOBODY)).toMatch(/\[7\].* 200$/s);
});

describe.each([
  ['netlink', findOwnerOnLinux, process.platform === 'linux'],
  ['/proc', findOwnerInProc, process.platform === 'linux'],
  ['lsof', findOwnerWithLsof, Boolean(lsof)],
])('the owner of a socket, by %s', (_, findOwner, isAvailable) => {
  test.skipIf(!isAvailable).each(['127.0.0.1', '::1'])('is known on %s until it closes', async (address) => {
    const server = createServer({ allowHalfOpen: true }).listen(0, address);
    await once(server, 'listening');
    const to = { address, port: (server.address() as AddressInfo).port };
    const client = connect(to.port, address);
    const [[accepted]] = await Promise.all([once(server, 'connection'), once(client, 'connect')]);
    onTestFinished(() => void [accepted.destroy(), server.close()]);
    const from = { address, port: client.localPort };
    await eventually(async () => expect(await findOwner(from, to)).toBe(process.geteuid()));
    await once(client.destroy(), 'close');
    expect(await findOwner(from, to)).toBeUndefined();
    // The listener is not the other end of a connection that was never made.
    expect(await findOwner(to, { address, port: 1 })).toBeUndefined();
  });
});
