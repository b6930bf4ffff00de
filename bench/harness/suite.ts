import type { Sandbox } from '../../test/services/support/sandbox.ts';
import type { Engine } from '../engines/engine.ts';
import type { Scope } from './scope.ts';

export interface Query {
  readonly name: string;
  readonly sql: string;
  /** Other texts of the query, with other constants. Each run takes the next. */
  readonly variants?: readonly string[];
  /** It has no ORDER BY, so its rows are compared in the order of their first column, a unique number. */
  readonly isUnordered?: boolean;
}

/** One engine in one set-up. */
export interface Contender {
  /** For `--engines`. */
  readonly name: string;
  readonly label: string;
  /** Another project's engine, whose decimal averages and quotients may have fewer digits than DuckDB's. */
  readonly isPeer?: boolean;
  /** Runs only when `--engines` names it. */
  readonly isOptional?: boolean;
  /** In place of the plan's. */
  readonly warmups?: number;
  /** Its first pass is the measurement. */
  readonly runsOnce?: boolean;
  /** The one query that it can run. */
  readonly only?: string;
  start(sandbox: Sandbox): Promise<Engine>;
  /** The text that it is given. Called before each run, outside the clock. */
  sqlOf(query: Query): string | Promise<string>;
  /** In place of the plan's, if its data differs from the others'. */
  referenceOf?(query: Query): string;
}

/** `of` divided by `to`: each names a contender. */
export interface Target {
  readonly title: string;
  readonly of: string;
  readonly to: string;
  readonly measure?: 'medianMs' | 'firstMs' | 'cpuMs' | 'busiestCpuMs' | 'throughput';
  /** The geometric mean of the queries' ratios, and not the ratio of their sums. */
  readonly isGeometric?: boolean;
  /** Only this query, and not the sum of all. */
  readonly query?: string;
  /** With neither bound, the ratio is only shown. */
  readonly atMost?: number;
  readonly atLeast?: number;
}

export interface Plan {
  readonly title: string;
  /** Passes after the first and before those that count. */
  readonly warmups: number;
  readonly runs: number;
  readonly queries: readonly Query[];
  readonly contenders: readonly Contender[];
  readonly targets: readonly Target[];
  /** The text from which bare DuckDB gives the right answer. */
  referenceOf(query: Query): string;
  /** Each sends every query in a pass, all at once. */
  readonly clients?: number;
  /** Each pass gets a new process and empty caches. */
  readonly restarts?: boolean;
}

export interface Suite {
  /** Those at which its targets are set. It runs at each unless `--scale` is given. */
  readonly scales: readonly number[];
  /** Makes the data, and leaves to `scope` whatever must be undone. */
  plan(scale: number, scope: Scope): Promise<Plan>;
}

export const variantsOf = (query: Query): Query[] => query.variants?.map((sql) => ({ ...query, sql })) ?? [query];
