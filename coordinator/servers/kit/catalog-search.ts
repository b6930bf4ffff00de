import { type Column, mapBounded, messageOf, quoteText } from '../../../base/index.ts';
import { Metadata, type Path, pathSql } from '../../client/metadata.ts';
import type { Session } from '../../client/session.ts';
import type { TextRow } from '../../results/csv.ts';
import { NamePattern } from './name-pattern.ts';

/** A pattern that is left out matches every name. */
export interface Patterns {
  readonly schema?: string | undefined;
  /** Of a table, or of a function. */
  readonly name?: string | undefined;
  readonly column?: string | undefined;
}

interface Found {
  readonly schema: string;
  readonly table: string;
  readonly comment?: string | null | undefined;
}

export interface FoundTable extends Found {
  readonly kind: 'TABLE' | 'VIEW';
}

export interface FoundColumn extends Found, Column {
  /** From 1. */
  readonly position: number;
}

const PARALLEL_LISTINGS = 4;

/** Drivers send no catalog with most calls, so a source's name is part of its schemas' names. */
const schemaOf = (path: Path): string => path.slice(0, 2).join('.');
const foundAt = (path: Path): Found => ({ schema: schemaOf(path), table: path[2] ?? '' });

const like = (column: string, pattern: NamePattern): string => `${column} ILIKE ${quoteText(pattern.like)} ESCAPE '\\'`;

function sortedBy<Item>(items: readonly Item[], keysOf: (item: Item) => readonly string[]): Item[] {
  const keyed = items.map((item) => ({ item, key: keysOf(item).join('\0') }));
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}

/** Finds names by pattern in the catalog and in all sources, in the order that JDBC and ODBC prescribe. */
export class CatalogSearch {
  readonly #ask: (sql: string) => Promise<TextRow[]>;
  readonly #metadata: Metadata;
  readonly #signal: AbortSignal;
  readonly #note: (text: string) => void;
  readonly #schema: NamePattern;
  readonly #name: NamePattern;
  readonly #column: NamePattern;

  /** `note` is told of each place that is left out because it cannot be listed. */
  constructor(session: Session, { schema, name, column }: Patterns, signal: AbortSignal, note: (text: string) => void) {
    this.#ask = (sql) => session.textRows(sql, { signal, isBackground: true, overrides: { dialect: 'standard' } });
    this.#metadata = new Metadata(this.#ask, 'standard');
    this.#signal = signal;
    this.#note = note;
    this.#schema = new NamePattern(schema);
    this.#name = new NamePattern(name);
    this.#column = new NamePattern(column);
  }

  async schemas(): Promise<string[]> {
    const own = await this.#ask(
      `SELECT schema_name FROM information_schema.schemata WHERE ${like('schema_name', this.#schema)}`,
    );
    return [...own.map(([name]) => name ?? ''), ...(await this.#sourceDatabases()).map(schemaOf)].sort();
  }

  async tables(): Promise<FoundTable[]> {
    const own = await this.#ask(`SELECT table_schema, table_name, comment, if(table_type LIKE '%VIEW', 'VIEW', 'TABLE')
      FROM information_schema.tables WHERE ${this.#isWantedTable}`);
    const tables = [
      ...own.map(([schema, table, comment, kind]) => ({ schema, table, comment, kind }) as FoundTable),
      ...(await this.#sourceTables()).map((path): FoundTable => ({ ...foundAt(path), kind: 'TABLE' })),
    ];
    return sortedBy(tables, ({ kind, schema, table }) => [kind, schema, table]);
  }

  async columns(): Promise<FoundColumn[]> {
    const rows = await this.#ask(`SELECT table_schema, table_name, ordinal_position, column_name, data_type, comment
      FROM information_schema.columns WHERE ${this.#isWantedTable} AND ${like('column_name', this.#column)} ORDER BY 3`);
    const own = rows.map(
      ([schema, table, at, name, type, comment]) =>
        ({ schema, table, position: Number(at), name, type, comment }) as FoundColumn,
    );
    const isOneOfMany = this.#schema.asksForMany || this.#name.asksForMany;
    const ofSources = await this.#listEach(await this.#sourceTables(), isOneOfMany, async (path) =>
      (await this.#metadata.columns(pathSql(path, 'standard')))
        .map((column, index) => ({ ...foundAt(path), ...column, position: index + 1 }))
        .filter(({ name }) => this.#column.matches(name)),
    );
    return sortedBy([...own, ...ofSources], ({ schema, table }) => [schema, table]);
  }

  async functions(): Promise<string[]> {
    return (await this.#metadata.functions()).filter((name) => this.#name.matches(name));
  }

  get #isWantedTable(): string {
    return `${like('table_schema', this.#schema)} AND ${like('table_name', this.#name)}`;
  }

  async #sourceDatabases(): Promise<Path[]> {
    const sources = (await this.#metadata.sources()).filter(({ name }) => this.#schema.mayMatchAfter(`${name}.`));
    const roots = sources.map(({ name }) => [name]);
    const paths = await this.#pathsBelow(roots, ([source]) => this.#metadata.databases(source));
    return paths.filter((path) => this.#schema.matches(schemaOf(path)));
  }

  async #sourceTables(): Promise<Path[]> {
    const paths = await this.#pathsBelow(await this.#sourceDatabases(), (path) => this.#metadata.tables(path));
    return paths.filter((path) => this.#name.matches(path[2] ?? ''));
  }

  #pathsBelow(places: readonly Path[], namesIn: (place: Path) => Promise<string[]>): Promise<Path[]> {
    const list = async (place: Path): Promise<Path[]> => (await namesIn(place)).map((name) => [...place, name]);
    return this.#listEach(places, this.#schema.asksForMany, list);
  }

  /** One source that is down, or one table that cannot be read, must not empty a browser's whole tree. */
  async #listEach<Item>(
    paths: readonly Path[],
    isOneOfMany: boolean,
    list: (path: Path) => Promise<Item[]>,
  ): Promise<Item[]> {
    const lists = await mapBounded(paths, PARALLEL_LISTINGS, (path) =>
      list(path).catch((error: unknown) => {
        if (!isOneOfMany || this.#signal.aborted) throw error;
        this.#note(`${path.join('.')} is not listed: ${messageOf(error)}`);
        return [];
      }),
    );
    return lists.flat();
  }
}
