import { randomUUID } from 'node:crypto';
import { SpringbokError, throwIfCancelled, toSpringbokError } from '../base/index.ts';
import { closeConnectors } from '../connectors/sources/registry.ts';
import { closeStorages } from '../connectors/storage/index.ts';
import { type ClientAccess, UNRESTRICTED } from '../connectors/storage/storage.ts';
import {
  abortScope,
  advertisedUrl,
  Daemon,
  type DaemonOptions,
  type Heartbeat,
  type HeartbeatReply,
  type HttpServer,
  type ListenOptions,
  type Log,
  listen,
  type Routes,
  secretGuard,
  workerRoutes,
} from '../impalad/index.ts';
import type { AllowList } from './access/allow-list.ts';
import { ClosedPaths } from './access/closed-paths.ts';
import { checkSqlLimits, MAX_OWN_SQL_MIB, MAX_SERVED_SQL_MIB } from './access/limits.ts';
import { hideSecretsOfError } from './access/secrets.ts';
import { SessionCatalog } from './catalog/session-catalog.ts';
import { checkSource, SourcePool, type SourceUrls } from './catalog/sources.ts';
import { Warehouse } from './catalog/warehouse.ts';
import { Activity } from './execution/activity.ts';
import { Admission, type AdmissionLimits } from './execution/admission.ts';
import { Cluster } from './execution/cluster.ts';
import { QueryExecutor } from './execution/query-executor.ts';
import type { OwnMember } from './execution/query-scope.ts';
import { ENDED, RunningQueries, type RunningQuery } from './execution/running-queries.ts';
import { Notices } from './notices.ts';
import type { Backend, ResultItem, StatementRequest } from './request.ts';
import { Binder } from './sql/binder.ts';
import { withoutQueryStrings } from './sql/hide-passwords.ts';
import { StatementRunner } from './statement-runner.ts';

export interface EngineOptions extends DaemonOptions {
  readonly sources?: SourceUrls | undefined;
  /** Where relative paths start. By default, the process's folder at the time of each statement. */
  readonly workingDirectory?: string | undefined;
  /** The folder or URL for the files of new tables. By default, `warehouse` in the state folder. */
  readonly warehouse?: string | undefined;
  /** The daemons will be this process's children. */
  readonly sharesFiles?: boolean;
  /** Without these, every query starts at once. That suits one user, who may read several results side by side. */
  readonly admission?: AdmissionLimits | undefined;
  /** All that a server's clients may reach. Without it, statements have the access of the process. */
  readonly allowList?: AllowList | undefined;
  readonly log?: Log | undefined;
  /** Stands between every statement and its client. */
  readonly watch?: ((query: RunningQuery, items: AsyncIterable<ResultItem>) => AsyncIterable<ResultItem>) | undefined;
}

