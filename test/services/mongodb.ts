import { mkdirSync } from 'node:fs';
import { condaProgram } from './support/conda.ts';
import { acceptsConnections, freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

export const mongodb = {
  async start(sandbox: Sandbox, { requiresLogin = false } = {}) {
    const mongod = await condaProgram('mongodb', '8.0.23', 'mongod');
    const port = await freePort();
    mkdirSync(sandbox.path('data'));
    await sandbox.launch('mongod', [
      ...mongod,
      `--dbpath=${sandbox.path('data')}`,
      `--bind_ip=${LOOPBACK}`,
      `--port=${port}`,
      '--nounixsocket',
      '--wiredTigerCacheSizeGB=0.5',
      '--setParameter=diagnosticDataCollectionEnabled=false',
      ...(requiresLogin ? ['--auth'] : []),
    ]);
    await sandbox.waitUntil(() => acceptsConnections(port));
    return { TEST_MONGODB_URL: `mongodb://${LOOPBACK}:${port}` };
  },
};
