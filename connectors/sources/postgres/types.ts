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
import { parameter, sql } from '../sql/statement.ts';

/** A column's type, with domains and arrays unwrapped. */
export interface PostgresType {
  /** From `pg_type`. Empty unless the type is built in or `citext`. */
  readonly name: string;
  /** Quoted, and qualified where needed. */
  readonly sqlName: string;
  readonly modifier: number;
  readonly isEnum: boolean;
  /** Zero unless the column is an array of this type. */
  readonly dimensions: number;
  readonly collation: string;
  /** Whether the collation finds only identical texts equal. */
  readonly isDeterministic: boolean;
}

export interface DatabaseTraits {
  readonly isUtf8: boolean;
  readonly moneyScale: number;
}

function bindAs(type: string, spell: (text: string) => string = unchanged): Binding {
  return {
    one: (text) => sql`${parameter(spell(text))}::${type}`,
    anyOf: (texts) => sql`= ANY(${parameter(texts.map(spell))}::${type}[])`,
  };
}

const byteaText = (hex: string): string => `\\x${hex}`;
const asText: Wrap = (reference) => `${reference}::text`;

const SIMPLE_TYPES: ReadonlyMap<string, RemoteType> = new Map([
  ['bool', comparableType('BOOLEAN', bindAs('boolean'), { hasMinMax: false })],
  ['int2', comparableType('SMALLINT', bindAs('smallint'), { range: integerRange(16) })],
  ['int4', comparableType('INTEGER', bindAs('integer'), { range: integerRange(32) })],
  ['int8', comparableType('BIGINT', bindAs('bigint'), { range: integerRange(64) })],
  ['oid', opaqueType('UINTEGER')],
  ['float4', comparableType('FLOAT', bindAs('float8'))],
  ['float8', comparableType('DOUBLE', bindAs('float8'))],
  ['date', comparableType('DATE', bindAs('date'))],
  ['time', comparableType('TIME', bindAs('time'))],
  ['timetz', opaqueType('TIME WITH TIME ZONE')],
  ['timestamp', comparableType('TIMESTAMP', bindAs('timestamp'))],
  ['timestamptz', comparableType(TIMESTAMP_WITH_ZONE, bindAs('timestamptz'))],
  ['interval', opaqueType('INTERVAL')],
  ['uuid', comparableType('UUID', bindAs('uuid'), { hasMinMax: false })],
  ['bytea', comparableType('BLOB', bindAs('bytea', byteaText), { hasMinMax: false })],
  ['json', opaqueType('JSON')],
  ['jsonb', opaqueType('JSON')],
]);

const TEXT_TYPES = new Set(['text', 'varchar', 'bpchar', 'name', 'citext']);

export function numericType(kernelType: string): RemoteType {
  return comparableType(kernelType, bindAs('numeric'));
}

/** A signed number of 11 bits. It may be negative, or exceed the precision. */
export const scaleOf = (modifier: number): number => (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;

function declaredNumeric(modifier: number): RemoteType {
  if (modifier < 0) return { ...numericType('VARCHAR'), unbounded: { declaredScale: undefined } };
  const signedScale = scaleOf(modifier);
  const scale = Math.max(signedScale, 0);
  const precision = Math.max(((modifier - 4) >> 16) - signedScale, 0) + scale;
  if (precision > MAX_PRECISION) return { ...numericType('VARCHAR'), unbounded: { declaredScale: scale } };
  return numericType(`DECIMAL(${precision},${scale})`);
}

/** Text that is no label would be an error as an enum, so the server picks the labels that match. */
function enumLookup({ sqlName }: PostgresType): Lookup {
  const labels = `SELECT e FROM unnest(enum_range(NULL::${sqlName})) e WHERE e::text`;
  // The planner can work this out ahead, unlike a subquery or a cast of each element, and so sees that a label is rare.
  const labelTexts = `enum_range(NULL::${sqlName})::text::text[]`;
  const { one, anyOf } = bindAs('text');
  return {
    family: sqlName,
    exact: true,
    column: (reference) => `${reference}::${sqlName}`,
    binding: {
      one: (text) => sql`(CASE WHEN ${one(text)} = ANY(${labelTexts}) THEN ${one(text)}::${sqlName} END)`,
      anyOf: (texts) => sql`= ANY(ARRAY(${labels} ${anyOf(texts)}))`,
    },
  };
}

function textLookup(type: PostgresType): Lookup {
  if (type.isEnum) return enumLookup(type);
  const isPlain = type.name === 'text' || type.name === 'varchar';
  // Without the schema, `character` would mean one character.
  const sqlName = isPlain ? 'text' : type.name === 'citext' ? type.sqlName : `pg_catalog.${type.name}`;
  const exact = isPlain && type.isDeterministic;
  return { family: `${sqlName} ${type.collation}`, exact, column: unchanged, binding: bindAs(sqlName) };
}

function textType(type: PostgresType, { isUtf8 }: DatabaseTraits): RemoteType {
  const lookup = textLookup(type);
  // The cast drops the padding of char(n), which PostgreSQL itself ignores.
  const value = type.name === 'bpchar' ? asText : unchanged;
  if (isUtf8) {
    const binding = { ...bindAs('text'), accepts: (text: string) => !text.includes('\0') };
    const key: Wrap = (reference) => `(${asText(reference)} COLLATE "C")`;
    return { ...comparableType('VARCHAR', binding, { key, lookup }), value };
  }
  // Other encodings sort differently, and refuse a character that they lack.
  const asUtf8Bytes = bindAs('bytea', (text) => byteaText(Buffer.from(text).toString('hex')));
  const traits = {
    key: (reference: string) => `convert_to(${asText(reference)}, 'UTF8')`,
    fromKey: (reference: string) => `convert_from(${reference}, 'UTF8')`,
    lookup: { ...lookup, binding: { ...lookup.binding, accepts: (text: string) => /^[ -~]*$/.test(text) } },
    hasMinMax: false,
  };
  return { ...comparableType('VARCHAR', asUtf8Bytes, traits), value };
}

function scalarType(type: PostgresType, database: DatabaseTraits): RemoteType {
  if (type.isEnum || TEXT_TYPES.has(type.name)) return textType(type, database);
  if (type.name === 'numeric') return declaredNumeric(type.modifier);
  if (type.name === 'money') {
    const key: Wrap = (reference) => `${reference}::numeric`;
    return comparableType(`DECIMAL(19,${database.moneyScale})`, bindAs('numeric'), { key });
  }
  return SIMPLE_TYPES.get(type.name) ?? opaqueType('VARCHAR');
}

export function remoteType(type: PostgresType, database: DatabaseTraits): RemoteType {
  const scalar = scalarType(type, database);
  if (type.dimensions === 0) return scalar;
  // A cast of the items becomes a cast of the array.
  const cast = scalar.value('');
  const value: Wrap = (reference) => (cast ? `${reference}${cast}[]` : reference);
  const brackets = '[]'.repeat(type.dimensions);
  return { ...opaqueType(scalar.kernelType + brackets, value), unbounded: scalar.unbounded };
}
