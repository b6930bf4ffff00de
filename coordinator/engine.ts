import { randomUUID } from 'node:crypto';
import { abortScope, denied, KernelError, SpringbokError, throwIfCancelled, toSpringbokError } from '../base/index.ts';
import { closeConnectors, closeStorages, UNRESTRICTED } from '../connectors/index.ts';
import {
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
import { AccessPolicy } from './access/policy.ts';
import { type Principal, userNameOf } from './access/principal.ts';
import { hideSecretsOfError, withoutQueryStrings } from './access/secrets.ts';
import { SessionCatalog, Warehouse } from './catalog/session-catalog.ts';
import { checkSource, SourcePool } from './catalog/sources.ts';
import { Admission, type AdmissionLimits } from './execution/admission.ts';
import { Cluster } from './execution/cluster.ts';
import { Notices } from './execution/notices.ts';
import { Activity } from './execution/profile/activity.ts';
import { QueryExecutor } from './execution/query-executor.ts';
import { ENDED, RunningQueries, type RunningQuery } from './execution/running-queries.ts';
import type { OwnMember } from './execution/scope-options.ts';
import { Usage } from './execution/usage.ts';
import type { ResultItem, SourceUrls, StatementRequest } from './request.ts';
import { Binder } from './sql/binder.ts';
import { withConstants } from './sql/parameters/slots.ts';
import { runStatement } from './statements/index.ts';
import { prepare } from './statements/prepare.ts';
import { statementContext } from './statements/subqueries.ts';

export interface EngineOptions extends DaemonOptions {
  readonly sources?: SourceUrls | undefined;
  /** Where relative paths start. By default, the process's folder at the time of each statement. */
  readonly workingDirectory?: string | undefined;
  /** The folder or URL for the files of new tables. By default, `warehouse` in the state folder. */
  readonly warehouse?: string | undefined;
  /** The daemons will be this process's children. */
  readonly sharesFiles?: boolean;
  /** Without limits, every query starts at once, which suits one user, who may read several results side by side. */
  readonly admission?: AdmissionLimits | undefined;
  /** All that a server's clients may reach. Without it, statements have the access of the process. */
  readonly allowList?: AllowList | undefined;
  readonly log?: Log | undefined;
  /** Stands between every statement and its client. */
  readonly watch?: ((query: RunningQuery, items: AsyncIterable<ResultItem>) => AsyncIterable<ResultItem>) | undefined;
}

/** The kernel's errors quote the fragment's SQL and its columns, which the user never wrote, and its own settings. */
function forTheUser(error: SpringbokError, sql: string): SpringbokError {
  if (!(error instanceof KernelError) || ['', 'Parser', 'Binder', 'Catalog'].includes(error.kind)) return error;
  const message = error.problem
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

// Storage and connector pools belong to the process, so only the last engine may close them.
let openEngines = 0;

export interface ExecutionOptions extends Partial<Pick<RunningQuery, 'id'>> {
  /** Whether rows wait for the client itself. By default, they do whenever the next item is not asked for. */
  readonly isClientBehind?: () => boolean;
}

/** What an engine opens at its start. */
interface Parts {
  readonly binder: Binder;
  readonly timeZone: string;
  readonly warehouse: Warehouse;
  readonly policy: AccessPolicy;
}

/** A coordinator with its own daemon. While no other daemon is registered, its own runs everything. */
export class Engine {
  readonly cluster: Cluster;
  readonly #options: EngineOptions;
  readonly #parts: Parts;
  readonly #pool = new SourcePool();
  readonly #usage = new Usage();
  readonly #running = new RunningQueries();
  readonly #admission: Admission | undefined;
  #own: OwnMember;
  #server: HttpServer | undefined;

  private constructor(options: EngineOptions, worker: Daemon, parts: Parts) {
    this.cluster = new Cluster(options.log);
    this.#options = options;
    this.#parts = parts;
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
    const { sources = {}, allowList, workingDirectory = process.cwd() } = options;
    for (const [name, url] of Object.entries(sources)) checkSource(name, url);
    const [worker, binder] = await Promise.all([Daemon.start('coordinator', options, 'coordinator'), Binder.open()]);
    const warehouse = new Warehouse(options.warehouse, workingDirectory, worker.scratchDirectory);
    const policy = await AccessPolicy.load(sources, allowList, warehouse.location, worker.closedPaths);
    if (policy.daemonAccess) await worker.confine(policy.daemonAccess);
    const timeZone = await binder.evaluate("current_setting('TimeZone')", {});
    return new Engine(options, worker, { binder, timeZone, warehouse, policy });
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
    const url = advertisedUrl(this.#server);
    this.#own = { ...this.#own, address: { ...address, url, isSameUser: !options.secret } };
    return this.#server;
  }

  async #onHeartbeat(beat: Heartbeat): Promise<HeartbeatReply> {
    // Tasks carry rows and the sources' passwords, so one plain daemon would undo the others' TLS.
    if (!beat.address.url.startsWith(`${this.#server?.scheme}://`)) {
      denied('A coordinator and its daemons must all have --tls_cert, or none');
    }
    if (!this.cluster.knows(beat.address)) await this.#parts.policy.close(beat.closedPaths ?? []);
    return { ...this.cluster.onHeartbeat(beat), access: this.#parts.policy.daemonAccess ?? UNRESTRICTED };
  }

  async *execute(
    request: StatementRequest,
    signal: AbortSignal,
    principal: Principal,
    { id = randomUUID(), isClientBehind }: ExecutionOptions = {},
  ): AsyncGenerator<ResultItem> {
    const scope = abortScope(signal);
    const activity = new Activity();
    const isQueued = (): boolean => this.#admission?.holds(scope.signal) ?? false;
    const sql = withConstants(request.sql, request.parameters ?? [], request.state.settings.dialect);
    const isBackground = request.isBackground === true;
    const query = { id, principal, sql, started: new Date(), scope, activity, isBackground, isQueued };
    const made = this.#run(request, query, signal);
    const items = this.#admission?.follow(made, scope, isClientBehind) ?? made;
    yield* this.#options.watch?.(query, items) ?? items;
  }

  async *#run(request: StatementRequest, query: RunningQuery, signal: AbortSignal): AsyncGenerator<ResultItem> {
    const { id, principal, sql, scope, activity } = query;
    const tracksProgress = request.wantsProgress === true;
    const { binder, policy, warehouse, timeZone } = this.#parts;
    const { settings, sources } = request.state;
    const notices = new Notices();
    const limit = (): SpringbokError =>
      new SpringbokError('CANCELLED', `The query ran past its time limit of ${settings.queryTimeout} s`);
    const timer =
      settings.queryTimeout > 0 ? setTimeout(() => scope.abort(limit()), 1000 * settings.queryTimeout) : undefined;
    if (tracksProgress) void activity.reportProgress(scope.signal, (progress) => notices.setProgress(progress));
    try {
      throwIfCancelled(signal);
      const statement = prepare(sql, request, policy.maxSqlMiB);
      request.onParsed?.(statement);
      const tables = new SessionCatalog(warehouse, request.state, userNameOf(principal));
      const { access, sourceUrls } = policy.authorize(principal, statement, sources, tables.ownFolders);
      const executor = new QueryExecutor({
        cluster: this.cluster,
        coordinator: this.#own,
        binder,
        usage: this.#usage,
        admission: this.#admission,
        expectsDaemons: this.#server !== undefined,
        sharesFiles: this.#options.sharesFiles ?? false,
        access,
        settings,
        timeZone: settings.timeZone ?? timeZone,
        workingDirectory: this.#options.workingDirectory ?? process.cwd(),
        signal: scope.signal,
        activity,
        statementId: id,
        tracksProgress,
        tell: (text, topic) => notices.add({ kind: 'info', text: withoutQueryStrings(text), topic }),
      });
      const session = statementContext({
        ...{ request, settings, tables, sourceUrls, database: settings.database, executor },
        ...{ policy, binder, pool: this.#pool, otherQueries: this.#running.add(query) },
      });
      yield* notices.among(runStatement(sql, statement, session), () => scope.abort(ENDED));
    } catch (error) {
      if (scope.signal.reason !== ENDED || signal.aborted) throwIfCancelled(scope.signal);
      throw hideSecretsOfError(forTheUser(toSpringbokError(error), sql), sql);
    } finally {
      clearTimeout(timer);
      scope.abort(ENDED);
      scope.detach();
    }
  }

  /** The engine's statements must have ended, or have been cancelled. */
  async close(): Promise<void> {
    await this.#server?.close();
    await Promise.all([this.#own.worker.close(), this.#pool.close()]);
    await this.#parts.binder.close();
    if (--openEngines === 0) await Promise.all([closeConnectors(), closeStorages()]);
  }
}
