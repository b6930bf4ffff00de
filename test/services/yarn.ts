import { copyFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { HadoopInstallation, type Settings } from './hadoop/installation.ts';
import type { hdfs } from './hdfs.ts';
import { freeAddress, httpGet, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';
import { run } from './support/tools.ts';

const SHUFFLE_SOURCE = fileURLToPath(new URL('hadoop/MapOnlyShuffle.java', import.meta.url));
const HEARTBEAT_MS = 200;

async function addresses(prefix: string, names: string[]): Promise<Settings> {
  const settings: Settings = {};
  for (const name of names) settings[`${prefix}.${name}`] = await freeAddress();
  return settings;
}

async function yarnSettings({ sandbox }: HadoopInstallation, webAddress: string): Promise<Settings> {
  return {
    'yarn.resourcemanager.hostname': LOOPBACK,
    'yarn.resourcemanager.webapp.address': webAddress,
    ...(await addresses('yarn.resourcemanager', [
      'address',
      'scheduler.address',
      'resource-tracker.address',
      'admin.address',
    ])),
    'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': HEARTBEAT_MS,
    'yarn.scheduler.minimum-allocation-mb': 128,
    'yarn.scheduler.capacity.root.queues': 'default',
    'yarn.scheduler.capacity.root.default.capacity': 100,
    'yarn.scheduler.capacity.maximum-am-resource-percent': 0.5,
    'yarn.nodemanager.hostname': LOOPBACK,
    ...(await addresses('yarn.nodemanager', ['address', 'localizer.address', 'webapp.address'])),
    'yarn.nodemanager.local-dirs': sandbox.path('local'),
    'yarn.nodemanager.log-dirs': sandbox.path('logs'),
    'yarn.nodemanager.resource.memory-mb': 16_384,
    'yarn.nodemanager.aux-services': 'mapreduce_shuffle',
    'yarn.nodemanager.aux-services.mapreduce_shuffle.class': 'MapOnlyShuffle',
    // On a disk that is 90% full, jobs would wait for ever.
    'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage': 100,
    // Node and the JVM reserve far more address space than they use.
    'yarn.nodemanager.vmem-check-enabled': false,
  };
}

function mapReduceSettings(hadoop: HadoopInstallation, jvmOptions: string): Settings {
  return {
    'mapreduce.framework.name': 'yarn',
    'mapreduce.application.classpath': hadoop.env.HADOOP_CLASSPATH.replaceAll(delimiter, ','),
    'mapreduce.admin.map.child.java.opts': jvmOptions,
    'yarn.app.mapreduce.am.command-opts': jvmOptions,
    'yarn.app.mapreduce.am.resource.mb': 768,
    'yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms': HEARTBEAT_MS,
    'mapreduce.jobhistory.address': `${LOOPBACK}:0`,
  };
}

export const yarn = {
  base: 'hdfs' as const,

  async start(sandbox: Sandbox, base: Record<string, string>) {
    const { HADOOP_CONF_DIR, TEST_WEBHDFS_URL } = base as Awaited<ReturnType<typeof hdfs.start>>;
    const hadoop = await HadoopInstallation.create(sandbox);
    const webAddress = await freeAddress();
    // Each job starts several JVMs, which spend a third of their lives on verifying Hadoop's classes.
    const jvmOptions = [...hadoop.jvmFlags, '-XX:-PrintWarnings', '-Xverify:none'].join(' ');
    for (const name of ['core-site.xml', 'hdfs-site.xml']) {
      copyFileSync(join(HADOOP_CONF_DIR, name), join(hadoop.confDir, name));
    }
    hadoop.writeSite('yarn', await yarnSettings(hadoop, webAddress));
    hadoop.writeSite('mapred', mapReduceSettings(hadoop, jvmOptions));
    // The compiler's module is there even where the javac command is not.
    const compiler = ['-m', 'jdk.compiler/com.sun.tools.javac.Main', '-proc:none', '-d', hadoop.confDir];
    await run([hadoop.java, ...compiler, SHUFFLE_SOURCE], { env: { CLASSPATH: hadoop.env.HADOOP_CLASSPATH } });

    await hadoop.launch('resourcemanager', 'yarn.server.resourcemanager.ResourceManager', {});
    // A NodeManager that finds no ResourceManager waits long before it tries again.
    await sandbox.waitUntil(async () => (await activeNodes(webAddress)) === 0);
    await hadoop.launch('nodemanager', 'yarn.server.nodemanager.NodeManager', {});
    await sandbox.waitUntil(async () => (await activeNodes(webAddress)) === 1);
    return { ...hadoop.env, HADOOP_CLIENT_OPTS: jvmOptions, TEST_WEBHDFS_URL, TEST_YARN_URL: `http://${webAddress}` };
  },
};

async function activeNodes(webAddress: string): Promise<number> {
  const response = await httpGet(`http://${webAddress}/ws/v1/cluster/metrics`);
  return ((await response.json()) as { clusterMetrics: { activeNodes: number } }).clusterMetrics.activeNodes;
}
