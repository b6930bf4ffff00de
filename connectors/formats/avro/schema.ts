import { parseExactJson } from '../../../base/index.ts';
import { uniqueNames } from '../text/names.ts';
import { LimitError, MAX_SCHEMA_DEPTH } from './errors.ts';
import { fromJulian, logicalScalar } from './logical-types.ts';
import { bytesScalar, enumEncoder, PRIMITIVES, type Scalar, scalar } from './scalars.ts';

export interface Member {
  readonly name: string;
  readonly type: AvroType;
  /** Iceberg's id of a field. */
  readonly id?: number | undefined;
  /** A field's former names. */
  readonly aliases?: readonly string[];
  /** The default's JSON. Undefined if the schema gives none. */
  readonly default?: unknown;
  /** Set if the file lacks the field: the bytes to read in place of stored ones, or none for NULL. */
  readonly constant?: () => Buffer | undefined;
}

export interface RecordType {
  readonly kind: 'record';
  readonly fields: Member[];
}

export type AvroType =
  | Scalar
  | RecordType
  | { readonly kind: 'array' | 'map'; readonly item: AvroType }
  | { readonly kind: 'union'; readonly branches: readonly Member[] }
  /** A record within itself, which no SQL type can describe. */
  | { readonly kind: 'recursion'; readonly record: RecordType };

type Json = Readonly<Record<string, unknown>>;

function listOf(value: unknown, what: string): unknown[] {
  if (!Array.isArray(value)) throw new Error(`the schema has no list of ${what}`);
  return value;
}

function membersOf(names: string[], types: AvroType[]): Member[] {
  return uniqueNames(names).map((name, index) => ({ name, type: types[index] as AvroType }));
}

function withLogicalType<Plain extends AvroType>(plain: Plain, schema: Json, isJulian = false): Plain | Scalar {
  const stored = logicalScalar(schema);
  const logical = stored && isJulian ? fromJulian(stored) : stored;
  // A value that is out of its logical type's range fails only the queries that read it.
  return logical && plain.kind === 'scalar'
    ? { ...logical, skip: plain.skip, readPlain: plain.read, encode: plain.encode }
    : plain;
}

function branchName(schema: unknown): string {
  const name = typeof schema === 'string' ? schema : ((schema as Json).name ?? (schema as Json).type);
  return String(name).replace(/^.*\./, '');
}

function readSchema(root: unknown, isJulian: boolean): AvroType {
  const named = new Map<string, AvroType>();
  const unfinished = new Set<AvroType>();

  function parse(schema: unknown, namespace: string, depth: number): AvroType {
    if (depth > MAX_SCHEMA_DEPTH) throw new LimitError(`its schema is nested more than ${MAX_SCHEMA_DEPTH} deep`);
    if (typeof schema === 'string') return lookUp(schema, namespace);
    const inner = (part: unknown): AvroType => parse(part, namespace, depth + 1);
    if (Array.isArray(schema)) {
      const types = schema.map(inner);
      return { kind: 'union', branches: membersOf(schema.map(branchName), types) };
    }
    if (typeof schema !== 'object' || schema === null) throw new Error('the schema lacks a type');
    const { type, items, values } = schema as Json;
    if (type === 'array' || type === 'map') return { kind: type, item: inner(type === 'array' ? items : values) };
    if (['record', 'error', 'enum', 'fixed'].includes(type as string)) return define(schema as Json, namespace, depth);
    return withLogicalType(inner(type), schema as Json, isJulian);
  }

  function lookUp(name: string, namespace: string): AvroType {
    const type = PRIMITIVES.get(name) ?? named.get(`${namespace}.${name}`) ?? named.get(name);
    if (!type) throw new Error(`the schema names the unknown type '${name}'`);
    return unfinished.has(type) ? { kind: 'recursion', record: type as RecordType } : type;
  }

  function define(schema: Json, enclosing: string, depth: number): AvroType {
    const [name, given] = [String(schema.name), schema.namespace ?? enclosing];
    const fullName = name.includes('.') || !given ? name : `${given}.${name}`;
    const type: AvroType = namedScalar(schema) ?? { kind: 'record', fields: [] };
    named.set(fullName, type);
    if (type.kind !== 'record') return type;
    unfinished.add(type);
    const fields = listOf(schema.fields, 'fields') as Json[];
    const types = fields.map((field) => parse(field.type, fullName.replace(/\.?[^.]*$/, ''), depth + 1));
    const names = fields.map((field) => String(field.name));
    for (const [index, member] of membersOf(names, types).entries()) {
      const { aliases, default: fallback, 'field-id': fieldId } = fields[index] as Json;
      const id = typeof fieldId === 'number' ? fieldId : undefined;
      type.fields.push({
        ...member,
        id,
        aliases: Array.isArray(aliases) ? aliases.map(String) : [],
        default: fallback,
      });
    }
    unfinished.delete(type);
    return type;
  }

  return parse(root, '', 0);
}

function namedScalar(schema: Json): Scalar | undefined {
  if (schema.type === 'enum') {
    const symbols = listOf(schema.symbols, 'symbols').map(String);
    return { ...scalar('VARCHAR', (cursor) => cursor.pick(symbols)), encode: enumEncoder(symbols) };
  }
  if (schema.type !== 'fixed') return undefined;
  const size = Number(schema.size);
  if (!Number.isInteger(size) || size < 0) throw new Error('a fixed type has no size');
  return withLogicalType(bytesScalar(size), { ...schema, size });
}

/** A file's rows as a record. Values of any other type make one column, `value`. */
export function parseSchema(text: string, isJulian: boolean): RecordType {
  const type = readSchema(parseExactJson(text), isJulian);
  if (type.kind === 'record' && type.fields.length > 0) return type;
  return { kind: 'record', fields: [{ name: 'value', type }] };
}
