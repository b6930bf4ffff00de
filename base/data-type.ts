import { LRUCache } from 'lru-cache';
import { quoteName } from './sql-text.ts';

type ScalarFacts =
  | { readonly family: 'integer'; readonly bits: number; readonly isSigned: boolean }
  | { readonly family: 'float'; readonly bits: number }
  | { readonly family: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly family: 'time' | 'timestamp'; readonly fractionDigits: number; readonly isZoned: boolean }
  | { readonly family: (typeof PLAIN_FAMILIES)[number] | 'null' | 'other' };

export type ScalarType = { readonly kind: 'scalar'; readonly name: string } & ScalarFacts;

/** The fields of a tuple have empty names. */
export interface Field {
  readonly name: string;
  readonly type: DataType;
}

/**
 * A kernel type. Tasks, the catalog and clients name a type by the kernel's text for it, and `parseType` is the one
 * reader of that text.
 */
export type DataType =
  | ScalarType
  /** An array is a list with a `size`. */
  | { readonly kind: 'list'; readonly element: DataType; readonly size?: number }
  | { readonly kind: 'map'; readonly key: DataType; readonly value: DataType }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] };

export type TypeFamily = ScalarType['family'] | 'list' | 'map' | 'struct';

/** The type of a value that is known only to be NULL. */
export const NULL_TYPE = '"NULL"';
export const MAX_PRECISION = 38;
/** From 8 bits to 128. */
export const INTEGERS = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'] as const;

const PLAIN_FAMILIES = [
  ...(['boolean', 'varchar', 'json', 'enum', 'blob', 'uuid', 'bit', 'date', 'interval'] as const),
  ...(['bignum', 'union', 'variant', 'geometry'] as const),
];

const FRACTION_DIGITS: Readonly<Record<string, number>> = { S: 0, MS: 3, NS: 9 };

function factsOf(name: string): ScalarFacts {
  const [, unsigned, integer] = /^(U)?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/.exec(name) ?? [];
  const rank = (INTEGERS as readonly unknown[]).indexOf(integer);
  if (rank >= 0) return { family: 'integer', bits: 8 << rank, isSigned: !unsigned };
  if (name === 'FLOAT' || name === 'DOUBLE') return { family: 'float', bits: name === 'FLOAT' ? 32 : 64 };
  const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)$/.exec(name) ?? [];
  if (precision) return { family: 'decimal', precision: Number(precision), scale: Number(scale) };
  const [time, stamp, tz, unit = '', zone] = /^TIME(STAMP)?(TZ)?(?:_([MN]?S))?( WITH TIME ZONE)?$/.exec(name) ?? [];
  const fractionDigits = FRACTION_DIGITS[unit] ?? 6;
  if (time) return { family: stamp ? 'timestamp' : 'time', fractionDigits, isZoned: Boolean(tz ?? zone) };
  const head = name.split(/[( ]/, 1)[0]?.toLowerCase();
  return { family: PLAIN_FAMILIES.find((family) => family === head) ?? (name === NULL_TYPE ? 'null' : 'other') };
}

const TOKEN = /"(?:[^"]|"")*"|'(?:[^']|'')*'|\[\d*\]|[^\s"'(),[]+|\s+|./gs;

function readType(text: string): DataType {
  const tokens: readonly string[] = text.match(TOKEN) ?? [];
  let at = 0;
  const skipSpace = (): void => {
    if (tokens[at]?.trim() === '') at++;
  };
  const items = <Item>(item: () => Item): Item[] => {
    const found: Item[] = [];
    for (at += 2; at < tokens.length && tokens[at] !== ')'; at += tokens[at] === ',' ? 1 : 0) found.push(item());
    at++;
    return found;
  };
  const field = (): Field => {
    skipSpace();
    const name = tokens[at++] ?? '';
    return { name: name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name, type: type() };
  };
  const element = (): DataType => {
    const head = tokens[at + 1] === '(' ? tokens[at] : undefined;
    if (head === 'STRUCT') return { kind: 'struct', fields: items(field) };
    if (head === 'TUPLE') return { kind: 'struct', fields: items(() => ({ name: '', type: type() })) };
    if (head === 'MAP') {
      const [key, value] = items(type) as [DataType, DataType];
      return { kind: 'map', key, value };
    }
    const start = at;
    for (let depth = 0; at < tokens.length && (depth > 0 || !/^[,)]|^\[\d*\]/.test(tokens[at] ?? '')); at++) {
      depth += tokens[at] === '(' ? 1 : tokens[at] === ')' ? -1 : 0;
    }
    const name = tokens.slice(start, at).join('');
    return { kind: 'scalar', name, ...factsOf(name) };
  };
  const type = (): DataType => {
    skipSpace();
    let result = element();
    for (; tokens[at]?.startsWith('['); at++) {
      const size = Number(tokens[at]?.slice(1, -1));
      result = { kind: 'list', element: result, ...(size > 0 && { size }) };
    }
    return result;
  };
  return type();
}

