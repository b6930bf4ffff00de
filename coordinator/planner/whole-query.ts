import { quoteName } from '../../base/index.ts';
import type { SqlPart } from '../../impalad/index.ts';
import type { BoundQuery } from '../sql/bound-query.ts';
import { type Edit, spliceEdits } from '../sql/edited-sql.ts';
import { startPlanning } from './distribute/distribute.ts';
import { IN_ORDER } from './distribute/planning.ts';
import { ColumnIds } from './expression.ts';
import type { PlacedBranch, Runner } from './fragments/relation.ts';
import type { Input, PlanNode, Site } from './plan.ts';
import { renderTasks } from './render-sql.ts';

/** Runs the query as it was written, in one place, over its gathered tables. That is slower, and never wrong. */
export async function planWholeQuery(query: BoundQuery, runner: Runner, reason: string): Promise<PlacedBranch> {
  const ids = new ColumnIds();
  // Daemons keep joins in the order that they are given, and these have not been ordered.
  const hasJoinsToOrder = query.places.length > 2 && runner.home !== undefined;
  const site = query.places.length === 0 || hasJoinsToOrder ? runner.coordinator : (runner.daemons[0] as Site);
  const there = startPlanning(runner, ids, site);
  const edits: Edit<SqlPart[]>[] = [];
  const shown: PlanNode[] = [];
  for (const { start, end, table, alias } of query.places) {
    const columns = table.columns.map((source) => ({ id: ids.create(source.name), source }));
    const { plan } = await there.distribute({ kind: 'scan', table, columns, predicates: [] }, IN_ORDER);
    const items = columns.map(({ id, source }) => `${quoteName(id)} AS ${quoteName(source.name)}`);
    edits.push({ start, end, replacement: ['(', ...renderTasks(plan, items, 1).flat(), `)${alias}`] });
    shown.push(plan);
  }
  const outputs = query.columns.map(({ name }) => ids.create(name));
  // The line break ends a comment.
  const select = [...spliceEdits(query.sql, edits).flat(), '\n'];
  const lines = [`WHOLE QUERY, as ${reason}`];
  const plan: Input = { kind: 'input', outputs, selects: [select], lines, shown, isOpaque: true };
  return { relation: { plan, sites: [site], rows: 1, unfilteredRows: 1 }, columns: outputs };
}
