import { randomUUID } from 'node:crypto';
import { messageOf, Semaphore, SpringbokError, throwIfCancelled, untilAborted } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Session } from './dialect.ts';
import { LiveReads } from './live-reads.ts';
import { CONNECTIONS_OPTION, hasOption, parseServerUrl } from './server.ts';
import type { SessionPool } from './session-pool.ts';

/** Queries that each hold one source's snapshot and wait for another's would otherwise wait for ever. */
const MAX_WAIT_MS = 60_000;

/** How a scan finds its query's snapshot: by the server's name for it, or in the coordinator's own connection. */
export type SnapshotId = { readonly shared: string } | { readonly held: string };

/** Work in the coordinator's own connection is told what the query has read there of tables without snapshots. */
type Work<T> = (session: Session, liveReads?: LiveReads) => Promise<T>;

const heldById = new Map<string, HeldTransaction>();
const idsByQuery = new WeakMap<PlanContext, Map<string, Promise<SnapshotId>>>();

/** A transaction that stays open until it is released. It never reconnects, as that would be another snapshot. */
class HeldTransaction {
  readonly #pool: SessionPool;
  readonly #liveReads = new LiveReads();
  readonly #turns = new Semaphore(1);
  readonly #stop = new AbortController();
  readonly #session: Promise<Session>;
  #ended!: Promise<void>;
  #finish: (() => void) | undefined;
  /** Work that failed stays counted, since the server may still be running its statement. */
  #unfinished = 0;

  constructor(pool: SessionPool) {
    this.#pool = pool;
    const message = `Source '${pool.server.name}' is busy: other queries have held all its connections for a minute`;
    const timer = setTimeout(() => this.#stop.abort(new SpringbokError('UNAVAILABLE', message)), MAX_WAIT_MS).unref();
    this.#session = new Promise<Session>((resolve, reject) => {
      const hold: Work<void> = (session) =>
        new Promise((finish) => {
          this.#finish = finish;
          resolve(session);
        });
      this.#ended = pool.use(this.#stop.signal, hold, 'snapshot').catch(reject);
    }).finally(() => clearTimeout(timer));
  }

  async run<T>(shared: AbortSignal, work: Work<T>): Promise<T> {
    const signal = AbortSignal.any([shared, this.#stop.signal]);
    const turn = this.#turns.run(async () => {
      const session = await this.#session;
      throwIfCancelled(signal);
      this.#unfinished++;
      const result = await untilAborted(work(session, this.#liveReads), signal);
      this.#unfinished--;
      return result;
    });
    try {
      return await untilAborted(turn, signal);
    } catch (error) {
      throwIfCancelled(signal);
      throw this.#pool.failure(error);
    }
  }

  release(): Promise<void> {
    if (this.#finish && this.#unfinished === 0) this.#finish();
    else this.#stop.abort();
    return this.#ended;
  }
}

async function takeSnapshot(pool: SessionPool, context: PlanContext): Promise<SnapshotId> {
  const { signal } = context;
  throwIfCancelled(signal);
  const id = randomUUID();
  const transaction = new HeldTransaction(pool);
  const release = (): Promise<void> => {
    signal.removeEventListener('abort', release);
    heldById.delete(id);
    return transaction.release();
  };
  heldById.set(id, transaction);
  // The clean-ups of a cancelled query wait for its client, which may have stopped reading.
  signal.addEventListener('abort', release);
  context.onCleanUp(release);
  const sharing = hasOption(parseServerUrl(pool.server), CONNECTIONS_OPTION) ? undefined : pool.dialect.sharing;
  return transaction.run(signal, async (session) =>
    sharing ? { shared: await sharing.share(pool.askIn(session)) } : { held: id },
  );
}

/** The one snapshot of a server that all scans of a query read. The first scan takes it, for the whole query. */
export function snapshotOf(pool: SessionPool, context: PlanContext): Promise<SnapshotId> {
  const ids = idsByQuery.get(context) ?? new Map<string, Promise<SnapshotId>>();
  const id = ids.get(pool.server.url) ?? takeSnapshot(pool, context);
  idsByQuery.set(context, ids.set(pool.server.url, id));
  return id;
}

export async function inSnapshot<T>(pool: SessionPool, id: SnapshotId, signal: AbortSignal, work: Work<T>): Promise<T> {
  const { sharing } = pool.dialect;
  const lost = (advice: string): SpringbokError =>
    new SpringbokError('UNAVAILABLE', `The query's snapshot of source '${pool.server.name}' is gone. ${advice}`);
  if ('shared' in id && sharing) {
    return pool.use(signal, async (session) => {
      await session.run(sharing.join(id.shared)).catch((error: unknown) => {
        const advice = `If the URL leads to several servers, add ${CONNECTIONS_OPTION}=1 to its options`;
        throw lost(`Run it again. ${advice} (${messageOf(error)})`);
      });
      return work(session);
    });
  }
  throwIfCancelled(signal);
  const transaction = 'held' in id ? heldById.get(id.held) : undefined;
  if (!transaction) throw lost('Run it again');
  return transaction.run(signal, work);
}
