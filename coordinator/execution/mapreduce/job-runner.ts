import { setTimeout as sleep } from 'node:timers/promises';
import { counted, mapBounded, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import {
  type ErrorBody,
  errorFromBody,
  FINAL_ERROR_PREFIX,
  type MapResult,
  type MapSpec,
  RETRIED_ERROR_PREFIX,
  readJsonFile,
  runWork,
  type Work,
  type WrittenRows,
  writeTextFile,
} from '../../../impalad/index.ts';
import type { QueryScope } from '../query-scope.ts';
import type { NamedReport } from '../scope-options.ts';
import { type Application, hasEnded, ResourceManager } from './hadoop/resource-manager.ts';
import type { HadoopSettings } from './hadoop/settings.ts';
import { findStreamingClient, submitJob } from './hadoop/streaming-client.ts';
import { daemonOptions, environmentFor, streamingOptions } from './job-options.ts';
import { shipRuntime } from './runtime.ts';
import { listFolder, queryTag, Scratch } from './scratch.ts';

const POLL_MS = 500;
const PARALLEL_FILES = 8;
/** After a restart of the ApplicationMaster, Hadoop numbers attempts from a multiple of this. */
const ATTEMPTS_PER_MASTER = 1000;

const jobIdOf = ({ id }: Application): string => id.replace('application', 'job');

function progressOf(application: Application): string {
  if (application.state === 'RUNNING') return `${Math.floor(application.progress / 10) * 10}%`;
  return hasEnded(application) ? application.finalStatus.toLowerCase() : 'waiting for YARN';
}

/** Runs one query's work into files on HDFS. */
export class JobRunner {
  readonly reports: NamedReport[] = [];
  retries = 0;
  readonly #scope: QueryScope;
  readonly #settings: HadoopSettings;
  readonly #yarn: ResourceManager;
  readonly #scratch: Scratch;
  #archives: Promise<string> | undefined;
  #serial = 0;
  #hasJobs = false;

  constructor(scope: QueryScope, settings: HadoopSettings) {
    this.#scope = scope;
    this.#settings = settings;
    this.#yarn = new ResourceManager(settings);
    this.#scratch = new Scratch(settings.directory, scope.header.id, this.#yarn);
  }

  async onCoordinator(work: Work, signal: AbortSignal): Promise<readonly WrittenRows[]> {
    const { header, options } = this.#scope;
    await this.#scratch.open(signal);
    return runWork(options.coordinator.worker, header, work, `${this.#scratch.location}/own-${++this.#serial}`, signal);
  }

  /** A map-only job with a task for each piece of work. */
  async asJob(label: string, works: readonly Work[], signal: AbortSignal): Promise<Array<readonly WrittenRows[]>> {
    const { header, options } = this.#scope;
    const client = findStreamingClient();
    const serial = ++this.#serial;
    const [directory, tag] = [`${this.#scratch.location}/job-${serial}`, `${queryTag(header.id)}-${serial}`];
    // Hadoop's client would wait a quarter of an hour for a ResourceManager that is down.
    await this.#yarn.applicationsTagged(tag, signal);
    await this.#scratch.open(signal);
    this.#archives ??= shipRuntime(`${this.#settings.directory}/runtime`, this.#scratch.location, options, signal);
    const archives = await this.#archives;
    await this.#writeInput(works, directory, signal);
    const names = { name: `Springbok ${header.id} ${label}`, tags: [queryTag(header.id), tag], directory, archives };
    options.tell(`Submitting a MapReduce job of ${counted(works.length, 'task')} for ${label}`);
    this.#hasJobs = true;
    await submitJob(client, streamingOptions(names, this.#settings), signal);
    await this.#awaitSuccess(tag, directory, signal);
    return this.#readOutput(works.length, directory, signal);
  }

  /** Nothing may still be running here. */
  close(): Promise<void> {
    return this.#scratch.close(this.#hasJobs);
  }

  async #writeInput(works: readonly Work[], directory: string, signal: AbortSignal): Promise<void> {
    const { header, options } = this.#scope;
    const daemon = { ...daemonOptions(this.#settings), name: options.coordinator.address.name };
    const lines = await mapBounded(works, PARALLEL_FILES, async (work, index) => {
      const environment = environmentFor(work);
      const spec: MapSpec = { query: header, daemon, environment, work, position: index, directory };
      const location = `${directory}/specs/${index}`;
      await writeTextFile(location, JSON.stringify(spec), signal);
      return `${location}\n`;
    });
    await writeTextFile(`${directory}/input`, lines.join(''), signal);
  }

  async #awaitSuccess(tag: string, directory: string, signal: AbortSignal): Promise<void> {
    for (let shown = ''; ; await sleep(POLL_MS, undefined, { signal }).catch(() => throwIfCancelled(signal))) {
      const [application] = await this.#yarn.applicationsTagged(tag, signal);
      if (!application) throw new SpringbokError('UNAVAILABLE', 'YARN has lost the MapReduce job');
      const final = await this.#errorIn(directory, FINAL_ERROR_PREFIX, signal);
      if (final) throw errorFromBody(final);
      const progress = `MapReduce job ${jobIdOf(application)}: ${progressOf(application)}`;
      if (progress !== shown) this.#scope.options.tell(progress);
      shown = progress;
      if (!hasEnded(application)) continue;
      if (application.finalStatus === 'SUCCEEDED') return;
      const retried = await this.#errorIn(directory, RETRIED_ERROR_PREFIX, signal);
      const cause = retried?.message ?? application.diagnostics.trim().split('\n', 3).join(' ');
      const ending = application.finalStatus === 'KILLED' ? 'was killed' : 'failed';
      const message = `MapReduce job ${jobIdOf(application)} ${ending}: ${cause}`;
      throw new SpringbokError(retried?.code ?? 'UNAVAILABLE', message);
    }
  }

  async #errorIn(directory: string, prefix: string, signal: AbortSignal): Promise<ErrorBody | undefined> {
    const file = (await listFolder(directory, signal)).findLast(({ name }) => name.startsWith(prefix));
    return file && readJsonFile<ErrorBody>(file.location, signal);
  }

  /** By the number of the spec: Hadoop numbers its tasks by the size of their input. */
  async #readOutput(tasks: number, directory: string, signal: AbortSignal): Promise<Array<readonly WrittenRows[]>> {
    const partOf = (task: number): string => `${directory}/output/part-${String(task).padStart(5, '0')}`;
    const parts = Array.from({ length: tasks }, (_, task) => partOf(task));
    const results = await mapBounded(parts, PARALLEL_FILES, (part) => readJsonFile<MapResult>(part, signal));
    return parts.map((_, position) => {
      const result = results.find((candidate) => candidate.position === position);
      if (!result) throw new SpringbokError('INTERNAL', `The MapReduce job has no output of task ${position}`);
      const { attempt, outcome } = result;
      if ('code' in outcome) throw errorFromBody(outcome);
      this.reports.push({ name: attempt, report: outcome.report });
      this.retries += Number(attempt.split('_').at(-1)) % ATTEMPTS_PER_MASTER;
      return outcome.outputs;
    });
  }
}
