import { quoteName, sumBy, unique } from '../../../base/index.ts';
import type { SqlPart } from '../../../impalad/index.ts';
import { display } from '../display.ts';
import type { ColumnId } from '../expression.ts';
import { gather, isFew, shuffle, storeForShuffle } from '../fragments/exchanges.ts';
import {
  isInOnePlace,
  type PlacedBranch,
  type Relation,
  type Runner,
  type StoredRelation,
} from '../fragments/relation.ts';
import { filtersOn, movedTo, probedColumn } from '../fragments/runtime-filters.ts';
import type { PlanNode, SetOperation, Site } from '../plan.ts';
import { withChildren } from '../plan-tree.ts';
import { renderTasks } from '../render-sql.ts';
import type { Demand, Planning } from './planning.ts';

/** The optimiser's form of a branch that it has ruled out. The others are already cast to the union's types. */
function isEmpty(node: PlanNode): boolean {
  if (node.kind === 'project') return isEmpty(node.input);
  return (
    node.kind === 'filter' && node.input.kind === 'generator' && node.predicates.some((one) => display(one) === 'false')
  );
}

/** Moves no row. Each daemon's tasks become one, unless their order must be kept. */
export function unionAll(
  branches: readonly PlacedBranch[],
  outputs: readonly ColumnId[],
  keepsOrder: boolean,
): Relation {
  const parts = branches.flatMap(({ relation: { plan, sites }, columns }) =>
    renderTasks(plan, columns.map(quoteName), sites.length).map((sql, index) => ({ site: sites[index] as Site, sql })),
  );
  const tasks: Array<{ site: Site; sql: SqlPart[] }> = [];
  for (const { site, sql } of parts) {
    const task = (keepsOrder ? tasks.slice(-1) : tasks).find((candidate) => candidate.site === site);
    if (task) task.sql.push(' UNION ALL (', ...sql, ')');
    else tasks.push({ site, sql: ['(', ...sql, ')'] });
  }
  const shown = branches.map(({ relation }) => relation.plan);
  return {
    plan: { kind: 'input', outputs, selects: tasks.map(({ sql }) => sql), lines: ['UNION ALL'], shown },
    sites: tasks.map(({ site }) => site),
    rows: sumBy(branches, ({ relation }) => relation.rows),
    unfilteredRows: sumBy(branches, ({ relation }) => relation.unfilteredRows),
  };
}

/** The positions of the columns that a branch is partitioned by, in the order of its hash. */
function partitionedPositions({ relation, columns }: PlacedBranch): number[] | undefined {
  if (relation.partitioning?.ranges) return undefined;
  const positions = relation.partitioning?.keys.map((equal) => columns.findIndex((id) => equal.includes(id)));
  return positions?.includes(-1) ? undefined : positions;
}

/** Puts equal rows of all branches in one task. */
async function alignBranches(
  runner: Runner,
  branches: readonly PlacedBranch[],
  distinct: boolean,
): Promise<Relation[]> {
  const relations = branches.map(({ relation }) => relation);
  if (relations.every(isInOnePlace) && unique(relations.flatMap(({ sites }) => sites)).length === 1) return relations;
  const kept = branches.map(partitionedPositions).find(Boolean);
  const stays = (branch: PlacedBranch): boolean =>
    kept !== undefined && String(partitionedPositions(branch)) === String(kept);
  const keysOf = ({ columns }: PlacedBranch): readonly ColumnId[] =>
    kept?.map((position) => columns[position] as ColumnId) ?? columns;
  const measured: Relation[] = [];
  for (const branch of branches) {
    measured.push(stays(branch) ? branch.relation : await storeForShuffle(runner, branch.relation, keysOf(branch)));
  }
  if (!kept && measured.every(({ rows }) => isFew(runner, rows))) {
    return measured.map((relation) => gather(runner, relation, { to: runner.daemons[0] as Site }));
  }
  return branches.map((branch, index) =>
    stays(branch) ? branch.relation : shuffle(runner, measured[index] as StoredRelation, keysOf(branch), { distinct }),
  );
}

export async function distributeSetOperation(
  node: SetOperation,
  demand: Demand,
  planning: Planning,
): Promise<Relation> {
  const isUnion = node.op === 'UNION ALL';
  const branches: PlacedBranch[] = [];
  const filled = isUnion ? node.branches.filter(({ plan }) => !isEmpty(plan)) : [];
  for (const { plan, columns } of filled.length > 0 ? filled : node.branches) {
    const filters = filtersOn(demand.filters, node.outputs).map((filter) =>
      movedTo(filter, columns[node.outputs.indexOf(probedColumn(filter))] as ColumnId),
    );
    const relation = await planning.distribute(plan, { keepsOrder: isUnion && demand.keepsOrder, filters });
    branches.push({ relation, columns });
  }
  if (isUnion) return unionAll(branches, node.outputs, demand.keepsOrder);

  const aligned = await alignBranches(planning.runner, branches, !node.op.endsWith('ALL'));
  const { partitioning, sites, rows, unfilteredRows } = aligned[0] as Relation;
  const toOutputs = (equal: readonly ColumnId[]): ColumnId[] =>
    node.outputs.filter((_, position) => equal.includes(branches[0]?.columns[position] ?? ''));
  const plans = aligned.map(({ plan }) => plan);
  const byOutputs = partitioning && { ...partitioning, keys: partitioning.keys.map(toOutputs) };
  return { plan: withChildren(node, plans), sites, partitioning: byOutputs, rows, unfilteredRows };
}
