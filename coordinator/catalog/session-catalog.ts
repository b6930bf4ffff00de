import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { absoluteLocation, childLocation } from '../../connectors/index.ts';
import { springbokHome } from '../../impalad/index.ts';
import type { SessionState } from '../request.ts';
import { CatalogFile } from './catalog-file.ts';
import { type CatalogStore, type Database, DEFAULT_DATABASE, TEMPORARY_DATABASE } from './definitions.ts';
import { committedDatabases } from './pending-change.ts';
import { type TemporarySpace, TemporarySpaces } from './temporary-space.ts';

/** What an engine's sessions share: the stored catalog, the place for new tables, and each one's temporary tables. */
export class Warehouse {
  readonly location: string;
  readonly catalog = new CatalogFile(join(springbokHome(), 'catalog'));
  readonly temporarySpaces: TemporarySpaces;

  constructor(location: string | undefined, workingDirectory: string, scratchDirectory: string) {
    this.location = absoluteLocation(location || join(springbokHome(), 'warehouse'), workingDirectory);
    this.temporarySpaces = new TemporarySpaces(join(scratchDirectory, 'temporary'));
  }
}

/** The stored catalog and one session's temporary tables, for one statement. */
export class SessionCatalog {
  /** Temporary tables that the session has made and this engine no longer has, as after a restart. */
  lostNames: readonly string[];
  /** The session's own folders, which no other client may reach. */
  readonly ownFolders: string[];
  readonly #warehouse: Warehouse;
  readonly #user: string | undefined;
  readonly #session: string;
  #temporary: TemporarySpace;

  constructor(warehouse: Warehouse, state: SessionState, user: string | undefined) {
    this.#warehouse = warehouse;
    this.#user = user;
    this.#session = state.id ?? randomUUID();
    this.#temporary = warehouse.temporarySpaces.open(user, this.#session);
    this.ownFolders = [this.#temporary.folder];
    const names = new Set(this.#temporary.names);
    this.lostNames = (state.temporaryNames ?? []).filter((name) => !names.has(name));
  }

  get temporary(): TemporarySpace {
    return this.#temporary;
  }

  get stored(): CatalogStore {
    return this.#warehouse.catalog;
  }

  storeOf(database: string): CatalogStore {
    return database === TEMPORARY_DATABASE ? this.#temporary : this.stored;
  }

  /** The stored databases, and then the temporary one. */
  async databases(): Promise<Database[]> {
    return [...(await committedDatabases(this.stored)), ...(await committedDatabases(this.#temporary))];
  }

  /** Where a database's new tables go, in Hive's layout. */
  folderOf({ name, location }: Database): string {
    const root = this.#warehouse.location;
    return location ?? (name === DEFAULT_DATABASE ? root : childLocation(root, `${name}.db`));
  }

  /** To be called before anything is put into the temporary space. */
  async keepTemporary(): Promise<void> {
    this.#temporary = await this.#warehouse.temporarySpaces.keep(this.#user, this.#session, this.#temporary);
    this.ownFolders[0] = this.#temporary.folder;
  }

  /** Says whether the name was among the lost ones. */
  forgetLost(name: string): boolean {
    const wasLost = this.lostNames.includes(name);
    this.lostNames = this.lostNames.filter((other) => other !== name);
    return wasLost;
  }

  async discardTemporary(): Promise<void> {
    await this.#warehouse.temporarySpaces.discard(this.#user, this.#session);
    this.#temporary = this.#warehouse.temporarySpaces.open(this.#user, this.#session);
    this.lostNames = [];
  }

  /** The state with what the client must remember of its temporary tables. */
  noteIn(state: SessionState): SessionState {
    const temporaryNames = [...new Set([...this.#temporary.names, ...this.lostNames])];
    return { ...state, id: this.#session, temporaryNames };
  }
}
