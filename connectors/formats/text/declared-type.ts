import { quoteName, SpringbokError } from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import type { Doubt } from '../spellings/interpretation.ts';
import { foldText } from './names.ts';
import { badOption, optionValue } from './options.ts';

export interface Field {
  readonly name: string;
  readonly type: DataType;
  /** The JSON key, where only one spelling of it belongs to this field. */
  readonly key?: string | undefined;
}

/** Stands for the text in the SQL that converts it. */
export const SPELLED_VALUE = '"spelled value"';

export interface Scalar {
  readonly kind: 'scalar';
  readonly name: string;
  /** Set if the values are read as text, and then converted. */
  readonly spelled?: { readonly sql: string; readonly doubt?: Doubt | undefined; readonly location: string };
}

export type DataType =
  | Scalar
  | { readonly kind: 'list' | 'map'; readonly item: DataType }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] };

export const scalar = (name: string): Scalar => ({ kind: 'scalar', name });

export function typeText(type: DataType, leaf = (name: string, _type: Scalar): string => name): string {
  if (type.kind === 'scalar') return leaf(type.name, type);
  if (type.kind === 'struct') {
    return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${typeText(field.type, leaf)}`).join(', ')})`;
  }
  return type.kind === 'list' ? `${typeText(type.item, leaf)}[]` : `MAP(VARCHAR, ${typeText(type.item, leaf)})`;
}

/** Each type's name, then its other spellings. */
const SCALARS: ReadonlyMap<string, string> = new Map(
  [
    ...['BOOLEAN,BOOL', 'TINYINT,INT1', 'SMALLINT,INT2', 'INTEGER,INT,INT4', 'BIGINT,INT8,LONG', 'HUGEINT'],
    ...['UTINYINT', 'USMALLINT', 'UINTEGER', 'UBIGINT', 'UHUGEINT', 'FLOAT,REAL,FLOAT4'],
    ...['DOUBLE,DOUBLE PRECISION,FLOAT8', 'VARCHAR,TEXT,STRING,CHAR', 'DATE', 'TIME', 'TIMESTAMP,DATETIME'],
    ...['TIMESTAMP WITH TIME ZONE,TIMESTAMPTZ', 'TIMESTAMP_S', 'TIMESTAMP_MS', 'TIMESTAMP_NS'],
    ...['INTERVAL', 'UUID', 'BLOB', 'JSON'],
  ].flatMap((names) => names.split(',').map((name) => [name, names.split(',')[0] as string] as const)),
);
const MAX_TYPE_DEPTH = 24;

/** Users' text never reaches SQL: the type is parsed here and written anew. */
export function parseType(text: unknown, column: string): DataType {
  let rest = String(text);
  const refuse = (): never => {
    throw new SpringbokError('INVALID_QUERY', `'${text}' is not a type that column '${column}' can be read as`);
  };
  const take = (pattern: RegExp): RegExpExecArray | undefined => {
    const match = pattern.exec(rest.trimStart()) ?? undefined;
    if (match) rest = rest.trimStart().slice(match[0].length);
    return match;
  };
  const field = (depth: number): Field => {
    const [, quoted, bare] = take(/^(?:"((?:[^"\0]|"")+)"|([\p{L}\p{N}_]+))/u) ?? refuse();
    return { name: bare ?? (quoted as string).replaceAll('""', '"'), type: nested(depth) };
  };
  const single = (depth: number): DataType => {
    if (take(/^STRUCT\s*\(/i)) {
      const fields = [field(depth + 1)];
      while (take(/^,/)) fields.push(field(depth + 1));
      const isUnique = new Set(fields.map(({ name }) => foldText(name))).size === fields.length;
      return isUnique && take(/^\)/) ? { kind: 'struct', fields } : refuse();
    }
    if (take(/^MAP\s*\(\s*(VARCHAR|TEXT|STRING)\s*,/i)) {
      const item = nested(depth + 1);
      return take(/^\)/) ? { kind: 'map', item } : refuse();
    }
    const decimal = take(/^(?:DECIMAL|NUMERIC)\b(?:\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?/i);
    if (decimal) {
      const [precision, scale] = decimal[1] ? [Number(decimal[1]), Number(decimal[2] ?? 0)] : [18, 3];
      return precision >= 1 && precision <= 38 && scale <= precision
        ? scalar(`DECIMAL(${precision},${scale})`)
        : refuse();
    }
    const name = SCALARS.get((take(/^\w+(?: +\w+)*/) ?? refuse())[0].toUpperCase()) ?? refuse();
    if (name === 'VARCHAR') take(/^\(\s*\d+\s*\)/);
    return scalar(name);
  };
  const nested = (depth: number): DataType => {
    let type = depth > MAX_TYPE_DEPTH ? refuse() : single(depth);
    for (let level = depth; take(/^\[\s*\]/); level++)
      type = level > MAX_TYPE_DEPTH ? refuse() : { kind: 'list', item: type };
    return type;
  };
  const type = nested(0);
  return typeof text === 'string' && rest.trim() === '' ? type : refuse();
}

/** An option such as `{id: 'BIGINT'}`, or a list of `{name, type}`, which keeps the order of names that are numbers. */
export function fieldsOption(options: FormatOptions, name: string, ...aliases: string[]): Field[] | undefined {
  const value = optionValue(options, name, ...aliases);
  if (value === undefined) return undefined;
  const entries: unknown[][] = Array.isArray(value)
    ? value.map((column) => [column?.name, column?.type])
    : Object.entries(typeof value === 'object' ? (value as object) : {});
  const names = entries.map(([column]) => (typeof column === 'string' && !column.includes('\0') ? column : ''));
  if (names.length === 0 || names.includes('') || new Set(names.map(foldText)).size < names.length) {
    throw badOption(name, "a struct of distinct column names and their types, such as {id: 'BIGINT'}");
  }
  return names.map((column, index) => ({ name: column, type: parseType(entries[index]?.[1], column) }));
}

export function requireColumns(declared: readonly Field[], names: readonly string[], location: string): void {
  const present = new Set(names.map(foldText));
  const missing = declared.find(({ name }) => !present.has(foldText(name)));
  if (missing && names.length > 0) {
    const message = `The option types names column '${missing.name}', which '${location}' does not have`;
    throw new SpringbokError('INVALID_QUERY', message);
  }
}
