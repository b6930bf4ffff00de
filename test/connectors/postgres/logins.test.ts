import { chownSync, copyFileSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { closeConnectors, sourceFactory } from '../../../connectors/sources/registry.ts';
import { Session, startCoordinator } from '../../../coordinator/index.ts';
import { postgres } from '../../services/postgres.ts';
import { condaProgram } from '../../services/support/conda.ts';
import { destroySandbox, Sandbox } from '../../services/support/sandbox.ts';
import { run, unlessToolMissing } from '../../services/support/tools.ts';
import { ask } from '../../support/answers.ts';
import { useHarness } from '../harness.ts';
import { makeCertificates } from '../sql/certificates.ts';
import { connectAdmin } from '../sql/test-database.ts';

const VERSION = '18.6';
const RULES = `host all postgres 127.0.0.1/32 trust
hostssl all secure 127.0.0.1/32 trust
hostnossl all plain 127.0.0.1/32 trust
hostssl all holder 127.0.0.1/32 cert
host all guarded 127.0.0.1/32 scram-sha-256
host all careless 127.0.0.1/32 password
host all either 127.0.0.1/32 trust
local all guarded scram-sha-256
local all either peer map=us
`;

const sandbox = new Sandbox('postgres-logins', { attached: true });
afterAll(() => destroySandbox(sandbox.record));
const file = makeCertificates(sandbox.folder, { server: 'IP:127.0.0.1', holder: 'DNS:holder' });
const settings = [`--unix_socket_directories=${sandbox.folder}`];
const env = await unlessToolMissing('PostgreSQL 18', () => postgres.start(sandbox, { version: VERSION, settings }));

describe.skipIf(!env)('PostgreSQL 18', () => {
  const harness = useHarness();
  const adminUrl = env?.TEST_POSTGRES_URL ?? 'none://';
  const { port } = new URL(adminUrl);
  const urlOf = (login: string, options = '', host = '127.0.0.1') =>
    `postgres://${login}@${host}:${port}/postgres${options && `?${options.replace(/\w+\.(crt|key)/g, file)}`}`;

  async function administer(...statements: string[]) {
    const admin = await connectAdmin(adminUrl);
    for (const statement of statements) await admin.query(statement);
    await admin.end();
  }
  async function switchTls(state: 'on' | 'off') {
    await administer(`ALTER SYSTEM SET ssl = ${state}`, 'SELECT pg_reload_conf()');
    await sandbox.waitUntil(async () => (await libpqGets(urlOf('either'))) === (state === 'on' ? 'tls' : 'clear'));
  }
  async function table(url: string, name: string) {
    return (await sourceFactory('db', url)()).resolve([name], { mentionedNames: new Set() }, harness.context);
  }
  async function weGet(url: string) {
    await closeConnectors();
    const rows = table(url, 'link').then((link) => harness.scanRows(link));
    return rows.then(([row]) => row?.how).catch((error) => (error.code === 'INTERNAL' ? error : 'refused'));
  }
  async function libpqGets(url: string) {
    const psql = await condaProgram('postgresql', VERSION, 'psql', sandbox.folder);
    return (await run([...psql, '-XAtw', '-c', 'SELECT how FROM link', url]).catch(() => 'refused')).trim();
  }

  beforeAll(async () => {
    const { uid, gid } = statSync(sandbox.folder);
    chownSync(file('server.key'), uid, gid);
    writeFileSync(sandbox.path('data', 'pg_hba.conf'), RULES);
    writeFileSync(sandbox.path('data', 'pg_ident.conf'), `us ${userInfo().username} either\n`);
    await administer(
      ...['secure', 'plain', 'holder', 'either', 'guarded', 'careless'].map(
        (name) => `CREATE USER ${name} PASSWORD 'pw'`,
      ),
      `CREATE VIEW link AS SELECT CASE WHEN ssl THEN 'tls' ELSE 'clear' END AS how FROM pg_stat_ssl WHERE pid = pg_backend_pid();
        CREATE VIEW setting AS SELECT current_setting('work_mem') AS v; GRANT SELECT ON link, setting TO PUBLIC`,
      `ALTER SYSTEM SET ssl_cert_file = '${file('server.crt')}'`,
      `ALTER SYSTEM SET ssl_key_file = '${file('server.key')}'`,
      `ALTER SYSTEM SET ssl_ca_file = '${file('ca.crt')}'`,
    );
    await switchTls('on');
  });
  let home = '';
  let homes = 0;
  beforeEach(() => {
    home = sandbox.path(`home-${homes++}`);
    mkdirSync(`${home}/.postgresql`, { recursive: true });
    vi.stubEnv('HOME', home);
  });
  afterEach(() => void vi.unstubAllEnvs());

  const MODES = [
    '',
    ...['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'].map((m) => `sslmode=${m}`),
  ];
  async function expectAsLibpq(urls: readonly string[], outcomes: readonly string[]) {
    const seen = new Set<string>();
    for (const url of urls) {
      const expected = await libpqGets(url);
      expect(await weGet(url), url).toBe(expected);
      seen.add(expected);
    }
    expect([...seen].sort()).toEqual(outcomes);
  }

  it('encrypts as libpq does in each mode, whichever the server allows', async () => {
    const urls = ['either', 'secure', 'plain', 'guarded:pw', 'guarded:no'].flatMap((who) =>
      MODES.map((mode) => urlOf(who, mode)),
    );
    await expectAsLibpq(urls, ['clear', 'refused', 'tls']);
  });

  it('checks the authority and the name as libpq does', async () => {
    const urls = ['require', 'verify-ca', 'verify-full'].flatMap((mode) =>
      ['ca.crt', 'stranger.crt', 'system'].flatMap((root) =>
        ['127.0.0.1', 'localhost'].map((host) => urlOf('either', `sslmode=${mode}&sslrootcert=${root}`, host)),
      ),
    );
    await expectAsLibpq(urls, ['refused', 'tls']);
    expect(await weGet(urlOf('either', 'sslrootcert=stranger.crt'))).toBe('refused');
  });

  it("takes libpq's other options, and no misspelt one", async () => {
    const urls = [
      ...['guarded:pw', 'careless:pw', 'either'].map((who) => urlOf(who, 'channel_binding=require')),
      urlOf('guarded:pw', 'channel_binding=require&sslmode=disable'),
      ...['', 'sslcert=holder.crt&sslkey=holder.key'].map((options) => urlOf('holder', options)),
      ...['sslmode=require&sslnegotiation=direct', 'sslnegotiation=direct', 'ssl-mode=require', 'sslmode=requir'].map(
        (options) => urlOf('either', options),
      ),
      urlOf('either', `host=${sandbox.folder}&sslmode=require`),
    ];
    await expectAsLibpq(urls, ['clear', 'refused', 'tls']);
  });

  it.each(['ca', 'stranger'])("reads libpq's variables and files, with the authority %s", async (authority) => {
    copyFileSync(file(`${authority}.crt`), `${home}/.postgresql/root.crt`);
    for (const mode of ['disable', 'require', 'verify-ca', 'verify-full']) {
      vi.stubEnv('PGSSLMODE', mode);
      expect(await weGet(urlOf('either')), mode).toBe(await libpqGets(urlOf('either')));
    }
  });

  it('goes on in the clear only where libpq does when the server has no TLS', async () => {
    await switchTls('off');
    onTestFinished(() => switchTls('on'));
    await expectAsLibpq(
      MODES.map((mode) => urlOf('either', mode)),
      ['clear', 'refused'],
    );
  });

  describe("a server's client", () => {
    /** What the operator's own source gives for a query, and then what a client gets who attaches the same URL. */
    async function outcomes(url: string, query = 'link') {
      await closeConnectors();
      const allow = [url.replace(/\/\/.*@/, '//')];
      const server = await startCoordinator({ sources: { own: url }, allow, threads: 1, memory: '512MB' });
      const client = await Session.open({ coordinator: `127.0.0.1:${server.port}` });
      onTestFinished(() => client.close().then(() => server.close()));
      const sender = await Session.open({ coordinator: `127.0.0.1:${server.port}`, sources: { sent: url } });
      onTestFinished(() => sender.close());
      const outcome = (session: Session, sql: string) =>
        ask(session, sql).then(
          ({ rows }) => String(rows),
          (error) => error.code,
        );
      const own = await outcome(client, `FROM own.${query}`);
      const attached = (await outcome(client, `ATTACH '${url}' AS db`)) || (await outcome(client, `FROM db.${query}`));
      expect(await outcome(sender, `FROM sent.${query}`)).toBe(attached);
      return [own, attached];
    }

    it.each([
      ['PGPASSWORD', 'guarded', '', () => vi.stubEnv('PGPASSWORD', 'pw')],
      ['PGUSER', '', '', () => vi.stubEnv('PGUSER', 'either')],
      ['.pgpass', 'guarded', '', () => writeFileSync(`${home}/.pgpass`, '127.0.0.1:*:*:*:pw\n', { mode: 0o600 })],
      [
        'PGSSLCERT',
        'holder',
        '',
        () => vi.stubEnv('PGSSLCERT', file('holder.crt')).stubEnv('PGSSLKEY', file('holder.key')),
      ],
      ['certificate', 'holder:any', 'sslcert=holder.crt&sslkey=holder.key', () => undefined],
      ['user of the machine', 'either:any', `host=${sandbox.folder}`, () => undefined],
    ])("does not log in by the server's %s", async (_, login, options, prepare) => {
      prepare();
      expect(await outcomes(urlOf(login, options))).toEqual([expect.stringMatching(/tls|clear/), 'ACCESS_DENIED']);
    });

    it("logs in with a password of its own, and gets none of the server's PGOPTIONS", async () => {
      vi.stubEnv('PGOPTIONS', '-c work_mem=77MB');
      for (const options of ['', `host=${sandbox.folder}`]) {
        expect(await outcomes(urlOf('guarded:pw', options), 'setting')).toEqual(['77MB', '4MB']);
      }
    });
  });

  it('sorts the NULLs that are older than a NOT VALID constraint', async () => {
    await administer(`CREATE TABLE unchecked AS VALUES (1), (NULL), (2);
      ALTER TABLE unchecked ADD CONSTRAINT present NOT NULL column1 NOT VALID`);
    const limit = { rows: 1, orderBy: [{ column: 'column1', descending: true, nullsFirst: false }] };
    expect(await harness.scanRows(await table(adminUrl, 'unchecked'), { limit })).toEqual([{ column1: 2 }]);
  });
});
