import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { condaFiles } from '../support/conda.ts';
import { LOOPBACK } from '../support/network.ts';
import { type Command, findTool, run } from '../support/tools.ts';

const SPARK_VERSION = '4.1.2';
const OPENED_PACKAGES = 'java.lang java.lang.invoke java.io java.net java.nio java.util sun.nio.ch sun.util.calendar';

const LOG_SETTINGS = `rootLogger.level = error
rootLogger.appenderRef.stderr.ref = stderr
appender.stderr.type = Console
appender.stderr.name = stderr
appender.stderr.target = SYSTEM_ERR
`;

/** Runs one of this folder's programs on Spark's jars, which hold Hive's too. It keeps its files in `folder`.
 * Further jars go `before` or `after` Spark's, of which those that match `without` are left out. */
export async function sparkProgram(
  name: string,
  folder: string,
  properties: Record<string, string>,
  { before = [], after = [], without }: { before?: string[]; after?: string[]; without?: RegExp } = {},
): Promise<Command> {
  const java = findTool('java', 'apt-get install default-jdk-headless (Java 17)');
  const home = join(await condaFiles('pyspark', SPARK_VERSION), 'pyspark', 'jars');
  const jars = (without ? readdirSync(home).filter((jar) => !without.test(jar)) : ['*']).map((jar) => join(home, jar));
  // Hadoop looks up the machine's own name, which may not resolve or may lead off loopback.
  writeFileSync(join(folder, 'hosts'), `${LOOPBACK} localhost ${hostname()}\n`);
  writeFileSync(join(folder, 'log4j2.properties'), LOG_SETTINGS);
  const all = {
    'jdk.net.hosts.file': join(folder, 'hosts'),
    'log4j2.configurationFile': join(folder, 'log4j2.properties'),
    'java.io.tmpdir': folder,
    'java.net.preferIPv4Stack': 'true',
    'file.encoding': 'UTF-8',
    'user.timezone': 'UTC',
    ...properties,
  };
  return [
    java,
    ...['-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'],
    ...OPENED_PACKAGES.split(' ').map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    ...Object.entries(all).map(([key, value]) => `-D${key}=${value}`),
    ...['-cp', [...before, ...jars, ...after].join(delimiter), fileURLToPath(new URL(`${name}.java`, import.meta.url))],
  ];
}

/** The settings of a Spark that runs in one thread, and listens on loopback only. */
export const LOCAL_SPARK = {
  'spark.master': 'local[1]',
  'spark.ui.enabled': 'false',
  'spark.driver.host': LOOPBACK,
  'spark.driver.bindAddress': LOOPBACK,
  'spark.sql.shuffle.partitions': '1',
};

/** Starts Spark on a metastore, runs the statements and gives each one's rows. A start takes seconds, so run many at once. */
export async function runSpark(
  metastoreUrl: string,
  folder: string,
  statements: readonly string[],
): Promise<Array<Array<Array<string | null>>>> {
  const [script, results] = [join(folder, 'script.json'), join(folder, 'results.json')];
  writeFileSync(script, JSON.stringify(statements));
  const program = await sparkProgram('RunScript', folder, {
    ...LOCAL_SPARK,
    'spark.sql.warehouse.dir': join(folder, 'warehouse'),
    'spark.hadoop.hive.metastore.uris': metastoreUrl,
    'spark.hadoop.hive.exec.scratchdir': join(folder, 'scratch'),
    'spark.hadoop.hive.exec.dynamic.partition.mode': 'nonstrict',
  });
  await run([...program, script, results], { cwd: folder, env: { SPARK_LOCAL_IP: LOOPBACK, LC_ALL: 'C.UTF-8' } });
  return JSON.parse(readFileSync(results, 'utf8'));
}
