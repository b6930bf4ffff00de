import { unique } from '../../../base/index.ts';
import type { Storage } from '../storage.ts';
import { blocksOf } from './blocks.ts';
import { callNameNode } from './namenodes.ts';
import { checkUnchanged, listTarget, statTarget } from './namespace.ts';
import { readRange } from './read.ts';
import { forgetClusters, resolveTarget } from './target.ts';
import { TransferConnection } from './transfer-connection.ts';
import { client, getText } from './webhdfs.ts';

export const storage: Storage = {
  name: 'hdfs',
  stat: async (location, context) => statTarget(await resolveTarget(location, context)),
  list: async (location, context) => listTarget(await resolveTarget(location, context)),

  async *read(file, range, context) {
    yield* readRange({ target: await resolveTarget(file.location, context), file, context }, range);
  },

  async confirm(file, context) {
    await checkUnchanged(await resolveTarget(file.location, context), file);
  },

  async locate(file, context) {
    const blocks = await blocksOf(await resolveTarget(file.location, context), file);
    return blocks.map(({ start, end, routes }) => {
      return { start, end, dataNodes: unique(routes.flatMap(({ holder }) => holder ?? [])) };
    });
  },

  /** A file's status needs no permission on the file itself, so the NameNode is asked. */
  async checkPermission(file, context) {
    await callNameNode(await resolveTarget(file.location, context), { op: 'CHECKACCESS', fsaction: 'r--' }, getText);
  },

  async close() {
    client.close();
    TransferConnection.closeIdle();
    forgetClusters();
  },
};
