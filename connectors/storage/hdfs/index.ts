import { loginOf } from '../access/access.ts';
import type { Storage } from '../storage.ts';
import { blocksOf, forgetAllBlocks } from './blocks.ts';
import { forgetActiveNameNodes } from './namenodes.ts';
import { checkReadable, checkUnchanged, listTarget, statTarget } from './namespace.ts';
import { readRange } from './read.ts';
import { forgetDead } from './routes.ts';
import { resolveTarget } from './target.ts';
import { closeTransfers } from './transfer.ts';
import { forgetRpcAddresses } from './web-read.ts';
import { client } from './webhdfs.ts';

export const storage: Storage = {
  name: 'hdfs',

  async stat(location, { signal, access }) {
    return statTarget(await resolveTarget(location, loginOf(access)), signal);
  },

  async list(location, { signal, access }) {
    return listTarget(await resolveTarget(location, loginOf(access)), signal);
  },

  async *read(file, range, context) {
    yield* readRange({ target: await resolveTarget(file.location, loginOf(context.access)), file, context }, range);
  },

  async confirm(file, { signal, access }) {
    await checkUnchanged(await resolveTarget(file.location, loginOf(access)), file, signal);
  },

  async locate(file, { signal, access }) {
    const blocks = await blocksOf(await resolveTarget(file.location, loginOf(access)), file, signal);
    return blocks.map(({ start, end, routes }) => {
      return { start, end, dataNodes: [...new Set(routes.flatMap(({ holder }) => holder ?? []))] };
    });
  },

  async checkPermission(file, { signal, access }) {
    await checkReadable(await resolveTarget(file.location, loginOf(access)), signal);
  },

  async close() {
    client.close();
    forgetActiveNameNodes();
    forgetAllBlocks();
    forgetDead();
    forgetRpcAddresses();
    closeTransfers();
  },
};
