import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../base/index.ts';
import { isRestricted } from '../connectors/index.ts';
import type { Daemon } from './daemon.ts';
import { type Peer, postForJson } from './http/client.ts';
import type { Log } from './operations/log.ts';
import { HEARTBEAT_INTERVAL_MS, HEARTBEAT_TIMEOUT_MS, type Heartbeat, type HeartbeatReply } from './protocol.ts';

type Identity = Omit<Heartbeat, 'memoryBytes' | 'queries' | 'status'>;

const EAGER_INTERVAL_MS = HEARTBEAT_INTERVAL_MS / 5;

const pause = (milliseconds: number, signal: AbortSignal): Promise<void> =>
  sleep(milliseconds, undefined, { signal }).catch(() => undefined);

/** A daemon's standing with its coordinator. Every heartbeat also registers, so it outlives the coordinator's restarts. */
export class Membership {
  readonly #coordinator: Peer;
  readonly #identity: Identity;
  readonly #daemon: Daemon;
  readonly #log: Log;
  readonly #left = new AbortController();
  #status: Heartbeat['status'] = 'ready';
  /** One heartbeat at a time, so that an older status never follows a newer one. */
  #lastBeat: Promise<unknown> = Promise.resolve();

  constructor(coordinator: Peer, identity: Identity, daemon: Daemon, log: Log) {
    this.#coordinator = coordinator;
    this.#identity = identity;
    this.#daemon = daemon;
    this.#log = log;
  }

  /** Sends heartbeats until `leave`, and waits for a coordinator that is not up. Rejects if it refuses this daemon. */
  async keep(): Promise<void> {
    let registeredWith: string | undefined;
    let lastReplyAt = performance.now();
    let isWaiting = false;
    while (!this.#left.signal.aborted) {
      try {
        const { coordinatorId } = await this.#beat(HEARTBEAT_TIMEOUT_MS);
        if (coordinatorId !== registeredWith || isWaiting)
          this.#log(`Registered with ${this.#coordinator.description}`, { event: 'registered' });
        [registeredWith, lastReplyAt, isWaiting] = [coordinatorId, performance.now(), false];
      } catch (error) {
        if (!hasCode(error, 'UNAVAILABLE')) throw error;
        if (!isWaiting)
          this.#log(`${messageOf(error)}. Waiting for it.`, { event: 'coordinator_unreachable', level: 'warn' });
        isWaiting = true;
        if (performance.now() - lastReplyAt > HEARTBEAT_TIMEOUT_MS) await this.#daemon.releaseAll();
      }
      await pause(isWaiting ? EAGER_INTERVAL_MS : HEARTBEAT_INTERVAL_MS, this.#left.signal);
    }
  }

  async drain(signal: AbortSignal): Promise<void> {
    this.#status = 'draining';
    while (!signal.aborted && (await this.#beat(HEARTBEAT_TIMEOUT_MS).catch(() => undefined))?.isNeeded) {
      await pause(EAGER_INTERVAL_MS, signal);
    }
  }

  async leave(): Promise<void> {
    this.#status = 'leaving';
    this.#left.abort();
    await Promise.race([
      this.#beat(HEARTBEAT_INTERVAL_MS).catch(() => undefined),
      sleep(HEARTBEAT_INTERVAL_MS, undefined, { ref: false }),
    ]);
  }

  #beat(timeoutMs: number): Promise<HeartbeatReply> {
    const beat = this.#lastBeat.then(async () => {
      const { memoryBytes, queryIds: queries } = this.#daemon;
      const heartbeat: Heartbeat = { ...this.#identity, memoryBytes, queries, status: this.#status };
      const timeout = AbortSignal.timeout(timeoutMs);
      const reply = await postForJson<HeartbeatReply>(this.#coordinator, '/heartbeat', heartbeat, timeout);
      if (isRestricted(reply.access)) await this.#daemon.confine(reply.access);
      // Freeing a query waits for its tasks to stop, which must not hold up the next heartbeat.
      for (const id of reply.endedQueries) this.#daemon.release(id).catch(() => undefined);
      return reply;
    });
    this.#lastBeat = beat.catch(() => undefined);
    return beat;
  }
}
