import { groupBy, SpringbokError, sumBy } from '../../../base/index.ts';
import type { FileInfo } from '../../../connectors/index.ts';
import {
  type DaemonAddress,
  type FileForm,
  isByPosition,
  type Pull,
  type SqlPart,
  type StoredInput,
  type Task,
  type WrittenRows,
} from '../../../impalad/index.ts';
import { pullsOf } from '../../planner/fragments/exchanges.ts';
import type { Fragment } from '../../planner/fragments/relation.ts';
import { outputsOf } from '../../planner/plan-tree.ts';
import { fragmentName } from '../../query-trace.ts';
import type { JobRunner } from './job-runner.ts';
import { type BuiltWork, buildWork, type Sources, type StoredSource } from './work-builder.ts';

const keyOf = ({ fragment, partition, readsOutput, sql }: Task): string =>
  `${fragment} ${partition} ${readsOutput ? JSON.stringify(sql) : ''}`;

const firstOfEach = (groups: readonly Pull[][]): Pull[] => groups.map(([first]) => first as Pull);

const distinct = (pulls: readonly Pull[]): Pull[] =>
  firstOfEach([...groupBy(pulls, ({ task }) => keyOf(task)).values()]);

function pullsIn(sql: readonly SqlPart[]): Pull[] {
  return sql.flatMap((part) => (typeof part !== 'string' && part.kind === 'exchange' ? part.pulls : []));
}

function storedIn(sql: readonly SqlPart[]): StoredInput[] {
  const own = sql.filter((part) => typeof part !== 'string' && part.kind === 'stored');
  return [...own, ...pullsIn(sql).flatMap(({ task }) => (task.readsOutput ? storedIn(task.sql) : []))];
}

/** Knows where each fragment's rows are, and runs what is missing. Calls must not overlap. */
export class Stages implements Sources {
  readonly self: DaemonAddress;
  readonly #fragments: readonly Fragment[];
  readonly #coordinator: DaemonAddress;
  readonly #jobs: JobRunner;
  readonly #smallBytes: number;
  readonly #signal: AbortSignal;
  readonly #written = new Map<number, readonly WrittenRows[]>();
  readonly #pulled = new Map<string, FileInfo>();
  #attempts = 0;

  constructor(
    fragments: readonly Fragment[],
    coordinator: DaemonAddress,
    jobs: JobRunner,
    smallBytes: number,
    signal: AbortSignal,
  ) {
    this.self = { name: coordinator.name, url: '', token: '' };
    this.#fragments = fragments;
    this.#coordinator = coordinator;
    this.#jobs = jobs;
    this.#smallBytes = smallBytes;
    this.#signal = signal;
  }

  stored({ fragment: id, partition }: StoredInput): StoredSource {
    const fragment = this.#fragment(id);
    const file = this.#written.get(id)?.[partition]?.file;
    if (!file) return { task: (pullsOf(fragment)[partition] as Pull).task };
    const outputs = fragment.storedColumns ?? outputsOf(fragment.plan);
    return { file, columns: outputs.length > 0 ? outputs : ['row'] };
  }

  fileOf(task: Task): FileInfo | undefined {
    return this.#pulled.get(keyOf(task));
  }

  nextAttempt(): number {
    return ++this.#attempts;
  }

  /** Runs a stored fragment into files, unless it has run. */
  async write(id: number): Promise<readonly WrittenRows[]> {
    const written = this.#written.get(id) ?? (await this.run(pullsOf(this.#fragment(id)), 'stored'));
    this.#written.set(id, written);
    return written;
  }

  /** Runs whatever these tasks cannot compute themselves, and gives each one's work. */
  async prepare(pulls: readonly Pull[], form: FileForm): Promise<BuiltWork[]> {
    const sql = pulls.flatMap(({ task }) => task.sql);
    // Two runs may give the same rows in different orders.
    for (const { fragment, share } of storedIn(sql)) if (isByPosition(share)) await this.write(fragment);
    const missing = distinct(pullsIn(sql)).filter(({ task }) => !this.fileOf(task));
    for (const [fragment, ofFragment] of groupBy(missing, ({ task }) => task.fragment)) {
      const byProducer = [...groupBy(ofFragment, ({ task }) => task.partition).values()];
      const { readsOutput } = (ofFragment[0] as Pull).task;
      // Else each consumer would read the whole of every producer's file, to keep only its own share.
      const isSplit = this.#written.has(fragment) && byProducer.some(({ length }) => length > 1);
      if (!readsOutput) this.#keep(ofFragment, await this.run(ofFragment, 'exchange'));
      else if (isSplit) await this.#split(byProducer);
    }
    return pulls.map(({ task }) => buildWork([task], form, this));
  }

  async run(pulls: readonly Pull[], form: FileForm): Promise<WrittenRows[]> {
    return this.runPrepared(pulls, await this.prepare(pulls, form));
  }

  /** The coordinator reads its own files, and takes what is too little for a job, unless that is a scan. */
  staysHere(pulls: readonly Pull[], works: readonly BuiltWork[]): boolean[] {
    const bytes = sumBy(works, ({ inputBytes }) => inputBytes);
    const isLight = bytes < this.#smallBytes && !works.some(({ scans }) => scans);
    return pulls.map(({ from }) => isLight || from === this.#coordinator);
  }

  /** Gives the files of all outputs, in order. */
  async runPrepared(pulls: readonly Pull[], works: readonly BuiltWork[]): Promise<WrittenRows[]> {
    const isHere = this.staysHere(pulls, works);
    const remote = works.filter((_, index) => !isHere[index]);
    const label = fragmentName(pulls[0]?.task.fragment ?? 0);
    const fromJob = remote.length > 0 ? await this.#jobs.asJob(label, remote, this.#signal) : [];
    const written: WrittenRows[] = [];
    for (const [index, work] of works.entries()) {
      written.push(...(isHere[index] ? await this.#jobs.onCoordinator(work, this.#signal) : (fromJob.shift() ?? [])));
    }
    return written;
  }

  async #split(byProducer: readonly Pull[][]): Promise<void> {
    const tasks = byProducer.map((pulls) => pulls.map(({ task }) => task));
    const works = tasks.map((ofProducer) => buildWork(ofProducer, 'exchange', this));
    this.#keep(byProducer.flat(), await this.runPrepared(firstOfEach(byProducer), works));
  }

  #keep(pulls: readonly Pull[], written: readonly WrittenRows[]): void {
    for (const [index, { task }] of pulls.entries())
      this.#pulled.set(keyOf(task), (written[index] as WrittenRows).file);
  }

  #fragment(id: number): Fragment {
    const fragment = this.#fragments[id - 1];
    if (!fragment) throw new SpringbokError('INTERNAL', `There is no fragment ${id}`);
    return fragment;
  }
}
