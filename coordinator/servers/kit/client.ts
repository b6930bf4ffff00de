import { randomBytes, timingSafeEqual } from 'node:crypto';
import { closeOnFailure, SpringbokError } from '../../../base/index.ts';
import { type Principal, userNameOf } from '../../access/principal.ts';
import { Session } from '../../client/session.ts';
import type { Engine } from '../../engine.ts';
import type { Backend } from '../../request.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../settings.ts';
import { Operation, type Work } from './operation.ts';

const MAX_SESSIONS = 1000;
const MAX_OPEN_OPERATIONS = 2000;
const MAX_OPEN_OPERATIONS_OF_A_SESSION = 100;
/** Clients ask for a statement's profile after they have closed it. */
const CLOSED_OPERATIONS_KEPT = 5;
const ID_BYTES = 16;

/** How a client names a session or an operation. */
export interface Handle {
  readonly id: { readonly guid: Buffer; readonly secret: Buffer };
}

type StartedOperation = Handle & { readonly operation: Operation };

/** Any connection of the same user may use a handle, since clients cancel over a new connection. */
class Handles<Item> {
  /** Clients look for this word in the error. */
  readonly #noun: 'session' | 'query';
  readonly #entries = new Map<string, { secret: Buffer; user: string | undefined; item: Item }>();

  constructor(noun: 'session' | 'query') {
    this.#noun = noun;
  }

  get size(): number {
    return this.#entries.size;
  }

  add(item: Item, owner: Principal): Handle {
    const id = { guid: randomBytes(ID_BYTES), secret: randomBytes(ID_BYTES) };
    this.#entries.set(id.guid.toString('hex'), { secret: id.secret, user: userNameOf(owner), item });
    return { id };
  }

  find({ id: { guid, secret } }: Handle, principal: Principal): Item {
    const entry = this.#entries.get(guid.toString('hex'));
    const isOwn = entry !== undefined && entry.user === userNameOf(principal);
    if (isOwn && secret.length === ID_BYTES && timingSafeEqual(secret, entry.secret)) return entry.item;
    throw new SpringbokError('NOT_FOUND', `Invalid or unknown ${this.#noun} handle`);
  }

  delete({ id }: Handle): void {
    this.#entries.delete(id.guid.toString('hex'));
  }
}

/** What the connections of one server share. */
export class Registry {
  readonly engine: Pick<Engine, 'execute'>;
  readonly sessions = new Handles<ClientSession>('session');
  readonly operations = new Handles<{ readonly operation: Operation; readonly owner: ClientSession }>('query');
  openOperations = 0;

  constructor(engine: Pick<Engine, 'execute'>) {
    this.engine = engine;
  }
}

function checkCount(count: number, limit: number, what: string): void {
  if (count >= limit) throw new SpringbokError('LIMIT_EXCEEDED', `There are already ${limit} ${what}. Close one first`);
}

/** A connection that has logged in. The sessions that it opens end with it. */
export class Client {
  readonly registry: Registry;
  readonly principal: Principal;
  /** Aborted when the connection ends. */
  readonly signal: AbortSignal;
  readonly sessions = new Set<ClientSession>();

  constructor(registry: Registry, principal: Principal, signal: AbortSignal) {
    this.registry = registry;
    this.principal = principal;
    this.signal = signal;
  }

  /** Throws unless the database of `settings` exists. */
  async openSession({ database, ...settings }: Settings): Promise<ClientSession> {
    this.signal.throwIfAborted();
    checkCount(this.registry.sessions.size, MAX_SESSIONS, 'sessions on this coordinator');
    const opened = new ClientSession(this, { ...DEFAULT_SETTINGS, ...settings });
    if (database === DEFAULT_SETTINGS.database) return opened;
    const using = opened.session.use(database, { signal: this.signal, isBackground: true });
    await closeOnFailure(using, () => opened.close());
    return opened;
  }

  findSession(handle: Handle): ClientSession {
    return this.registry.sessions.find(handle, this.principal);
  }

  findOperation(handle: Handle): Operation {
    return this.registry.operations.find(handle, this.principal).operation;
  }

  closeOperation(handle: Handle): Operation {
    const { operation, owner } = this.registry.operations.find(handle, this.principal);
    owner.closeOperation(operation);
    return operation;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.sessions].map((session) => session.close()));
  }
}

/** A session that the server keeps for a client, with its open operations. */
export class ClientSession {
  readonly handle: Handle;
  readonly session: Session;
  readonly #client: Client;
  readonly #open = new Map<Operation, Handle>();
  readonly #recentlyClosed: Handle[] = [];
  #closed: Promise<void> | undefined;

  constructor(client: Client, settings: Settings) {
    const { registry, principal } = client;
    const backend: Backend = {
      execute: (request, signal) => registry.engine.execute(request, signal, principal),
      close: async () => undefined,
    };
    this.#client = client;
    this.session = Session.over(backend, settings);
    this.handle = registry.sessions.add(this, principal);
    client.sessions.add(this);
  }

  /** A failure before the end of `wait` is thrown, in place of a handle that the client would have to close. */
  async start(work: Work, wait: (operation: Operation) => Promise<unknown>): Promise<StartedOperation> {
    const { registry, principal } = this.#client;
    checkCount(this.#open.size, MAX_OPEN_OPERATIONS_OF_A_SESSION, 'open statements and results in this session');
    checkCount(registry.openOperations, MAX_OPEN_OPERATIONS, 'open statements and results on this coordinator');
    const operation = new Operation(work);
    const handle = registry.operations.add({ operation, owner: this }, principal);
    this.#open.set(operation, handle);
    registry.openOperations++;
    await wait(operation);
    if (!operation.failure) return { ...handle, operation };
    this.closeOperation(operation);
    throw operation.failure;
  }

  closeOperation(operation: Operation): void {
    const { registry } = this.#client;
    const handle = this.#open.get(operation);
    if (!handle) return;
    operation.stop();
    this.#open.delete(operation);
    registry.openOperations--;
    this.#recentlyClosed.push(handle);
    for (const old of this.#recentlyClosed.splice(0, this.#recentlyClosed.length - CLOSED_OPERATIONS_KEPT)) {
      registry.operations.delete(old);
    }
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    const { registry, sessions } = this.#client;
    const running = [...this.#open.keys()];
    registry.sessions.delete(this.handle);
    for (const operation of running) this.closeOperation(operation);
    for (const handle of this.#recentlyClosed) registry.operations.delete(handle);
    await Promise.all(running.map(({ ended }) => ended));
    await this.session.close().finally(() => sessions.delete(this));
  }
}
