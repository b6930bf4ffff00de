import { SpringbokError } from '../../../base/index.ts';
import {
  type Handler,
  i32,
  i64,
  list,
  optional,
  required,
  string,
  struct,
  type ValueOf,
} from '../../../connectors/thrift/index.ts';
import type { QueryProfile } from '../../query-profile.ts';
import { fragmentName, type PlanGraph } from '../../query-trace.ts';
import type { Client } from '../kit/client.ts';
import type { Operation, OperationState } from '../kit/operation.ts';
import { call, ON_OPERATION } from './protocol.ts';

const Statistics = struct({ nanoseconds: optional(1, i64), rows: required(3, i64), memory: optional(4, i64) });
const SummaryNode = struct({
  id: required(1, i32),
  fragment: required(2, i32),
  label: required(3, string),
  detail: required(4, string),
  children: required(5, i32),
  estimates: required(6, Statistics),
  instances: required(7, list(Statistics)),
  hosts: required(9, i32),
});
const Summary = struct({
  state: required(1, i32),
  nodes: optional(3, list(SummaryNode)),
  notes: optional(5, list(string)),
  progress: optional(6, struct({ splitsTotal: required(1, i64), splitsDone: required(2, i64) })),
});

/** `TExecState`. */
const STATES: Readonly<Record<OperationState, number>> = {
  running: 3,
  finished: 4,
  cancelled: 5,
  timedOut: 5,
  failed: 6,
};
const FORMAT = { text: 0, json: 3 };
/** Impala's mark for a figure that it does not have. */
const UNKNOWN = -1n;

/** Without their expressions, which the profile has. */
function operatorsOf(graph: PlanGraph, id: number): string {
  const operators = graph.find((fragment) => fragment.id === id)?.operators ?? [];
  const titles = operators.map(
    ({ title }) => /^(SCAN|EXCHANGE).*|^[A-Z]+( [A-Z ]*(JOIN|QUERY))?/.exec(title)?.[0] ?? title,
  );
  return titles
    .filter((title) => title !== 'PROJECT')
    .reverse()
    .join(', ');
}

/** The kernel runs a fragment as a whole, so a row stands for a fragment. They form a chain, the last one first. */
function summaryNodes({ fragments, graph }: QueryProfile): Array<ValueOf<typeof SummaryNode>> {
  return fragments.toReversed().map(({ id, daemons }, index) => ({
    id,
    fragment: id,
    label: fragmentName(id),
    detail: operatorsOf(graph, id),
    children: index < fragments.length - 1 ? 1 : 0,
    estimates: { rows: UNKNOWN, memory: UNKNOWN },
    instances: daemons.map(({ elapsedMs, rows }) => ({
      nanoseconds: BigInt(Math.round(1e6 * elapsedMs)),
      rows: BigInt(rows),
    })),
    hosts: daemons.length,
  }));
}

function summaryOf({ state, profile, progress, log }: Operation): ValueOf<typeof Summary> {
  return {
    state: STATES[state],
    nodes: profile?.fragments.length ? summaryNodes(profile) : undefined,
    notes: log.slice(-1).map(({ text }) => text),
    progress: progress && { splitsTotal: BigInt(progress.splitsTotal), splitsDone: BigInt(progress.splitsDone) },
  };
}

function profileText({ state, failure, profile, rowsWritten, log }: Operation): string {
  return [
    `Query State: ${state}`,
    `Query Status: ${failure?.message ?? 'OK'}`,
    // impyla looks for this name.
    ...(rowsWritten === undefined ? [] : [`NumModifiedRows: ${rowsWritten}`]),
    ...log.map(({ text }) => text),
    ...(profile ? ['', ...profile.plan] : []),
  ].join('\n');
}

export function profileCalls(client: Client): Handler[] {
  return [
    call('GetExecSummary', ON_OPERATION, { summary: optional(2, Summary) }, ({ operation }) => ({
      summary: summaryOf(client.findOperation(operation)),
    })),
    call(
      'GetRuntimeProfile',
      { ...ON_OPERATION, format: optional(3, i32) },
      { profile: optional(2, string) },
      ({ operation: handle, format = FORMAT.text }) => {
        const operation = client.findOperation(handle);
        if (format === FORMAT.text) return { profile: profileText(operation) };
        if (format === FORMAT.json) return { profile: JSON.stringify(operation.profile ?? {}) };
        throw new SpringbokError('UNSUPPORTED', "A profile comes as text or JSON, and not in Impala's own format");
      },
    ),
  ];
}
