import { quoteName } from '../../../base/index.ts';
import { isHashable, partitionSql, type SqlPart } from '../../../impalad/index.ts';
import { type ColumnId, labelOf } from '../expression.ts';
import type { Input, PlanNode, WholeScan } from '../plan.ts';
import { childrenOf, mapChildren } from '../plan-tree.ts';
import { costsOf, type Relation, type Runner, takesShortcuts } from './relation.ts';

type ScanLeaf = Input & { readonly whole: WholeScan & Required<Pick<WholeScan, 'inPlace'>> };

/** A way to partition a relation with no exchange. */
export interface Rescan {
  readonly cost: number;
  take(): Relation;
}

/** Whether every task has all of the node's rows. */
function isCopy(node: PlanNode): boolean {
  if (node.kind === 'input' || node.kind === 'exchange') return node.isCopy ?? false;
  return childrenOf(node).length > 0 && childrenOf(node).every(isCopy);
}

/** The scan whose rows may be shared among the tasks in any way, as all that is done with them is done row by row. */
function drivingScan(node: PlanNode): ScanLeaf | undefined {
  if (node.kind === 'input') return node.whole?.inPlace && !node.isCopy ? (node as ScanLeaf) : undefined;
  if (node.kind === 'filter' || node.kind === 'project') return drivingScan(node.input);
  if (node.kind !== 'join') return undefined;
  return isCopy(node.right) ? drivingScan(node.left) : isCopy(node.left) ? drivingScan(node.right) : undefined;
}

/** The column that a projection has copied this one from, or else the column itself. */
export function originalOf(node: PlanNode, id: ColumnId): ColumnId {
  if (node.kind !== 'project') return id;
  const expression = node.computed.find((each) => each.id === id)?.expression;
  return originalOf(node.input, expression?.kind === 'column' ? expression.id : id);
}

/**
 * The relation partitioned by the hash of some columns of its scan: each daemon reads all splits, and keeps its own rows.
 * Undefined unless every daemon reads the files in place.
 */
export function rescanBy(runner: Runner, source: Relation, keys: readonly ColumnId[]): Rescan | undefined {
  const { daemons } = runner;
  const isOnAll = daemons.length > 1 && daemons.length === source.sites.length;
  if (!takesShortcuts(runner) || !isOnAll || daemons.some((site, at) => site !== source.sites[at])) return undefined;
  const scan = drivingScan(source.plan);
  if (!scan) return undefined;
  const { whole } = scan;
  const names = keys.map((id) => originalOf(source.plan, id));
  const key = names.flatMap((name) => whole.inPlace.columns.find((column) => column.name === name) ?? []);
  if (key.length < keys.length || !key.every(({ type }) => isHashable(type))) return undefined;

  const selects = daemons.map(({ address }, bucket): SqlPart[] => [
    `SELECT ${scan.outputs.map(quoteName).join(', ')} FROM (`,
    ...whole.selectOn(address),
    `) WHERE ${partitionSql({ kind: 'hash', key, bucket, buckets: daemons.length })}`,
  ]);
  const lines = [...whole.lines, `each task keeps its share of hash(${names.map(labelOf).join(', ')})`];
  const shared: Input = { kind: 'input', outputs: scan.outputs, selects, lines };
  const replaced = (node: PlanNode): PlanNode => (node === scan ? shared : mapChildren(node, replaced));
  const partitioning = { keys: keys.map((id) => [id]), types: key.map(({ type }) => type) };
  return {
    cost: costsOf(runner).rescan(whole.cost, whole.inPlace.rows, whole.inPlace.searchedBytes),
    take(): Relation {
      whole.noteUse?.(names.length === 1 ? names[0] : undefined);
      return { ...source, plan: replaced(source.plan), partitioning, ranges: undefined };
    },
  };
}
