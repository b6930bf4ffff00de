import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { freePort, LOOPBACK } from '../../test/services/support/network.ts';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import { findTool, run } from '../../test/services/support/tools.ts';
import { expectedAnswers } from '../harness/check.ts';
import type { Contender } from '../harness/suite.ts';
import { type Tables, THREADS, workerFile } from './engine.ts';
import { java, opening } from './jvm.ts';
import { startWorker } from './worker.ts';

const VERSION = '1.21.2';
const OPENED = 'java.lang java.net java.nio java.util sun.nio.ch';

/** Drill's POM names other repositories, which nothing here needs. */
const REPOSITORIES = ['mapr-releases', 'sonatype-nexus-snapshots', 'jitpack.io'].map(
  (id) => `<repository><id>${id}</id><url>file:///nonexistent</url></repository>`,
);
const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>springbok</groupId><artifactId>bench-drill</artifactId><version>1</version>
  <repositories>${REPOSITORIES.join('')}</repositories>
  <dependencyManagement><dependencies><dependency>
    <groupId>org.apache.drill</groupId><artifactId>drill-root</artifactId><version>${VERSION}</version>
    <type>pom</type><scope>import</scope>
  </dependency></dependencies></dependencyManagement>
  <dependencies><dependency>
    <groupId>org.apache.drill.exec</groupId><artifactId>drill-jdbc</artifactId><version>${VERSION}</version>
    <exclusions><exclusion><groupId>org.apache.drill.contrib.data</groupId><artifactId>*</artifactId></exclusion></exclusions>
  </dependency></dependencies>
</project>`;

function installDrill(): Promise<string> {
  return cachedFolder(`drill-${VERSION}`, (cwd) => {
    writeFileSync(join(cwd, 'pom.xml'), POM);
    const goal = ['dependency:copy-dependencies', '-DoutputDirectory=jars', '-DincludeScope=runtime'];
    return run([findTool('mvn', 'apt-get install maven'), '--batch-mode', '--quiet', ...goal], { cwd });
  });
}

/** Gives the statements that make a view of each table. Without views, it cannot tell whose column a bare name is. */
async function declare(tables: Tables, sandbox: Sandbox): Promise<string[]> {
  const workspaces = { root: { location: '/' }, tmp: { location: sandbox.folder, writable: true } };
  const dfs = { type: 'file', connection: 'file:///', workspaces, formats: { parquet: { type: 'parquet' } } };
  writeFileSync(
    sandbox.path('storage-plugins-override.conf'),
    JSON.stringify({ storage: { dfs: { ...dfs, enabled: true } } }),
  );
  writeFileSync(sandbox.path('logback.xml'), '<configuration><root level="off"/></configuration>');
  const schemas = await expectedAnswers(Object.values(tables).map((folder) => `FROM '${folder}/*.parquet' LIMIT 0`));
  const views = Object.entries(tables).map(
    ([table, folder], at) => `CREATE VIEW ${table} AS SELECT ${schemas[at].names} FROM dfs.root.\`${folder}\``,
  );
  return ['USE dfs.tmp', ...views];
}

/** One embedded Drillbit, through its JDBC driver. */
export function drill(sqlOf: Contender['sqlOf'], tables: Tables): Contender {
  return {
    name: 'drill',
    label: `Drill ${VERSION}`,
    isPeer: true,
    // These are reserved words in its SQL.
    sqlOf: async (query) => (await sqlOf(query)).replace(/\b(value|year)\b(?!\s*FROM\s+\w+\))/g, '`$1`'),
    async start(sandbox) {
      const command = java(sandbox, opening(OPENED), {
        'drill.exec.http.enabled': 'false',
        'drill.exec.rpc.bind_addr': LOOPBACK,
        'drill.exec.rpc.user.server.port': await freePort(),
        'drill.exec.rpc.bit.server.port': await freePort(),
        'drill.tmp-dir': sandbox.folder,
        'drill.exec.sys.store.provider.local.write': 'false',
        // By default it uses 70% of the cores.
        'drill.exec.options.planner.width.max_per_node': THREADS,
      });
      const classPath = [join(await installDrill(), 'jars', '*'), sandbox.folder].join(delimiter);
      const program = ['-cp', classPath, workerFile('DrillWorker.java'), ...(await declare(tables, sandbox))];
      return startWorker([...command, ...program], sandbox, { DRILL_HOST_NAME: LOOPBACK });
    },
  };
}
