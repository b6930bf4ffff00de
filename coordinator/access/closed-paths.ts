import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Semaphore } from '../../base/index.ts';
import { type ClientAccess, mayRead } from '../../connectors/index.ts';
import { replaceFile, serverFile } from '../../impalad/index.ts';

/**
 * The private files of daemons that lie in allowed folders. The coordinator and the other daemons may see those files
 * too. The list is stored, so that they stay closed from a restart until their daemon is next heard from.
 */
export class ClosedPaths {
  readonly #file = serverFile('closed-paths.json');
  readonly #paths = new Set<string>();
  readonly #saving = new Semaphore(1);

  static async load(): Promise<ClosedPaths> {
    const closed = new ClosedPaths();
    const stored: string[] = await readFile(closed.#file, 'utf8').then(JSON.parse, () => []);
    for (const path of stored) closed.#paths.add(path);
    return closed;
  }

  /** The same access, without the closed paths. */
  applyTo(access: ClientAccess): ClientAccess {
    return { ...access, deny: [...access.deny, ...this.#paths] };
  }

  async add(paths: readonly string[], access: ClientAccess): Promise<void> {
    const known = this.#paths.size;
    for (const path of paths) if (await mayRead(path, this.applyTo(access))) this.#paths.add(path);
    // A coordinator with no writable home still serves.
    if (this.#paths.size > known) await this.#saving.run(() => this.#save()).catch(() => undefined);
  }

  async #save(): Promise<void> {
    await mkdir(dirname(this.#file), { recursive: true, mode: 0o700 });
    await replaceFile(this.#file, JSON.stringify([...this.#paths]), String(process.pid));
  }
}
