import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { RecordBatch } from 'apache-arrow';
import type { ScanPlan, Split } from '../../connectors/connector.ts';
import type { Inspection, PlanContext } from '../../connectors/context.ts';
import { isLocal, mayDifferElsewhere } from '../../connectors/storage/index.ts';
import type { FileInfo } from '../../connectors/storage/storage.ts';
import {
  type AbortScope,
  abortScope,
  type Daemon,
  emptyReport,
  outputTable,
  type Pull,
  pullInOrder,
  type QueryHeader,
  runAll,
  type StoredOutput,
  springbokHome,
} from '../../impalad/index.ts';
import { batchToRows } from '../../kernel/index.ts';
import { pullsOf } from '../planner/distribute/exchanges.ts';
import type { Fragment, Runner, ScanTask, StoredRelation } from '../planner/distribute/relation.ts';
import { explainFragments } from '../planner/explain.ts';
import type { Settings } from '../settings.ts';
import { assignSplits } from './assign-splits.ts';
import type { Cluster, Member } from './cluster.ts';
import { buildProfile, type NamedReport, type QueryProfile } from './profile.ts';
import { fragmentNotes, summaryLines } from './profile-text.ts';

export interface RunOptions {
  readonly cluster: Cluster;
  readonly coordinator: Member & { readonly worker: Daemon };
  /** The daemons are this process's children, so they see its files. */
  readonly sharesFiles: boolean;
  readonly settings: Settings;
  readonly timeZone: string;
  readonly workingDirectory: string;
  readonly onlyExplains: boolean;
  readonly signal: AbortSignal;
}

/** Runs one query's fragments on the daemons that were alive at its start. `finish` must be called. */
export class QueryRun implements Runner {
  readonly queryId = randomUUID().replaceAll('-', '');
  readonly settings: Settings;
  readonly daemons: readonly Member[];
  readonly coordinator: Member;
  readonly planContext: PlanContext;
  readonly #options: RunOptions;
  readonly #header: QueryHeader;
  readonly #scope: AbortScope;
  readonly #cleanUp: () => Promise<void>;
  readonly #startedAt = performance.now();
  readonly #fragments: Fragment[] = [];
  readonly #used = new Set<Member>();
  #dataNodes = new Map<Member, string | undefined>();
  #rows = 0;
  #rowsPulled = 0;

