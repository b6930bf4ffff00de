import type { ColumnId } from '../expression.ts';
import { gather } from '../fragments/exchanges.ts';
import { isInOnePlace, type Relation } from '../fragments/relation.ts';
import { asOneInput, isReplicable } from '../fragments/replicate.ts';
import { readStored, store } from '../fragments/stored-rows.ts';
import type { PlanNode, Recursion, Shared, Site } from '../plan.ts';
import { childrenOf, someNode, withChildren } from '../plan-tree.ts';
import { type Demand, inOneTaskIfSmall, NO_DEMAND, type Planning } from './planning.ts';

/** Runs a shared subplan once, as it must if it calls `random()` or has a limit. It stays where it was computed.
 * A replicable one is read anew each time. */
export async function distributeShared(node: Shared, demand: Demand, planning: Planning): Promise<Relation> {
  const { runner, sharedRelations } = planning;
  const { definition, outputs } = node;
  const own = { keepsOrder: demand.keepsOrder, filters: [] };
  const known =
    sharedRelations.get(definition) ??
    (await inOneTaskIfSmall(planning, definition.plan).distribute(definition.plan, own));
  if (isInOnePlace(known) && isReplicable(runner, known)) {
    sharedRelations.set(definition, known);
    return asOneInput(known, definition.columns, outputs);
  }
  const relation = await store(runner, known, planning.onePlace ? 'collations' : undefined);
  sharedRelations.set(definition, relation);

  const renamed = (id: ColumnId): ColumnId[] => outputs.filter((_, index) => definition.columns[index] === id);
  const columns = new Map(
    [...relation.stored.columns].flatMap(([id, stored]) => renamed(id).map((own) => [own, stored] as const)),
  );
  const stored = { ...relation.stored, columns };
  const { partitioning } = relation;
  return {
    ...relation,
    plan: readStored(stored, outputs),
    partitioning: partitioning && { ...partitioning, keys: partitioning.keys.map((equal) => equal.flatMap(renamed)) },
    stored,
  };
}

/** The steps run on one daemon. Whatever does not depend on them runs distributed first, and is gathered there once. */
export async function distributeRecursion(node: Recursion, planning: Planning): Promise<Relation> {
  const site = planning.runner.daemons[0] as Site;
  let rows = 0;
  const localize = async (part: PlanNode): Promise<PlanNode> => {
    if (part !== node && !someNode(part, ({ kind }) => kind === 'recursionInput')) {
      const planned = await planning.distribute(part, NO_DEMAND);
      // The kernel would have a batch stream decode its file anew for each step.
      const isRescanned = part !== node.branches[0]?.plan && someNode(part, ({ kind }) => kind === 'scan');
      const relation = isRescanned ? await store(planning.runner, planned) : planned;
      rows += relation.rows;
      return gather(planning.runner, relation, { to: site }).plan;
    }
    const children: PlanNode[] = [];
    for (const child of childrenOf(part)) children.push(await localize(child));
    return withChildren(part, children);
  };
  return { plan: await localize(node), sites: [site], rows, unfilteredRows: Math.max(1, rows) };
}
