import {
  type Column,
  type DataType,
  MAX_PRECISION,
  mapScalars,
  parseType,
  printType,
  SpringbokError,
} from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import { byFoldedName, foldText } from './names.ts';
import { badOption, optionValue } from './options.ts';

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

/** The kernel's name for a scalar type as a user has typed it. */
function scalarName(typed: string): string | undefined {
  const [decimal, precision = 18, scale] = /^(?:DECIMAL|NUMERIC)(?:\((\d+)(?:,\s*(\d+))?\))?$/i.exec(typed) ?? [];
  if (!decimal) return SCALARS.get(typed.toUpperCase().replace(/^(VARCHAR|TEXT|STRING|CHAR)\(\d+\)$/, '$1'));
  const [digits, fraction] = [Number(precision), Number(scale ?? (typed.includes('(') ? 0 : 3))];
  return digits >= 1 && digits <= MAX_PRECISION && fraction <= digits ? `DECIMAL(${digits},${fraction})` : undefined;
}

function isReadable(type: DataType | undefined, depth: number): boolean {
  if (!type || depth > MAX_TYPE_DEPTH) return false;
  if (type.kind === 'scalar') return scalarName(type.name) !== undefined;
  if (type.kind === 'list') return isReadable(type.element, depth + 1);
  if (type.kind === 'map') return isReadable(type.value, depth + 1) && scalarName(printType(type.key)) === 'VARCHAR';
  const names = type.fields.map(({ name }) => name);
  return areDistinctNames(names) && type.fields.every((field) => isReadable(field.type, depth + 1));
}

const areDistinctNames = (names: readonly unknown[]): names is string[] =>
  names.length > 0 &&
  names.every((name) => typeof name === 'string' && /^[^\0]+$/.test(name)) &&
  new Set((names as string[]).map(foldText)).size === names.length;

/** The kernel's text for a type in an option. Users' text never reaches SQL: the type is read and written anew. */
export function typeOption(text: unknown, column: string): string {
  // The reader of types expects capitals and spaces where the kernel prints them.
  const spelled = String(text)
    .trim()
    .replace(
      /("[^"]*")|\b(struct|map)\s*(?=\()|\s*(\()\s*|\s+(?=[,)[\]])/gi,
      (_, quoted?: string, word?: string, bracket?: string) => quoted ?? word?.toUpperCase() ?? bracket ?? '',
    );
  const type = parseType(spelled);
  const squeeze = (written: string): string => written.replace(/[\s"]/g, '');
  if (typeof text !== 'string' || !isReadable(type, 0) || squeeze(printType(type)) !== squeeze(spelled))
    throw new SpringbokError('INVALID_QUERY', `'${text}' is not a type that column '${column}' can be read as`);
  return printType(mapScalars(type, (name) => scalarName(name) as string));
}

/** An option such as `{id: 'BIGINT'}`, or a list of `{name, type}`, which keeps the order of names that are numbers. */
export function fieldsOption(options: FormatOptions, name: string, ...aliases: string[]): Column[] | undefined {
  const value = optionValue(options, name, ...aliases);
  if (value === undefined) return undefined;
  const entries: unknown[][] = Array.isArray(value)
    ? value.map((column) => [column?.name, column?.type])
    : Object.entries(typeof value === 'object' ? (value as object) : {});
  const names = entries.map(([column]) => column);
  if (!areDistinctNames(names)) {
    throw badOption(name, "a struct of distinct column names and their types, such as {id: 'BIGINT'}");
  }
  return names.map((column, index) => ({ name: column, type: typeOption(entries[index]?.[1], column) }));
}

export const columnNamed = <Named extends { readonly name: string }>(
  all: readonly Named[],
  name: string,
): Named | undefined => all.find((column) => foldText(column.name) === foldText(name));

export function requireColumns(
  declared: readonly Column[],
  columns: readonly { readonly name: string }[],
  location: string,
): void {
  const present = byFoldedName(columns);
  const missing = declared.find(({ name }) => !present.has(foldText(name)));
  if (missing && columns.length > 0) {
    const message = `The option types names column '${missing.name}', which '${location}' does not have`;
    throw new SpringbokError('INVALID_QUERY', message);
  }
}
