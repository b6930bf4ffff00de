import { type AbortScope, SpringbokError } from '../../base/index.ts';
import { maySee, type Principal, userNameOf } from '../access/principal.ts';
import { hideSecrets } from '../access/secrets.ts';
import { rowsAsQuery, textColumns } from '../sql/rows-as-query.ts';
import type { Activity } from './profile/activity.ts';

export interface RunningQuery {
  readonly id: string;
  readonly principal: Principal;
  readonly sql: string;
  readonly started: Date;
  readonly scope: AbortScope;
  readonly activity: Activity;
  /** A program asked for it, as for completion, so it is left out of the past queries. */
  readonly isBackground: boolean;
  isQueued(): boolean;
}

/** Aborts a statement's scope when nothing else has: not its client, its time limit or KILL QUERY. */
export const ENDED = Symbol('ended');

export function isCancelled({ scope: { signal } }: RunningQuery): boolean {
  return signal.aborted && signal.reason !== ENDED;
}

/** One statement's view of the others. */
export interface OtherQueries {
  /** A query that lists the other statements. */
  listing(): string;
  kill(id: string): void;
}

const SHOWN_SQL_LENGTH = 1000;
/** A password is known only by what follows it, so text is cut this much later at first. */
const PASSWORD_ROOM = 100_000;
const COLUMNS = [...textColumns('id', 'user'), { name: 'started', type: 'TIMESTAMPTZ' }, ...textColumns('sql')];

function rowOf({ id, principal, started, sql }: RunningQuery): unknown[] {
  return [id, userNameOf(principal) ?? null, started, excerptOf(sql, SHOWN_SQL_LENGTH)];
}

/** The statements that an engine is running or has queued. */
export class RunningQueries {
  readonly #queries = new Set<RunningQuery>();

  /** Lists a statement until its scope is aborted, which must happen when it ends. */
  add(own: RunningQuery): OtherQueries {
    const { principal, scope } = own;
    if (!scope.signal.aborted) this.#queries.add(own);
    scope.signal.addEventListener('abort', () => this.#queries.delete(own), { once: true });
    const visible = (): RunningQuery[] =>
      [...this.#queries].filter((query) => query !== own && maySee(principal, userNameOf(query.principal)));
    return {
      listing: () => rowsAsQuery(COLUMNS, visible().map(rowOf)),
      kill(id): void {
        const query = visible().find((candidate) => candidate.id === id);
        if (!query)
          throw new SpringbokError('NOT_FOUND', 'You have no running query with that id. SHOW QUERIES lists them');
        query.scope.abort(new SpringbokError('CANCELLED', 'The query was cancelled by KILL QUERY'));
      },
    };
  }
}

/** The way through bytes mends a surrogate pair that was cut, which the kernel's JSON reader would refuse. */
export function excerptOf(text: string, length: number): string {
  return Buffer.from(hideSecrets(text.slice(0, length + PASSWORD_ROOM)).slice(0, length)).toString();
}
