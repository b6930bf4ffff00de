import type { SqlPart } from '../../impalad/index.ts';
import type { Fragment } from '../planner/distribute/relation.ts';
import { VOLATILE_FUNCTIONS } from '../planner/functions.ts';
import type { PlanNode } from '../planner/plan.ts';
import { childrenOf } from '../planner/plan-tree.ts';

/** It also matches inside a text constant, which only costs a job. */
const VOLATILE_CALL = new RegExp(`\\b(${[...VOLATILE_FUNCTIONS].join('|')})"?\\s*\\(`, 'i');

/** The other nodes may choose among rows, or add floating-point numbers in the order of their arrival. */
function ignoresOrder(node: PlanNode): boolean {
  if (node.kind === 'input') return (node.shown ?? []).every(ignoresOrder);
  const isSafe =
    node.kind === 'join'
      ? node.method === 'regular' && node.type !== 'single'
      : node.kind === 'filter' || node.kind === 'project';
  return isSafe && childrenOf(node).every(ignoresOrder);
}

function readsTheSame(part: SqlPart): boolean {
  if (typeof part === 'string') return !VOLATILE_CALL.test(part);
  if (part.kind === 'stored') return true;
  if (part.kind === 'exchange')
    return part.pulls.every(({ task }) => !task.readsOutput || task.sql.every(readsTheSame));
  // A file's version is checked at each read, but a database may change between two.
  return ['files', 'tables'].includes(part.connector) && part.limit === undefined && readsTheSame(part.where ?? '');
}

/** Whether each of several consumers may compute the fragment for itself, and get the same rows. */
export function isRepeatable({ plan, selects }: Fragment): boolean {
  return ignoresOrder(plan) && selects.every((sql) => sql.every(readsTheSame));
}
