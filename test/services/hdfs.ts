import { configureHdfs, launchDataNodes, NAME_NODE, waitForDataNodes } from './hadoop/hdfs-nodes.ts';
import { HadoopInstallation } from './hadoop/installation.ts';
import { freeAddress } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';

const DATA_NODES = 3;

export const hdfs = {
  async start(sandbox: Sandbox) {
    const hadoop = await HadoopInstallation.create(sandbox);
    const [rpcAddress, httpAddress] = [await freeAddress(), await freeAddress()];
    configureHdfs(hadoop, `hdfs://${rpcAddress}`, {
      'dfs.namenode.rpc-address': rpcAddress,
      'dfs.namenode.http-address': httpAddress,
      'dfs.namenode.name.dir': sandbox.path('namenode'),
      'dfs.replication': DATA_NODES,
    });
    await hadoop.run(NAME_NODE, ['-format', '-nonInteractive']);
    await hadoop.launch('namenode', NAME_NODE, {});
    await launchDataNodes(hadoop, DATA_NODES);
    await waitForDataNodes(hadoop, httpAddress, DATA_NODES);
    // Otherwise the superuser's first use of its trash would make this folder, closed to all other users.
    await fetch(`http://${httpAddress}/webhdfs/v1/user?op=MKDIRS&user.name=${hadoop.env.HADOOP_USER_NAME}`, {
      method: 'PUT',
    });
    const dataFolders = Array.from({ length: DATA_NODES }, (_, index) => sandbox.path(`datanode${index}`));
    return { ...hadoop.env, TEST_WEBHDFS_URL: `webhdfs://${httpAddress}`, TEST_HDFS_DATA_DIRS: dataFolders.join() };
  },
};
