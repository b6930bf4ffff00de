import type { RecordBatch } from 'apache-arrow';
import type { PlanContext, ScanPlan, SinkReport } from '../../connectors/index.ts';
import type { Pull, StoredOutput } from '../../impalad/index.ts';
import { batchToRows } from '../../kernel/index.ts';
import type { Fragment, Runner, ScanTask, StoreNeed } from '../planner/fragments/relation.ts';
import type { Site } from '../planner/plan.ts';
import type { QueryProfile } from '../query-profile.ts';
import type { Settings } from '../settings.ts';
import type { Binder } from '../sql/binder.ts';
import type { DeliveredRows } from './delivered-rows.ts';
import type { QueryScope } from './query-scope.ts';
import type { NamedReport, OwnMember } from './scope-options.ts';

export interface ExecutionTotals {
  readonly retries: number;
  /** The result's and the samples' rows that came from other processes. */
  readonly rowsPulled: number;
  /** Reports of work that was not done by the query scope's daemons. They take the daemons' place in the profile. */
  readonly reports?: readonly NamedReport[];
}

/** A scheduler's half of one attempt at a query. The planner drives it, and then the result is read from it. */
export abstract class Execution implements Runner {
  abstract readonly engine: QueryProfile['engine'];
  abstract readonly settings: Settings;
  abstract readonly daemons: readonly Site[];
  /** Whether the last fragment must add each row's hash, for `delivered`. */
  abstract readonly needsRowHashes: boolean;
  readonly fragments: Fragment[] = [];
  readonly scope: QueryScope;
  readonly coordinator: OwnMember;
  readonly binder: Binder;
  readonly planContext: PlanContext;
  protected readonly onlyExplains: boolean;
  protected rowsPulled = 0;

  constructor(scope: QueryScope, onlyExplains: boolean) {
    this.scope = scope;
    this.coordinator = scope.options.coordinator;
    this.binder = scope.options.binder;
    this.planContext = scope.planContext;
    this.onlyExplains = onlyExplains;
  }

  addFragment(draft: Omit<Fragment, 'id'>): Fragment {
    const fragment = { ...draft, id: this.fragments.length + 1 };
    this.fragments.push(fragment);
    return fragment;
  }

  abstract store(fragment: Fragment, estimatedRows: number, needs?: StoreNeed): Promise<StoredOutput[] | undefined>;
  abstract fetchRows<Row>(pulls: readonly Pull[]): Promise<Row[]>;
  abstract placeSplits(scan: ScanPlan, keepsOrder: boolean): Promise<ScanTask[]>;
  /** The last fragment's rows in the order of its tasks, with plain Arrow types, as at least one batch. */
  abstract results(fragment: Fragment, delivered: DeliveredRows): AsyncIterable<RecordBatch>;
  /** Runs tasks that have sinks, each again from its start if it fails, and gives their reports. */
  abstract write(pulls: readonly Pull[]): Promise<SinkReport[]>;
  /** Called once, however the attempt has ended, before its scope is closed. It must not throw. */
  abstract finish(): Promise<ExecutionTotals>;
}

export async function rowsOf<Row>(batches: AsyncIterable<RecordBatch>): Promise<Row[]> {
  const rows = [];
  for await (const batch of batches) rows.push(batchToRows(batch));
  return rows.flat() as Row[];
}
