import type { Access } from '../../connectors/index.ts';
import type { Daemon, QueryHeader, QueryReport } from '../../impalad/index.ts';
import type { Settings } from '../settings.ts';
import type { Cluster, Member } from './cluster.ts';

export type OwnMember = Member & { readonly worker: Daemon };

export interface ScopeOptions {
  readonly cluster: Cluster;
  readonly coordinator: OwnMember;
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
  /** Shows the user a line while the query runs. */
  tell(text: string): void;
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
