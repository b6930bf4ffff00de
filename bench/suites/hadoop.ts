import { randomUUID } from 'node:crypto';
import { callHdfs, type HdfsEnv, removeFromHdfs, uploadToHdfs } from '../../test/support/upload.ts';
import { onFiles, tpcData } from '../data/tpc.ts';
import type { Tables } from '../engines/engine.ts';
import { daemons, library, NO_HOT_TIER, PASSES_UNTIL_HOT, TWO_DAEMONS } from '../engines/springbok.ts';
import type { Scope } from '../harness/scope.ts';
import type { Contender, Query, Suite } from '../harness/suite.ts';

const MAPREDUCE_QUERIES = ['q01', 'q03', 'q06', 'q12', 'q14'];

interface Uploaded {
  sqlOf(query: Query): string;
  /** Moves the tables to a path that no cache knows. */
  move(): Promise<void>;
}

async function upload(env: HdfsEnv, tables: Tables, scope: Scope): Promise<Uploaded> {
  const root = `/bench-${randomUUID()}`;
  let moves = 0;
  scope.defer(() => removeFromHdfs(env, root));
  for (const [name, folder] of Object.entries(tables)) await uploadToHdfs(env, folder, `${root}/0/${name}`);
  return {
    sqlOf: (query) =>
      onFiles(Object.fromEntries(Object.keys(tables).map((name) => [name, `hdfs://${root}/${moves}/${name}`])))(query),
    async move(): Promise<void> {
      await callHdfs(env, 'PUT', `${root}/${moves}`, { op: 'RENAME', destination: `${root}/${++moves}` });
    },
  };
}

export const hdfs: Suite = {
  scales: [1],
  async plan(scale, scope) {
    const { tables, queries } = await tpcData('tpch', scale);
    const env = await scope.service('hdfs');
    const warm = await upload(env, tables, scope);
    const { sqlOf, move } = await upload(env, tables, scope);
    const moved = (query: Query): Promise<string> => move().then(() => sqlOf(query));
    const uncached = { ...TWO_DAEMONS, ...NO_HOT_TIER };
    const start = library(uncached, env);
    const startDirect = library(uncached, { ...env, SPRINGBOK_HDFS_DATA_DIRS: env.TEST_HDFS_DATA_DIRS });
    const warmups = PASSES_UNTIL_HOT;
    return {
      title: `TPC-H SF${scale} from HDFS, on 2 daemons`,
      queries,
      referenceOf: onFiles(tables),
      contenders: [
        { ...daemons(onFiles(tables), NO_HOT_TIER), name: 'local', label: 'Local files' },
        { name: 'warm', label: 'HDFS, warm cache', start, sqlOf: warm.sqlOf },
        { name: 'cold', label: 'HDFS, cold cache', start, sqlOf: moved },
        { name: 'direct', label: 'HDFS, cold cache, direct reads', start: startDirect, sqlOf: moved },
        { ...daemons(onFiles(tables)), name: 'local-hot', label: 'Local files, hot', warmups },
        { name: 'hot', label: 'HDFS, hot', start: library(TWO_DAEMONS, env), sqlOf: warm.sqlOf, warmups },
      ],
      targets: [
        { title: 'Hot, of the hot time on local files', of: 'hot', to: 'local-hot', atMost: 1.1 },
        { title: 'Warm cache, of the time on local files', of: 'warm', to: 'local', atMost: 1.1 },
        { title: 'Cold cache, of the time on local files', of: 'cold', to: 'local', atMost: 1.6 },
        { title: 'The same with direct reads', of: 'direct', to: 'local', atMost: 1.6 },
      ],
      warmups: 0,
      runs: 3,
    };
  },
};

export const mapreduce: Suite = {
  scales: [1],
  async plan(scale, scope) {
    const { tables, queries } = await tpcData('tpch', scale);
    await scope.service('hdfs');
    const env = await scope.service('yarn');
    const { sqlOf, move } = await upload(env, tables, scope);
    const warm = await upload(env, tables, scope);
    const jobs: Contender = {
      name: 'mapreduce',
      label: 'MapReduce on YARN',
      sqlOf,
      // Every task is a new process, so a second pass is no warmer than the first.
      runsOnce: true,
      async start(sandbox) {
        const engine = await library({ settings: { engine: 'mapreduce' } }, env)(sandbox);
        // The first job also copies the runtime to HDFS, which happens once for each release.
        await engine.ask(sqlOf({ name: '', sql: 'SELECT sum(l_tax) FROM lineitem' })).catch(async (error: unknown) => {
          await engine.stop?.();
          throw error;
        });
        return engine;
      },
    };
    return {
      title: `MPP against MapReduce, TPC-H SF${scale} from HDFS`,
      queries: queries.filter(({ name }) => MAPREDUCE_QUERIES.includes(name)),
      referenceOf: onFiles(tables),
      contenders: [
        {
          name: 'warm',
          label: '2 daemons, warm cache',
          start: library({ ...TWO_DAEMONS, ...NO_HOT_TIER }, env),
          sqlOf: warm.sqlOf,
        },
        {
          name: 'cold',
          label: '2 daemons, cold cache',
          start: library(TWO_DAEMONS, env),
          sqlOf: (query) => move().then(() => sqlOf(query)),
        },
        jobs,
      ],
      targets: [
        { title: 'Warm cache, faster than MapReduce', of: 'mapreduce', to: 'warm', atLeast: 20 },
        { title: 'Cold cache, faster than MapReduce', of: 'mapreduce', to: 'cold', atLeast: 20 },
      ],
      warmups: 0,
      runs: 3,
    };
  },
};
