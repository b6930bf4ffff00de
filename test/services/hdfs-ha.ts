import { cpSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { configureHdfs, launchDataNodes, NAME_NODE, waitForDataNodes } from './hadoop/hdfs-nodes.ts';
import { HadoopInstallation, type Settings } from './hadoop/installation.ts';
import { freeAddress } from './support/network.ts';
import { endProcess, pidOf } from './support/process-id.ts';
import { destroySandbox, Sandbox } from './support/sandbox.ts';
import { unlessToolMissing } from './support/tools.ts';

const NAME_SERVICE = 'testha';
const DATA_NODES = 2;

export interface NameNode {
  id: string;
  rpcAddress: string;
  httpAddress: string;
}

export interface HaHdfs {
  /** `HADOOP_CONF_DIR`, `HADOOP_USER_NAME` and `HADOOP_CLASSPATH` for its clients. */
  env: HadoopInstallation['env'];
  /** `hdfs://<name service>`. */
  url: string;
  /** In the order of the configuration. The first is active at the start. */
  nameNodes: NameNode[];
  dataNodes: { pid: number; address: string }[];
  /** Swaps the active and the standby NameNode, and returns the one that is now active. */
  failOver(): Promise<NameNode>;
  /** Makes an Observer of the standby NameNode. It follows the active one's changes only every minute or two. */
  makeObserver(): Promise<void>;
  /** Kills one of `dataNodes` as a crash would. The NameNodes go on listing it for 30 s. */
  killDataNode(pid: number): Promise<void>;
  stop(): Promise<void>;
}

/**
 * Starts a private HDFS with two NameNodes, for tests that break things. The caller must `stop` it.
 * Like `requireService`, returns undefined outside CI if a tool is missing.
 */
export function startHaHdfs(): Promise<HaHdfs | undefined> {
  return unlessToolMissing('HA HDFS', async () => {
    const sandbox = new Sandbox('hdfs-ha', { attached: true });
    try {
      return await start(await HadoopInstallation.create(sandbox));
    } catch (error) {
      await destroySandbox(sandbox.record);
      throw error;
    }
  });
}

async function start(hadoop: HadoopInstallation): Promise<HaHdfs> {
  let [active, standby] = [await planNameNode('nn1'), await planNameNode('nn2')];
  const nameNodes = [active, standby];
  const url = `hdfs://${NAME_SERVICE}`;
  const folderOf = ({ id }: NameNode) => hadoop.sandbox.path(id);
  const identityOf = (node: NameNode) => ({ 'dfs.ha.namenode.id': node.id, 'dfs.namenode.name.dir': folderOf(node) });
  const administer = (...args: string[]) => hadoop.run('hdfs.tools.DFSHAAdmin', args);

  configureHdfs(hadoop, url, haSettings(nameNodes, hadoop.sandbox.path('shared-edits')));
  await hadoop.run(NAME_NODE, ['-format', '-nonInteractive'], identityOf(active));
  // A copy of the fresh image does what -bootstrapStandby does, without another JVM.
  cpSync(folderOf(active), folderOf(standby), { recursive: true });
  for (const node of nameNodes) await hadoop.launch(node.id, NAME_NODE, identityOf(node));
  const dataNodes = await launchDataNodes(hadoop, DATA_NODES);
  for (const node of nameNodes) await waitForDataNodes(hadoop, node.httpAddress, DATA_NODES);
  await administer('-transitionToActive', active.id);

  return {
    env: hadoop.env,
    url,
    nameNodes,
    dataNodes: dataNodes.map((node) => ({ pid: pidOf(node.process), address: node.address })),
    async failOver() {
      await administer('-failover', active.id, standby.id);
      [active, standby] = [standby, active];
      return active;
    },
    async makeObserver() {
      await administer('-transitionToObserver', standby.id);
    },
    async killDataNode(pid) {
      const node = dataNodes.find((candidate) => pidOf(candidate.process) === pid);
      if (!node) throw new Error(`Process ${pid} is not a DataNode of this cluster`);
      await endProcess(node.process, 'SIGKILL');
    },
    stop: () => destroySandbox(hadoop.sandbox.record),
  };
}

async function planNameNode(id: string): Promise<NameNode> {
  return { id, rpcAddress: await freeAddress(), httpAddress: await freeAddress() };
}

function haSettings(nameNodes: NameNode[], sharedEdits: string): Settings {
  const addresses = nameNodes.flatMap(({ id, rpcAddress, httpAddress }) => [
    [`dfs.namenode.rpc-address.${NAME_SERVICE}.${id}`, rpcAddress],
    [`dfs.namenode.http-address.${NAME_SERVICE}.${id}`, httpAddress],
  ]);
  return {
    'dfs.nameservices': NAME_SERVICE,
    [`dfs.ha.namenodes.${NAME_SERVICE}`]: nameNodes.map(({ id }) => id).join(','),
    ...Object.fromEntries(addresses),
    [`dfs.client.failover.proxy.provider.${NAME_SERVICE}`]:
      'org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider',
    'dfs.namenode.shared.edits.dir': pathToFileURL(sharedEdits).href,
    // A failover demands a fencing method, even when the active NameNode steps down by itself.
    'dfs.ha.fencing.methods': 'shell(true)',
    'dfs.replication': DATA_NODES,
  };
}
