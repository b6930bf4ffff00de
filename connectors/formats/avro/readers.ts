import { type DataType, type Field, foldName, isNumber } from '../../../base/index.ts';
import { valueTypeOf } from '../../batch-builder.ts';
import { Cursor } from './cursor.ts';
import { LimitError, MAX_VALUE_DEPTH } from './errors.ts';
import { checkedTimestamp, MICROSECONDS_A_DAY } from './logical-types.ts';
import { type Scalar, skipBytes } from './scalars.ts';
import type { AvroType, Member } from './schema.ts';
import { isNull, keepsBranchesApart } from './sql-types.ts';

type Reader<T = unknown> = (cursor: Cursor) => T;

function exactDouble(value: unknown, column: string): number {
  const double = Number(value);
  const isExact =
    typeof value === 'string'
      ? double.toFixed(value.split('.')[1]?.length ?? 0) === value ||
        String(double) === value.replace(/(\..*?)0+$/, '$1')
      : typeof value === 'number' || BigInt(double) === value;
  if (!isExact) throw new Error(`"${column}" also holds floating-point numbers, and as one ${value} would be rounded`);
  return double;
}

function scalarReader(type: Scalar, target: DataType, column: string): Reader {
  const { read, text } = type;
  if (isNull(type) || target.kind !== 'scalar' || target.name === type.type) return read;
  if (valueTypeOf(target) === 'text') return (cursor) => text(read(cursor));
  if (target.name === 'DOUBLE') return (cursor) => exactDouble(read(cursor), column);
  if (type.type === 'DATE') return (cursor) => checkedTimestamp(BigInt(read(cursor) as number) * MICROSECONDS_A_DAY);
  return read;
}

export function skipper(type: AvroType): Reader {
  switch (type.kind) {
    case 'scalar':
      return type.skip;
    case 'recursion':
      return (cursor) => readJson(type, cursor);
    case 'record':
      return recordReader(type.fields, []);
    case 'union': {
      const branches = type.branches.map((branch) => skipper(branch.type));
      return (cursor) => cursor.pick(branches)(cursor);
    }
    default: {
      const skipItem = skipper(type.item);
      return (cursor) =>
        cursor.eachItem(() => {
          if (type.kind === 'map') skipBytes(cursor);
          skipItem(cursor);
        });
    }
  }
}

function unionReader(branches: readonly Member[], target: DataType, column: string): Reader {
  const fields = keepsBranchesApart(branches) && target.kind === 'struct' ? target.fields : undefined;
  const readers = branches.map((branch) =>
    fields && !isNull(branch.type) ? recordReader([branch], fields, column) : valueReader(branch.type, target, column),
  );
  return (cursor) => cursor.pick(readers)(cursor);
}

/** Reads a file's type as the table's, which holds it. */
function valueReader(type: AvroType, target: DataType, column: string): Reader {
  if (type.kind === 'scalar') return scalarReader(type, target, column);
  if (type.kind === 'union') return unionReader(type.branches, target, column);
  if (type.kind === 'record' && target.kind === 'struct') return recordReader(type.fields, target.fields, column);
  if (type.kind === 'array' && target.kind === 'list') {
    const readItem = valueReader(type.item, target.element, column);
    return (cursor) => {
      const items: unknown[] = [];
      cursor.eachItem(() => items.push(readItem(cursor)));
      return items;
    };
  }
  if (type.kind === 'map' && target.kind === 'map') {
    const readItem = valueReader(type.item, target.value, column);
    return (cursor) => {
      // The kernel allows no key twice. The last one wins, as in Avro's own readers.
      const entries = new Map<string, unknown>();
      cursor.eachItem(() => entries.set(cursor.string(), readItem(cursor)));
      return [...entries];
    };
  }
  return (cursor) => readJson(type, cursor);
}

/** Reads a record as the values of the wanted fields, by position. Its other fields are skipped. */
export function recordReader(members: readonly Member[], wanted: readonly Field[], column?: string): Reader<unknown[]> {
  const positions = new Map(wanted.map(({ name }, position) => [foldName(name), position]));
  const steps = members.flatMap(({ name, type, constant }) => {
    const position = positions.get(foldName(name)) ?? -1;
    const field = wanted[position];
    if (!field) return constant ? [] : { position, read: skipper(type) };
    const reader = (): Reader => valueReader(type, field.type, column ?? name);
    if (!constant) return { position, read: reader() };
    const bytes = constant();
    const value = bytes && reader()(new Cursor(bytes));
    return { position, read: (): unknown => value };
  });
  return (cursor) => {
    const values = new Array<unknown>(wanted.length);
    for (const { position, read } of steps) {
      const value = read(cursor);
      if (position >= 0) values[position] = value;
    }
    return values;
  };
}

function scalarJson(type: Scalar, value: unknown): string {
  if (value === null || typeof value === 'boolean') return String(value);
  const text = type.text(value);
  const isNumeric = isNumber(type.type) && Number.isFinite(Number(text));
  return isNumeric ? text : JSON.stringify(text);
}

/** Reads a value as JSON, with every digit of its numbers. */
function readJson(type: AvroType, cursor: Cursor, depth = 0): string {
  if (depth > MAX_VALUE_DEPTH) throw new LimitError(`a value is nested more than ${MAX_VALUE_DEPTH} deep`);
  const member = (name: string, inner: AvroType): string =>
    `${JSON.stringify(name)}:${readJson(inner, cursor, depth + 1)}`;
  const items: string[] = [];
  switch (type.kind) {
    case 'scalar':
      return scalarJson(type, type.read(cursor));
    case 'recursion':
      return readJson(type.record, cursor, depth);
    case 'union':
      return readJson(cursor.pick(type.branches).type, cursor, depth);
    case 'record':
      for (const field of type.fields) items.push(member(field.name, field.type));
      return `{${items.join()}}`;
    case 'map':
      cursor.eachItem(() => items.push(member(cursor.string(), type.item)));
      return `{${items.join()}}`;
    case 'array':
      cursor.eachItem(() => items.push(readJson(type.item, cursor, depth + 1)));
      return `[${items.join()}]`;
  }
}
