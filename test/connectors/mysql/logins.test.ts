import { afterAll, describe, expect, it } from 'vitest';
import { clientSourceUrl, closeConnectors, sourceFactory } from '../../../connectors/sources/registry.ts';
import { mysql } from '../../services/mysql.ts';
import { mysql8 } from '../../services/mysql8.ts';
import { destroySandbox, Sandbox } from '../../services/support/sandbox.ts';
import { unlessToolMissing } from '../../services/support/tools.ts';
import { useHarness } from '../harness.ts';
import { makeCertificates } from '../sql/certificates.ts';
import { connectAdmin } from '../sql/test-database.ts';

const harness = useHarness();

/** One server's certificate is for its address, and the other's for its name. */
const SERVERS = [
  { product: 'MariaDB', service: mysql, altName: 'IP:127.0.0.1', certified: '127.0.0.1', other: 'localhost' },
  { product: 'MySQL', service: mysql8, altName: 'DNS:localhost', certified: 'localhost', other: '127.0.0.1' },
];

for (const { product, service, altName, certified, other } of SERVERS) {
  const sandbox = new Sandbox('mysql-logins', { attached: true });
  afterAll(() => destroySandbox(sandbox.record));
  const file = makeCertificates(sandbox.folder, { server: altName });
  const settings = [`--ssl-cert=${file('server.crt')}`, `--ssl-key=${file('server.key')}`];
  const env = await unlessToolMissing<object>(product, () => service.start(sandbox, { settings }));
  const [adminUrl = 'none://'] = Object.values(env ?? {});

  describe.skipIf(!env)(`${product} with TLS`, () => {
    const urlOf = (options: string, host = certified, login = 'root') =>
      `mysql://${login}@${host}:${new URL(adminUrl).port}?${options.replace(/\w+\.crt/, file)}`;
    async function connection(url: string) {
      await closeConnectors();
      const path = [service === mysql ? 'information_schema' : 'performance_schema', 'session_status'];
      const sql =
        "SELECT if(VARIABLE_VALUE = '', 'clear', 'tls') AS how FROM scan WHERE VARIABLE_NAME ILIKE 'ssl_cipher'";
      const table = (await sourceFactory('db', url)()).resolve(path, { mentionedNames: new Set() }, harness.context);
      return table.then(
        async (status) => (await harness.scanRows(status, { sql }))[0]?.how,
        (error) => error.message,
      );
    }

    it.each([
      ['', certified, /^tls$/],
      ['ssl-mode=DISABLED', certified, /^clear$/],
      ['ssl-mode=REQUIRED', other, /^tls$/],
      ['ssl-mode=VERIFY_CA&ssl-ca=ca.crt', other, /^tls$/],
      ['ssl-mode=VERIFY_CA&ssl-ca=stranger.crt', certified, /Cannot connect.*certificate/],
      ['ssl-mode=VERIFY_CA', certified, /needs ssl-ca/],
      ['ssl-mode=VERIFY_IDENTITY', certified, /Cannot connect.*certificate/],
      ['ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt', certified, /^tls$/],
      ['ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt', other, /does not match certificate/],
      ['ssl-ca=ca.crt', other, /does not match certificate/],
    ])('with ?%s at %s gives %s', async (options, host, outcome) => {
      expect(await connection(urlOf(options, host))).toMatch(outcome);
    });

    it("lends a server's client no socket", async () => {
      const url = urlOf(`socket=${sandbox.path('socket')}`);
      expect(await connection(url)).toMatch(/^(tls|clear)$/);
      expect(await connection(clientSourceUrl(url))).toContain("would log in as the server's process");
      expect(await connection(clientSourceUrl(urlOf('')))).toBe('tls');
    });

    it.runIf(service === mysql8)("takes the server's key in the clear only when told to", async () => {
      const admin = await connectAdmin(adminUrl);
      await admin.query("CREATE USER ana IDENTIFIED BY 'pw'; GRANT SELECT ON *.* TO ana").finally(() => admin.end());
      expect(await connection(urlOf('ssl-mode=DISABLED', certified, 'ana:pw'))).toContain('Cannot connect');
      expect(await connection(urlOf('ssl-mode=DISABLED&allowPublicKeyRetrieval=true', certified, 'ana:pw'))).toBe(
        'clear',
      );
    });
  });
}
