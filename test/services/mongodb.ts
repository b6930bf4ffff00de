import { mkdirSync } from 'node:fs';
import { MongoClient } from 'mongodb';
import { condaProgram } from './support/conda.ts';
import { acceptsConnections, freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

export const mongodb = {
  async start(sandbox: Sandbox, { requiresLogin = false, isReplicaSet = false } = {}) {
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
      ...(isReplicaSet ? ['--replSet=test'] : []),
    ]);
    await sandbox.waitUntil(() => acceptsConnections(port));
    const url = `mongodb://${LOOPBACK}:${port}`;
    if (isReplicaSet) {
      const client = new MongoClient(url, { directConnection: true });
      const admin = client.db('admin');
      await admin.command({ replSetInitiate: { _id: 'test', members: [{ _id: 0, host: `${LOOPBACK}:${port}` }] } });
      await sandbox.waitUntil(async () => (await admin.command({ hello: 1 })).isWritablePrimary);
      await client.close();
    }
    return { TEST_MONGODB_URL: url };
  },
};