const parsed = new LRUCache<string, DataType>({
  maxSize: 4 << 20,
  sizeCalculation: (_, text) => text.length + 100,
  memoMethod: readType,
});

/** Reads a type as the kernel prints it. Each text is read once. */
export const parseType = (text: string): DataType => parsed.memo(text);

/** The kernel's text for a type that can be stored: a NULL type becomes VARCHAR, and an array a list. */
export function printType(type: DataType): string {
  switch (type.kind) {
    case 'scalar':
      return type.family === 'null' ? 'VARCHAR' : type.name;
    case 'list':
      return `${printType(type.element)}[]`;
    case 'map':
      return `MAP(${printType(type.key)}, ${printType(type.value)})`;
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${printType(field.type)}`).join(', ')})`;
  }
}

export function familyOf(type: string | DataType): TypeFamily {
  const read = typeof type === 'string' ? parseType(type) : type;
  return read.kind === 'scalar' ? read.family : read.kind;
}

export const isOf = (type: string | DataType, ...families: TypeFamily[]): boolean => families.includes(familyOf(type));

/** What is known of a scalar of one of these families, such as a decimal's scale; else undefined. */
export function scalarOf<Family extends ScalarType['family']>(
  type: string | DataType,
  ...families: Family[]
): (ScalarType & { readonly family: Family }) | undefined {
  const read = typeof type === 'string' ? parseType(type) : type;
  return isOf(read, ...families) ? (read as ScalarType & { readonly family: Family }) : undefined;
}

export const isInteger = (type: string | DataType): boolean => isOf(type, 'integer');
/** Of up to 64 bits. */
export const isMachineInteger = (type: string | DataType): boolean => (scalarOf(type, 'integer')?.bits ?? 128) <= 64;
export const isNumber = (type: string | DataType): boolean => isOf(type, 'integer', 'decimal', 'float');
export const isNested = (type: string | DataType): boolean => isOf(type, 'list', 'map', 'struct');
export const isDateOrTimestamp = (type: string | DataType): boolean => isOf(type, 'date', 'timestamp');
export const isZonedTimestamp = (type: string | DataType): boolean => scalarOf(type, 'timestamp')?.isZoned ?? false;

/** The same lists, maps and structs around other scalar types. */
export function mapScalars(type: DataType, rename: (name: string, isKey: boolean) => string, isKey = false): DataType {
  switch (type.kind) {
    case 'scalar':
      return parseType(rename(type.name, isKey));
    case 'list':
      return { ...type, element: mapScalars(type.element, rename) };
    case 'map':
      return { ...type, key: mapScalars(type.key, rename, true), value: mapScalars(type.value, rename) };
    case 'struct':
      return { ...type, fields: type.fields.map((field) => ({ ...field, type: mapScalars(field.type, rename) })) };
  }
}

/** Gives a function that replaces some scalar types wherever they stand in a type's text, inside a UNION too. */
export function typeRenamer(names: Readonly<Record<string, string>>): (type: string) => string {
  // Quoted names and ENUM values are matched only to be passed over. A field's name is followed by a space and its type.
  const pattern = new RegExp(`"(?:[^"]|"")*"|'(?:[^']|'')*'|\\b(?:${Object.keys(names).join('|')})(?=$|[,)[])`, 'g');
  return (type) => type.replace(pattern, (name) => names[name] ?? name);
}

export function elementTypeOf(type: string): string | undefined {
  return isOf(type, 'list') ? type.slice(0, type.lastIndexOf('[')) : undefined;
}

/** The scalar types inside a type, depth first. */
export function scalarsIn(type: DataType): ScalarType[] {
  if (type.kind === 'scalar') return [type];
  if (type.kind === 'struct') return type.fields.flatMap((field) => scalarsIn(field.type));
  return type.kind === 'list' ? scalarsIn(type.element) : [...scalarsIn(type.key), ...scalarsIn(type.value)];
}

/** Whether a type is of one of these families, or has such a scalar inside it. A UNION is not looked into. */
export const holdsAny = (type: string, ...families: ScalarType['family'][]): boolean =>
  scalarsIn(parseType(type)).some(({ family }) => families.includes(family));
