import { isByPosition, type SqlPart } from '../../../impalad/index.ts';
import { VOLATILE_CALL } from '../../sql/kernel-functions.ts';
import type { PlanNode } from '../plan.ts';
import { childrenOf } from '../plan-tree.ts';
import type { Fragment } from './relation.ts';

/** Aggregates whose result does not depend on the order of the rows. */
export const EXACT_AGGREGATES: ReadonlySet<string> = new Set(['count', 'count_star', 'min', 'max']);

/** The other nodes may choose among rows, or add floating-point numbers in the order of their arrival. */
function ignoresOrder(node: PlanNode): boolean {
  if (node.kind === 'input') return !node.isOpaque && (node.shown ?? []).every(ignoresOrder);
  if (node.kind === 'exchange') return true;
  const isSafe =
    node.kind === 'join'
      ? node.method === 'regular' && node.type !== 'single'
      : node.kind === 'filter' || node.kind === 'project';
  return isSafe && childrenOf(node).every(ignoresOrder);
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
  return ignoresOrder(plan) && selects.every((sql) => sql.every((part) => readsTheSame(part, true)));
}

/** Whether a daemon's rerun gives the same rows in some order, unless it gives floating-point columns. */
export function rerunsAlike({ plan, selects }: Fragment): boolean {
  const isExact =
    plan.kind === 'aggregate' && plan.calls.every(({ name }) => name === 'sum' || EXACT_AGGREGATES.has(name));
  return (
    ignoresOrder(isExact ? plan.input : plan) && selects.every((sql) => sql.every((part) => readsTheSame(part, false)))
  );
}
