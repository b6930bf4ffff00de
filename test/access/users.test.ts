import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { postForJson } from '../../impalad/index.ts';
import { ENDLESS_QUERY, eventually } from '../shell/command.ts';
import { refusal, rowsOf, SECRET, useCluster } from './support.ts';

const { folder, write, run, start, readJson, startCluster } = useCluster();

/** Signed by itself, so it is its own authority. */
function makeCertificate(name: string) {
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1'];
  const key = ['-newkey', 'rsa:2048', '-nodes', '-keyout', `${name}.key`];
  execFileSync('openssl', ['req', '-x509', ...key, ...subject, '-out', `${name}.pem`], {
    cwd: folder,
    stdio: 'ignore',
  });
  return readFileSync(join(folder, `${name}.pem`), 'utf8');
}

const [ca, strangerCa] = ['cluster', 'stranger'].map(makeCertificate);
const PASSWORD = 'blå: bær';
const [hashed, issued] = await Promise.all([run(['hash-password'], { input: `${PASSWORD}\r\n` }), run(['new-token'])]);
const [, token, tokenHash] = /^token: (.*)\nhash: (.*)\n$/.exec(issued.stdout);
const users = { ana: { password: hashed.stdout.trim() }, etl: { token: tokenHash } };
write('a.csv', 'n\n1\n');
const tlsFiles = { tls_cert: 'cluster.pem', tls_key: 'cluster.key', ca_cert: 'cluster.pem' };
const coordinator = await startCluster([], { config: { secret: SECRET, users, allow: ['.'], ...tlsFiles } });
const ana = { coordinator, ca, user: 'ana', password: PASSWORD };
const etl = { coordinator, ca, token };
const operator = { coordinator, ca, secret: SECRET };

describe('logging in', () => {
  test.each([
    ['a password', ['-u', 'ana'], { SPRINGBOK_PASSWORD: PASSWORD.normalize('NFD') }],
    ['a token', [], { SPRINGBOK_TOKEN: token }],
  ])('the command queries a daemon over TLS with %s', async (_, args, env) => {
    const common = ['-i', coordinator, '--ca_cert', 'cluster.pem', '--profile_output', 'profile.json', '-B'];
    expect(await run([...common, ...args, '-q', "FROM 'a.csv'"], { env })).toMatchObject({ status: 0, stdout: '1\n' });
    expect(readJson('profile.json').daemons).toMatchObject([{ rowsScanned: 1 }]);
  });

  test.each([
    [{}, 'is missing or wrong'],
    [{ token: tokenHash }, 'is missing or wrong'],
    [{ user: 'ana', password: 'wrong' }, 'name or password is wrong'],
    [{ user: 'nobody', password: PASSWORD }, 'name or password is wrong'],
    [{ user: 'etl', password: PASSWORD }, 'name or password is wrong'],
    [{ user: 'ana', secret: SECRET }, 'needs a password'],
  ])('a wrong login is refused: %#', async (login, message) => {
    await expect(rowsOf({ coordinator, ca, ...login }, 'SELECT 1')).rejects.toMatchObject(refusal(message));
  });

  test.each(['config.json', 'cluster.key', 'home/scratch', 'home/cache/x'])(
    '%s is closed, though its folder is allowed',
    async (path) => {
      await expect(rowsOf(etl, `FROM read_csv('${path}')`)).rejects.toMatchObject(refusal('outside'));
    },
  );

  test.each([
    [{ secret: SECRET, users: { ana: { password: 'hunter2' } } }, 'hash-password'],
    [{ users }, 'needs a cluster secret'],
    [{ allow: 'missing' }, 'does not exist'],
  ])('a coordinator does not start with a bad configuration: %#', async (config, message) => {
    write('bad.json', JSON.stringify(config));
    const { status, stderr } = await run(['coordinator', '--port', '0', '--config', 'bad.json']);
    expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
    expect(stderr).not.toContain('hunter2');
  });
});

test('a query is seen and killed only by its user and the operator', async () => {
  const outcomes = [ana, etl].map((user) =>
    rowsOf(user, `${ENDLESS_QUERY} /* mysql://u:hunter2@db */`).catch((error) => error),
  );
  await eventually(async () => expect(await rowsOf(operator, 'SHOW QUERIES')).toHaveLength(2));
  const [anas, etls] = await Promise.all([ana, etl].map((user) => rowsOf(user, 'SHOW QUERIES')));
  expect([anas, etls]).toMatchObject([
    [{ user: 'ana', sql: `${ENDLESS_QUERY} /* mysql://u:***@db */` }],
    [{ user: 'etl' }],
  ]);

  await expect(rowsOf(etl, `KILL QUERY '${anas[0].id}'`)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect(await rowsOf(ana, 'SHOW QUERIES')).toEqual(anas);
  await rowsOf(ana, `KILL QUERY '${anas[0].id}'`);
  await rowsOf(operator, `KILL QUERY '${etls[0].id}'`);
  const killed = { code: 'CANCELLED', message: expect.stringContaining('KILL QUERY') };
  expect(await Promise.all(outcomes)).toMatchObject([killed, killed]);
  expect(await rowsOf(operator, 'SHOW QUERIES')).toEqual([]);
});

describe('TLS', () => {
  test.each([
    ['the usual authorities', { tls: true }, 'not trusted'],
    ['another authority', { ca: strangerCa }, 'not trusted'],
    ['another name', { ca, coordinator: coordinator.replace('127.0.0.1', 'localhost') }, 'ALTNAME'],
    ['no TLS', {}, '--ssl'],
  ])('a client that expects %s does not connect', async (_, options, message) => {
    await expect(rowsOf({ coordinator, secret: SECRET, ...options }, 'SELECT 1')).rejects.toThrow(message);
  });

  const env = { SPRINGBOK_SECRET: SECRET };
  const daemon = ['impalad', '--coordinator', coordinator, '--ca_cert', 'cluster.pem'];

  test('a daemon without a certificate cannot join', async () => {
    expect(await run(daemon, { env })).toMatchObject({ status: 1, stderr: expect.stringContaining('--tls_cert') });
  });

  test("a daemon takes no task for the cluster secret or a user's token, and none at all if its certificate is a stranger's", async () => {
    const stranger = start([...daemon, '--tls_cert', 'stranger.pem', '--tls_key', 'stranger.key'], { env });
    await stranger.says(/Registered/);
    const name = await stranger.address();
    for (const bearer of [SECRET, token, undefined]) {
      for (const [address, authority] of [
        [name, strangerCa],
        [coordinator, ca],
      ]) {
        const peer = { description: '', url: `https://${address}`, ca: authority, token: bearer };
        await expect(postForJson(peer, '/worker/store', {})).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
      }
    }
    write('b.csv', 'n\n2\n');
    const client = ['-i', coordinator, '--ca_cert', 'cluster.pem', '--profile_output', 'profile.json', '-B'];
    expect(await run([...client, '-q', "SELECT sum(n) FROM '?.csv'"], { env })).toMatchObject({ stdout: '3\n' });
    expect(readJson('profile.json').daemons.filter((one) => one.name === name && one.rowsScanned > 0)).toEqual([]);
  });

  test("a user's token does not register a daemon", async () => {
    const peer = { description: '', url: `https://${coordinator}`, ca, token };
    await expect(postForJson(peer, '/heartbeat', {})).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
  });
});
