import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { freeAddress, httpGet, LOOPBACK } from '../support/network.ts';
import type { ProcessId } from '../support/process-id.ts';
import type { HadoopInstallation, Settings } from './installation.ts';

export const NAME_NODE = 'hdfs.server.namenode.NameNode';

export interface DataNode {
  process: ProcessId;
  /** `host:port` of its data transfer port, by which block locations name it. */
  address: string;
}

const TEST_SETTINGS: Settings = {
  // Small listings and blocks let small tests cross page and block boundaries.
  'dfs.ls.limit': 50,
  'dfs.namenode.fs-limits.min-block-size': 0,
  'dfs.heartbeat.interval': 1,
  // A DataNode counts as dead after 30 s: twice this and ten heartbeats. Any less and a busy machine loses live ones.
  'dfs.namenode.heartbeat.recheck-interval': 10_000,
  'dfs.namenode.safemode.extension': 0,
  'dfs.namenode.datanode.registration.ip-hostname-check': false,
  // With so few DataNodes, passing over a busy one leaves a block short of replicas.
  'dfs.namenode.redundancy.considerLoad': false,
  'dfs.namenode.edits.noeditlogchannelflush': true,
  'dfs.datanode.hostname': LOOPBACK,
};

export function configureHdfs(hadoop: HadoopInstallation, defaultFs: string, settings: Settings): void {
  hadoop.writeSite('core', {
    'fs.defaultFS': defaultFs,
    'hadoop.tmp.dir': hadoop.sandbox.path('tmp'),
    'fs.trash.interval': 1440,
    // Test users have no account on the machine.
    'hadoop.security.group.mapping': 'org.apache.hadoop.security.NullGroupsMapping',
  });
  hadoop.writeSite('hdfs', { ...TEST_SETTINGS, ...settings });
  // The web servers insist on finding their pages on the class path. The jars lack them, and WebHDFS needs none.
  for (const app of ['hdfs', 'datanode', 'static'])
    mkdirSync(join(hadoop.confDir, 'webapps', app), { recursive: true });
}

export async function launchDataNodes(hadoop: HadoopInstallation, count: number): Promise<DataNode[]> {
  const nodes: DataNode[] = [];
  for (let index = 0; index < count; index++) {
    const name = `datanode${index}`;
    const address = await freeAddress();
    const process = await hadoop.launch(name, 'hdfs.server.datanode.DataNode', {
      'dfs.datanode.data.dir': hadoop.sandbox.path(name),
      'dfs.datanode.address': address,
      'dfs.datanode.http.address': await freeAddress(),
      'dfs.datanode.ipc.address': await freeAddress(),
    });
    nodes.push({ process, address });
  }
  return nodes;
}

/** Waits until the NameNode with this HTTP address has left safe mode and can place blocks on every DataNode. */
export function waitForDataNodes(hadoop: HadoopInstallation, httpAddress: string, count: number): Promise<void> {
  return hadoop.sandbox.waitUntil(async () => {
    const response = await httpGet(`http://${httpAddress}/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo`);
    const [info] = ((await response.json()) as { beans: [{ Safemode: string; LiveNodes: string }] }).beans;
    // A DataNode is live once it registers, but has no capacity before its first heartbeat.
    const usable = Object.values<{ capacity: number }>(JSON.parse(info.LiveNodes)).filter((node) => node.capacity > 0);
    return info.Safemode === '' && usable.length === count;
  });
}
