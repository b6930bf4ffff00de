import { call, column } from '../expression.ts';
import { gather } from '../fragments/exchanges.ts';
import { isInOnePlace, onTop, type Relation } from '../fragments/relation.ts';
import { readStored, store } from '../fragments/stored-rows.ts';
import type { Limit, PlanNode, Sample, Sort } from '../plan.ts';
import { extend, filtered, narrow, outputsOf } from '../plan-tree.ts';
import { IN_ORDER, NO_DEMAND, type Planning } from './planning.ts';

/** More rows than this are not gathered to take a limit of them. */
const MAX_GATHERED_ROWS = 1_000_000;

function sortUnder(node: PlanNode): Sort | undefined {
  if (node.kind === 'project' && node.computed.length === 0) return sortUnder(node.input);
  return node.kind === 'sort' ? node : undefined;
}

function limitInEachTask(input: Relation, sort: Sort | undefined, rows: number, offset: number): Relation {
  const plan: Limit = { kind: 'limit', input: sort ? { ...sort, input: input.plan } : input.plan, rows, offset };
  const estimate = Math.min(input.rows, rows * input.sites.length);
  return onTop(input, plan, { rows: estimate, unfilteredRows: Math.max(1, estimate) });
}

/** Each task keeps as many of its first rows as the limit could use, and one daemon takes the limit of those. */
function gatherFirstRows(
  { runner }: Planning,
  input: Relation,
  sort: Sort | undefined,
  { rows, offset }: Pick<Limit, 'rows' | 'offset'>,
): Relation {
  const candidates = isInOnePlace(input) ? input : limitInEachTask(input, sort, rows + offset, 0);
  return limitInEachTask(gather(runner, candidates, sort ? {} : { limit: rows + offset }), sort, rows, offset);
}

/** Counts each task's rows, so that each can keep its own part of the wanted stretch. */
async function sliceInPlace({ runner, ids }: Planning, input: Relation, { rows, offset }: Limit): Promise<Relation> {
  const counted = await store(
    runner,
    rows < Infinity ? limitInEachTask(input, undefined, rows + offset, 0) : input,
    'counts',
  );
  const isWanted = (partition: number): string => {
    const first = Math.round(
      offset - counted.stored.partitionRows.slice(0, partition).reduce((sum, count) => sum + count, 0),
    );
    return `rowid >= ${first}${rows < Infinity ? ` AND rowid < ${first + rows}` : ''}`;
  };
  const flag = { id: ids.create('within_limit'), sql: isWanted };
  const outputs = outputsOf(input.plan);
  const plan = narrow(filtered(readStored(counted.stored, outputs, flag), [column(flag.id)]), outputs);
  return onTop(counted, plan, { rows: Math.max(0, Math.min(rows, counted.rows - offset)) });
}

export async function distributeLimit(node: Limit, planning: Planning): Promise<Relation> {
  const isSmall = node.rows + node.offset <= MAX_GATHERED_ROWS;
  const sort = isSmall ? sortUnder(node.input) : undefined;
  const input = await planning.distribute(sort?.input ?? node.input, sort ? NO_DEMAND : IN_ORDER);
  const result =
    isSmall || isInOnePlace(input)
      ? gatherFirstRows(planning, input, sort, node)
      : await sliceInPlace(planning, input, node);
  return onTop(result, narrow(result.plan, outputsOf(node)));
}

export async function distributeSample(node: Sample, planning: Planning): Promise<Relation> {
  const { draws } = node;
  const input = await planning.distribute(node.input, IN_ORDER);
  if (typeof draws === 'object' && !isInOnePlace(input)) {
    // The rows with the lowest of random numbers are a fair sample, however unevenly the tasks share the rows.
    const id = planning.ids.create('draw');
    const drawn = onTop(input, extend(input.plan, [{ id, expression: call('random') }]));
    const sort: Sort = {
      kind: 'sort',
      input: drawn.plan,
      keys: [{ expression: column(id), descending: false, nullsFirst: false }],
    };
    const sample = gatherFirstRows(planning, drawn, sort, { rows: draws.rows, offset: 0 });
    return onTop(sample, narrow(sample.plan, outputsOf(node)));
  }
  const source = draws === 'share' ? input : gather(planning.runner, input);
  return onTop(source, { ...node, input: source.plan });
}
