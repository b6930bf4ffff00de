import { Semaphore } from '../../../../base/semaphore.ts';
import { quoteString } from '../../../sql/lexer.ts';
import type { SessionView } from '../../api.ts';
import { eventsOf, request } from './client.ts';

type Entry = Readonly<Record<string, string | null>>;

export interface Listed {
  readonly name: string;
  readonly detail: string;
}

export interface ListedFile {
  readonly name: string;
  readonly path: string;
  readonly isFolder: boolean;
  readonly size: number;
}

const MAX_ENTRIES = 5000;
const TIMEOUT_SECONDS = 60;
const FRESH_MS = 30_000;

/** A browser has six connections to a server, and slow listings must leave some for the user's query. */
const connections = new Semaphore(3);

const listed = (name: string | null | undefined, detail?: string | null): Listed => ({
  name: name ?? '',
  detail: detail ?? '',
});

/** What a session can see. Answers are kept for a short time, as completion asks at every key. */
export class Catalog {
  readonly session: SessionView;
  readonly #answers = new Map<string, { readonly at: number; readonly entries: Promise<Entry[]> }>();

  constructor(session: SessionView) {
    this.session = session;
  }

  quote(text: string): string {
    return quoteString(text, this.session.dialect);
  }

  async sources(): Promise<Listed[]> {
    return (await this.#ask('SHOW SOURCES')).map(({ name, url }) => listed(name, url?.split(':')[0]));
  }

  /** Here and below, a place is SQL text. */
  async databases(source?: string): Promise<Listed[]> {
    return (await this.#ask(`SHOW DATABASES${source ? ` IN ${source}` : ''}`)).map(({ name }) => listed(name));
  }

  async tables(database: string): Promise<Listed[]> {
    return (await this.#ask(`SHOW TABLES IN ${database}`)).map(({ name }) => listed(name));
  }

  /** The dialects name the columns of DESCRIBE differently, but both start with the name and the type. */
  async columns(table: string): Promise<Listed[]> {
    return (await this.#ask(`DESCRIBE ${table}`)).map(Object.values).map(([name, type]) => listed(name, type));
  }

  async functions(): Promise<string[]> {
    return [...new Set((await this.#ask('SHOW FUNCTIONS')).map(({ name }) => name ?? ''))];
  }

  /** The folder is empty text for the current one. */
  async files(folder: string): Promise<ListedFile[]> {
    const prefix = folder.replace(/(?<=[^/])$/, '/');
    const entries = await this.#ask(`SHOW FILES IN ${this.quote(folder || '.')}`);
    // A file lists as itself.
    const isFile = entries.length === 1 && entries[0]?.kind === 'file' && folder.endsWith(`/${entries[0].name}`);
    return entries
      .map(({ name, kind, size }) => ({
        name: name ?? '',
        path: isFile ? folder : prefix + name,
        isFolder: kind !== 'file',
        size: Number(size),
      }))
      .filter(({ name }) => !name.startsWith('.'));
  }

  #ask(sql: string): Promise<Entry[]> {
    const known = this.#answers.get(sql);
    if (known && Date.now() - known.at < FRESH_MS) return known.entries;
    const entries = connections.run(() => this.#run(sql));
    this.#answers.set(sql, { at: Date.now(), entries });
    return entries;
  }

  async #run(sql: string): Promise<Entry[]> {
    const body = JSON.stringify({ sql, state: this.session.state, maxRows: MAX_ENTRIES, background: true });
    const response = await request(`query?format=events&query_timeout_s=${TIMEOUT_SECONDS}`, { method: 'POST', body });
    const entries: Entry[] = [];
    let names: string[] = [];
    for await (const event of eventsOf(response)) {
      if (event.kind === 'columns') names = event.columns.map(({ name }) => name);
      if (event.kind !== 'rows') continue;
      for (const row of event.rows) entries.push(Object.fromEntries(names.map((name, i) => [name, row[i] ?? null])));
    }
    return entries;
  }
}
