import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { SpringbokError, springbokVersion } from '../../base/index.ts';
import {
  type DaemonAddress,
  HEARTBEAT_TIMEOUT_MS,
  type Heartbeat,
  type HeartbeatReply,
  type Log,
  NO_LOG,
  RemoteWorker,
  type Worker,
} from '../../impalad/index.ts';
import type { Site } from '../planner/plan.ts';

export interface Member extends Site {
  readonly worker: Worker;
  readonly dataNode?: string | undefined;
  readonly hostAddresses: readonly string[];
  readonly memoryBytes: number;
  /** Aborted, with the cause, when the daemon is given up. */
  readonly lost: AbortSignal;
}

interface Registration {
  readonly member: Member;
  readonly loss: AbortController;
  readonly expiry: NodeJS.Timeout;
  isDraining: boolean;
}

const PROBE_TIMEOUT_MS = 1000;
const SHUT_DOWN = 'has shut down';

let collator: Intl.Collator | undefined;

function byName(a: Member, b: Member): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(a.address.name, b.address.name);
}

/** The daemons that are alive, by their heartbeats. */
export class Cluster {
  /** How many daemons have been given up, other than by shutting down in order. */
  losses = 0;
  readonly #id = randomUUID();
  readonly #registrations = new Map<string, Registration>();
  readonly #membersByQuery = new Map<string, readonly Member[]>();
  readonly #knownDataNodes = new Set<string>();
  readonly #log: Log;
  #turns = 0;
  #onChange: (() => void) | undefined;

  constructor(log: Log = NO_LOG) {
    this.#log = log;
  }

  /** The daemons that take new queries, in the order of their names, so that a split finds the same cache each time. */
  get members(): Member[] {
    return [...this.#registrations.values()]
      .flatMap(({ member, isDraining }) => (isDraining ? [] : [member]))
      .sort(byName);
  }

  /** The daemons that only finish their queries. */
  get draining(): Member[] {
    return [...this.#registrations.values()].flatMap(({ member, isDraining }) => (isDraining ? [member] : []));
  }

  get runningQueries(): number {
    return this.#membersByQuery.size;
  }

  /** Picks the members in rotation. */
  takeTurn(members: readonly Member[]): Member | undefined {
    return members[this.#turns++ % members.length];
  }

  /** Gives a query the daemons that it may use until `end`. A daemon that drains waits for that. */
  enlist(queryId: string): { readonly members: readonly Member[]; end(): void } {
    const { members } = this;
    this.#membersByQuery.set(queryId, members);
    return { members, end: () => void this.#membersByQuery.delete(queryId) };
  }

  /** Whether that very process is registered. */
  knows({ name, token }: DaemonAddress): boolean {
    return this.#registrations.get(name)?.member.address.token === token;
  }

  onHeartbeat(heartbeat: Heartbeat): Omit<HeartbeatReply, 'access'> {
    const { address, status, queries } = heartbeat;
    const known = this.#registrations.get(address.name);
    if (known && this.knows(address)) {
      known.expiry.refresh();
      known.isDraining = status === 'draining';
      if (status === 'leaving') this.remove(address.name, SHUT_DOWN);
    } else if (status === 'ready') {
      this.#register(heartbeat);
    }
    const member = this.#registrations.get(address.name)?.member;
    const isUsedBy = (members: readonly Member[] = []): boolean => members.some((enlisted) => enlisted === member);
    return {
      coordinatorId: this.#id,
      endedQueries: queries.filter((id) => !isUsedBy(this.#membersByQuery.get(id))),
      isNeeded: [...this.#membersByQuery.values()].some(isUsedBy),
    };
  }

  #register({ address, version, dataNode, hostAddresses, memoryBytes }: Heartbeat): void {
    if (version !== springbokVersion()) {
      const message = `The daemon has version ${version}, and its coordinator ${springbokVersion()}`;
      throw new SpringbokError('UNSUPPORTED', message);
    }
    this.remove(address.name, 'has restarted');
    const loss = new AbortController();
    const worker = new RemoteWorker(address);
    const member = { address, dataNode, hostAddresses, memoryBytes, worker, lost: loss.signal };
    const expiry = setTimeout(() => this.remove(address.name, 'has stopped sending heartbeats'), HEARTBEAT_TIMEOUT_MS);
    setMaxListeners(0, loss.signal);
    this.#registrations.set(address.name, { member, loss, expiry: expiry.unref(), isDraining: false });
    this.#log('A daemon has joined', { event: 'daemon_joined', daemon: address.name, dataNode });
    this.#onChange?.();
  }

  /** Gives a daemon up at once if its port is closed. One that is only slow is left to its heartbeats. */
  async probe(member: Member): Promise<void> {
    const timeout = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const isGone = await member.worker.sees([], timeout).then(
      () => false,
      () => !timeout.aborted,
    );
    if (isGone && !member.lost.aborted) this.remove(member.address.name, 'does not answer');
  }

  remove(name: string, cause: string): void {
    const registration = this.#registrations.get(name);
    if (!registration) return;
    clearTimeout(registration.expiry);
    if (cause === SHUT_DOWN) {
      this.#log('A daemon has left', { event: 'daemon_left', daemon: name });
    } else {
      this.losses++;
      this.#log('A daemon is lost', { event: 'daemon_lost', level: 'warn', daemon: name, cause });
    }
    this.#registrations.delete(name);
    registration.loss.abort(new SpringbokError('UNAVAILABLE', `Daemon ${name} ${cause}`));
  }

  reaches(count: number): Promise<void> {
    return new Promise((resolve) => {
      this.#onChange = (): void => {
        if (this.#registrations.size >= count) resolve();
      };
    });
  }

  /**
   * Each daemon's DataNode: the one that it names, or else one on its host. Daemons that share a host take its
   * DataNodes in turn. `seen` adds to the DataNodes that block locations have shown so far.
   */
  pairWithDataNodes(members: readonly Member[], seen: Iterable<string>): Map<Member, string | undefined> {
    for (const dataNode of seen) this.#knownDataNodes.add(dataNode);
    const pairs = new Map(members.map((member) => [member, member.dataNode]));
    const daemonsOf = (dataNode: string): number => [...pairs.values()].filter((paired) => paired === dataNode).length;
    for (const member of members.filter(({ dataNode }) => !dataNode)) {
      const isOnHost = (dataNode: string): boolean => {
        const address = dataNode.replace(/:\d+$/, '');
        return address.startsWith('127.') || member.hostAddresses.includes(address);
      };
      const candidates = [...this.#knownDataNodes].filter(isOnHost).sort();
      pairs.set(member, candidates.sort((a, b) => daemonsOf(a) - daemonsOf(b))[0]);
    }
    return pairs;
  }
}
