import { randomUUID } from 'node:crypto';
import type { RecordBatch } from 'apache-arrow';
import { abortScope, invalid, SpringbokError, throwIfCancelled } from '../../base/index.ts';
import type { DaemonOptions } from '../../impalad/index.ts';
import { checkSource } from '../catalog/sources.ts';
import type {
  Backend,
  Notice,
  OutputForm,
  ResultItem,
  SessionState,
  SourceUrls,
  StatementRequest,
} from '../request.ts';
import type { TextRow } from '../results/csv.ts';
import { textRowsOf } from '../results/printer.ts';
import { DEFAULT_SETTINGS, type Settings, settingsOf } from '../settings.ts';
import { type Parameters, parameterValues } from '../sql/parameters/values.ts';
import { startLocalCluster } from './local-cluster.ts';
import { pathSql } from './metadata.ts';
import { type RemoteOptions, remoteBackend } from './remote-backend.ts';

export interface SessionOptions extends DaemonOptions, RemoteOptions {
  /** A running coordinator, as `HOST:PORT`. Without it, the engine is in this process. */
  readonly coordinator?: string | undefined;
  /** Starts this many daemon processes for the life of the session. */
  readonly daemons?: number | undefined;
  /** URLs by name. */
  readonly sources?: SourceUrls | undefined;
  readonly dialect?: string | undefined;
  /** The folder or URL for the files of new tables, unless there is a `coordinator`. */
  readonly warehouse?: string | undefined;
  /** As for SET. */
  readonly settings?: Readonly<Record<string, string>> | undefined;
  /** Where relative paths start, unless there is a `coordinator`. By default, the process's current folder. */
  readonly workingDirectory?: string | undefined;
}

