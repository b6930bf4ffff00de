import { randomUUID } from 'node:crypto';
import {
  HEARTBEAT_TIMEOUT_MS,
  type Heartbeat,
  type HeartbeatReply,
  RemoteWorker,
  springbokVersion,
  type Worker,
} from '../../impalad/index.ts';
import { SpringbokError } from '../../kernel/index.ts';
import type { Site } from '../planner/distribute/relation.ts';

export interface Member extends Site {
  readonly worker: Worker;
  readonly dataNode?: string | undefined;
  readonly hostAddresses: readonly string[];
  /** Aborted, with the cause, when the daemon is given up. */
  readonly lost: AbortSignal;
}

interface Registration {
  readonly member: Member;
  readonly loss: AbortController;
  readonly expiry: NodeJS.Timeout;
}

/** The daemons that are alive, by their heartbeats. */
export class Cluster {
  readonly #id = randomUUID();
  readonly #registrations = new Map<string, Registration>();
  readonly #knownDataNodes = new Set<string>();
  #onChange: (() => void) | undefined;

  /** In the order of their names, so that a split goes to the same daemon, and its cache, each time. */
  get members(): Member[] {
    return [...this.#registrations.values()]
      .map(({ member }) => member)
      .sort((a, b) => a.address.name.localeCompare(b.address.name, 'en', { numeric: true }));
  }

  onHeartbeat({ address, version, dataNode, hostAddresses, leaving }: Heartbeat): HeartbeatReply {
    const known = this.#registrations.get(address.name);
    const isSameProcess = known?.member.address.token === address.token;
    if (leaving) {
      if (isSameProcess) this.remove(address.name, 'has shut down');
    } else if (isSameProcess) {
      known.expiry.refresh();
    } else {
      if (version !== springbokVersion()) {
        const message = `The daemon has version ${version}, and its coordinator ${springbokVersion()}`;
        throw new SpringbokError('UNSUPPORTED', message);
      }
      this.remove(address.name, 'has restarted');
      const loss = new AbortController();
      const member = { address, dataNode, hostAddresses, worker: new RemoteWorker(address), lost: loss.signal };
      const expiry = setTimeout(
        () => this.remove(address.name, 'has stopped sending heartbeats'),
        HEARTBEAT_TIMEOUT_MS,
      );
      this.#registrations.set(address.name, { member, loss, expiry: expiry.unref() });
      this.#onChange?.();
    }
    return { coordinatorId: this.#id };
  }

  remove(name: string, cause: string): void {
    const registration = this.#registrations.get(name);
    clearTimeout(registration?.expiry);
    this.#registrations.delete(name);
    registration?.loss.abort(new SpringbokError('UNAVAILABLE', `Daemon ${name} ${cause}`));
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
