// The page's bundle holds this file, so it imports nothing of Node's.

import { type Column, quoteName } from '../../base/sql-text.ts';
import type { TextRow } from '../results/csv.ts';
import type { Dialect } from '../settings.ts';
import { backticked, quoteString } from '../sql/lexer.ts';

/** The parts of a dotted name. */
export type Path = readonly string[];

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
  /** Of a file, in bytes. */
  readonly size?: number;
}

export function pathSql(path: Path, dialect: Dialect): string {
  return path.map(dialect === 'standard' ? quoteName : backticked).join('.');
}

/** Lists what a session can see. It runs the statements that a user would, and so has the user's access. */
export class Metadata {
  readonly dialect: Dialect;
  readonly #ask: (sql: string) => Promise<readonly TextRow[]>;

  constructor(ask: (sql: string) => Promise<readonly TextRow[]>, dialect: Dialect) {
    this.dialect = dialect;
    this.#ask = ask;
  }

  async sources(): Promise<Array<{ readonly name: string; readonly scheme: string }>> {
    const rows = await this.#ask('SHOW SOURCES');
    return rows.map(([name, url]) => ({ name: name ?? '', scheme: url?.split(':')[0] ?? '' }));
  }

  /** A source's databases, or else the catalog's. */
  databases(source?: string): Promise<string[]> {
    return this.#names(`SHOW DATABASES${source ? ` IN ${pathSql([source], this.dialect)}` : ''}`);
  }

  /** For a whole source, each name starts with its database and a dot. */
  tables(place: Path): Promise<string[]> {
    return this.#names(`SHOW TABLES IN ${pathSql(place, this.dialect)}`);
  }

  /** Takes a query or a table's name, as SQL. In both dialects, DESCRIBE starts with the name and the type. */
  async columns(relation: string): Promise<Column[]> {
    return (await this.#ask(`DESCRIBE ${relation}`)).map(([name, type]) => ({ name: name ?? '', type: type ?? '' }));
  }

  functions(): Promise<string[]> {
    return this.#names('SHOW FUNCTIONS');
  }

  settings(): Promise<string[]> {
    return this.#names('SET');
  }

  /** Takes the workbook's path as a SQL string. */
  sheets(workbook: string): Promise<string[]> {
    return this.#names(`SELECT name FROM excel_sheets(${workbook})`);
  }

  /** Empty text is the current folder. */
  async files(folder: string): Promise<FolderEntry[]> {
    const rows = await this.#ask(`SHOW FILES IN ${quoteString(folder || '.', this.dialect)}`);
    return rows.map(([name, kind, size]) => ({ name: name ?? '', isFolder: kind !== 'file', size: Number(size) }));
  }

  async #names(sql: string): Promise<string[]> {
    return (await this.#ask(sql)).map(([name]) => name ?? '');
  }
}
