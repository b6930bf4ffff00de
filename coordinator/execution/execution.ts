import type { RecordBatch } from 'apache-arrow';
import type { SinkReport } from '../../connectors/index.ts';
import type { Pull } from '../../impalad/index.ts';
import type { Fragment, Runner } from '../planner/fragments/relation.ts';
import type { QueryProfile } from '../query-profile.ts';
import type { DeliveredRows } from './delivered-rows.ts';
import type { NamedReport } from './scope-options.ts';

export interface ExecutionTotals {
  readonly retries: number;
  /** The result's and the samples' rows that came from other processes. */
  readonly rowsPulled: number;
  /** Reports of work that was not done by the query scope's daemons. They take the daemons' place in the profile. */
  readonly reports?: readonly NamedReport[];
}

/** A scheduler's half of one attempt at a query. The planner drives it, and then the result is read from it. */
export interface Execution extends Runner {
  readonly engine: QueryProfile['engine'];
  readonly fragments: readonly Fragment[];
  /** Whether the last fragment must add each row's hash, for `delivered`. */
  readonly needsRowHashes: boolean;
  /** The last fragment's rows in the order of its tasks, with plain Arrow types, as at least one batch. */
  results(fragment: Fragment, delivered: DeliveredRows): AsyncIterable<RecordBatch>;
  /** Runs tasks that have sinks, each again from its start if it fails, and gives their reports. */
  write(pulls: readonly Pull[]): Promise<SinkReport[]>;
  /** Called once, however the attempt has ended, before its scope is closed. It must not throw. */
  finish(): Promise<ExecutionTotals>;
}
