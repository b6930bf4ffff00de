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

/** The connections to one URL, which all sources with that URL share. */
export class Sessions {
  readonly permits = { work: new Semaphore(MAX_SESSIONS), snapshot: new Semaphore(MAX_SNAPSHOTS) };
  readonly idle = new IdleConnections<Session>(IDLE_MS);
}

function withDeadline(work: Promise<void>, milliseconds: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${milliseconds / 1000} seconds`)), milliseconds);
    timer.unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Runs transactions on one source. Its failures name the source. */
export class SessionPool {
  readonly dialect: Dialect;
  readonly server: Server;
  readonly #sessions: Sessions;

  constructor(dialect: Dialect, server: Server, sessions: Sessions) {
    this.dialect = dialect;
    this.server = server;
    this.#sessions = sessions;
  }

  /** Runs `work` in a transaction, which is rolled back unless the work commits. A failure stops the server's statement. */
  async use<T>(shared: AbortSignal, work: (session: Session) => Promise<T>, purpose: Purpose = 'work'): Promise<T> {
    // Node warns of a leak when many scans listen to one signal.
    const signal = AbortSignal.any([shared]);
    let started: Promise<T> | undefined;
    const queued = this.#sessions.permits[purpose].run(() => {
      started = this.#transact(signal, work);
      return started;
    });
    try {
      return await untilAborted(queued, signal);
    } catch (error) {
      // A process that exited now would leave the statement running.
      await started?.catch(() => undefined);
      throwIfCancelled(signal);
      throw this.failure(error);
    }
  }

  inquire<T>(signal: AbortSignal, work: (ask: Ask) => Promise<T>): Promise<T> {
    return this.use(signal, (session) => work(this.askIn(session)));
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

  failure(error: unknown, context = `Source '${this.server.name}' failed`): SpringbokError {
    if (error instanceof SpringbokError) return error;
    const { code, hint } = this.dialect.classify(error);
    // Node gives no message of its own when every address of a host refuses.
    const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    return new SpringbokError(code, `${context}: ${hint ? `${hint} (${message})` : message}`);
  }

  closeIdle(): void {
    this.#sessions.idle.close();
  }

  async #transact<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    throwIfCancelled(signal);
    const session = (await this.#reuse(signal)) ?? (await this.#connect(signal));
    try {
      const result = await untilAborted(work(session), signal);
      session.socket.resume();
      await untilAborted(session.run('ROLLBACK'), signal);
      this.#sessions.idle.add(session);
      return result;
    } catch (error) {
      // A server notices a closed socket only when it next writes to it.
      session.socket.destroy();
      await session.interrupt(AbortSignal.timeout(INTERRUPT_MS)).catch(() => undefined);
      throw error;
    }
  }

  async #reuse(signal: AbortSignal): Promise<Session | undefined> {
    const session = this.#sessions.idle.take();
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

  async #connect(signal: AbortSignal): Promise<Session> {
    const url = parseServerUrl(this.server);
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
      const context = `Cannot connect to source '${this.server.name}' at ${shownUrl}`;
      if (error instanceof SpringbokError) throw new SpringbokError(error.code, `${context}: ${error.message}`);
      throw this.failure(error, context);
    }
  }
}
