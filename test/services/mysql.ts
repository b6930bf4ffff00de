import { freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';
import { findTool, run } from './support/tools.ts';

export const mysql = {
  async start(sandbox: Sandbox, { settings = [] }: { settings?: readonly string[] } = {}) {
    const [server, installDb, admin] = [tool('mariadbd'), tool('mariadb-install-db'), tool('mariadb-admin')];
    const port = await freePort();
    // MariaDB runs as root only when told to.
    const user = process.getuid?.() === 0 ? ['--user=root'] : [];
    const common = ['--no-defaults', ...user, `--datadir=${sandbox.path('data')}`, '--innodb-log-file-size=16M'];

    await run([installDb, ...common, '--auth-root-authentication-method=normal', '--skip-test-db']);
    await sandbox.launch('mariadb', [
      server,
      ...common,
      `--bind-address=${LOOPBACK}`,
      `--port=${port}`,
      `--socket=${sandbox.path('socket')}`,
      '--character-set-server=utf8mb4',
      '--innodb-flush-log-at-trx-commit=0',
      ...settings,
    ]);
    await sandbox.waitUntil(() =>
      run([admin, '--no-defaults', `--host=${LOOPBACK}`, `--port=${port}`, '-uroot', 'ping']),
    );
    return { TEST_MYSQL_URL: `mysql://root@${LOOPBACK}:${port}` };
  },
};

function tool(name: string): string {
  // The server is in a folder that is only on root's PATH.
  return findTool(name, 'apt-get install mariadb-server', ['/usr/sbin']);
}
