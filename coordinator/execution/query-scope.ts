import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type AbortScope, abortScope } from '../../base/index.ts';
import type { PlanContext, QuerySnapshot } from '../../connectors/index.ts';
import { type QueryHeader, type QueryReport, springbokHome, wallClock } from '../../impalad/index.ts';
import type { Fragment } from '../planner/fragments/relation.ts';
import type { Member } from './cluster.ts';
import { Dispatcher } from './dispatcher.ts';
import { HotOrders } from './hot-orders.ts';
import { Placement } from './placement.ts';
import type { NamedReport, ScopeFacts, ScopeOptions } from './scope-options.ts';

/** A daemon that is frozen must not hold up the news of the others. */
const PEEK_TIMEOUT_MS = 1000;

export const pinDirectory = (): string => join(springbokHome(), 'scratch', 'pins');

/** A statement binds its tables several times, in several scopes. */
const notified = new WeakMap<ScopeOptions, Set<string>>();

function notifyOnce(options: ScopeOptions, text: string): void {
  const texts = notified.get(options) ?? new Set();
  if (!texts.has(text)) options.tell(text);
  notified.set(options, texts.add(text));
}

/** One attempt at a query: its id, the daemons that were alive at its start, and all that it holds on them until `close`. */
export class QueryScope implements ScopeFacts {
  readonly options: ScopeOptions;
  readonly header: QueryHeader;
  readonly planContext: PlanContext;
  readonly daemons: readonly Member[];
  readonly dispatcher: Dispatcher;
  readonly placement: Placement;
  readonly hotOrders: HotOrders;
  readonly openedAt = wallClock();
  closedAt: number | undefined;
  /** The fragments of the scope's execution, which adds to them as it goes. */
  fragments: readonly Fragment[] = [];
  readonly #latest = new Map<string, NamedReport>();
  readonly #abort: AbortScope;
  readonly #endings: Array<() => unknown>;
  #reports: Promise<NamedReport[]> | undefined;

  constructor(options: ScopeOptions, snapshot?: QuerySnapshot) {
    const id = randomUUID().replaceAll('-', '');
    const { members, end } = options.cluster.enlist(id);
    this.options = options;
    this.header = {
      id,
      statementId: options.statementId,
      settings: { TimeZone: options.timeZone },
      access: options.access,
      tracksProgress: options.tracksProgress,
    };
    this.daemons = members.length > 0 ? members : [options.coordinator];
    this.#abort = abortScope(options.signal);
    this.dispatcher = new Dispatcher(this);
    this.placement = new Placement(this, this.dispatcher);
    this.hotOrders = new HotOrders(this, this.placement, () => this.planContext);
    options.coordinator.worker.beginQuery(id);
    const { context, cleanUp } = options.coordinator.worker.openContext(this.header, this.signal);
    this.#endings = [cleanUp, end];
    this.planContext = {
      ...context,
      workingDirectory: options.workingDirectory,
      stateDirectory: join(springbokHome(), 'schemas'),
      pinDirectory: pinDirectory(),
      snapshot,
      notify: (text) => notifyOnce(options, text),
      inspectOnDaemons: (inspections) => this.placement.inspect(inspections),
    };
    // A client that has stopped reading would otherwise keep a cancelled query's rows on every daemon.
    this.signal.addEventListener('abort', () => void this.dispatcher.releaseDaemons(), { once: true });
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get hasCluster(): boolean {
    return this.daemons[0] !== this.options.coordinator;
  }

  /** The latest report from each process. */
  get reports(): NamedReport[] {
    return [...this.#latest.values()];
  }

  addReports(reports: readonly NamedReport[]): void {
    for (const named of reports) this.#latest.set(named.name, named);
  }

  /** Brings `reports` up to date while the query runs. */
  async peek(withRuns: boolean): Promise<void> {
    if (this.signal.aborted) return;
    const members = new Set([this.options.coordinator, ...this.dispatcher.busyDaemons]);
    const timeout = AbortSignal.timeout(PEEK_TIMEOUT_MS);
    const ask = async (member: Member): Promise<void> => {
      const report = await member.worker.peek(this.header.id, withRuns, timeout);
      const runs = withRuns ? report.runs : (this.#latest.get(member.address.name)?.report.runs ?? []);
      if (!this.signal.aborted) this.addReports([this.#named(member, { ...report, runs })]);
    };
    await Promise.allSettled([...members].map(ask));
  }

  /** Stops whatever still runs and frees everything. Gives the coordinator's report, then each daemon's. */
  close(): Promise<NamedReport[]> {
    this.#reports ??= (async (): Promise<NamedReport[]> => {
      const { coordinator } = this.options;
      this.#abort.abort();
      this.#abort.detach();
      const reports = await this.dispatcher.releaseDaemons();
      await Promise.allSettled(this.#endings.map(async (end) => end()));
      const all = [[coordinator, await coordinator.worker.release(this.header.id)] as const, ...reports];
      const named = all.map(([member, report]) => this.#named(member, report));
      this.addReports(named);
      this.closedAt = wallClock();
      return named;
    })();
    return this.#reports;
  }

  #named(member: Member, report: QueryReport): NamedReport {
    return { name: member.address.name, dataNode: this.dispatcher.dataNodes.get(member), report };
  }
}
