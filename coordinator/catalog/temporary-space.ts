import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Column, SpringbokError } from '../../base/index.ts';
import { type CatalogData, type CatalogStore, TEMPORARY_DATABASE } from './definitions.ts';

/** The file of a result's values as text, or why there is none. */
export type LastResult = { readonly path: string; readonly columns: readonly Column[] } | { readonly problem: string };

export const LAST_RESULT = '_';

/** A client may go away without a word. */
const IDLE_LIFE_MS = 24 * 3600_000;
const MAX_SPACES_OF_A_USER = 1000;

/** One session's temporary tables and views, and its last result. They live only in this process. */
export class TemporarySpace implements CatalogStore {
  readonly folder: string;
  lastResult: LastResult | undefined;
  usedAt = Date.now();
  #data: CatalogData;

  constructor(folder: string) {
    this.folder = folder;
    this.#data = { databases: [{ name: TEMPORARY_DATABASE, location: folder, relations: [] }], looseFolders: [] };
  }

  get names(): string[] {
    const names = this.#data.databases.flatMap(({ relations }) => relations.map(({ name }) => name));
    return this.lastResult ? [...names, LAST_RESULT] : names;
  }

  async read(): Promise<CatalogData> {
    return this.#data;
  }

  async update<T>(change: (data: CatalogData) => T): Promise<T> {
    const data = structuredClone(this.#data);
    const result = change(data);
    this.#data = data;
    return result;
  }
}

/** An engine's temporary spaces, by user and session. */
export class TemporarySpaces {
  readonly #directory: string;
  readonly #byUser = new Map<string | undefined, Map<string, TemporarySpace>>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** The session's space, or an empty one that is forgotten unless it is kept. */
  open(user: string | undefined, session: string): TemporarySpace {
    const space = this.#byUser.get(user)?.get(session) ?? new TemporarySpace(join(this.#directory, randomUUID()));
    space.usedAt = Date.now();
    return space;
  }

  /** Gives the space that is kept, which differs from `space` if a concurrent statement was first. */
  async keep(user: string | undefined, session: string, space: TemporarySpace): Promise<TemporarySpace> {
    for (const [owner, spaces] of this.#byUser) {
      for (const [id, { usedAt }] of spaces) if (Date.now() - usedAt > IDLE_LIFE_MS) await this.discard(owner, id);
    }
    const spaces = this.#byUser.get(user) ?? new Map<string, TemporarySpace>();
    const kept = spaces.get(session);
    if (kept) return kept;
    if (spaces.size >= MAX_SPACES_OF_A_USER) {
      const message = `You have ${MAX_SPACES_OF_A_USER} sessions with temporary tables, which is the limit`;
      throw new SpringbokError('LIMIT_EXCEEDED', message);
    }
    this.#byUser.set(user, spaces.set(session, space));
    return space;
  }

  async discard(user: string | undefined, session: string): Promise<void> {
    const space = this.#byUser.get(user)?.get(session);
    this.#byUser.get(user)?.delete(session);
    if (space) await rm(space.folder, { recursive: true, force: true });
  }
}