export interface ExecuteOptions
  extends Pick<StatementRequest, 'wantsProgress' | 'keepsResult' | 'isBackground' | 'onBound' | 'statement'> {
  /** Settings for this statement alone. */
  readonly overrides?: Partial<Settings> | undefined;
  readonly parameters?: Parameters | undefined;
  readonly output?: OutputForm | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A statement with a result gives its columns, at least one batch, and for a query its profile. Others give nothing. */
export type ResultEvent = Exclude<Notice, { kind: 'state' }> | { readonly kind: 'batch'; readonly batch: RecordBatch };

const MAX_LOCAL_DAEMONS = 64;
const DISCARD_TIMEOUT_MS = 2000;
const NAMES_TEMPORARY = /\btemp(orary)?\b/i;

function checkOptions({ coordinator, daemons = 0, threads = 1, sources = {} }: SessionOptions): void {
  if (!Number.isInteger(daemons) || daemons < 0 || daemons > MAX_LOCAL_DAEMONS) {
    invalid(`daemons must be a whole number from 0 to ${MAX_LOCAL_DAEMONS}`);
  }
  if (!Number.isInteger(threads) || threads < 1) invalid('threads must be a whole number above 0');
  if (coordinator && daemons > 0) invalid('A running coordinator has its own daemons, so none can be started for it');
  for (const [name, url] of Object.entries(sources)) checkSource(name, url);
}

/** One user's statements, with the settings and sources that they have set. Statements may overlap. */
export class Session {
  readonly #backend: Backend;
  readonly #closing = abortScope();
  readonly #running = new Set<AsyncGenerator<ResultItem>>();
  #state: SessionState;
  /** A statement that fails or is cut off gives no state, and may leave temporary files all the same. */
  #mayHoldTemporary = false;
  #closed: Promise<void> | undefined;

  private constructor(backend: Backend, state: SessionState) {
    this.#backend = backend;
    this.#state = { ...state, id: randomUUID() };
  }

  static async open(options: SessionOptions = {}): Promise<Session> {
    checkOptions(options);
    const { coordinator, daemons = 0, sources = {}, settings = {}, dialect, ...engine } = options;
    const state = { settings: settingsOf([['dialect', dialect], ...Object.entries(settings)]), sources };
    const backend = coordinator ? remoteBackend(coordinator, options) : await startLocalCluster(daemons, engine);
    return new Session(backend, state);
  }

  /** A session on an engine that others share. `backend.close` must free only what belongs to this session. */
  static over(backend: Backend, settings: Settings = DEFAULT_SETTINGS): Session {
    return new Session(backend, { settings, sources: {} });
  }

  get settings(): Settings {
    return this.#state.settings;
  }

  /** Runs one statement as its events are read. Leaving the loop early stops it. */
  async *execute(
    sql: string,
    { parameters, output = 'arrow', signal, overrides = {}, ...flags }: ExecuteOptions = {},
  ): AsyncGenerator<ResultEvent> {
    if (this.#closed) throw new SpringbokError('CANCELLED', 'The connection is closed');
    const state = { ...this.#state, settings: { ...this.settings, ...overrides } };
    const values = parameterValues(sql, parameters, state.settings.dialect);
    const request = { ...flags, sql, parameters: values, state, output };
    this.#mayHoldTemporary ||= flags.keepsResult === true || NAMES_TEMPORARY.test(`${state.settings.database} ${sql}`);
    const scope = abortScope(signal, this.#closing.signal);
    const items = this.#backend.execute(request, scope.signal);
    this.#running.add(items);
    try {
      for await (const item of items) {
        if ('batch' in item) yield { kind: 'batch', batch: item.batch };
        else if (item.message.kind === 'state') this.#takeState(item.message.state, state.settings);
        else yield item.message;
        // `close` has ended the items, which must not look like the end of the rows.
        throwIfCancelled(this.#closing.signal);
      }
    } finally {
      this.#running.delete(items);
      scope.detach();
    }
  }

  /** The whole of a small result, with the values as the kernel prints them. */
  async textRows(sql: string, options: ExecuteOptions = {}): Promise<TextRow[]> {
    const batches: TextRow[][] = [];
    for await (const event of this.execute(sql, { ...options, output: 'text' })) {
      if (event.kind === 'batch') batches.push(textRowsOf(event.batch));
    }
    return batches.flat();
  }

  /** Takes the name as a client's options give it, such as `sales` or `pg.public`. */
  async use(database: string, options: ExecuteOptions): Promise<void> {
    await this.textRows(`USE ${pathSql(database.split('.'), this.settings.dialect)}`, options);
  }

  /** Takes only the settings that the statement changed: not its overrides, nor what another has set since it began. */
  #takeState(state: SessionState, before: Settings): void {
    const fields = Object.keys(DEFAULT_SETTINGS) as Array<keyof Settings>;
    const changed = fields.filter((field) => state.settings[field] !== before[field]);
    const changes = Object.fromEntries(changed.map((field) => [field, state.settings[field]]));
    this.#state = { ...state, settings: { ...this.settings, ...changes } };
  }

  /** Cancels what still runs, drops temporary tables, and stops the daemons that this session started. */
  close(): Promise<void> {
    this.#closed ??= (async (): Promise<void> => {
      this.#closing.abort();
      await Promise.allSettled([...this.#running].map((items) => items.return(undefined)));
      if (this.#mayHoldTemporary) await this.#discardTemporary();
      await this.#backend.close();
    })();
    return this.#closed;
  }

  /** A remote coordinator that does not answer in time drops the tables later by itself. */
  async #discardTemporary(): Promise<void> {
    const request: StatementRequest = { sql: 'DISCARD TEMPORARY', state: this.#state, output: 'arrow' };
    const signal = this.#backend.isRemote ? AbortSignal.timeout(DISCARD_TIMEOUT_MS) : abortScope().signal;
    const items = this.#backend.execute(request, signal);
    try {
      while (!(await items.next()).done);
    } catch (error) {
      if (!(error instanceof SpringbokError)) throw error;
    }
  }
}
