import { messageOf, Semaphore, SpringbokError, throwIfCancelled, untilAborted } from '../../../base/index.ts';
import { IdleConnections } from '../idle-connections.ts';
import type { Ask, Dialect, Session } from './dialect.ts';
import { OWN_OPTIONS, parseServerUrl, type Server, withoutSecrets } from './server.ts';
import { toStatement } from './statement.ts';

const MAX_SESSIONS = 8;
const MAX_SNAPSHOTS = 32;
const CONNECT_MS = 5000;
const REUSE_MS = 1000;
const INTERRUPT_MS = 2000;
const IDLE_MS = 5000;

/** A query holds its snapshot while it waits for its scans, so the two are counted apart. */
type Purpose = 'work' | 'snapshot';

interface Sessions {
  readonly permits: Readonly<Record<Purpose, Semaphore>>;
  readonly idle: IdleConnections<Session>;
}

function withDeadline(work: Promise<void>, milliseconds: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${milliseconds / 1000} seconds`)), milliseconds);
    timer.unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** The connections to all servers of one kind. */
export class SessionPool {
  readonly dialect: Dialect;
  readonly #byUrl = new Map<string, Sessions>();

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  /** Runs `work` in the dialect's transaction, which is rolled back unless it commits. If it fails or is cancelled, the server's work is stopped. */
  async use<T>(
    server: Server,
    shared: AbortSignal,
    work: (session: Session) => Promise<T>,
    purpose: Purpose = 'work',
  ): Promise<T> {
    // Node warns of a leak when many scans listen to one signal.
    const signal = AbortSignal.any([shared]);
    const sessions = this.#byUrl.get(server.url) ?? {
      permits: { work: new Semaphore(MAX_SESSIONS), snapshot: new Semaphore(MAX_SNAPSHOTS) },
      idle: new IdleConnections<Session>(IDLE_MS),
    };
    this.#byUrl.set(server.url, sessions);
    let started: Promise<T> | undefined;
    const queued = sessions.permits[purpose].run(() => {
      started = this.#transact(server, sessions, signal, work);
      return started;
    });
    try {
      return await untilAborted(queued, signal);
    } catch (error) {
      // A process that exited now would leave the statement running.
      await started?.catch(() => undefined);
      throwIfCancelled(signal);
      throw this.failure(server, error);
    }
  }

  inquire<T>(server: Server, signal: AbortSignal, work: (ask: Ask) => Promise<T>): Promise<T> {
    return this.use(server, signal, (session) => work(this.askIn(session)));
  }

  askIn(session: Session): Ask {
    return async (query) => {
      const rows: (string | null)[][] = [];
      await session.stream(toStatement(query, this.dialect.placeholder), (row) => {
        rows.push(row.map((cell) => (cell === null ? null : String(cell))));
      });
      return rows;
    };
  }

  failure(server: Server, error: unknown): SpringbokError {
    return this.#explain(error, `Source '${server.name}' failed`);
  }

  closeIdle(server?: Server): void {
    for (const [url, { idle }] of this.#byUrl) if (!server || server.url === url) idle.close();
  }

  async #transact<T>(
    server: Server,
    { idle }: Sessions,
    signal: AbortSignal,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    throwIfCancelled(signal);
    const session = (await this.#reuse(idle, signal)) ?? (await this.#connect(server, signal));
    try {
      const result = await untilAborted(work(session), signal);
      session.socket.resume();
      await untilAborted(session.run('ROLLBACK'), signal);
      idle.add(session);
      return result;
    } catch (error) {
      // A server notices a closed socket only when it next writes to it.
      session.socket.destroy();
      await session.interrupt(AbortSignal.timeout(INTERRUPT_MS)).catch(() => undefined);
      throw error;
    }
  }

  async #reuse(idle: Sessions['idle'], signal: AbortSignal): Promise<Session | undefined> {
    const session = idle.take();
    if (!session) return undefined;
    try {
      await untilAborted(withDeadline(session.run(this.dialect.begin), REUSE_MS), signal);
      return session;
    } catch {
      session.socket.destroy();
      throwIfCancelled(signal);
      return undefined;
    }
  }

  async #connect(server: Server, signal: AbortSignal): Promise<Session> {
    const url = parseServerUrl(server);
    const shownUrl = withoutSecrets(url);
    let session: Session | undefined;
    try {
      for (const name of Object.keys(OWN_OPTIONS)) url.searchParams.delete(name);
      const created = this.dialect.createSession(url);
      session = created;
      const ready = created.connect().then(() => created.run(this.dialect.begin));
      await untilAborted(withDeadline(ready, CONNECT_MS), signal);
      return created;
    } catch (error) {
      session?.socket.destroy();
      const context = `Cannot connect to source '${server.name}' at ${shownUrl}`;
      if (error instanceof SpringbokError) throw new SpringbokError(error.code, `${context}: ${error.message}`);
      throw this.#explain(error, context);
    }
  }

  #explain(error: unknown, context: string): SpringbokError {
    if (error instanceof SpringbokError) return error;
    const { code, hint } = this.dialect.classify(error);
    // Node gives no message of its own when every address of a host refuses.
    const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    return new SpringbokError(code, `${context}: ${hint ? `${hint} (${message})` : message}`);
  }
}
