import type { DaemonOptions, Work } from '../../../impalad/index.ts';
import type { HadoopSettings } from './hadoop/settings.ts';
import { MAPPER_COMMAND } from './runtime.ts';

/** A container also holds the task's JVM and Node itself. */
const CONTAINER_OVERHEAD_MEGABYTES = 512;

/** The variables that a task gets, if it reads the source that they are for. */
const FORWARDED: ReadonlyArray<readonly [use: RegExp, names: RegExp]> = [
  [/"s3a?:\/\//, /^AWS_/],
  [/"az:\/\//, /^AZURE_STORAGE_/],
  [/"connector":"postgres"/, /^PG[A-Z]+$/],
  [/^/, /^SPRINGBOK_STORAGE_TIMEOUT$/],
];

export function environmentFor(work: Work): Record<string, string | undefined> {
  const text = JSON.stringify(work);
  const needed = FORWARDED.filter(([use]) => use.test(text));
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => needed.some(([, names]) => names.test(name))),
  );
}

export function daemonOptions({ containerMegabytes, containerCores }: HadoopSettings): DaemonOptions {
  return { threads: containerCores, memory: `${containerMegabytes - CONTAINER_OVERHEAD_MEGABYTES}MB` };
}

type JobNames = Readonly<Record<'name' | 'directory' | 'archives', string>> & { readonly tags: readonly string[] };

/** Anyone on the cluster may read a job's options, so they hold neither SQL nor credentials. */
export function streamingOptions({ name, tags, directory, archives }: JobNames, settings: HadoopSettings): string[] {
  const properties = {
    'mapreduce.framework.name': 'yarn',
    'mapreduce.job.name': name,
    'mapreduce.job.tags': tags.join(),
    'mapreduce.map.memory.mb': settings.containerMegabytes,
    'mapreduce.map.java.opts': '-Xmx200m -XX:+UseSerialGC -XX:TieredStopAtLevel=1',
    'mapreduce.map.speculative': false,
    // Tasks that run inside the ApplicationMaster get no second attempt.
    'mapreduce.job.ubertask.enable': false,
    'mapreduce.map.failures.maxpercent': 0,
    'mapreduce.input.lineinputformat.linespermap': 1,
    'mapreduce.output.fileoutputformat.compress': false,
    // The newer algorithm can leave the output of an attempt that failed.
    'mapreduce.fileoutputcommitter.algorithm.version': 1,
    'stream.map.input.ignoreKey': true,
    // Hadoop leaves a killed job's files there.
    'yarn.app.mapreduce.am.staging-dir': `${directory}/staging`,
  };
  return [
    ...Object.entries(properties).flatMap(([key, value]) => ['-D', `${key}=${value}`]),
    ...['-archives', archives],
    ...['-input', `${directory}/input`, '-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat'],
    ...['-output', `${directory}/output`, '-numReduceTasks', '0'],
    ...['-mapper', MAPPER_COMMAND, '-cmdenv', 'UV_THREADPOOL_SIZE=32'],
  ];
}
