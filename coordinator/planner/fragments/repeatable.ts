import { isByPosition, type SqlPart } from '../../../impalad/index.ts';
import { VOLATILE_CALL } from '../../sql/kernel-functions.ts';
import type { Aggregate, PlanNode } from '../plan.ts';
import { childrenOf } from '../plan-tree.ts';
import type { Fragment } from './relation.ts';

/** Aggregates whose result does not depend on the order of the rows. */
export const EXACT_AGGREGATES: ReadonlySet<string> = new Set(['count', 'count_star', 'min', 'max']);

/** Sums are exact unless they are of floating-point numbers, and `sums` says whether that is known otherwise. */
const isExact = ({ calls }: Aggregate, sums: boolean): boolean =>
  calls.every(({ name }) => EXACT_AGGREGATES.has(name) || (sums && name === 'sum'));

/** The other nodes may choose among rows, or add floating-point numbers in the order of their arrival. */
function ignoresOrder(node: PlanNode, groups: boolean): boolean {
  const all = (nodes: readonly PlanNode[]): boolean => nodes.every((inner) => ignoresOrder(inner, groups));
  if (node.kind === 'input') return !node.isOpaque && all(node.shown ?? []);
  if (node.kind === 'exchange') return true;
  if (node.kind === 'aggregate') return groups && isExact(node, false) && all([node.input]);
  const isSafe =
    node.kind === 'join'
      ? node.method === 'regular' && node.type !== 'single'
      : node.kind === 'filter' || node.kind === 'project';
  return isSafe && all(childrenOf(node));
}

function readsTheSame(part: SqlPart, keepsStreams: boolean): boolean {
  if (typeof part === 'string') return !VOLATILE_CALL.test(part) && (keepsStreams || !part.includes('rowid'));
  if (part.kind === 'stored') return keepsStreams || !isByPosition(part.share);
  if (part.kind === 'exchange') {
    return part.pulls.every(({ task }) =>
      task.readsOutput ? task.sql.every((inner) => readsTheSame(inner, keepsStreams)) : keepsStreams,
    );
  }
  // A file's version is checked at each read, but a database may change between two.
  return part.connector === 'files' && part.limit === undefined && readsTheSame(part.where ?? '', keepsStreams);
}

/** Whether each of several MapReduce tasks may compute the fragment for itself, and get the same rows. */
export function isRepeatable({ plan, selects }: Fragment): boolean {
  return ignoresOrder(plan, false) && selects.every((sql) => sql.every((part) => readsTheSame(part, true)));
}

/** Whether a daemon's rerun gives the same rows in some order, unless it gives floating-point columns. */
export function rerunsAlike({ plan, selects }: Fragment): boolean {
  const below = plan.kind === 'aggregate' && isExact(plan, true) ? plan.input : plan;
  return ignoresOrder(below, true) && selects.every((sql) => sql.every((part) => readsTheSame(part, false)));
}
