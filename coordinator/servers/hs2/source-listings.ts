import { mapBounded, messageOf, quoteName } from '../../../base/index.ts';
import type { Row } from '../../../kernel/index.ts';
import { NamePattern } from '../kit/name-pattern.ts';

export interface Patterns {
  readonly schema?: string | undefined;
  /** Of a table, or of a function. */
  readonly name?: string | undefined;
  readonly column?: string | undefined;
}

export interface Inquiry {
  readonly signal: AbortSignal;
  /** Runs a statement of the standard dialect. */
  ask(sql: string): Promise<Row[]>;
  /** Adds a line to the operation's log. */
  note(text: string): void;
}

type Path = readonly string[];

const AT_ONCE = 4;

const asSql = (path: Path): string => path.map(quoteName).join('.');
/** Hive's driver sends no catalog with most calls, so a source's name is part of its schemas' names. */
const schemaOf = (path: Path): string => path.slice(0, 2).join('.');

/** Lists the sources' databases, tables and columns by the statements that a user would run, and so with their access. */
export class SourceListings {
  readonly #inquiry: Inquiry;
  readonly #schema: NamePattern;
  readonly #name: NamePattern;
  readonly #column: NamePattern;

  constructor(inquiry: Inquiry, { schema, name, column }: Patterns) {
    this.#inquiry = inquiry;
    this.#schema = new NamePattern(schema);
    this.#name = new NamePattern(name);
    this.#column = new NamePattern(column);
  }

  async schemas(): Promise<Row[]> {
    return (await this.#databases()).map((path) => ({ TABLE_SCHEM: schemaOf(path) }));
  }

  async tables(): Promise<Row[]> {
    const paths = await this.#tables();
    return paths.map((path) => ({ TABLE_SCHEM: schemaOf(path), TABLE_NAME: path[2] ?? '', TABLE_TYPE: 'TABLE' }));
  }

  async columns(): Promise<Row[]> {
    const isOneOfMany = this.#schema.asksForMany || this.#name.asksForMany;
    const described = await this.#askEach('DESCRIBE', await this.#tables(), isOneOfMany);
    return described.flatMap(({ path, rows }) =>
      rows
        .map(({ column_name = '', column_type = '' }, index) => ({
          ...{ TABLE_SCHEM: schemaOf(path), TABLE_NAME: path[2] ?? '', ORDINAL_POSITION: index + 1 },
          ...{ COLUMN_NAME: column_name, kernel_type: column_type },
        }))
        .filter(({ COLUMN_NAME }) => this.#column.matches(String(COLUMN_NAME))),
    );
  }

  async #databases(): Promise<Path[]> {
    const sources = (await this.#inquiry.ask('SHOW SOURCES')).map(({ name }) => [String(name)]);
    const near = sources.filter(([name]) => this.#schema.mayMatchAfter(`${name}.`));
    return (await this.#pathsIn('SHOW DATABASES IN', near)).filter((path) => this.#schema.matches(schemaOf(path)));
  }

  async #tables(): Promise<Path[]> {
    const paths = await this.#pathsIn('SHOW TABLES IN', await this.#databases());
    return paths.filter((path) => this.#name.matches(path[2] ?? ''));
  }

  async #pathsIn(command: string, places: readonly Path[]): Promise<Path[]> {
    const listed = await this.#askEach(command, places, this.#schema.asksForMany);
    return listed.flatMap(({ path, rows }) => rows.map(({ name }) => [...path, String(name)]));
  }

  /** One source that is down, or one table that cannot be read, must not empty a browser's whole tree. */
  #askEach(command: string, paths: readonly Path[], isOneOfMany: boolean): Promise<Array<{ path: Path; rows: Row[] }>> {
    const { ask, note, signal } = this.#inquiry;
    return mapBounded(paths, AT_ONCE, async (path) => {
      const rows = await ask(`${command} ${asSql(path)}`).catch((error: unknown) => {
        if (!isOneOfMany || signal.aborted) throw error;
        note(`${path.join('.')} is not listed: ${messageOf(error)}`);
        return [];
      });
      return { path, rows };
    });
  }
}
