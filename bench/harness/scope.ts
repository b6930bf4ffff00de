import type { ServiceEnv, ServiceName } from '../../test/services/index.ts';
import { release, up } from '../../test/services/lifecycle.ts';
import { thisProcess } from '../../test/services/support/process-id.ts';
import { destroySandbox, Sandbox } from '../../test/services/support/sandbox.ts';

const openScopes = new Set<Scope>();

/** What must be undone when a piece of work ends, even by Ctrl-C. The last comes first. */
export class Scope {
  readonly #cleanUps: Array<() => unknown> = [];

  static async run<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const scope = new Scope();
    openScopes.add(scope);
    try {
      return await work(scope);
    } finally {
      await scope.#close();
      openScopes.delete(scope);
    }
  }

  static async closeAll(): Promise<void> {
    for (const scope of [...openScopes].reverse()) await scope.#close();
  }

  defer(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  sandbox(): Sandbox {
    const sandbox = new Sandbox('bench', { attached: true });
    this.defer(() => destroySandbox(sandbox.record));
    return sandbox;
  }

  /** A service that was not already up stops with the scope. */
  service<Name extends ServiceName>(name: Name): Promise<ServiceEnv<Name>> {
    const starting = up(name, thisProcess) as Promise<ServiceEnv<Name>>;
    // Only one that has finished starting can be released.
    this.defer(() => Promise.allSettled([starting]).then(() => release(name, thisProcess)));
    return starting;
  }

  async #close(): Promise<void> {
    for (let cleanUp = this.#cleanUps.pop(); cleanUp; cleanUp = this.#cleanUps.pop()) {
      await Promise.resolve()
        .then(cleanUp)
        .catch((error: unknown) => console.error(`Could not clean up: ${error}`));
    }
  }
}
