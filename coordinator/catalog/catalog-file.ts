import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { messageOf, Semaphore, SpringbokError } from '../../base/index.ts';
import { type LockedFolder, tryToLock } from '../../connectors/index.ts';
import { replaceFile } from '../../impalad/index.ts';
import { type CatalogData, type CatalogStore, DEFAULT_DATABASE, NO_PROCESS } from './definitions.ts';

/** Raise the version when the stored types change, migrate older data in `#parse`, and keep a fixture of each. */
const FORMAT_VERSION = 2;
const LOCK_TIMEOUT_MS = 20_000;

const Versioned = v.pipe(v.string(), v.parseJson(), v.looseObject({ formatVersion: v.number() }));

/** What every statement relies on. Checking each column too would slow every change of a large catalog. */
const RelationOutline = v.object({ kind: v.picklist(['table', 'view']), name: v.string(), columns: v.instance(Array) });
const Outline = v.object({
  formatVersion: v.picklist([1, FORMAT_VERSION]),
  databases: v.array(v.object({ name: v.string(), relations: v.array(RelationOutline) })),
  looseFolders: v.array(v.object({ location: v.string(), pid: v.number() })),
});

function fromVersion1({ databases, looseFolders }: CatalogData): CatalogData {
  for (const relation of databases.flatMap(({ relations }) => relations)) {
    if (relation.kind === 'table' && !relation.statistics?.bytes) relation.mayLackFolders = true;
  }
  // A folder that was given up on may be one that its user had no right to delete.
  const unfinished = looseFolders.filter(({ pid }) => pid !== NO_PROCESS);
  return { databases, looseFolders: unfinished.map((folder) => ({ ...folder, format: 'parquet', purges: false })) };
}

/** The catalog as one JSON file. It is replaced whole, so readers take no lock. */
export class CatalogFile implements CatalogStore {
  readonly #directory: string;
  readonly #path: string;
  readonly #writer = new Semaphore(1);
  #last: { readonly bytes: Buffer | undefined; readonly data: CatalogData; readonly written?: string } | undefined;

  constructor(directory: string) {
    this.#directory = directory;
    this.#path = join(directory, 'catalog.json');
  }

  async read(): Promise<CatalogData> {
    const bytes = await this.#readBytes();
    if (!bytes || !this.#last?.bytes?.equals(bytes)) this.#last = { bytes, data: this.#parse(bytes?.toString()) };
    return this.#last.data;
  }

  update<T>(change: (data: CatalogData) => T): Promise<T> {
    return this.#writer.run(async () => {
      const lock = await this.#lock().catch((error: unknown) => this.#cannot('change', error));
      try {
        const data = this.#ownCopy(await this.#readBytes());
        const result = change(data);
        const written = JSON.stringify(data);
        const bytes = Buffer.from(`{"formatVersion":${FORMAT_VERSION},${written.slice(1)}\n`);
        await replaceFile(this.#path, bytes, 'draft').catch((error: unknown) => this.#cannot('change', error));
        this.#last = { bytes, data, written };
        return result;
      } finally {
        lock.release();
      }
    });
  }

  /** Data that no reader holds. What this process wrote last need not be checked again. */
  #ownCopy(bytes: Buffer | undefined): CatalogData {
    const { written, bytes: known } = this.#last ?? {};
    return written && bytes && known?.equals(bytes) ? JSON.parse(written) : this.#parse(bytes?.toString());
  }

  #readBytes(): Promise<Buffer | undefined> {
    return readFile(this.#path).catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' || error.code === 'ENOTDIR' ? undefined : this.#cannot('read', error),
    );
  }

  #parse(text: string | undefined): CatalogData {
    if (text === undefined) return { databases: [{ name: DEFAULT_DATABASE, relations: [] }], looseFolders: [] };
    const read = v.safeParse(Versioned, text);
    if (read.success && read.output.formatVersion > FORMAT_VERSION) {
      const versions = `format version ${read.output.formatVersion}, and this Springbok reads up to ${FORMAT_VERSION}`;
      throw new SpringbokError('UNSUPPORTED', `The catalog '${this.#path}' has ${versions}. Upgrade Springbok`);
    }
    if (!v.is(Outline, read.output))
      throw new SpringbokError('BAD_DATA', `The catalog '${this.#path}' is damaged. Restore it, or move it away`);
    const { formatVersion, ...data } = read.output;
    return formatVersion === 1 ? fromVersion1(data as CatalogData) : (data as CatalogData);
  }

  async #lock(): Promise<LockedFolder> {
    await mkdir(this.#directory, { recursive: true, mode: 0o700 });
    for (const deadline = Date.now() + LOCK_TIMEOUT_MS; Date.now() < deadline; await sleep(40 * Math.random())) {
      const lock = tryToLock(this.#directory);
      if (!lock) continue;
      // Another process may get the dead one's id, and would then seem to hold the lock.
      await Promise.allSettled(lock.staleLocks.map((name) => rm(join(this.#directory, name))));
      return lock;
    }
    throw new Error('another process holds it. If none does, delete the lock- files beside it');
  }

  #cannot(action: string, error: unknown): never {
    throw new SpringbokError('UNAVAILABLE', `Cannot ${action} the catalog '${this.#path}': ${messageOf(error)}`);
  }
}
