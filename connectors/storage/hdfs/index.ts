import type { Storage } from '../storage.ts';
import { blocksOf, forgetAllBlocks } from './blocks.ts';
import { forgetActiveNameNodes } from './namenodes.ts';
import { listTarget, statTarget } from './namespace.ts';
import { forgetDataNodes, readRange } from './read.ts';
import { resolveTarget } from './target.ts';
import { client } from './webhdfs.ts';

export const storage: Storage = {
  name: 'hdfs',

  async stat(location, { signal }) {
    return statTarget(await resolveTarget(location), signal);
  },

  async list(location, { signal }) {
    return listTarget(await resolveTarget(location), signal);
  },

  async *read(file, range, context) {
    yield* readRange({ target: await resolveTarget(file.location), file, context }, range);
  },

  async locate(file, { signal }) {
    const blocks = await blocksOf(await resolveTarget(file.location), file, signal);
    return blocks.map(({ start, end, routes }) => {
      return { start, end, dataNodes: [...new Set(routes.flatMap(({ holder }) => holder ?? []))] };
    });
  },

  async close() {
    client.close();
    forgetActiveNameNodes();
    forgetAllBlocks();
    forgetDataNodes();
  },
};
