import { SpringbokError } from '../../base/errors.ts';
import { quoteName, quoteText } from '../../base/sql-text.ts';
import type { Dialect } from '../settings.ts';
import { isWord, type Token, unquote } from './lexer.ts';

const KERNEL_NAMES: Readonly<Record<string, string>> = {
  ...{ STRING: 'VARCHAR', TEXT: 'VARCHAR', CHAR: 'VARCHAR', CHARACTER: 'VARCHAR', 'CHARACTER VARYING': 'VARCHAR' },
  ...{ INT: 'INTEGER', BOOL: 'BOOLEAN', BINARY: 'BLOB', VARBINARY: 'BLOB', 'DOUBLE PRECISION': 'DOUBLE' },
  ...{ NUMERIC: 'DECIMAL', DEC: 'DECIMAL', DATETIME: 'TIMESTAMP', 'TIMESTAMP WITHOUT TIME ZONE': 'TIMESTAMP' },
  ...{ TIMESTAMPTZ: 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMP WITH LOCAL TIME ZONE': 'TIMESTAMP WITH TIME ZONE' },
};

const BY_DIALECT: Readonly<Record<Dialect, Readonly<Record<string, string>>>> = {
  standard: { DECIMAL: 'DECIMAL(18,3)', REAL: 'FLOAT' },
  impala: { DECIMAL: 'DECIMAL(9,0)', REAL: 'DOUBLE' },
};

const LATER_WORDS = ['PRECISION', 'VARYING', 'WITH', 'WITHOUT', 'LOCAL', 'TIME', 'ZONE'];
const MAX_NESTING = 100;

class TypeReader {
  readonly #tokens: readonly Token[];
  readonly #dialect: Dialect;
  position: number;

  constructor(tokens: readonly Token[], position: number, dialect: Dialect) {
    this.#tokens = tokens;
    this.position = position;
    this.#dialect = dialect;
  }

  type(nesting = 0): string {
    if (nesting > MAX_NESTING) throw new SpringbokError('LIMIT_EXCEEDED', `A type nests more than ${MAX_NESTING} deep`);
    const name = this.#take('word').text.toUpperCase();
    const inner = (): string => this.type(nesting + 1);
    let type: string;
    if (name === 'ARRAY') type = `${this.#list(inner, 1)}[]`;
    else if (name === 'MAP') type = `MAP(${this.#list(inner, 2)})`;
    else if (name === 'STRUCT' || name === 'UNION') type = `${name}(${this.#list(() => this.#field(inner))})`;
    else if (name === 'ENUM') type = `ENUM(${this.#list(() => quoteText(unquote(this.#take('string'))))})`;
    else type = this.#scalar(name);
    while (this.#accept('[')) {
      type += `[${this.#tokens[this.position]?.kind === 'number' ? this.#take('number').text : ''}]`;
      if (!this.#accept(']')) this.fail();
    }
    return type;
  }

  fail(): never {
    const near = this.#tokens[this.position];
    throw new SpringbokError('INVALID_QUERY', `Syntax error in a type, at ${near ? `"${near.text}"` : 'its end'}`);
  }

  #scalar(first: string): string {
    const hasSize = this.#tokens[this.position]?.text === '(';
    const readSizes = (): string => this.#list(() => this.#take('number').text).replaceAll(' ', '');
    let sizes = hasSize ? readSizes() : '';
    let written = first;
    while (isWord(this.#tokens[this.position], ...LATER_WORDS)) written += ` ${this.#take('word').text.toUpperCase()}`;
    if (!hasSize && this.#tokens[this.position]?.text === '(') sizes = readSizes();
    const name = KERNEL_NAMES[written] ?? written;
    if (!sizes || name === 'VARCHAR' || name.endsWith(' ZONE')) return BY_DIALECT[this.#dialect][name] ?? name;
    return `${name}(${sizes}${name === 'DECIMAL' && !sizes.includes(',') ? ',0' : ''})`;
  }

  #field(readType: () => string): string {
    const name = unquote(this.#take('word', 'name'));
    this.#accept(':');
    const type = readType();
    if (this.#accept('COMMENT')) this.#take('string');
    return `${quoteName(name)} ${type}`;
  }

  /** Items in Hive's angle brackets or in round ones. */
  #list(readItem: () => string, count?: number): string {
    const close = this.#accept('<') ? '>' : this.#accept('(') ? ')' : this.fail();
    const items = [readItem()];
    while (items.length !== count && this.#accept(',')) items.push(readItem());
    if (items.length < (count ?? 1) || !this.#accept(close)) this.fail();
    return items.join(', ');
  }

  #accept(text: string): boolean {
    const isThere = this.#tokens[this.position]?.text.toUpperCase() === text;
    if (isThere) this.position++;
    return isThere;
  }

  #take(...kinds: Token['kind'][]): Token {
    const token = this.#tokens[this.position];
    if (!token || !kinds.includes(token.kind)) this.fail();
    this.position++;
    return token;
  }
}

/** The type that starts at `start`, and the position after it. Commas inside `MAP<K,V>` are in no bracket of the lexer's. */
export function readTypeAt(tokens: readonly Token[], start: number, dialect: Dialect): { type: string; end: number } {
  const reader = new TypeReader(tokens, start, dialect);
  return { type: reader.type(), end: reader.position };
}

/** A type of Hive, Impala or the kernel, as the kernel spells it. Whether a plain name exists is the binder's to say. */
export function kernelTypeOf(tokens: readonly Token[], dialect: Dialect): string {
  const reader = new TypeReader(tokens, 0, dialect);
  const type = reader.type();
  return reader.position === tokens.length ? type : reader.fail();
}
