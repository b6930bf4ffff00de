import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { mapBounded, springbokVersion } from '../../../base/index.ts';
import { digest, seal, unseal } from '../../cache/sealed-json.ts';

/** Raise this when a format's profile changes its shape or meaning. */
const PROFILE_VERSION = 13;
const PACKAGE_VERSION = springbokVersion();
const CAPACITY_BYTES = 256 << 20;
const BLOCK_BYTES = 4096;

/** Profiles that took a whole read of their file, kept on disk. The store is a cache, so failures are ignored. */
export class ProfileStore {
  readonly #directory: string;
  readonly #capacityBytes: number;

  constructor(stateDirectory: string, capacityBytes = CAPACITY_BYTES) {
    this.#directory = join(stateDirectory, 'profiles');
    this.#capacityBytes = capacityBytes;
  }

  async load(key: string): Promise<unknown> {
    const path = this.#pathOf(key);
    const profile = unseal(await readFile(path, 'utf8').catch(() => ''));
    if (profile !== undefined) await utimes(path, new Date(), new Date()).catch(() => undefined);
    return profile;
  }

  async save(profiles: ReadonlyArray<readonly [key: string, profile: unknown]>): Promise<void> {
    try {
      await mkdir(this.#directory, { recursive: true, mode: 0o700 });
      await mapBounded(profiles, 8, async ([key, profile]) => {
        const draft = join(this.#directory, randomUUID());
        await writeFile(draft, seal(profile), { mode: 0o600 });
        await rename(draft, this.#pathOf(key));
      });
      await this.#trim();
    } catch {
      // A full or read-only disk costs only a second look at the files.
    }
  }

  async #trim(): Promise<void> {
    const paths = (await readdir(this.#directory)).map((name) => join(this.#directory, name));
    const files = await mapBounded(paths, 16, async (path) => {
      const { size = 0, mtimeMs = 0 } = (await stat(path).catch(() => undefined)) ?? {};
      return { path, bytes: Math.max(size, BLOCK_BYTES), used: mtimeMs };
    });
    let total = 0;
    for (const { path, bytes } of files.sort((a, b) => b.used - a.used)) {
      total += bytes;
      if (total > this.#capacityBytes) await rm(path, { force: true });
    }
  }

  #pathOf(key: string): string {
    return join(this.#directory, digest(`${PROFILE_VERSION} ${PACKAGE_VERSION} ${key}`));
  }
}
