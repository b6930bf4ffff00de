import { SpringbokError } from '../../../base/index.ts';
import { maySee, principalNamed, userNameOf } from '../../access/principal.ts';
import type { QueryDetail, QuerySummary } from '../api.ts';
import type { WatchedQuery } from './watched-query.ts';

const MAX_PAST_QUERIES = 500;
/** Counted as JSON. A large query has a large plan. */
const MAX_PAST_LENGTH = 32e6;
const LISTED_SQL_LENGTH = 300;

interface PastQuery {
  readonly summary: QuerySummary;
  /** As JSON, which holds on to no part of the statement's text or plan. */
  readonly detail: string;
}

const listed = (summary: QuerySummary): QuerySummary => ({ ...summary, sql: summary.sql.slice(0, LISTED_SQL_LENGTH) });

function notFound(kind: string): never {
  throw new SpringbokError('NOT_FOUND', `You have no ${kind} with that id`);
}

/** The statements that run, and the latest that have ended. Each user has only their own. */
export class History {
  readonly #live = new Map<string, WatchedQuery>();
  /** The oldest first. */
  readonly #past = new Map<string, PastQuery>();
  #pastLength = 0;

  get live(): WatchedQuery[] {
    return [...this.#live.values()];
  }

  begin(watched: WatchedQuery): void {
    this.#live.set(watched.query.id, watched);
  }

  end(watched: WatchedQuery): void {
    const { id, isBackground } = watched.query;
    this.#live.delete(id);
    if (isBackground) return;
    const detail = JSON.stringify(watched.detail);
    if (detail.length > MAX_PAST_LENGTH) return;
    this.#past.set(id, { summary: structuredClone(listed(watched.summary)), detail });
    this.#pastLength += detail.length;
    for (const [oldest, past] of this.#past) {
      if (this.#past.size <= MAX_PAST_QUERIES && this.#pastLength <= MAX_PAST_LENGTH) break;
      this.#past.delete(oldest);
      this.#pastLength -= past.detail.length;
    }
  }

  /** Those that run come first, and the latest first within both. */
  async list(user: string | undefined): Promise<QuerySummary[]> {
    const live = (): WatchedQuery[] =>
      this.live.filter(({ query }) => maySee(principalNamed(user), userNameOf(query.principal)));
    await Promise.all(live().map(({ query }) => query.activity.refresh(false)));
    const past = [...this.#past.values()]
      .map(({ summary }) => summary)
      .filter((past) => maySee(principalNamed(user), past.user));
    return [...past, ...live().map(({ summary }) => listed(summary))].reverse();
  }

  async find(id: string, user: string | undefined): Promise<QueryDetail> {
    const watched = this.#live.get(id);
    if (watched && maySee(principalNamed(user), userNameOf(watched.query.principal))) {
      await watched.query.activity.refresh(true);
      return watched.detail;
    }
    const past = this.#past.get(id);
    return past && maySee(principalNamed(user), past.summary.user) ? JSON.parse(past.detail) : notFound('query');
  }

  cancel(id: string, user: string | undefined): void {
    const { query } = this.#live.get(id) ?? {};
    if (!query || !maySee(principalNamed(user), userNameOf(query.principal))) notFound('running query');
    query.scope.abort(new SpringbokError('CANCELLED', 'The query was cancelled'));
  }
}
