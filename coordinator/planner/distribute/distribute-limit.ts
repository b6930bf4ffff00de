import { call, column } from '../expression.ts';
import { gather } from '../fragments/exchanges.ts';
import { costsOf, isInOnePlace, onTop, type Relation, type Runner } from '../fragments/relation.ts';
import { readStored, rowsBefore, store } from '../fragments/stored-rows.ts';
import type { Limit, PlanNode, Sample, Sort } from '../plan.ts';
import { belowNarrowing, extend, filtered, multipliesRows, narrow, outputsOf } from '../plan-tree.ts';
import { IN_ORDER, NO_DEMAND, type Planning, type Stretch } from './planning.ts';

function limitInEachTask(input: Relation, sort: Sort | undefined, rows: number, offset: number): Relation {
  const plan: Limit = { kind: 'limit', input: sort ? { ...sort, input: input.plan } : input.plan, rows, offset };
  const estimate = Math.min(input.rows, rows * input.sites.length);
  return onTop(input, plan, { rows: estimate, unfilteredRows: Math.max(1, estimate) });
}

/** Each task keeps as many of its first rows as the limit could use, and one daemon takes the limit of those. */
function gatherFirstRows(runner: Runner, input: Relation, sort: Sort | undefined, { rows, offset }: Stretch): Relation {
  const candidates = isInOnePlace(input) ? input : limitInEachTask(input, sort, rows + offset, 0);
  return limitInEachTask(gather(runner, candidates, sort ? {} : { limit: rows + offset }), sort, rows, offset);
}

/** Counts each task's rows, so that each can keep its own part of the wanted stretch. */
async function sliceInPlace({ runner, ids }: Planning, input: Relation, { rows, offset }: Stretch): Promise<Relation> {
  const candidates = rows < Infinity ? limitInEachTask(input, undefined, rows + offset, 0) : input;
  const counted = await store(runner, candidates, 'counts');
  const isWanted = (partition: number): string => {
    const first = Math.round(offset - rowsBefore(counted.stored, partition));
    return `rowid >= ${first}${rows < Infinity ? ` AND rowid < ${first + rows}` : ''}`;
  };
  const flag = { id: ids.create('within_limit'), sql: isWanted };
  const outputs = outputsOf(input.plan);
  const plan = narrow(filtered(readStored(counted.stored, outputs, flag), [column(flag.id)]), outputs);
  return onTop(counted, plan, { rows: Math.max(0, Math.min(rows, counted.rows - offset)) });
}

function givesEachScannedRow(node: PlanNode): boolean {
  if (node.kind !== 'project') return node.kind === 'scan' && node.predicates.length === 0;
  return !node.computed.some(({ expression }) => multipliesRows(expression)) && givesEachScannedRow(node.input);
}

export async function distributeLimit(node: Limit, planning: Planning): Promise<Relation> {
  const isSmall = ({ rows, offset }: Stretch): boolean => costsOf(planning.runner).mayGatherFromEach(rows + offset);
  const below = belowNarrowing(node.input);
  const sort = isSmall(node) && below.kind === 'sort' ? below : undefined;
  const stretch = givesEachScannedRow(node.input) ? node : undefined;
  const demand = sort ? NO_DEMAND : { ...IN_ORDER, stretch };
  const { skippedRows = 0, ...input } = await planning.distribute(sort?.input ?? node.input, demand);
  const left = { rows: node.rows, offset: node.offset - skippedRows };
  const result =
    isSmall(left) || isInOnePlace(input)
      ? gatherFirstRows(planning.runner, input, sort, left)
      : await sliceInPlace(planning, input, left);
  return onTop(result, narrow(result.plan, outputsOf(node)));
}

export async function distributeSample(node: Sample, planning: Planning): Promise<Relation> {
  const { draws } = node;
  const input = await planning.distribute(node.input, IN_ORDER);
  if (typeof draws === 'object' && !isInOnePlace(input)) {
    // The rows with the lowest of random numbers are a fair sample, however unevenly the tasks share the rows.
    const id = planning.ids.create('draw');
    const drawn = onTop(input, extend(input.plan, [{ id, expression: call('random') }]));
    const keys = [{ expression: column(id), descending: false, nullsFirst: false }];
    const sort: Sort = { kind: 'sort', input: drawn.plan, keys };
    const sample = gatherFirstRows(planning.runner, drawn, sort, { rows: draws.rows, offset: 0 });
    return onTop(sample, narrow(sample.plan, outputsOf(node)));
  }
  const source = draws === 'share' ? input : gather(planning.runner, input);
  return onTop(source, { ...node, input: source.plan });
}
