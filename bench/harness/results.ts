import type { Target } from './suite.ts';

/** The figures are medians over the runs that count, but for `firstMs` and `cpuMs`. */
export interface QueryResult {
  /** Cold: the first run in a new process. */
  readonly firstMs?: number;
  readonly runsMs: readonly number[];
  readonly medianMs?: number;
  /** A mean, since CPU time comes in steps of 10 ms. */
  readonly cpuMs?: number;
  readonly busiestCpuMs?: number;
  readonly bytesShuffled?: number;
  readonly bytesFromCache?: number;
  readonly failure?: string;
  readonly isReordered?: boolean;
}

export interface ContenderResult {
  readonly name: string;
  readonly label: string;
  readonly isPeer: boolean;
  readonly warmups: number;
  readonly runs: number;
  readonly peakMb: number;
  /** Queries a second, in the median pass of many clients. */
  readonly throughput?: number;
  readonly queries: Readonly<Record<string, QueryResult>>;
}

export interface Ratio extends Target {
  readonly value?: number;
  readonly isReached?: boolean;
  readonly note?: string;
}

/** One suite at one scale, all from one run. */
export interface SuiteResult {
  readonly suite: string;
  readonly scale: number;
  readonly title: string;
  /** Not at a target's scale, or not all of its queries. */
  readonly isTrial: boolean;
  readonly restarts: boolean;
  readonly command: string;
  readonly finishedAt: string;
  readonly seconds: number;
  readonly commit: string;
  readonly hardware: string;
  /** The load average of the minute before the suite. */
  readonly load: number;
  readonly contenders: readonly ContenderResult[];
  readonly ratios: readonly Ratio[];
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The queries that each of these contenders got right. */
export function answeredByAll(contenders: readonly ContenderResult[]): string[] {
  const names = Object.keys(contenders[0]?.queries ?? {});
  return names.filter((name) => contenders.every(({ queries }) => queries[name] && !queries[name].failure));
}
