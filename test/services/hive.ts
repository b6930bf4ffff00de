import { sparkProgram } from './spark/installation.ts';
import { acceptsConnections, freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

export const hive = {
  async start(sandbox: Sandbox) {
    const port = await freePort();
    const warehouse = sandbox.path('warehouse');
    const program = await sparkProgram('Metastore', sandbox.folder, {
      'javax.jdo.option.ConnectionURL': 'jdbc:derby:memory:metastore;create=true',
      'datanucleus.schema.autoCreateAll': 'true',
      'hive.metastore.schema.verification': 'false',
      'hive.metastore.warehouse.dir': warehouse,
    });
    await sandbox.launch('metastore', [...program, LOOPBACK, String(port)], { env: { LC_ALL: 'C.UTF-8' } });
    await sandbox.waitUntil(() => acceptsConnections(port));
    return { TEST_HIVE_URL: `thrift://${LOOPBACK}:${port}`, TEST_HIVE_WAREHOUSE: warehouse };
  },
};
