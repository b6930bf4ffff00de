import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { SpringbokError, throwIfCancelled } from '../../../../base/index.ts';

type Command = readonly [program: string, ...args: string[]];

const MAIN_CLASS = 'org.apache.hadoop.streaming.HadoopStreaming';
/** The client lives for seconds. */
const JVM_OPTIONS = ['-Xmx512m', '-XX:TieredStopAtLevel=1'];

function findProgram(name: string, home: string | undefined): string | undefined {
  const folders = [home ? join(home, 'bin') : [], process.env.PATH?.split(delimiter) ?? []].flat().filter(Boolean);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** An installation's own `mapred streaming`, or else Java with Hadoop's jars. */
export function findStreamingClient(): Command {
  const { HADOOP_HOME, HADOOP_CLASSPATH, HADOOP_CONF_DIR, HADOOP_CLIENT_OPTS, JAVA_HOME } = process.env;
  const mapred = findProgram('mapred', HADOOP_HOME);
  if (mapred) return [mapred, 'streaming'];
  if (!HADOOP_CLASSPATH) {
    const remedy = "Set HADOOP_HOME, put mapred on PATH, or list Hadoop's jars in HADOOP_CLASSPATH";
    throw new SpringbokError('NOT_FOUND', `MapReduce needs Hadoop's client to submit jobs. ${remedy}`);
  }
  const java = findProgram('java', JAVA_HOME);
  if (!java)
    throw new SpringbokError('NOT_FOUND', 'MapReduce needs Java to submit jobs. Set JAVA_HOME or put java on PATH');
  const options = [...JVM_OPTIONS, ...(HADOOP_CLIENT_OPTS?.match(/\S+/g) ?? [])];
  return [java, ...options, '-cp', HADOOP_CONF_DIR + delimiter + HADOOP_CLASSPATH, MAIN_CLASS];
}

function causeIn(log: string): string {
  if (log.includes(`main class ${MAIN_CLASS}`))
    return "HADOOP_CLASSPATH lacks hadoop-streaming or another of Hadoop's jars";
  const lines = log.split('\n').filter((line) => /^\S/.test(line));
  return lines.find((line) => /\bERROR\b|^Exception|^Error/.test(line)) ?? lines.at(-1) ?? '';
}

/** Returns once YARN has the job. After a failure or a cancel it may have it too. */
export async function submitJob(
  [program, ...args]: Command,
  options: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  throwIfCancelled(signal);
  const failure = await new Promise<string | undefined>((resolve) => {
    const limits = { signal, killSignal: 'SIGKILL', maxBuffer: Infinity } as const;
    execFile(program, [...args, ...options, '-background'], limits, (error, _, log) => {
      resolve(error ? causeIn(log) || `${program} ended with ${error.signal ?? error.code}` : undefined);
    }).stdin?.end();
  });
  throwIfCancelled(signal);
  if (failure) throw new SpringbokError('UNAVAILABLE', `Hadoop did not take the MapReduce job: ${failure}`);
}
