import { randomUUID } from 'node:crypto';
import type { AbortScope } from '../../impalad/index.ts';
import { SpringbokError } from '../../kernel/index.ts';
import { withoutPasswords } from '../sql/hide-passwords.ts';
import { rowsAsQuery } from '../sql/rows-as-query.ts';

interface RunningQuery {
  readonly id: string;
  /** Undefined for the operator, who sees every query. */
  readonly user: string | undefined;
  readonly sql: string;
  readonly started: Date;
  readonly scope: AbortScope;
}

/** One statement's view of the others. */
export interface OtherQueries {
  /** A query that lists them. */
  listing(): string;
  kill(id: string): void;
}

const SHOWN_SQL_LENGTH = 1000;
const COLUMNS = Object.entries({ id: 'VARCHAR', user: 'VARCHAR', started: 'TIMESTAMPTZ', sql: 'VARCHAR' }).map(
  ([name, type]) => ({ name, type }),
);

/** The statements that an engine is running or has queued. */
export class RunningQueries {
  readonly #queries = new Set<RunningQuery>();

  /** Lists a statement until its scope is aborted, which must happen when it ends. */
  add(sql: string, user: string | undefined, scope: AbortScope): OtherQueries {
    const own: RunningQuery = { id: randomUUID(), user, sql, started: new Date(), scope };
    if (!scope.signal.aborted) this.#queries.add(own);
    scope.signal.addEventListener('abort', () => this.#queries.delete(own), { once: true });
    const visible = (): RunningQuery[] =>
      [...this.#queries].filter((query) => query !== own && (user === undefined || query.user === user));
    return {
      listing: () =>
        rowsAsQuery(
          COLUMNS,
          visible().map(({ id, user, started, sql }) => [id, user ?? null, started, excerptOf(sql)]),
        ),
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
function excerptOf(sql: string): string {
  return Buffer.from(withoutPasswords(sql).slice(0, SHOWN_SQL_LENGTH)).toString();
}
