import { type ErrorCode, invalid } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { applyEdits, type Edit } from '../edited-sql.ts';
import { isWord, type Token, unquote } from '../lexer.ts';
import { PlacedError } from '../placed-error.ts';
import type { WithQuery } from './statement.ts';

const isClosed = ({ text }: Token): boolean => text.length > 1 && text.endsWith(text.charAt(0));

/** Reads a statement from left to right. A phrase is keywords or symbols with spaces between them. */
export class TokenReader {
  readonly sql: string;
  readonly tokens: readonly Token[];
  readonly dialect: Dialect;
  /** If it is set, a syntax error gives this form of the statement in the place of a quotation. */
  form: string | undefined;
  position: number;

  constructor(sql: string, tokens: readonly Token[], dialect: Dialect, position = 0) {
    this.position = position;
    this.sql = sql;
    this.tokens = tokens;
    this.dialect = dialect;
  }

  get next(): Token | undefined {
    return this.tokens[this.position];
  }

  get rest(): readonly Token[] {
    return this.tokens.slice(this.position);
  }

  /** Takes so many tokens, or all the rest. */
  take(count = this.tokens.length): readonly Token[] {
    const taken = this.tokens.slice(this.position, this.position + Math.max(count, 0));
    this.position += taken.length;
    return taken;
  }

  sees(...phrases: readonly string[]): boolean {
    return phrases.some((phrase) => this.#lengthOf(phrase) > 0);
  }

  /** Takes the first of the phrases that comes next. */
  accept<Phrase extends string>(...phrases: readonly Phrase[]): Phrase | undefined {
    const found = phrases.find((phrase) => this.sees(phrase));
    if (found) this.position += this.#lengthOf(found);
    return found;
  }

  has(...phrases: readonly string[]): boolean {
    return this.accept(...phrases) !== undefined;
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

  string(): string {
    return unquote(this.next?.kind === 'string' ? (this.take(1)[0] as Token) : this.expected('a string'));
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

  /** In round brackets, with commas between. */
  list<T>(readItem: () => T): T[] {
    this.expect('(');
    const items = [readItem()];
    while (this.expect(',', ')') === ',') items.push(readItem());
    return items;
  }

  /** All the rest as a query, after `lead`. */
  query(lead = ''): WithQuery {
    if (!this.next) this.expected('a query');
    return this.queryOf(this.take(), lead);
  }

  /** The text from the first of these tokens to the last, after `lead` and with the edits made. */
  queryOf(tokens: readonly Token[], lead = '', edits: readonly Edit[] = []): WithQuery {
    const queryEdits = [
      { start: 0, end: tokens[0]?.start ?? 0, replacement: lead },
      ...edits,
      { start: tokens.at(-1)?.end ?? 0, end: this.sql.length, replacement: '' },
    ];
    return { query: applyEdits(this.sql, queryEdits), queryEdits };
  }

  expected(what: string): never {
    if (this.form) invalid(`Syntax error. The form is: ${this.form}`);
    this.#fail('INVALID_QUERY', `Syntax error: expected ${what}`);
  }

  unsupported(problem: string): never {
    this.#fail('UNSUPPORTED', problem);
  }

  #fail(code: ErrorCode, problem: string): never {
    throw new PlacedError(this.sql, { code, problem, position: this.next?.start ?? this.tokens.at(-1)?.end ?? 0 });
  }

  #take(what: string, ...kinds: Token['kind'][]): string {
    const token = this.next;
    if (!token || !kinds.includes(token.kind)) this.expected(what);
    if ((token.kind === 'string' || token.kind === 'name') && !isClosed(token))
      this.expected(`${what}, in plain quotes that close`);
    this.position++;
    return unquote(token);
  }

  #lengthOf(phrase: string): number {
    const words = phrase.split(' ');
    const matches = words.every((word, offset) => {
      const token = this.tokens[this.position + offset];
      return isWord(token, word) || (token?.kind === 'symbol' && token.text === word);
    });
    return matches ? words.length : 0;
  }
}
