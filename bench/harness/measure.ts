import { median } from '../../shell/benchmark/summary.ts';
import type { Answer } from '../../test/support/answers.ts';
import type { Engine, Reply } from '../engines/engine.ts';
import { checkRows, expectedAnswers } from './check.ts';
import { type ContenderResult, type QueryResult, sum } from './results.ts';
import { Scope } from './scope.ts';
import type { Contender, Plan, Query } from './suite.ts';

type Sample = Omit<Reply, 'rows'> & { readonly cpuMs: number };

/** One query on one contender, over all passes. */
interface Trial {
  readonly query: Query;
  readonly expected: Answer;
  readonly samples: Sample[];
  firstMs?: number;
  failure?: string;
  isReordered?: boolean;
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

/** Runs a first pass, the warm-ups and the runs that count, and checks every answer of each outside the clock. */
export async function measure(plan: Plan, contender: Contender, timeoutSeconds: number): Promise<ContenderResult> {
  const { name, label, isPeer = false } = contender;
  const { warmups, runs, clients = 1 } = plan;
  const answers = await expectedAnswers(plan.queries.map(contender.referenceOf ?? plan.referenceOf));
  const trials = plan.queries.map((query, at): Trial => ({ query, expected: answers[at], samples: [] }));
  const throughputs: number[] = [];
  let peakMb = 0;

  /** Each list is one client's queries. */
  async function runAtOnce(engine: Engine, lists: readonly Trial[][], counts: boolean): Promise<void> {
    const texts = new Map<Trial, string>();
    for (const trial of lists[0]) texts.set(trial, await contender.sqlOf(trial.query));
    const replies: Array<[Trial, Reply]> = [];
    const [cpuBefore, start] = [engine.cpuMs(), performance.now()];
    const runClient = async (list: readonly Trial[]): Promise<void> => {
      for (const trial of list) {
        try {
          replies.push([trial, await within(timeoutSeconds, engine.ask(texts.get(trial) as string))]);
        } catch (error) {
          trial.failure ??= firstLineOf(error);
          // It is still busy, so nothing more can be measured on it.
          if (error instanceof TimedOut) throw new Error(`Given up after ${trial.query.name} timed out`);
        }
      }
    };
    await Promise.all(lists.map(runClient));
    if (counts && clients > 1) throughputs.push((replies.length * 1000) / (performance.now() - start));
    const cpuMs = (engine.cpuMs() - cpuBefore) / replies.length;
    peakMb = Math.max(peakMb, engine.peakMb());
    for (const [trial, { rows, ...figures }] of replies) {
      const verdict = checkRows(await rows(), trial.expected, { isPeer, isUnordered: trial.query.isUnordered });
      trial.failure ??= verdict.failure;
      trial.isReordered ??= verdict.isReordered;
      trial.firstMs ??= figures.ms;
      if (counts) trial.samples.push({ ...figures, cpuMs });
    }
  }

  async function runPass(engine: Engine, counts: boolean): Promise<void> {
    const live = trials.filter(({ failure }) => !failure);
    const startingAt = (client: number): Trial[] => live.map((_, at) => live[(at + client) % live.length]);
    if (clients > 1)
      await runAtOnce(
        engine,
        Array.from({ length: clients }, (_, at) => startingAt(at)),
        counts,
      );
    else for (const trial of live) await runAtOnce(engine, [[trial]], counts);
  }

  const uncounted = plan.restarts || runs === 0 ? 0 : 1 + warmups;
  const passes = Array.from({ length: uncounted + Math.max(runs, 1) }, (_, pass) => pass >= uncounted);
  try {
    for (const ofOneStart of plan.restarts ? passes.map((pass) => [pass]) : [passes]) {
      await Scope.run(async (scope) => {
        const engine = await contender.start(scope.sandbox());
        scope.defer(() => engine.stop?.());
        for (const counts of ofOneStart) await runPass(engine, counts);
      });
    }
  } catch (error) {
    for (const trial of trials) trial.failure ??= firstLineOf(error);
  }
  const queries = Object.fromEntries(trials.map((trial) => [trial.query.name, resultOf(trial)]));
  const throughput = throughputs.length > 0 ? median(throughputs) : undefined;
  return { name, label, isPeer, warmups, runs, peakMb, throughput, queries };
}
