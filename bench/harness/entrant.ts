import { median } from '../../shell/benchmark/summary.ts';
import type { Answer } from '../../test/support/answers.ts';
import type { Engine, Reply } from '../engines/engine.ts';
import { checkRows } from './check.ts';
import { type ContenderResult, type QueryResult, sum } from './results.ts';
import type { Scope } from './scope.ts';
import { type Contender, type Query, variantsOf } from './suite.ts';

type Sample = Omit<Reply, 'rows'> & { readonly cpuMs: number };

/** One query on one contender, over all passes. */
interface Trial {
  readonly query: Query;
  /** For each variant. */
  readonly expected: readonly Answer[];
  sent: number;
  readonly samples: Sample[];
  firstMs?: number;
  failure?: string;
  isReordered?: boolean;
}

interface Request {
  readonly trial: Trial;
  readonly sql: string;
  readonly expected: Answer;
}

/** Some suites send their own programs a job's name, or statements that differ anyway. */
const FIRST_WORD = /^\s*(SELECT|WITH|FROM|select)\b/;

/** What a contender is to run. With no `runs`, its first pass is the measurement. */
export interface Entry {
  readonly contender: Contender;
  readonly queries: readonly Query[];
  readonly warmups: number;
  readonly runs: number;
}

class TimedOut extends Error {}

async function within<T>(seconds: number, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new TimedOut(`No answer after ${seconds} s`)), seconds * 1000);
  });
  return Promise.race([work, deadline]).finally(() => clearTimeout(timer));
}

const firstLineOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).replace(/\s+/g, ' ').slice(0, 600);

function resultOf({ samples, firstMs, failure, isReordered }: Trial): QueryResult {
  const runsMs = samples.map(({ ms }) => ms);
  if (failure) return { firstMs, runsMs, failure };
  const medianOf = (field: keyof Sample): number | undefined =>
    samples[0]?.[field] === undefined ? undefined : median(samples.map((sample) => Number(sample[field])));
  return {
    firstMs,
    runsMs,
    medianMs: medianOf('ms'),
    cpuMs: sum(samples.map(({ cpuMs }) => cpuMs)) / samples.length,
    busiestCpuMs: medianOf('busiestCpuMs'),
    bytesShuffled: medianOf('bytesShuffled'),
    bytesFromCache: medianOf('bytesFromCache'),
    isReordered,
  };
}

/** A contender while it is measured. Every answer is checked, outside the clock. */
export class Entrant {
  readonly entry: Entry;
  readonly #trials: readonly Trial[];
  readonly #timeoutSeconds: number;
  readonly #throughputs: number[] = [];
  #engine: Engine | undefined;
  #peakMb = 0;

  constructor(entry: Entry, answers: ReadonlyArray<readonly Answer[]>, timeoutSeconds: number) {
    this.entry = entry;
    this.#trials = entry.queries.map((query, at) => ({ query, expected: answers[at], sent: 0, samples: [] }));
    this.#timeoutSeconds = timeoutSeconds;
  }

  cpuMs(): number {
    return this.#engine?.cpuMs() ?? 0;
  }

  start(scope: Scope): Promise<void> {
    return this.#unlessGivenUp(async () => {
      const engine = await this.entry.contender.start(scope.sandbox());
      this.#engine = engine;
      scope.defer(() => engine.stop?.());
    });
  }

  /** Each client sends those of the queries that have not failed, starting at a different one. */
  run(queries: readonly Query[], clients: number, counts: boolean): Promise<void> {
    const live = this.#trials.filter(({ query, failure }) => !failure && queries.includes(query));
    const lists = Array.from({ length: clients }, (_, client) =>
      live.map((_, at) => live[(at + client) % live.length]),
    );
    return this.#unlessGivenUp(async () => {
      if (this.#engine && live.length > 0) await this.#runAtOnce(this.#engine, lists, counts);
    });
  }

  get result(): ContenderResult {
    const { contender, warmups, runs } = this.entry;
    const { name, label, isPeer = false } = contender;
    const queries = Object.fromEntries(this.#trials.map((trial) => [trial.query.name, resultOf(trial)]));
    const throughput = this.#throughputs.length > 0 ? median(this.#throughputs) : undefined;
    return { name, label, isPeer, warmups, runs, peakMb: this.#peakMb, throughput, queries };
  }

  async #unlessGivenUp(work: () => Promise<void>): Promise<void> {
    if (this.#trials.every(({ failure }) => failure)) return;
    try {
      await work();
    } catch (error) {
      for (const trial of this.#trials) trial.failure ??= firstLineOf(error);
      // It may still be busy, which would slow the others.
      await this.#engine?.stop?.();
      this.#engine = undefined;
    }
  }

  /** No text is sent twice, so that no engine can remember a plan or a result by it. */
  async #nextRequest(trial: Trial): Promise<Request> {
    const run = trial.sent++;
    const at = run % trial.expected.length;
    const sql = await this.entry.contender.sqlOf(variantsOf(trial.query)[at]);
    const isRepeated = !trial.query.variants || at !== run;
    return {
      trial,
      expected: trial.expected[at],
      sql: isRepeated ? sql.replace(FIRST_WORD, `$& /* run ${run} */`) : sql,
    };
  }

  async #runAtOnce(engine: Engine, lists: readonly Trial[][], counts: boolean): Promise<void> {
    const requests = await Promise.all(
      lists.map(async (list) => {
        const own: Request[] = [];
        for (const trial of list) own.push(await this.#nextRequest(trial));
        return own;
      }),
    );
    const replies: Array<[Request, Reply]> = [];
    const [cpuBefore, start] = [engine.cpuMs(), performance.now()];
    const runClient = async (list: readonly Request[]): Promise<void> => {
      for (const request of list) {
        const { trial, sql } = request;
        try {
          replies.push([request, await within(this.#timeoutSeconds, engine.ask(sql))]);
        } catch (error) {
          trial.failure ??= firstLineOf(error);
          if (error instanceof TimedOut) throw new Error(`Given up after ${trial.query.name} timed out`);
        }
      }
    };
    await Promise.all(requests.map(runClient));
    if (counts && lists.length > 1) this.#throughputs.push((replies.length * 1000) / (performance.now() - start));
    const cpuMs = (engine.cpuMs() - cpuBefore) / replies.length;
    this.#peakMb = Math.max(this.#peakMb, engine.peakMb());
    const { isPeer = false } = this.entry.contender;
    for (const [{ trial, expected }, { rows, ...figures }] of replies) {
      const verdict = checkRows(await rows(), expected, { isPeer, isUnordered: trial.query.isUnordered });
      trial.failure ??= verdict.failure;
      trial.isReordered ??= verdict.isReordered;
      trial.firstMs ??= figures.ms;
      if (counts) trial.samples.push({ ...figures, cpuMs });
    }
  }
}
