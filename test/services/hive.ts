import { sparkProgram } from './spark/installation.ts';
import { ALONE, dependency, mavenJars, pomOf } from './support/maven.ts';
import { acceptsConnections, freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

const COLLECTIONS = 'commons-collections:commons-collections:3.2.2';

/** `artifacts` take the place of Spark's jars of Hive. Spark's other jars give them Hadoop and Derby. */
async function startMetastore(sandbox: Sandbox, name: string, artifacts: readonly string[] = []) {
  const port = await freePort();
  const warehouse = sandbox.path('warehouse');
  const properties = {
    'javax.jdo.option.ConnectionURL': 'jdbc:derby:memory:metastore;create=true',
    'datanucleus.schema.autoCreateAll': 'true',
    // Hive 2's default is not among Spark's jars, and dropping a database needs a pool.
    'datanucleus.connectionPoolingType': artifacts.length > 0 ? 'HikariCP' : 'DBCP',
    'hive.metastore.schema.verification': 'false',
    'hive.metastore.warehouse.dir': warehouse,
    // The defaults of the later versions are classes of Hive's query engine.
    'metastore.expression.proxy': 'org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy',
    'metastore.task.threads.always': 'org.apache.hadoop.hive.metastore.events.EventCleanerTask',
  };
  const pom = pomOf(artifacts.map((artifact) => dependency(artifact, ALONE)));
  const replaced = artifacts.map((artifact) => artifact.split(':')[1]);
  const jars =
    artifacts.length > 0
      ? { before: [await mavenJars(name.toLowerCase(), pom)], without: new RegExp(`^(hive|${replaced.join('|')})-`) }
      : {};
  const program = await sparkProgram(name, sandbox.folder, properties, jars);
  await sandbox.launch('metastore', [...program, LOOPBACK, String(port)], { env: { LC_ALL: 'C.UTF-8' } });
  await sandbox.waitUntil(() => acceptsConnections(port));
  return { url: `thrift://${LOOPBACK}:${port}`, warehouse };
}

export const hive = {
  async start(sandbox: Sandbox) {
    const { url, warehouse } = await startMetastore(sandbox, 'Metastore');
    return { TEST_HIVE_URL: url, TEST_HIVE_WAREHOUSE: warehouse };
  },
};

export const hive3 = {
  async start(sandbox: Sandbox) {
    const { url } = await startMetastore(sandbox, 'Metastore3', [
      'org.apache.hive:hive-standalone-metastore:3.1.3',
      'org.apache.hive:hive-storage-api:2.7.0',
      'org.apache.thrift:libthrift:0.9.3',
      COLLECTIONS,
    ]);
    return { TEST_HIVE3_URL: url };
  },
};

export const hive4 = {
  async start(sandbox: Sandbox) {
    const { url } = await startMetastore(sandbox, 'Metastore4', [
      ...['server', 'common'].map((part) => `org.apache.hive:hive-standalone-metastore-${part}:4.0.1`),
      'org.apache.hive:hive-storage-api:4.0.1',
      ...['api-jdo:5.2.8', 'core:5.2.10', 'rdbms:5.2.10'].map((part) => `org.datanucleus:datanucleus-${part}`),
      'com.zaxxer:HikariCP:4.0.3',
      'org.apache.hadoop:hadoop-hdfs:3.4.1',
      ...['util', 'server', 'servlet', 'io', 'http', 'security'].map(
        (part) => `org.eclipse.jetty:jetty-${part}:9.4.57.v20241219`,
      ),
      'javax.servlet:javax.servlet-api:3.1.0',
      ...['dbcp2:2.9.0', 'pool2:2.11.1'].map((part) => `org.apache.commons:commons-${part}`),
      COLLECTIONS,
      'com.github.ben-manes.caffeine:caffeine:2.8.4',
      ...['jdbc', 'core', 'tx', 'beans'].map((part) => `org.springframework:spring-${part}:5.3.39`),
    ]);
    return { TEST_HIVE4_URL: url };
  },
};
