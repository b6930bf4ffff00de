import { SpringbokError } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { pointAt } from '../edited-sql.ts';
import { isWord, type Token, textOf, tokenize, unquote } from '../lexer.ts';
import { readTypeAt } from '../type-names.ts';

const isClosed = ({ text }: Token): boolean => text.length > 1 && text.endsWith(text.charAt(0));

/** Reads a statement from left to right. A phrase is keywords or symbols with spaces between them. */
export class TokenReader {
  readonly dialect: Dialect;
  readonly #sql: string;
  readonly #tokens: readonly Token[];
  #position = 0;
  #blanked = '';

  constructor(sql: string, dialect: Dialect) {
    this.dialect = dialect;
    this.#sql = sql;
    this.#tokens = tokenize(sql, dialect);
  }

  get next(): Token | undefined {
    return this.#tokens[this.#position];
  }

  sees(...phrases: readonly string[]): boolean {
    return phrases.some((phrase) => this.#lengthOf(phrase) > 0);
  }

  /** Takes the first of the phrases that comes next. */
  accept<Phrase extends string>(...phrases: readonly Phrase[]): Phrase | undefined {
    const found = phrases.find((phrase) => this.sees(phrase));
    if (found) this.#position += this.#lengthOf(found);
    return found;
  }

  expect<Phrase extends string>(...phrases: readonly Phrase[]): Phrase {
    return this.accept(...phrases) ?? this.expected(phrases.join(' or '));
  }

  name(what = 'a name'): string {
    return this.#take(what, 'word', 'name');
  }

  path(what = "a table's name"): string[] {
    const path = [this.name(what)];
    while (this.accept('.')) path.push(this.name(what));
    return path;
  }

  /** Hive's statements put text in either kind of quotes, and no name can stand where they do. */
  text(what = 'text in quotes'): string {
    return this.#take(what, this.next?.text.startsWith('"') ? this.next.kind : 'string');
  }

  /** Text, a number, a truth value or NULL, as text that casts to a type. */
  constant(): string | null {
    if (this.accept('NULL')) return null;
    const truth = this.accept('TRUE', 'FALSE');
    if (truth) return truth.toLowerCase();
    if (this.accept('-')) return `-${this.#take('a number', 'number')}`;
    if (this.next?.kind === 'number') return this.#take('a number', 'number');
    this.accept('DATE', 'TIMESTAMP');
    return this.text('a constant');
  }

  type(): string {
    if (this.next?.kind !== 'word') this.expected('a type');
    const { type, end } = readTypeAt(this.#tokens, this.#position, this.dialect);
    this.#position = end;
    return type;
  }

  /** In round brackets, with commas between. */
  list<T>(readItem: () => T): T[] {
    this.expect('(');
    const items = [readItem()];
    while (this.expect(',', ')') === ',') items.push(readItem());
    return items;
  }

  /** All the rest. Blanks take the place of what came before, so that an error's line and column are the statement's. */
  query(): { readonly text: string; readonly inPlace: string } {
    const { start } = this.next ?? this.expected('a query');
    const text = textOf(this.#sql, this.#tokens.slice(this.#position));
    this.#position = this.#tokens.length;
    this.#blanked = this.#sql.slice(0, start);
    return { text, inPlace: this.#blanked.replace(/[^\n]/g, ' ') + text };
  }

  /** Puts back what `query` blanked out into the line that an error quotes. */
  withWholeLine(error: unknown): unknown {
    if (!(error instanceof SpringbokError)) return error;
    const lines = this.#blanked.split('\n');
    const lead = (lines.at(-1) ?? '').replaceAll('\t', ' ');
    const blanks = new RegExp(`(?<=^LINE ${lines.length}: (?:\\.\\.\\.)?) +`, 'm');
    const message = error.message.replace(blanks, (found) => lead.padStart(found.length).slice(-found.length));
    return message === error.message ? error : new SpringbokError(error.code, message, { cause: error });
  }

  end(): void {
    if (this.next) this.expected('the end of the statement');
  }

  expected(what: string): never {
    throw new SpringbokError('INVALID_QUERY', `Syntax error: expected ${what}\n\n${this.#place()}`);
  }

  unsupported(message: string): never {
    throw new SpringbokError('UNSUPPORTED', `${message}\n\n${this.#place()}`);
  }

  #place(): string {
    return pointAt(this.#sql, this.next?.start ?? this.#sql.length);
  }

  #take(what: string, ...kinds: Token['kind'][]): string {
    const token = this.next;
    if (!token || !kinds.includes(token.kind)) this.expected(what);
    if ((token.kind === 'string' || token.kind === 'name') && !isClosed(token))
      this.expected(`${what}, in plain quotes that close`);
    this.#position++;
    return unquote(token);
  }

  #lengthOf(phrase: string): number {
    const words = phrase.split(' ');
    const matches = words.every((word, offset) => {
      const token = this.#tokens[this.#position + offset];
      return isWord(token, word) || (token?.kind === 'symbol' && token.text === word);
    });
    return matches ? words.length : 0;
  }
}
