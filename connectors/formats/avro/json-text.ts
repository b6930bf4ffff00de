import { isNumber } from '../../../base/index.ts';
import type { Cursor } from './cursor.ts';
import { LimitError, MAX_VALUE_DEPTH } from './errors.ts';
import type { Scalar } from './scalars.ts';
import type { AvroType } from './schema.ts';

function scalarJson(type: Scalar, value: unknown): string {
  if (value === null || typeof value === 'boolean') return String(value);
  const text = type.text(value);
  const isNumeric = isNumber(type.type) && Number.isFinite(Number(text));
  return isNumeric ? text : JSON.stringify(text);
}

/** Reads a value as JSON, with every digit of its numbers. */
export function readJson(type: AvroType, cursor: Cursor, depth = 0): string {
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
