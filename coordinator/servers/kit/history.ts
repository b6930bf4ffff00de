import { LRUCache } from 'lru-cache';
import { cancelled, SpringbokError } from '../../../base/index.ts';
import { maySee, type Principal, userNameOf } from '../../access/principal.ts';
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
  /** Entries are only peeked at, so the oldest goes first. */
  readonly #past = new LRUCache<string, PastQuery>({
    max: MAX_PAST_QUERIES,
    maxSize: MAX_PAST_LENGTH,
    sizeCalculation: ({ detail }) => detail.length,
  });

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
    this.#past.set(id, { summary: structuredClone(listed(watched.summary)), detail: JSON.stringify(watched.detail) });
  }

  /** Running queries come before past ones, and the latest first within both. */
  async list(viewer: Principal): Promise<QuerySummary[]> {
    const live = (): WatchedQuery[] => this.live.filter(({ query }) => maySee(viewer, userNameOf(query.principal)));
    await Promise.all(live().map(({ query }) => query.activity.refresh(false)));
    const past = [...this.#past.values()].map(({ summary }) => summary).filter((past) => maySee(viewer, past.user));
    const running = live().map(({ summary }) => listed(summary));
    return [...running.reverse(), ...past];
  }

  async find(id: string, viewer: Principal): Promise<QueryDetail> {
    const watched = this.#live.get(id);
    if (watched && maySee(viewer, userNameOf(watched.query.principal))) {
      await watched.query.activity.refresh(true);
      return watched.detail;
    }
    const past = this.#past.peek(id);
    return past && maySee(viewer, past.summary.user) ? JSON.parse(past.detail) : notFound('query');
  }

  cancel(id: string, viewer: Principal): void {
    const { query } = this.#live.get(id) ?? {};
    if (!query || !maySee(viewer, userNameOf(query.principal))) notFound('running query');
    query.scope.abort(cancelled());
  }
}
