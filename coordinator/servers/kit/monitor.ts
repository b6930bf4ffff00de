import type { ServerResponse } from 'node:http';
import { Histogram, Registry } from 'prom-client';
import { daemonFamilies, type Family, type Log, sendMetrics } from '../../../impalad/index.ts';
import { userNameOf } from '../../access/principal.ts';
import { withoutQueryStrings } from '../../access/secrets.ts';
import type { Engine } from '../../engine.ts';
import { excerptOf, type RunningQuery } from '../../execution/running-queries.ts';
import type { ResultItem } from '../../request.ts';
import type { QueryOutcome } from '../api.ts';
import { surveyDaemons } from './daemons.ts';
import { History } from './history.ts';
import { WatchedQuery } from './watched-query.ts';

const LOGGED_TEXT_LENGTH = 1000;
const DURATION_BUCKETS = [0.01, 0.05, 0.1, 0.5, 1, 5, 10, 30, 60, 300, 1800];

const forTheLog = (text: string): string => withoutQueryStrings(excerptOf(text, LOGGED_TEXT_LENGTH));

/** Keeps a server's history, log and metrics of statements, whichever way they came in. */
export class Monitor {
  readonly history = new History();
  readonly #log: Log;
  readonly #ended: Record<QueryOutcome, number> = { finished: 0, failed: 0, cancelled: 0, stopped: 0 };
  readonly #totals = { rows: 0, retries: 0, queuedMs: 0 };
  readonly #registry = new Registry();
  readonly #durations = new Histogram({
    name: 'springbok_query_duration_seconds',
    help: 'How long statements took, with their time in the queue',
    buckets: DURATION_BUCKETS,
    registers: [this.#registry],
  });

  constructor(log: Log) {
    this.#log = log;
  }

  async *watch(query: RunningQuery, items: AsyncIterable<ResultItem>): AsyncGenerator<ResultItem> {
    const watched = new WatchedQuery(query);
    const about = { query: query.id, user: userNameOf(query.principal), sql: forTheLog(query.sql) };
    this.history.begin(watched);
    this.#log('Query started', { event: 'query_started', level: 'debug', ...about });
    try {
      yield* watched.follow(items);
    } finally {
      this.history.end(watched);
      const { state, elapsedMs, rows, progress, error } = watched.summary;
      const { retries = 0, queuedMs = 0 } = watched.profile ?? {};
      this.#ended[state as QueryOutcome]++;
      this.#durations.observe(elapsedMs / 1000);
      this.#totals.rows += rows;
      this.#totals.retries += retries;
      this.#totals.queuedMs += queuedMs;
      this.#log(`Query ${state}`, {
        event: 'query_ended',
        level: error?.code === 'INTERNAL' ? 'error' : state === 'failed' ? 'warn' : 'info',
        ...about,
        outcome: state,
        elapsedMs,
        rows,
        rowsScanned: progress.rowsScanned,
        bytesRead: progress.bytesRead,
        retries,
        ...(error && { code: error.code, error: forTheLog(error.message) }),
      });
    }
  }

  async sendMetrics(engine: Engine, response: ServerResponse): Promise<void> {
    const { cluster } = engine;
    const answers = (await surveyDaemons(engine)).flatMap(({ name, status }) =>
      status ? [[name, status] as const] : [],
    );
    const queued = this.history.live.filter(({ query }) => query.isQueued()).length;
    const outcomes = Object.entries(this.#ended).map(([outcome, count]) => [{ outcome }, count] as const);
    const { rows, retries, queuedMs } = this.#totals;
    const families: Family[] = [
      { name: 'queries_total', help: 'Statements that have ended', samples: outcomes },
      { name: 'running_queries', help: 'Statements that run now', samples: this.history.live.length - queued },
      { name: 'queued_queries', help: 'Statements that wait for admission', samples: queued },
      { name: 'queued_seconds_total', help: 'Time that finished queries spent in the queue', samples: queuedMs / 1000 },
      { name: 'result_rows_total', help: 'Rows sent to clients', samples: rows },
      { name: 'retries_total', help: 'Reruns of tasks and of whole queries, in those that finished', samples: retries },
      { name: 'daemons', help: 'Daemons that take queries', samples: cluster.members.length },
      { name: 'lost_daemons_total', help: 'Daemons that were given up', samples: cluster.losses },
    ];
    await sendMetrics(response, [...families, ...daemonFamilies(new Map(answers))], this.#registry);
  }
}
