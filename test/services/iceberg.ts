import { sparkProgram } from './spark/installation.ts';
import { dependency, mavenJars, pomOf } from './support/maven.ts';
import { freePort, httpGet, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

export const ICEBERG_VERSION = '1.12.0';

// The REST handlers' servlet is among Iceberg's test classes. Hadoop's client comes with Spark's jars.
const POM = pomOf([
  dependency(`org.apache.iceberg:iceberg-core:${ICEBERG_VERSION}`),
  dependency(`org.apache.iceberg:iceberg-core:${ICEBERG_VERSION}`, '<classifier>tests</classifier>'),
  dependency('org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.15'),
  dependency('org.xerial:sqlite-jdbc:3.54.1.0'),
]);

export const iceberg = {
  async start(sandbox: Sandbox) {
    const port = await freePort();
    const warehouse = sandbox.path('warehouse');
    const program = await sparkProgram(
      'RestCatalog',
      sandbox.folder,
      {},
      { before: [await mavenJars('iceberg-rest', POM)] },
    );
    await sandbox.launch('catalog', [...program, LOOPBACK, String(port), `file://${warehouse}`], {
      env: { LC_ALL: 'C.UTF-8' },
    });
    await sandbox.waitUntil(async () => (await httpGet(`http://${LOOPBACK}:${port}/v1/config`)).ok);
    return { TEST_ICEBERG_URL: `iceberg+http://${LOOPBACK}:${port}`, TEST_ICEBERG_WAREHOUSE: warehouse };
  },
};
