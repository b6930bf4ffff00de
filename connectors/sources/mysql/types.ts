import { MAX_PRECISION } from '../../../base/index.ts';
import {
  type Binding,
  comparableType,
  integerRange,
  type Lookup,
  opaqueType,
  type RemoteType,
  TIMESTAMP_WITH_ZONE,
  unchanged,
  type Wrap,
} from '../sql/remote-type.ts';
import { joinSql, parameter, type Sql, sql } from '../sql/statement.ts';

/** A column's type, from `information_schema.COLUMNS`. */
export interface MysqlType {
  readonly name: string;
  /** Such as `int(11) unsigned`. */
  readonly declaration: string;
  /** The most characters or bytes in a string. */
  readonly length: number;
  readonly precision: number;
  readonly scale: number;
  readonly fractionDigits: number;
  readonly characterSet: string;
  readonly collation: string;
}

/** The server sorts and groups by only this much of a value. */
export const MAX_SORT_BYTES = 2100;
const MAX_SORTED_LENGTH = 512;

const INTEGERS: ReadonlyMap<string, readonly [string, number]> = new Map([
  ['tinyint', ['TINYINT', 8]],
  ['smallint', ['SMALLINT', 16]],
  ['mediumint', ['INTEGER', 24]],
  ['int', ['INTEGER', 32]],
  ['bigint', ['BIGINT', 64]],
]);
export const SPATIAL = /^(geometry|geom(etry)?collection|(multi)?(point|linestring|polygon))$/;
/** In other character sets, one character can have two spellings, of which a constant would find only one. */
const UNAMBIGUOUS_CHARACTER_SETS = /^(utf|ucs2|latin|ascii|cp125)/;

function bind(one: (text: string) => Sql, accepts?: Binding['accepts']): Binding {
  return { one, anyOf: (texts) => sql`IN (${joinSql(texts.map(one), ', ')})`, accepts };
}

/** Without the cast, the server would compare a number with the parameter's text as doubles. */
const bindAs = (type: string, accepts?: Binding['accepts']): Binding =>
  bind((text) => sql`CAST(${parameter(text)} AS ${type})`, accepts);

const AS_BIT = bind((text) => parameter(text === 'true' ? 1 : 0));
const isFiniteMoment = (text: string): boolean => !text.endsWith('infinity');
const fitsTimestamp = (text: string): boolean => text >= '1970-01-02' && text < '2038-01-19';
const asUnsigned: Wrap = (reference) => `CAST(${reference} AS UNSIGNED)`;
const asUtf8: Wrap = (reference) => `CONVERT(${reference} USING utf8mb4)`;

export function decimalType(kernelType: string, precision: number, scale: number): RemoteType {
  const max = 10n ** BigInt(precision) - 1n;
  return comparableType(kernelType, bindAs(`DECIMAL(${precision},${scale})`), { range: { scale, min: -max, max } });
}

function integerType(kernelType: string, bits: number, unsigned: boolean, key: Wrap = unchanged): RemoteType {
  // MySQL reads a parameter that is cast to UNSIGNED as a signed number.
  const binding = bindAs(unsigned && bits === 64 ? 'DECIMAL(20,0)' : 'SIGNED');
  const range = integerRange(bits, unsigned);
  return comparableType(unsigned ? `U${kernelType}` : kernelType, binding, { key, range });
}

function floatType({ name, declaration }: MysqlType): RemoteType {
  const isFiniteNumber = (text: string): boolean => Number.isFinite(Number(text));
  const binding = bind((text) => parameter(Number(text)), isFiniteNumber);
  // An index on a DOUBLE(7,2) rounds the constant that it looks for, so such a column is kept from its index.
  const key: Wrap = declaration.includes('(') ? (reference) => `(${reference} + 0e0)` : unchanged;
  return comparableType(name.toUpperCase(), binding, { key });
}

function textLookup({ name, characterSet, collation }: MysqlType): Lookup {
  const family = `${name === 'enum' || name === 'set' ? name : 'text'} ${collation}`;
  const lookup = { family, exact: false, column: unchanged };
  if (!collation) return { ...lookup, family: name, binding: bind(parameter) };
  // The server refuses to compare a column with text that its character set cannot spell, unless that is converted.
  const converted = (text: string): Sql =>
    sql`CONVERT(CAST(${parameter(text)} AS CHAR) USING ${characterSet}) COLLATE ${collation}`;
  const accepts = (text: string): boolean => UNAMBIGUOUS_CHARACTER_SETS.test(characterSet) || /^[\w .@-]*$/.test(text);
  return { ...lookup, binding: bind(characterSet === 'utf8mb4' ? parameter : converted, accepts) };
}

/** Collations ignore case, accents or trailing spaces, so text is compared by its UTF-8 bytes. */
function textType(kernelType: string, type: MysqlType): RemoteType {
  const traits = {
    key: (reference: string) => `CAST(${asUtf8(reference)} AS BINARY)`,
    fromKey: asUtf8,
    lookup: textLookup(type),
    sorts: type.length <= MAX_SORTED_LENGTH,
  };
  return { ...comparableType(kernelType, bindAs('BINARY'), traits), value: type.collation ? unchanged : asUtf8 };
}

export function remoteType(type: MysqlType): RemoteType {
  const { name, precision, scale, fractionDigits } = type;
  const integer = INTEGERS.get(name);
  if (integer) return integerType(...integer, type.declaration.includes('unsigned'));
  switch (name) {
    case 'decimal':
      if (precision <= MAX_PRECISION) return decimalType(`DECIMAL(${precision},${scale})`, precision, scale);
      return { ...decimalType('VARCHAR', precision, scale), unbounded: { declaredScale: scale } };
    case 'float':
    case 'double':
      return floatType(type);
    case 'bit':
      if (precision > 1) return integerType('BIGINT', 64, true, asUnsigned);
      return comparableType('BOOLEAN', AS_BIT, { key: asUnsigned });
    case 'year':
      // Compared with the column itself, 24 would mean 2024.
      return integerType('SMALLINT', 16, false, (reference) => `CAST(${reference} AS SIGNED)`);
    case 'date':
      return comparableType('DATE', bindAs('DATE', isFiniteMoment));
    case 'datetime':
      return comparableType('TIMESTAMP', bindAs('DATETIME(6)', isFiniteMoment), { fractionDigits });
    case 'timestamp':
      return comparableType(TIMESTAMP_WITH_ZONE, bindAs('DATETIME(6)', fitsTimestamp), { fractionDigits });
    case 'time':
      return opaqueType('INTERVAL');
    case 'json':
      return opaqueType('JSON');
    case 'uuid':
      return textType('UUID', type);
    case 'inet4':
    case 'inet6':
      return textType('VARCHAR', type);
  }
  if (SPATIAL.test(name)) return opaqueType('VARCHAR', (reference) => `ST_AsText(${reference})`);
  if (type.collation && type.collation !== 'binary') return textType('VARCHAR', type);
  if (!/binary|blob/.test(name)) return opaqueType('BLOB', (reference) => `CAST(${reference} AS BINARY)`);
  const fromHex = bind((hex) => sql`UNHEX(${parameter(hex)})`);
  return comparableType('BLOB', fromHex, { sorts: type.length <= MAX_SORTED_LENGTH });
}