  constructor(options: RunOptions) {
    const { members } = options.cluster;
    this.#options = options;
    this.settings = options.settings;
    this.coordinator = options.coordinator;
    this.daemons = members.length > 0 ? members : [options.coordinator];
    this.#header = { id: this.queryId, settings: { TimeZone: options.timeZone } };
    this.#scope = abortScope(options.signal, ...members.map(({ lost }) => lost));
    const { context, cleanUp } = options.coordinator.worker.openContext(this.#header, this.#scope.signal);
    this.#cleanUp = cleanUp;
    this.planContext = {
      ...context,
      workingDirectory: options.workingDirectory,
      stateDirectory: join(springbokHome(), 'schemas'),
      inspectOnDaemons: (inspections) => this.#inspect(inspections),
    };
  }

  addFragment(draft: Omit<Fragment, 'id'>): Fragment {
    const fragment = { ...draft, id: this.#fragments.length + 1 };
    this.#fragments.push(fragment);
    for (const site of fragment.sites) this.#used.add(site as Member);
    return fragment;
  }

  async store(fragment: Fragment): Promise<StoredOutput[] | undefined> {
    if (this.#options.onlyExplains) return undefined;
    return runAll(pullsOf(fragment), this.#scope.signal, ({ task }, signal) =>
      (fragment.sites[task.partition] as Member).worker.store(this.#header, task, signal),
    );
  }

  async summarize<Row>({ sites, stored }: StoredRelation, select: (table: string) => string): Promise<Row[]> {
    if (this.#options.onlyExplains) return [];
    const { fragment, partitionRows } = stored;
    // Other zones print old instants with an offset that has lost its seconds.
    const inUtc = { ...this.#header, settings: { TimeZone: 'UTC' } };
    const rows = await runAll(sites, this.#scope.signal, async ({ address }, signal, partition) => {
      if (partitionRows[partition] === 0) return [];
      const task = {
        fragment,
        partition,
        sql: [select(outputTable(this.queryId, fragment, partition))],
        readsOutput: true,
      };
      const batches = [];
      for await (const batch of this.#pull({ from: address, task }, signal, inUtc)) batches.push(batchToRows(batch));
      return batches.flat();
    });
    return rows.flat() as Row[];
  }

  async placeSplits({ splits }: ScanPlan, keepsOrder: boolean): Promise<ScanTask[]> {
    const eligible = await this.#daemonsThatSee(splits.flatMap(({ localFile }) => localFile ?? []));
    const seen = new Set(splits.flatMap(({ dataNodes }) => dataNodes ?? []));
    this.#dataNodes = this.#options.cluster.pairWithDataNodes(this.daemons, seen);
    const positions = assignSplits(
      splits,
      eligible.map((member) => this.#dataNodes.get(member)),
    );
    const taskOn = (site: Member): ScanTask & { splits: Split[] } => ({
      site,
      splits: [],
      dataNode: this.#dataNodes.get(site),
    });
    const tasks: Array<ReturnType<typeof taskOn>> = keepsOrder ? [] : eligible.map(taskOn);
    splits.forEach((split, index) => {
      const position = positions[index] as number;
      const site = eligible[position] as Member;
      if (keepsOrder && tasks.at(-1)?.site !== site) tasks.push(taskOn(site));
      tasks.at(keepsOrder ? -1 : position)?.splits.push(split);
    });
    const busy = tasks.filter((task) => task.splits.length > 0);
    return busy.length > 0 ? busy : [taskOn(this.daemons[0] as Member)];
  }

  /** The rows of the last fragment, which go from its daemons to the client without entering the kernel here. */
  async *results(fragment: Fragment): AsyncGenerator<RecordBatch> {
    for await (const batch of pullInOrder(
      pullsOf(fragment),
      false,
      (pull, signal) => this.#pull(pull, signal),
      this.#scope.signal,
    )) {
      this.#rows += batch.numRows;
      yield batch;
    }
  }

  explain(): string[] {
    return explainFragments(this.#fragments, () => []);
  }

  /** Stops whatever still runs, frees the query's rows on every daemon, and tells what it cost. */
  async finish(): Promise<QueryProfile> {
    this.#scope.abort();
    this.#scope.detach();
    await this.#cleanUp();
    const reportOf = async (member: Member): Promise<NamedReport> => {
      const isIdle = member !== this.coordinator && (!this.#used.has(member) || member.lost.aborted);
      const report = isIdle ? undefined : await member.worker.release(this.queryId).catch(() => undefined);
      return { name: member.address.name, dataNode: this.#dataNodes.get(member), report: report ?? emptyReport() };
    };
    const [own, ...daemons] = await Promise.all([...new Set([this.coordinator, ...this.daemons])].map(reportOf));
    const profile = buildProfile(own as NamedReport, daemons, {
      elapsedMs: performance.now() - this.#startedAt,
      rows: this.#rows,
      rowsPulled: this.#rowsPulled,
      fragmentIds: this.#fragments.map(({ id }) => id),
    });
    const plan = explainFragments(this.#fragments, ({ id }) => fragmentNotes(profile.fragments[id - 1]));
    return { ...profile, plan: [...plan, '', ...summaryLines(profile)] };
  }

  async *#pull({ from, task }: Pull, signal: AbortSignal, header = this.#header): AsyncGenerator<RecordBatch> {
    const member = this.daemons.find(({ address }) => address === from) ?? this.coordinator;
    for await (const batch of member.worker.stream(header, task, false, signal)) {
      if (member !== this.coordinator) this.#rowsPulled += batch.numRows;
      yield batch;
    }
  }

  async #daemonsThatSee(files: readonly FileInfo[]): Promise<readonly Member[]> {
    const isShared = ({ location }: FileInfo): boolean => !!this.#options.sharesFiles && isLocal(location);
    if (files.every(isShared) || this.daemons[0] === this.coordinator) return this.daemons;
    const distinct = [...new Map(files.map((file) => [file.location, file])).values()];
    const answers = await runAll(this.daemons, this.#scope.signal, ({ worker }, signal) =>
      worker.sees(distinct, signal),
    );
    const seeing = this.daemons.filter((_, index) => answers[index]);
    return seeing.length > 0 ? seeing : [this.coordinator];
  }

  async #inspect(inspections: readonly Inspection[]): Promise<unknown[]> {
    const files = inspections.map(({ file }) => file);
    const members = await this.#daemonsThatSee(files.filter(mayDifferElsewhere));
    const splits = files.map(({ size, location }) => ({
      part: undefined,
      label: location,
      bytes: size,
      cacheBytes: size,
    }));
    const positions = assignSplits(
      splits,
      members.map(() => undefined),
    );
    const results = await runAll(members, this.#scope.signal, async (member, signal, position) => {
      const own = inspections.filter((_, index) => positions[index] === position);
      if (own.length === 0) return [];
      this.#used.add(member);
      return member.worker.inspect(this.#header, own, signal);
    });
    return positions.map((position) => results[position]?.shift());
  }
}
