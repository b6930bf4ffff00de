import { getOrCreate, sumBy } from '../../../base/index.ts';
import type { InputWork, SqlPart, TaskRun } from '../../../impalad/index.ts';
import { hideSecrets } from '../../access/secrets.ts';
import { operatorsOf, type ShownOperator } from '../../planner/explain.ts';
import type { Fragment } from '../../planner/fragments/relation.ts';
import { selectsOf } from '../../planner/render-inputs.ts';
import { busyMs, type GraphOperator, type PlanGraph } from '../../query-trace.ts';
import type { NamedReport } from '../scope-options.ts';
import { tenths } from './figures.ts';

type Input = Exclude<SqlPart, string>;

function fragmentsReadBy(input: Input): number[] {
  if (input.kind === 'scan') return [];
  return input.kind === 'stored' ? [input.fragment] : input.pulls.map(({ task }) => task.fragment);
}

function workByInput({ selects }: Fragment, runs: Iterable<TaskRun>): Map<SqlPart, InputWork[]> {
  const all = new Map<SqlPart, InputWork[]>();
  for (const { partition, inputs } of runs) {
    for (const [position, work] of Object.entries(inputs)) {
      const part = selects[partition]?.[Number(position)] ?? '';
      getOrCreate(all, part, () => []).push(work);
    }
  }
  return all;
}

function listOperators(fragment: Fragment, runs: Iterable<TaskRun>): GraphOperator[] {
  const work = workByInput(fragment, runs);
  const list: GraphOperator[] = [];
  const add = ({ title, details, children, node }: ShownOperator): number => {
    const inputs = children.map(add);
    const parts = node.kind === 'exchange' || (node.kind === 'input' && !node.shown) ? selectsOf(node).flat() : [];
    const own = parts.filter((part) => typeof part !== 'string');
    const total = (kind: Input['kind']): InputWork | undefined => {
      const amounts = own.flatMap((part) => (part.kind === kind && work.get(part)) || []);
      const sum = (key: keyof InputWork): number => sumBy(amounts, (amount) => amount[key] ?? 0);
      const hot = sum('rowsHot') > 0 && { rowsHot: sum('rowsHot') };
      return amounts.length > 0 ? { rows: sum('rows'), bytes: sum('bytes'), ...hot } : undefined;
    };
    const reads = [...new Set(own.flatMap(fragmentsReadBy))];
    // A plan quotes the constants of its query.
    const shown = { title: hideSecrets(title), details: details.map(hideSecrets) };
    return list.push({ ...shown, inputs, reads, scanned: total('scan'), received: total('exchange') }) - 1;
  };
  operatorsOf(fragment.plan).forEach(add);
  return list;
}

/** Where a task ran more than once, its last run counts. */
export function planGraphOf(fragments: readonly Fragment[], reports: readonly NamedReport[]): PlanGraph {
  const lastRuns = new Map(fragments.map(({ id }) => [id, new Map<number, TaskRun & { daemon: string }>()]));
  const runs = reports.flatMap(({ name, report }) => report.runs.map((run) => ({ ...run, daemon: name })));
  for (const run of runs.sort((a, b) => a.startedAt - b.startedAt)) lastRuns.get(run.fragment)?.set(run.partition, run);
  return fragments.map((fragment) => {
    const own = [...(lastRuns.get(fragment.id)?.values() ?? [])];
    const spans = own.map((run) => ({ ...run, startMs: run.startedAt })).sort((a, b) => a.startMs - b.startMs);
    const times = reports.map(({ name }) => busyMs(spans.filter(({ daemon }) => daemon === name)));
    return {
      id: fragment.id,
      operators: listOperators(fragment, own),
      tasks: fragment.sites.length,
      rows: sumBy(own, ({ rows }) => rows),
      bytesSent: sumBy(reports, ({ report }) => report.fragments[fragment.id]?.bytesSent ?? 0),
      elapsedMs: tenths(Math.max(0, ...times)),
    };
  });
}
