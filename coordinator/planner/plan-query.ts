import {
  type Column,
  isMachineInteger,
  isOf,
  MAX_PRECISION,
  quoteName,
  type Selected,
  scalarOf,
} from '../../base/index.ts';
import type { BoundQuery } from '../sql/bound-query.ts';
import { startPlanning } from './distribute/distribute.ts';
import { type Demand, IN_ORDER, inOneTaskIfSmall } from './distribute/planning.ts';
import type { Fragment, PlacedBranch, Runner } from './fragments/relation.ts';
import { isSmall } from './fragments/replicate.ts';
import { closeFragment } from './fragments/stored-rows.ts';
import type { PlanNode } from './plan.ts';
import { someNode } from './plan-tree.ts';
import { UnknownShape } from './read/unknown-shape.ts';
import { type Optimized, readOptimized } from './read-optimized.ts';
import { dropImpliedNullTests } from './rules/drop-implied-null-tests.ts';
import { findJoinKeys } from './rules/find-join-keys.ts';
import { pruneColumns } from './rules/prune-columns.ts';
import { pushIntoSources } from './rules/push-into-sources.ts';
import { pushLimitsIntoScans } from './rules/push-limits-into-scans.ts';
import { planWholeQuery } from './whole-query.ts';

export async function placeQuery(query: BoundQuery, demand: Demand, runner: Runner): Promise<PlacedBranch> {
  const asWritten = (reason: string): Promise<PlacedBranch> => planWholeQuery(query, runner, reason);
  if (query.places.length === 0) return asWritten('it reads no table');
  let optimized: Optimized;
  try {
    optimized = await readOptimized(query, runner.binder, runner.planContext.statement);
  } catch (error) {
    if (!(error instanceof UnknownShape)) throw error;
    return asWritten(`the planner cannot split it: ${error.message}`);
  }
  const { columns, hasCollations, ids } = optimized;
  const rules: Array<(plan: PlanNode) => PlanNode> = [
    (plan) => (runner.settings.pushdown && !hasCollations ? pushIntoSources(plan, ids) : plan),
    (plan) => findJoinKeys(plan, ids),
    dropImpliedNullTests,
    (plan) => pruneColumns({ plan, columns }).plan,
    pushLimitsIntoScans,
  ];
  const plan = rules.reduce((rewritten, rule) => rule(rewritten), optimized.plan);
  const planning = startPlanning(runner, ids, hasCollations ? runner.daemons[0] : undefined, plan);
  // A small query is spread only so that each daemon reads the files beside it, which hot tables and a busy cluster outweigh.
  const isCold = (node: PlanNode): boolean =>
    node.kind === 'scan' &&
    !runner.hot?.holdsEverywhere(
      node.table,
      node.columns.map(({ source }) => source),
    );
  const staysWhole = runner.isBusy || (runner.daemons.length > 1 && isSmall(plan) && !someNode(plan, isCold));
  const relation = await (staysWhole ? inOneTaskIfSmall(planning, plan) : planning).distribute(plan, demand);
  return { relation, columns };
}

/** In other types, unequal values share a hash: 0 and -1 as 128-bit numbers do, and so do `[]` and NULL. */
function isHashedApart(type: string): boolean {
  if (isMachineInteger(type) || isOf(type, 'float', 'boolean', 'blob', 'date', 'time', 'timestamp')) return true;
  return type === 'VARCHAR' || (scalarOf(type, 'decimal')?.precision ?? MAX_PRECISION) <= 18;
}

export interface ResultShape {
  /** For each column, the type to cast it to, if any. */
  readonly types: ReadonlyArray<string | undefined>;
  /** Gives the SQL for a column instead, if any. */
  readonly convert?: ((column: Selected, index: number) => string | undefined) | undefined;
  /** One more column holds each row's hash, by which a rerun leaves out the rows that the client already has. */
  readonly withRowHash: boolean;
}

/** Plans a query, running every fragment but the last on the way. The last one's tasks give the result in their order. */
export async function planQuery(query: BoundQuery, shape: ResultShape, runner: Runner): Promise<Fragment> {
  const { relation, columns } = await placeQuery(query, IN_ORDER, runner);
  const values = columns.map(quoteName);
  const items = values.map((value, index) => {
    const [type, name] = [shape.types[index], query.columns[index]?.name || `column${index}`];
    const converted = shape.convert?.({ ...(query.columns[index] as Column), sql: value }, index);
    return `${converted ?? (type ? `CAST(${value} AS ${type})` : value)} AS ${quoteName(name)}`;
  });
  const hashed = query.columns.map(({ type }, at) =>
    isHashedApart(type) ? values[at] : `CAST(${values[at]} AS VARCHAR)`,
  );
  return closeFragment(runner, relation, shape.withRowHash ? [...items, `hash(${hashed.join(', ')})`] : items);
}
