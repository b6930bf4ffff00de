import { SpringbokError } from '../../../base/index.ts';
import { principalNamed } from '../../access/principal.ts';
import { Session } from '../../client/session.ts';
import type { Engine } from '../../engine.ts';
import type { Backend } from '../../request.ts';
import type { Settings } from '../../settings.ts';
import type { Identifier } from '../hs2/protocol.ts';
import { Handles } from './handles.ts';
import { Operation, type Work } from './operation.ts';

const MAX_SESSIONS = 1000;
const MAX_OPEN_OPERATIONS = 2000;
const MAX_OPEN_OPERATIONS_OF_A_SESSION = 100;
/** Clients ask for a statement's profile after they have closed it. */
const CLOSED_OPERATIONS_KEPT = 5;

/** What the connections of one server share. */
export class Registry {
  readonly sessions = new Handles<ClientSession>('session');
  readonly operations = new Handles<{ readonly operation: Operation; readonly owner: ClientSession }>('query');
  openOperations = 0;
}

/** A connection that has logged in. */
export interface Client {
  readonly engine: Pick<Engine, 'execute'>;
  readonly registry: Registry;
  /** Undefined for the operator. */
  readonly user: string | undefined;
  /** Those that it opened. They end with it. */
  readonly sessions: Set<ClientSession>;
  /** Aborted when it ends. */
  readonly gone: AbortSignal;
}

function checkCount(count: number, limit: number, what: string): void {
  if (count >= limit) throw new SpringbokError('LIMIT_EXCEEDED', `There are already ${limit} ${what}. Close one first`);
}

export class ClientSession {
  readonly id: Identifier;
  readonly session: Session;
  readonly #client: Client;
  readonly #open = new Map<Operation, Identifier>();
  readonly #recentlyClosed: Identifier[] = [];
  #closed: Promise<void> | undefined;

  constructor(client: Client, settings: Settings) {
    const { engine, registry, user } = client;
    client.gone.throwIfAborted();
    checkCount(registry.sessions.size, MAX_SESSIONS, 'sessions on this coordinator');
    const backend: Backend = {
      // Only the client's own statements have their values cast for it. The others are ours, such as catalog listings.
      execute: (request, signal) =>
        engine.execute(request, signal, principalNamed(user), { isBackground: request.output === 'arrow' }),
      close: async () => undefined,
    };
    this.#client = client;
    this.session = Session.over(backend, settings);
    this.id = registry.sessions.add(this, user);
    client.sessions.add(this);
  }

  start(work: Work): { readonly id: Identifier; readonly operation: Operation } {
    const { registry, user } = this.#client;
    checkCount(this.#open.size, MAX_OPEN_OPERATIONS_OF_A_SESSION, 'open statements and results in this session');
    checkCount(registry.openOperations, MAX_OPEN_OPERATIONS, 'open statements and results on this coordinator');
    const operation = new Operation(work);
    const id = registry.operations.add({ operation, owner: this }, user);
    this.#open.set(operation, id);
    registry.openOperations++;
    return { id, operation };
  }

  closeOperation(operation: Operation): void {
    const { registry } = this.#client;
    const id = this.#open.get(operation);
    if (!id) return;
    operation.stop();
    this.#open.delete(operation);
    registry.openOperations--;
    this.#recentlyClosed.push(id);
    for (const old of this.#recentlyClosed.splice(0, this.#recentlyClosed.length - CLOSED_OPERATIONS_KEPT)) {
      registry.operations.delete(old);
    }
  }

  /** Throws its failure, in place of a handle that the client would have to close. */
  closeIfFailed(operation: Operation): void {
    if (!operation.failure) return;
    this.closeOperation(operation);
    throw operation.failure;
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    const { registry, sessions } = this.#client;
    const running = [...this.#open.keys()];
    registry.sessions.delete(this.id);
    for (const operation of running) this.closeOperation(operation);
    for (const id of this.#recentlyClosed) registry.operations.delete(id);
    await Promise.all(running.map(({ ended }) => ended));
    await this.session.close().finally(() => sessions.delete(this));
  }
}

export function findSession({ registry, user }: Client, handle: { readonly id: Identifier }): ClientSession {
  return registry.sessions.find(handle.id, user);
}

export function findOperation({ registry, user }: Client, handle: { readonly id: Identifier }): Operation {
  return registry.operations.find(handle.id, user).operation;
}
