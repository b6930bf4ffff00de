import { type Access, type ClientAccess, clientSourceUrl, UNRESTRICTED } from '../../connectors/index.ts';
import type { SourceUrls } from '../request.ts';
import type { Statement } from '../sql/parser/statement.ts';
import { type AllowList, checkMayAttach } from './allow-list.ts';
import { ClosedPaths } from './closed-paths.ts';
import { MAX_OWN_SQL_MIB, MAX_SERVED_SQL_MIB } from './limits.ts';
import { type Principal, userNameOf } from './principal.ts';

/** What one statement may reach. Every storage and source checks its calls against this. */
export interface Authorization {
  readonly access: Access;
  /** The engine's sources and the session's, by the URLs that open them. */
  readonly sourceUrls: SourceUrls;
}

/** What a server opens to its clients. */
interface Confinement {
  readonly allowList: AllowList;
  readonly access: ClientAccess;
  readonly closedPaths: ClosedPaths;
}

/** Decides what statements may reach. Without a server's allow list, that is all that the process may. */
export class AccessPolicy {
  readonly #sources: SourceUrls;
  readonly #confinement: Confinement | undefined;

  private constructor(sources: SourceUrls, confinement?: Confinement) {
    this.#sources = sources;
    this.#confinement = confinement;
  }

  /** `deny` has the process's own private files. */
  static async load(
    sources: SourceUrls,
    allowList: AllowList | undefined,
    warehouse: string,
    deny: readonly string[],
  ): Promise<AccessPolicy> {
    if (!allowList) return new AccessPolicy(sources);
    const access = { allow: [...allowList.locations, warehouse], allowWrite: [...allowList.writable, warehouse], deny };
    return new AccessPolicy(sources, { allowList, access, closedPaths: await ClosedPaths.load() });
  }

  /** What daemons confine their kernels to. */
  get daemonAccess(): ClientAccess | undefined {
    return this.#confinement?.access;
  }

  get maxSqlMiB(): number {
    return this.#confinement ? MAX_SERVED_SQL_MIB : MAX_OWN_SQL_MIB;
  }

  /** Keeps a daemon's private files from all clients. */
  async close(paths: readonly string[]): Promise<void> {
    await this.#confinement?.closedPaths.add(paths, this.#confinement.access);
  }

  /** `attached` are the session's sources, and `own` the folders of its temporary tables. */
  authorize(principal: Principal, statement: Statement, attached: SourceUrls, own: readonly string[]): Authorization {
    const sources = Object.entries(attached);
    const confinement = this.#confinement;
    const added = statement.kind === 'attach' ? [[statement.name, statement.url] as const] : [];
    for (const [name, url] of [...sources, ...added]) {
      if (confinement && this.#isClients(name, url)) checkMayAttach(name, url, confinement.allowList);
    }
    const opened = sources.map(([name, url]) => [name, this.urlToOpen(name, url)]);
    const sourceUrls = { ...this.#sources, ...Object.fromEntries(opened) };
    if (!confinement) return { sourceUrls, access: UNRESTRICTED };
    // Links are followed once for each list, and a secret's link may have been changed.
    const access = confinement.closedPaths.applyTo(confinement.access);
    return { sourceUrls, access: { ...access, user: userNameOf(principal), own } };
  }

  /** A server opens its clients' sources without the logins in its own environment. */
  urlToOpen(name: string, url: string): string {
    return this.#isClients(name, url) ? clientSourceUrl(url) : url;
  }

  /** A client that shares the server's configuration file brings the server's own sources. */
  #isClients(name: string, url: string): boolean {
    return this.#confinement !== undefined && this.#sources[name] !== url;
  }
}
