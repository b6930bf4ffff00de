import { mkdtempSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ErrorCode } from '../../base/index.ts';
import { isRestricted } from '../../connectors/index.ts';
import { Daemon } from '../daemon.ts';
import { errorBody } from '../http/frames.ts';
import { FINAL_ERROR_PREFIX, type MapResult, type MapSpec, RETRIED_ERROR_PREFIX } from './protocol.ts';
import { runWork } from './run-work.ts';
import { publishTextFile, readJsonFile } from './small-files.ts';

// The mapper of a Hadoop Streaming job. Standard input names its spec, and standard output takes its result.

const STATUS_INTERVAL_MS = 10_000;
const WORTH_ANOTHER_ATTEMPT: readonly ErrorCode[] = ['UNAVAILABLE', 'INTERNAL'];

const attempt = process.env.mapreduce_task_attempt_id ?? '';
// YARN stops a task by killing it.
const { signal } = new AbortController();

/** All state stays in the container's folder, which YARN removes. The job's settings are the Hadoop configuration. */
function moveIntoContainer(): void {
  const home = mkdtempSync(resolve('springbok-'));
  symlinkSync(resolve('job.xml'), join(home, 'core-site.xml'));
  Object.assign(process.env, {
    SPRINGBOK_HOME: home,
    HADOOP_CONF_DIR: home,
    HADOOP_USER_NAME: process.env.mapreduce_job_user_name,
  });
}

async function run({ query, daemon: options, work, directory }: MapSpec): Promise<MapResult['outcome']> {
  try {
    const daemon = await Daemon.start('map', options, 'map');
    daemon.name = options.name;
    if (isRestricted(query.access)) await daemon.confine(query.access);
    const outputs = await runWork(daemon, query, work, `${directory}/${attempt}`, signal);
    return { outputs, report: await daemon.release(query.id) };
  } catch (error) {
    return errorBody(error);
  }
}

// Hadoop kills a task that stays silent.
setInterval(() => console.error('reporter:status:running'), STATUS_INTERVAL_MS);
moveIntoContainer();
const spec = await readJsonFile<MapSpec>((await text(process.stdin)).trim(), signal);
Object.assign(process.env, spec.environment);
const outcome = await run(spec);
if ('code' in outcome) {
  // Hadoop retries whatever fails, so a failure that would only repeat is reported as a result.
  const isRetried = WORTH_ANOTHER_ATTEMPT.includes(outcome.code);
  const name = (isRetried ? RETRIED_ERROR_PREFIX : FINAL_ERROR_PREFIX) + attempt;
  await publishTextFile(spec.directory, name, JSON.stringify(outcome), signal);
  if (isRetried) process.exit(1);
}
const result: MapResult = { attempt, position: spec.position, outcome };
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit());
