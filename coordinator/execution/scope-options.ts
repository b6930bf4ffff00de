import type { Access } from '../../connectors/index.ts';
import type { Daemon, QueryHeader, QueryReport } from '../../impalad/index.ts';
import type { Tell } from '../request.ts';
import type { Settings } from '../settings.ts';
import type { Binder } from '../sql/binder.ts';
import type { Cluster, Member } from './cluster.ts';
import type { Usage } from './usage.ts';

export type OwnMember = Member & { readonly worker: Daemon };

export interface ScopeOptions {
  readonly cluster: Cluster;
  readonly coordinator: OwnMember;
  readonly binder: Binder;
  readonly usage: Usage;
  /** The daemons are this process's children, so they see its files. */
  readonly sharesFiles: boolean;
  readonly settings: Settings;
  readonly access: Access;
  readonly timeZone: string;
  readonly workingDirectory: string;
  readonly signal: AbortSignal;
  /** The id that users and logs know. */
  readonly statementId: string;
  readonly tracksProgress: boolean;
  readonly tell: Tell;
}

/** What is fixed for one attempt at a query. */
export interface ScopeFacts {
  readonly options: ScopeOptions;
  readonly header: QueryHeader;
  /** The live daemons, or the coordinator's own if there are none. */
  readonly daemons: readonly Member[];
  readonly hasCluster: boolean;
  readonly signal: AbortSignal;
}

export interface NamedReport {
  readonly name: string;
  readonly dataNode?: string | undefined;
  readonly report: QueryReport;
}
