import { createConnection } from 'mysql2/promise';
import { condaProgram } from './support/conda.ts';
import { freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';
import { run } from './support/tools.ts';

/** Oracle's MySQL. It makes a certificate for itself, so it offers TLS. */
export const mysql8 = {
  async start(sandbox: Sandbox, { settings = [] }: { settings?: readonly string[] } = {}) {
    const server = await condaProgram('mysql-server', '8.4.2', 'mysqld');
    const port = await freePort();
    const common = [
      '--no-defaults',
      ...(process.getuid?.() === 0 ? ['--user=root'] : []),
      `--datadir=${sandbox.path('data')}`,
      '--innodb-redo-log-capacity=32M',
      '--innodb-flush-method=nosync',
      '--innodb-doublewrite=OFF',
      '--skip-log-bin',
    ];
    await run([...server, ...common, '--initialize-insecure']);
    await sandbox.launch('mysqld', [
      ...server,
      ...common,
      `--bind-address=${LOOPBACK}`,
      `--port=${port}`,
      `--socket=${sandbox.path('socket')}`,
      '--mysqlx=OFF',
      '--innodb-flush-log-at-trx-commit=0',
      ...settings,
    ]);
    const url = `mysql://root@${LOOPBACK}:${port}`;
    await sandbox.waitUntil(() => createConnection(url).then((admin) => admin.end().then(() => true)));
    return { TEST_MYSQL8_URL: url };
  },
};
