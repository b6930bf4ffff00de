import { createHash } from 'node:crypto';
import * as v from 'valibot';
import {
  denied,
  fallBackTo,
  mapBounded,
  parseExactJson,
  SpringbokError,
  throwIfCancelled,
  unique,
} from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { checkMayWrite, mayWrite } from '../../storage/access/access.ts';
import { OutcomeUnknown } from '../../storage/commit/conflict.ts';
import { checkedMetadata } from '../../tables/iceberg/metadata.ts';
import { type IcebergTable, type TableStore, tableInCatalog, type Update } from '../../tables/iceberg/table.ts';
import { parsedOnce } from '../../tables/lake/named-files.ts';
import { type Call, NoAnswer, type Reply, RestClient } from './client.ts';
import { parseCatalogUrl } from './url.ts';

export interface Identifier {
  readonly namespace: readonly string[];
  readonly name: string;
}

const Page = v.object({
  'next-page-token': v.nullish(v.string()),
  namespaces: v.nullish(v.array(v.array(v.string())), []),
  identifiers: v.nullish(v.array(v.object({ name: v.string() })), []),
});

const MAX_PAGES = 10_000;
const MAX_LEVELS = 20;

/** What a commit rests on. The catalog refuses it if any of this has changed. */
export function requirementsOf({ metadata }: IcebergTable, updates: readonly Update[]): unknown[] {
  const has = (action: Update['action']): boolean => updates.some((update) => update.action === action);
  const others = has('remove-snapshots') ? Object.entries(metadata.refs).filter(([ref]) => ref !== 'main') : [];
  return [
    metadata['table-uuid'] && { type: 'assert-table-uuid', uuid: metadata['table-uuid'] },
    { type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': metadata['current-snapshot-id'] ?? null },
    ...others.map(([ref, { 'snapshot-id': id }]) => ({ type: 'assert-ref-snapshot-id', ref, 'snapshot-id': id })),
    { type: 'assert-current-schema-id', 'current-schema-id': metadata['current-schema-id'] },
    { type: 'assert-default-spec-id', 'default-spec-id': metadata['default-spec-id'] },
    has('add-schema') && {
      type: 'assert-last-assigned-field-id',
      'last-assigned-field-id': metadata['last-column-id'],
    },
    has('add-spec') && {
      type: 'assert-last-assigned-partition-id',
      'last-assigned-partition-id': metadata['last-partition-id'],
    },
  ].filter(Boolean);
}

/** The namespaces and tables of one REST catalog. */
export class RestCatalog {
  readonly displayUrl: string;
  readonly client: RestClient;
  readonly #source: string;

  constructor(source: string, text: string) {
    const url = parseCatalogUrl(source, text);
    this.#source = source;
    this.displayUrl = `iceberg+${url.base}`;
    this.client = new RestClient(source, url);
  }

  nameOf({ namespace, name }: Identifier): string {
    return [this.#source, ...namespace, name].join('.');
  }

  identifierOf(path: readonly string[]): Identifier {
    // A URL would take these for steps in its path.
    if (path.length > 1 && !path.some((part) => /^\.{0,2}$/.test(part)))
      return { namespace: path.slice(0, -1), name: path.at(-1) as string };
    const typed = [this.#source, ...path].join('.');
    throw new SpringbokError('NOT_FOUND', `${typed} does not name a table. Write ${this.#source}.<namespace>.<table>`);
  }

  async pathOf(namespace: readonly string[], name: string | undefined, signal: AbortSignal): Promise<string> {
    const tables = `namespaces/${encodeURIComponent(namespace.join(await this.client.separator(signal)))}/tables`;
    return name === undefined ? tables : `${tables}/${encodeURIComponent(name)}`;
  }

  /** Names are tried as they were typed, with a quoted namespace cut at its dots, and in lower case. */
  async find(path: readonly string[], context: PlanContext): Promise<{ identifier: Identifier; table: IcebergTable }> {
    const typed = this.identifierOf(path);
    const cut = [...typed.namespace.flatMap((part) => part.split('.')), typed.name];
    for (const spelling of unique(
      [path, cut, cut.map((part) => part.toLowerCase())].map((own) => JSON.stringify(own)),
    )) {
      const identifier = this.identifierOf(JSON.parse(spelling));
      const table = await this.#load(identifier, context);
      if (table) return { identifier, table };
    }
    throw this.#missing(typed);
  }

  storeOf(identifier: Identifier): TableStore {
    return {
      load: async (context) => (await this.#load(identifier, context)) ?? Promise.reject(this.#missing(identifier)),
      checkWritable: ({ location }, context) =>
        this.checkWritable(context).then(() => checkMayWrite(location, context.access)),
      commit: (base, updates, context) => this.commit(identifier, requirementsOf(base, updates), updates, context),
    };
  }

  async checkWritable({ access }: PlanContext): Promise<void> {
    if (await mayWrite(this.displayUrl, access)) return;
    denied(
      `This server does not let its clients write to the source '${this.#source}'. Its operator can allow that with springbok coordinator --allow_write URL`,
    );
  }

  /** False if a requirement does not hold. */
  async commit(
    identifier: Identifier,
    requirements: readonly unknown[],
    updates: readonly unknown[],
    { signal }: PlanContext,
  ): Promise<boolean> {
    const path = await this.pathOf(identifier.namespace, identifier.name, signal);
    const reply = await this.change(
      { method: 'POST', path, body: { identifier, requirements, updates } },
      this.nameOf(identifier),
      signal,
    );
    if (reply.status === 404) throw this.#missing(identifier);
    if (reply.status >= 300 && reply.status !== 409) throw this.client.failureOf(reply);
    return reply.status !== 409;
  }

  /** A change that has been sent is not cancelled, as nobody would know whether it counts. */
  async change(call: Call, subject: string, signal: AbortSignal): Promise<Reply> {
    throwIfCancelled(signal);
    const reply = await this.client.call(call, new AbortController().signal).catch((error: unknown) => {
      throw error instanceof NoAnswer ? new OutcomeUnknown(subject, error) : error;
    });
    if (reply.status >= 500) throw new OutcomeUnknown(subject, this.client.failureOf(reply));
    return reply;
  }

  /** The table in the answer to a call that loads or creates one. */
  async tableIn(reply: Reply, identifier: Identifier): Promise<IcebergTable> {
    if (reply.status !== 200) throw this.client.failureOf(reply);
    const name = this.nameOf(identifier);
    const identity = createHash('sha1').update(reply.text).digest('hex');
    const { metadata, origin } = await parsedOnce({ location: this.displayUrl, identity }, async () => {
      let result: { metadata?: unknown; 'metadata-location'?: unknown };
      try {
        result = parseExactJson(reply.text) ?? {};
      } catch {
        throw new SpringbokError('BAD_DATA', `Source '${this.#source}' gave no JSON for the table ${name}`);
      }
      const origin = String(result['metadata-location'] ?? name);
      return { value: { origin, metadata: checkedMetadata(result.metadata, origin) }, bytes: 4 * reply.text.length };
    });
    return tableInCatalog({ name }, metadata, origin);
  }

  /** Each table in a namespace or below it. */
  async list(namespace: readonly string[], signal: AbortSignal): Promise<Identifier[]> {
    const parent = namespace.length > 0 ? namespace.join(await this.client.separator(signal)) : undefined;
    const [children, own] = await Promise.all([
      // Some catalogs have only one level of namespaces, and refuse the question.
      this.#pages({ path: 'namespaces', query: { parent } }, signal).catch(
        parent ? fallBackTo([], 'NOT_FOUND', 'INVALID_QUERY') : undefined,
      ),
      parent
        ? this.#pages({ path: await this.pathOf(namespace, undefined, signal) }, signal).catch(
            fallBackTo([], 'NOT_FOUND'),
          )
        : [],
    ]);
    const isChild = (child: readonly string[]): boolean =>
      child.length > namespace.length &&
      child.length <= MAX_LEVELS &&
      namespace.every((part, at) => part === child[at]);
    const below = await mapBounded(children.flatMap((page) => page.namespaces).filter(isChild), 4, (child) =>
      this.list(child, signal),
    );
    return [...own.flatMap((page) => page.identifiers.map(({ name }) => ({ namespace, name }))), ...below.flat()];
  }

  async #pages(call: Call, signal: AbortSignal): Promise<Array<v.InferOutput<typeof Page>>> {
    const pages: Array<v.InferOutput<typeof Page>> = [];
    for (let pageToken: string | undefined; pages.length < MAX_PAGES; ) {
      const page = await this.client.read({ ...call, query: { ...call.query, pageToken } }, Page, signal);
      pages.push(page);
      pageToken = page['next-page-token'] || undefined;
      if (!pageToken) return pages;
    }
    throw new SpringbokError('LIMIT_EXCEEDED', `Source '${this.#source}' lists more than ${MAX_PAGES} pages`);
  }

  async #load(identifier: Identifier, { signal }: PlanContext): Promise<IcebergTable | undefined> {
    const reply = await this.client.call(
      { path: await this.pathOf(identifier.namespace, identifier.name, signal) },
      signal,
    );
    // A catalog that has lost a table's metadata file gives this status too, and names the file.
    const isMissing = reply.status === 404 && !reply.text.includes('.metadata.json');
    return isMissing ? undefined : this.tableIn(reply, identifier);
  }

  #missing(identifier: Identifier): SpringbokError {
    return new SpringbokError('NOT_FOUND', `Table ${this.nameOf(identifier)} does not exist`);
  }
}
