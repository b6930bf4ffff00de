import { TtlCache } from '../../../../base/caches.ts';
import { Semaphore } from '../../../../base/semaphore.ts';
import { Metadata } from '../../../client/metadata.ts';
import type { SessionView, TextRow } from '../../api.ts';
import { eventsOf, request } from './client.ts';

const MAX_ROWS = 5000;
const TIMEOUT_SECONDS = 60;
const TTL_MS = 30_000;
const MAX_KEPT_ANSWERS = 1000;

/** A browser has six connections to a server, and slow listings must leave some for the user's query. */
const connections = new Semaphore(3);

/** What a session can see. Answers are kept for a short time, as completion asks at every key. */
export class Catalog {
  readonly session: SessionView;
  readonly metadata: Metadata;
  readonly #answers = new TtlCache<Promise<TextRow[]>>(TTL_MS, MAX_KEPT_ANSWERS);

  constructor(session: SessionView) {
    this.session = session;
    this.metadata = new Metadata((sql) => this.ask(sql), session.dialect);
  }

  ask(sql: string): Promise<TextRow[]> {
    const answer = this.#answers.get(sql) ?? connections.run(() => this.#run(sql));
    this.#answers.set(sql, answer, { noUpdateTTL: true });
    return answer;
  }

  async #run(sql: string): Promise<TextRow[]> {
    const body = JSON.stringify({ sql, state: this.session.state, maxRows: MAX_ROWS, background: true });
    const response = await request(`query?format=events&query_timeout_s=${TIMEOUT_SECONDS}`, { method: 'POST', body });
    const rows: TextRow[] = [];
    for await (const event of eventsOf(response)) if (event.kind === 'rows') rows.push(...event.rows);
    return rows;
  }
}
