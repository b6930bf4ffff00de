import { hash } from 'node:crypto';
import { getOrCreate, runAll, TtlCache } from '../../base/index.ts';
import {
  type FileInfo,
  type Inspection,
  isLocal,
  mayDifferElsewhere,
  type ScanPlan,
  type Split,
  storedFile,
} from '../../connectors/index.ts';
import type { Worker } from '../../impalad/index.ts';
import type { ScanTask } from '../planner/fragments/relation.ts';
import { assignSplits } from './assign-splits.ts';
import type { Member } from './cluster.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { ScopeFacts } from './scope-options.ts';

/** A changed file has another identity, and each read checks that again. This time only bounds how long a lost mount is missed. */
const SEEN_FOR_MS = 5000;
const MAX_SEEN_LISTS = 1000;
const seenByWorker = new WeakMap<Worker, TtlCache<true>>();

/** Decides which daemon reads what for one query. */
export class Placement {
  /** Of all the scans that have been placed. */
  splitCount = 0;
  readonly #scope: ScopeFacts;
  readonly #dispatcher: Dispatcher;

  constructor(scope: ScopeFacts, dispatcher: Dispatcher) {
    this.#scope = scope;
    this.#dispatcher = dispatcher;
  }

  /** One task a daemon, or, to keep the splits' order, one for each run of splits that share a daemon. */
  placeSplits(plan: ScanPlan, keepsOrder: boolean): Promise<ScanTask[]> {
    this.splitCount += plan.splits.length;
    return this.assign(plan, keepsOrder);
  }

  /** As `placeSplits`, for splits that the query does not read. */
  async assign({ splits, staysOnCoordinator }: ScanPlan, keepsOrder: boolean): Promise<ScanTask[]> {
    const { daemons, options } = this.#scope;
    const eligible = staysOnCoordinator
      ? [options.coordinator]
      : await this.#daemonsThatSee(splits.flatMap(({ localFile }) => localFile ?? []));
    const holders = new Set(splits.flatMap(({ dataNodes }) => dataNodes ?? []));
    const paired = options.cluster.pairWithDataNodes(daemons, holders);
    this.#dispatcher.dataNodes = paired;
    const dataNodes = eligible.map((member) => paired.get(member));
    const positionByName = new Map(eligible.map(({ address }, position) => [address.name, position]));
    const homesOf = ({ identity }: Split): number[] =>
      identity && eligible.length > 1
        ? options.usage.homesOf(identity.rows, daemons.length).flatMap((name) => positionByName.get(name) ?? [])
        : [];
    const positions = assignSplits(splits, dataNodes, splits.map(homesOf));
    const isSeenByAll = daemons.length > 1 && eligible.length === daemons.length;
    const dataNodeByDaemon = isSeenByAll
      ? new Map(daemons.map((member) => [member.address, paired.get(member)]))
      : undefined;
    const taskOn = (site: Member): ScanTask & { splits: Split[] } => ({
      site,
      splits: [],
      dataNode: paired.get(site),
      dataNodeByDaemon,
    });
    const tasks = keepsOrder ? [] : eligible.map(taskOn);
    splits.forEach((split, index) => {
      const position = positions[index] as number;
      const site = eligible[position] as Member;
      if (keepsOrder && tasks.at(-1)?.site !== site) tasks.push(taskOn(site));
      tasks.at(keepsOrder ? -1 : position)?.splits.push(split);
    });
    const busy = tasks.filter((task) => task.splits.length > 0);
    return busy.length > 0 ? busy : [taskOn(daemons[0] as Member)];
  }

  async inspect(inspections: readonly Inspection[]): Promise<unknown[]> {
    const { header, signal } = this.#scope;
    const files = inspections.map(({ file }) => file);
    const members = await this.#daemonsThatSee(files.filter(mayDifferElsewhere));
    const splits = files.map(({ size, location }) => ({ label: location, bytes: size }));
    const noDataNodes = members.map(() => undefined);
    const positions = assignSplits(splits, noDataNodes);
    const results = await runAll(members, signal, async ({ address }, jobSignal, position) => {
      const own = inspections.filter((_, index) => positions[index] === position);
      if (own.length === 0) return [];
      return this.#dispatcher.request(address, jobSignal, (worker, attemptSignal) =>
        worker.inspect(header, own, attemptSignal),
      );
    });
    return positions.map((position) => results[position]?.shift());
  }

  async #daemonsThatSee(files: readonly FileInfo[]): Promise<readonly Member[]> {
    const { daemons, hasCluster, options, signal } = this.#scope;
    if (!hasCluster || files.every(({ location }) => options.sharesFiles && isLocal(location))) return daemons;
    const distinct = [...new Map(files.map(storedFile).map((file) => [file.location, file])).values()];
    const version = hash('sha256', JSON.stringify(distinct.map(({ location, identity }) => [location, identity])));
    const answers = await runAll(daemons, signal, ({ address }, jobSignal) =>
      this.#dispatcher.request(address, jobSignal, async (worker, attemptSignal) => {
        const seen = getOrCreate(seenByWorker, worker, () => new TtlCache<true>(SEEN_FOR_MS, MAX_SEEN_LISTS));
        if (seen.has(version)) return true;
        const sees = await worker.sees(distinct, attemptSignal);
        if (sees) seen.set(version, true);
        return sees;
      }),
    );
    const seeing = daemons.filter((_, index) => answers[index]);
    if (seeing.length === 0) return [options.coordinator];
    for (const member of daemons) if (!seeing.includes(member)) this.#dispatcher.neverStandIn(member);
    return seeing;
  }
}
