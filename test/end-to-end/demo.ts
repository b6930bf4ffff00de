// `npm run demo`. It lives with the tests because `--full` needs their servers.
import { parseArgs } from 'node:util';
import { runDemo, showDemo, withSampleData } from '../../shell/commands/demo.ts';
import { reportError, say } from '../../shell/messages.ts';
import { release, up } from '../services/lifecycle.ts';
import { thisProcess } from '../services/support/process-id.ts';
import type { SixSourcesEnv } from './six-sources.ts';

const SERVICES = ['hdfs', 's3', 'mongodb'] as const;
const INTRODUCTION = 'One statement joins Parquet on HDFS with CSV, JSON, Excel, S3 and MongoDB, on three daemons.';

async function showOnServers(folder: string, stopping: AbortSignal) {
  const { sixSources } = await import('./six-sources.ts');
  const data = sixSources(process.env as SixSourcesEnv, folder);
  try {
    await data.load();
    await showDemo({ introduction: INTRODUCTION, daemons: 3, sql: data.sql, sources: data.sources }, folder, stopping);
  } finally {
    await data.remove();
  }
}

async function runFullDemo(folder: string, stopping: AbortSignal) {
  try {
    say('Starting HDFS, MinIO and MongoDB on loopback. The first time, they are downloaded too.');
    for (const name of SERVICES) {
      Object.assign(process.env, await up(name, thisProcess));
      stopping.throwIfAborted();
    }
    await showOnServers(folder, stopping);
  } finally {
    await Promise.all(SERVICES.map((name) => release(name, thisProcess)));
  }
}

try {
  const { values } = parseArgs({ options: { full: { type: 'boolean' } } });
  // Stopping the servers takes longer than stopping a query.
  await (values.full ? withSampleData(runFullDemo, 60_000) : runDemo());
} catch (error) {
  reportError(error);
  process.exitCode = 1;
}
