import { type SpringbokError, toSpringbokError } from '../../../base/index.ts';
import { wallClock } from '../../../impalad/index.ts';
import { userNameOf } from '../../access/principal.ts';
import { tenths } from '../../execution/profile/figures.ts';
import { excerptOf, isCancelled, type RunningQuery } from '../../execution/running-queries.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { ResultItem } from '../../request.ts';
import type { ApiError, QueryDetail, QueryOutcome, QuerySummary } from '../api.ts';

const KEPT_SQL_LENGTH = 20_000;
const KEPT_MESSAGE_LENGTH = 4000;
const MAX_NOTES = 50;

/** An error quotes parts of its statement, in which a secret may lack the words that mark it. */
function withoutQuotedSecrets({ message, problem }: SpringbokError, keptSql: string): string {
  // The kernel's parser gives the token at fault only in its text.
  return keptSql.includes('***') ? (problem.split(' at or near ')[0] ?? '') : message;
}

/** Follows one statement by what it sends to its client. */
export class WatchedQuery {
  readonly query: RunningQuery;
  profile: QueryProfile | undefined;
  readonly #sql: string;
  readonly #notes: string[] = [];
  #rows = 0;
  #ending: { readonly at: number; readonly outcome: QueryOutcome; readonly error?: ApiError } | undefined;

  constructor(query: RunningQuery) {
    this.query = query;
    this.#sql = excerptOf(query.sql, KEPT_SQL_LENGTH);
  }

  async *follow(items: AsyncIterable<ResultItem>): AsyncGenerator<ResultItem> {
    try {
      for await (const item of items) {
        if ('batch' in item) this.#rows += item.batch.numRows;
        else if (item.message.kind === 'profile') this.profile = item.message.profile;
        else if (item.message.kind === 'info' && this.#notes.push(item.message.text) > MAX_NOTES) this.#notes.shift();
        yield item;
      }
      this.#ending = { at: wallClock(), outcome: 'finished' };
    } catch (thrown) {
      const failure = toSpringbokError(thrown);
      const { code } = failure;
      const error = { code, message: excerptOf(withoutQuotedSecrets(failure, this.#sql), KEPT_MESSAGE_LENGTH) };
      this.#ending = { at: wallClock(), outcome: code === 'CANCELLED' ? 'cancelled' : 'failed', error };
      throw thrown;
    } finally {
      this.#ending ??= { at: wallClock(), outcome: isCancelled(this.query) ? 'cancelled' : 'stopped' };
    }
  }

  get summary(): QuerySummary {
    const { id, principal, started, activity, isQueued } = this.query;
    const user = userNameOf(principal) ?? null;
    const { at = wallClock(), outcome, error } = this.#ending ?? {};
    // A cancelled query ends only when its client next reads.
    const state = outcome ?? (isCancelled(this.query) ? 'cancelled' : isQueued() ? 'queued' : 'running');
    const times = { started: started.toISOString(), elapsedMs: tenths(at - activity.startedAt) };
    return { id, user, sql: this.#sql, state, ...times, rows: this.#rows, progress: activity.progress, error };
  }

  get detail(): QueryDetail {
    const { profile } = this;
    const costs = profile && {
      engine: profile.engine,
      queuedMs: profile.queuedMs,
      retries: profile.retries,
      bytesShuffled: profile.bytesShuffled,
      rowsHot: profile.rowsHot,
      bytesRead: profile.bytesRead,
    };
    const { graph, timeline } = profile ?? this.query.activity.trace();
    const isSqlCut = this.query.sql.length > KEPT_SQL_LENGTH;
    return { ...this.summary, isSqlCut, graph, timeline, notes: this.#notes, costs };
  }
}
