import { type Column, SpringbokError, sumBy } from '../../base/index.ts';
import type { Destination, PlanContext, TaskOutcome, WrittenFile } from '../../connectors/index.ts';
import { noteKernelTypes } from '../../kernel/index.ts';
import { planQuery, type ResultShape } from '../planner/plan-query.ts';
import { planWrite } from '../planner/plan-write.ts';
import { instantText, resultTypesOf } from '../planner/result-types.ts';
import type { OutputForm, ResultItem } from '../request.ts';
import type { BoundQuery } from '../sql/bound-query.ts';
import type { DeliveredRows } from './delivered-rows.ts';
import type { Execution } from './execution.ts';

export interface QuerySpec {
  readonly output: OutputForm;
  /** Called anew for each attempt. */
  bind(context: PlanContext): Promise<BoundQuery>;
  readonly convert?: ResultShape['convert'];
  /** The rows are the lines of a plan. */
  readonly isPlan?: boolean;
}

/** A query whose rows go to a destination. Its result is the files that were written. */
export interface WriteSpec extends QuerySpec {
  destinationOf(columns: readonly Column[]): Promise<Destination>;
  files: readonly WrittenFile[];
}

/** What outlives one attempt at a query. */
export interface QueryRun {
  readonly startedAt: number;
  readonly delivered: DeliveredRows;
  queuedMs: number;
  retries: number;
  rows: number;
  /** The types that the client was told. */
  announced?: string;
  query?: BoundQuery;
  endTurn?: (() => void) | undefined;
  fallsBack: boolean;
}

interface Attempt {
  readonly query: BoundQuery;
  readonly execution: Execution;
  readonly run: QueryRun;
}

export async function* streamRows(spec: QuerySpec, { query, execution, run }: Attempt): AsyncGenerator<ResultItem> {
  const { columns } = query;
  const shape = {
    types: resultTypesOf(columns, spec.output),
    convert: spec.convert ?? (spec.output === 'text' ? instantText : undefined),
    withRowHash: execution.needsRowHashes,
  };
  const fragment = await planQuery(query, shape, execution);
  const types = JSON.stringify(columns);
  for await (const batch of execution.results(fragment, run.delivered)) {
    // A query that fails at once shows no header.
    if (run.announced === undefined) yield { message: { kind: 'columns', columns, isPlan: spec.isPlan ?? false } };
    else if (run.announced !== types)
      throw new SpringbokError('UNAVAILABLE', 'A table changed its columns while the query ran');
    else if (batch.numRows === 0) continue;
    run.announced = types;
    run.rows += batch.numRows;
    noteKernelTypes(batch, columns);
    yield { batch };
  }
}

export async function writeRows(spec: WriteSpec, { query, execution, run }: Attempt): Promise<void> {
  const pulls = await planWrite(query, await spec.destinationOf(query.columns), execution);
  const outcomes = (await execution.write(pulls)).map(({ outcome }): TaskOutcome => JSON.parse(outcome));
  run.rows = sumBy(outcomes, ({ rows }) => rows);
  // An empty file is of use only if there is no other.
  spec.files = outcomes.flatMap(({ rows, files }) => (rows > 0 || run.rows === 0 ? files : []));
}