/** The kernel's errors quote the fragment's SQL and its columns, which the user never wrote, and its own settings. */
function forTheUser(error: SpringbokError, sql: string): SpringbokError {
  if (!/^[\w ]+ Error: /.test(error.message) || /^(Parser|Binder|Catalog) /.test(error.message)) return error;
  const message = error.message
    .replace(/\s*\n\s*LINE \d+: .*$/s, '')
    .replace(/ when casting from source column "?([^\n]*?)(?:#\d+)?"?$/, (_, name: string) =>
      sql.toLowerCase().includes(name.toLowerCase()) ? ` when casting from source column ${name}` : '',
    )
    .replace(
      /^Out of Memory Error: ([^\n]*)\s*Possible solutions:.*/s,
      'The query needs more memory than --memory allows: $1. Give a larger --memory or fewer --threads',
    )
    .replace(/\s*Use "SET scalar_subquery_error_on_multiple_rows.*/s, '')
    .replace(
      /Division by zero in expression .*/s,
      'Division by zero. TRY(...) around the expression gives NULL instead',
    );
  return new SpringbokError(error.code, message, { cause: error });
}

function accessOf(
  { allowList }: EngineOptions,
  { closedPaths: deny }: Daemon,
  { location }: Warehouse,
): ClientAccess | undefined {
  return (
    allowList && { allow: [...allowList.locations, location], allowWrite: [...allowList.writable, location], deny }
  );
}

// Storage and connector pools belong to the process, so only the last engine may close them.
let openEngines = 0;

export interface ExecutionOptions extends Partial<Pick<RunningQuery, 'id' | 'isBackground'>> {
  /** Whether rows wait for the client itself. By default, they do whenever the next item is not asked for. */
  readonly isClientBehind?: () => boolean;
}

/** A coordinator with its own daemon. With no other daemon registered, that one runs everything. */
export class Engine implements Backend {
  readonly cluster: Cluster;
  readonly #options: EngineOptions;
  readonly #binder: Binder;
  readonly #pool = new SourcePool();
  readonly #running = new RunningQueries();
  readonly #warehouse: Warehouse;
  readonly #access: ClientAccess | undefined;
  readonly #timeZone: string;
  readonly #admission: Admission | undefined;
  #closedPaths = new ClosedPaths();
  #own: OwnMember;
  #server: HttpServer | undefined;

  private constructor(options: EngineOptions, binder: Binder, worker: Daemon, timeZone: string) {
    this.cluster = new Cluster(options.log);
    this.#options = options;
    this.#binder = binder;
    this.#timeZone = timeZone;
    this.#warehouse = new Warehouse(options, worker.scratchDirectory);
    this.#access = accessOf(options, worker, this.#warehouse);
    const address = { name: worker.name, url: '', token: randomUUID() };
    this.#own = {
      address,
      worker,
      hostAddresses: [],
      memoryBytes: worker.memoryBytes,
      lost: abortScope().signal,
    };
    const daemonMemory = (): number => {
      const { members } = this.cluster;
      return Math.min(...(members.length > 0 ? members : [worker]).map(({ memoryBytes }) => memoryBytes));
    };
    this.#admission = options.admission && new Admission(options.admission, daemonMemory);
    openEngines++;
  }

  static async start(options: EngineOptions): Promise<Engine> {
    for (const [name, url] of Object.entries(options.sources ?? {})) checkSource(name, url);
    const [daemon, binder] = await Promise.all([Daemon.start('coordinator', options, 'coordinator'), Binder.open()]);
    const engine = new Engine(options, binder, daemon, await binder.evaluate("current_setting('TimeZone')", {}));
    if (engine.#access) {
      engine.#closedPaths = await ClosedPaths.load();
      await daemon.confine(engine.#access);
    }
    return engine;
  }

  get ownDaemon(): OwnMember {
    return this.#own;
  }

  /** Lets daemons register, and pull the rows of files that only this process can see. */
  async listen(options: ListenOptions, moreRoutes: Routes = {}): Promise<HttpServer> {
    const { address, worker } = this.#own;
    const routes: Routes = {
      ...workerRoutes(worker, address.token),
      'POST /heartbeat': {
        identify: secretGuard(options.secret),
        handle: (beat: Heartbeat) => this.#onHeartbeat(beat),
      },
      ...moreRoutes,
    };
    this.#server = await listen(routes, options, this.#options.log);
    this.#own = {
      ...this.#own,
      address: { ...address, url: advertisedUrl(this.#server), isSameUser: !options.secret },
    };
    return this.#server;
  }

  async #onHeartbeat(beat: Heartbeat): Promise<HeartbeatReply> {
    // Tasks carry rows and the sources' passwords, so one plain daemon would undo the others' TLS.
    if (!beat.address.url.startsWith(`${this.#server?.scheme}://`)) {
      throw new SpringbokError('ACCESS_DENIED', 'A coordinator and its daemons must all have --tls_cert, or none');
    }
    if (this.#access && !this.cluster.knows(beat.address))
      await this.#closedPaths.add(beat.closedPaths ?? [], this.#access);
    return { ...this.cluster.onHeartbeat(beat), access: this.#access ?? UNRESTRICTED };
  }

  /** `user` is who has logged in, unless that is the operator. */
  async *execute(
    request: StatementRequest,
    signal: AbortSignal,
    user?: string,
    { id = randomUUID(), isBackground = false, isClientBehind }: ExecutionOptions = {},
  ): AsyncGenerator<ResultItem> {
    const scope = abortScope(signal);
    const activity = new Activity(id, request.wantsProgress === true);
    const isQueued = (): boolean => this.#admission?.holds(scope.signal) ?? false;
    const query = { id, user, sql: request.sql, started: new Date(), scope, activity, isBackground, isQueued };
    const made = this.#run(request, query, signal);
    const items = this.#admission?.follow(made, scope, isClientBehind) ?? made;
    yield* this.#options.watch?.(query, items) ?? items;
  }

  async *#run(request: StatementRequest, query: RunningQuery, signal: AbortSignal): AsyncGenerator<ResultItem> {
    const { allowList } = this.#options;
    const { user, scope, activity } = query;
    const { settings } = request.state;
    const { sources = {}, sharesFiles = false, workingDirectory = process.cwd() } = this.#options;
    const timeZone = settings.timeZone ?? this.#timeZone;
    const notices = new Notices();
    const limit = (): SpringbokError =>
      new SpringbokError('CANCELLED', `The query ran past its time limit of ${settings.queryTimeout} s`);
    const timer =
      settings.queryTimeout > 0 ? setTimeout(() => scope.abort(limit()), 1000 * settings.queryTimeout) : undefined;
    if (activity.tracksProgress)
      void activity.reportProgress(scope.signal, (progress) => notices.setProgress(progress));
    const tables = new SessionCatalog(this.#warehouse, request.state, user);
    const executor = new QueryExecutor({
      cluster: this.cluster,
      coordinator: this.#own,
      binder: this.#binder,
      admission: this.#admission,
      expectsDaemons: this.#server !== undefined,
      sharesFiles,
      // Links are followed once for each list, and a secret's link may have been changed.
      access: this.#access
        ? { ...this.#closedPaths.applyTo(this.#access), user, own: tables.ownFolders }
        : UNRESTRICTED,
      settings,
      timeZone,
      workingDirectory,
      signal: scope.signal,
      activity,
      tell: (text) => notices.add(withoutQueryStrings(text)),
    });
    try {
      throwIfCancelled(signal);
      checkSqlLimits(request.sql, allowList ? MAX_SERVED_SQL_MIB : MAX_OWN_SQL_MIB, settings.dialect);
      const otherQueries = this.#running.add(query);
      const environment = {
        binder: this.#binder,
        pool: this.#pool,
        configuredSources: sources,
        tables,
        executor,
        otherQueries,
        allowList,
      };
      yield* notices.among(new StatementRunner(request, environment).run(), () => scope.abort(ENDED));
    } catch (error) {
      if (scope.signal.reason !== ENDED || signal.aborted) throwIfCancelled(scope.signal);
      throw hideSecretsOfError(forTheUser(toSpringbokError(error), request.sql), request.sql);
    } finally {
      clearTimeout(timer);
      scope.abort(ENDED);
      scope.detach();
    }
  }

  /** Its statements must have ended, or have been cancelled. */
  async close(): Promise<void> {
    await this.#server?.close();
    await Promise.all([this.#own.worker.close(), this.#pool.close()]);
    await this.#binder.close();
    if (--openEngines === 0) await Promise.all([closeConnectors(), closeStorages()]);
  }
}
