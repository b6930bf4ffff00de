import { SpringbokError } from '../../../base/errors.ts';
import { invalid } from '../../../base/index.ts';
import { quoteName, quoteText } from '../../../base/sql-text.ts';
import type { Dialect } from '../../settings.ts';
import { type Token, unquote } from '../lexer.ts';
import { TokenReader } from './token-reader.ts';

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

function fail({ next }: TokenReader): never {
  invalid(`Syntax error in a type, at ${next ? `"${next.text}"` : 'its end'}`);
}

function take(reader: TokenReader, ...kinds: Token['kind'][]): Token {
  return reader.next && kinds.includes(reader.next.kind) ? (reader.take(1)[0] as Token) : fail(reader);
}

/** Items in Hive's angle brackets or in round ones. */
function readItems(reader: TokenReader, readItem: () => string, count?: number): string {
  const close = reader.accept('<') ? '>' : reader.accept('(') ? ')' : fail(reader);
  const items = [readItem()];
  while (items.length !== count && reader.accept(',')) items.push(readItem());
  return items.length >= (count ?? 1) && reader.accept(close) ? items.join(', ') : fail(reader);
}

function readScalar(reader: TokenReader, first: string): string {
  const readSizes = (): string =>
    reader.sees('(') ? readItems(reader, () => take(reader, 'number').text).replaceAll(' ', '') : '';
  let [written, sizes] = [first, readSizes()];
  while (reader.sees(...LATER_WORDS)) written += ` ${reader.expect(...LATER_WORDS)}`;
  sizes ||= readSizes();
  const name = KERNEL_NAMES[written] ?? written;
  if (!sizes || name === 'VARCHAR' || name.endsWith(' ZONE')) return BY_DIALECT[reader.dialect][name] ?? name;
  return `${name}(${sizes}${name === 'DECIMAL' && !sizes.includes(',') ? ',0' : ''})`;
}

function readNested(reader: TokenReader, nesting: number): string {
  if (nesting > MAX_NESTING) throw new SpringbokError('LIMIT_EXCEEDED', `A type nests more than ${MAX_NESTING} deep`);
  const inner = (): string => readNested(reader, nesting + 1);
  const field = (): string => {
    const name = unquote(take(reader, 'word', 'name'));
    reader.accept(':');
    const type = inner();
    if (reader.accept('COMMENT')) take(reader, 'string');
    return `${quoteName(name)} ${type}`;
  };
  const name = take(reader, 'word').text.toUpperCase();
  let type: string;
  if (name === 'ARRAY') type = `${readItems(reader, inner, 1)}[]`;
  else if (name === 'MAP') type = `MAP(${readItems(reader, inner, 2)})`;
  else if (name === 'STRUCT' || name === 'UNION') type = `${name}(${readItems(reader, field)})`;
  else if (name === 'ENUM') type = `ENUM(${readItems(reader, () => quoteText(unquote(take(reader, 'string'))))})`;
  else type = readScalar(reader, name);
  while (reader.accept('[')) {
    type += `[${reader.next?.kind === 'number' ? take(reader, 'number').text : ''}]`;
    if (!reader.accept(']')) fail(reader);
  }
  return type;
}

/** A type of Hive, Impala or the kernel, as the kernel spells it. Whether a plain name exists is the binder's to say. */
export function readType(reader: TokenReader): string {
  return reader.next?.kind === 'word' ? readNested(reader, 0) : reader.expected('a type');
}

/** The position after the type that starts at `start`. Commas inside `MAP<K,V>` are in no bracket of the lexer's. */
export function endOfType(tokens: readonly Token[], start: number, dialect: Dialect): number {
  const reader = new TokenReader('', tokens, dialect, start);
  readNested(reader, 0);
  return reader.position;
}

/** For tokens that are one type and nothing else. */
export function kernelTypeOf(tokens: readonly Token[], dialect: Dialect): string {
  const reader = new TokenReader('', tokens, dialect);
  const type = readNested(reader, 0);
  return reader.next ? fail(reader) : type;
}
