import { type Column, MAX_PRECISION, quoteName } from '../../../../base/index.ts';
import type { BsonType } from '../bson-type.ts';

export type FieldType =
  | { readonly kind: keyof typeof SQL_TYPES }
  | { readonly kind: 'decimal'; readonly scale: number }
  | { readonly kind: 'list'; readonly element: FieldType }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] };

/** A column, or a field of a struct. It is plain JSON. */
export interface Field {
  readonly name: string;
  /** The stored names, which differ only in letter case. */
  readonly spellings: readonly string[];
  /** What the sample holds. */
  readonly bsonTypes: readonly BsonType[];
  readonly type: FieldType;
}

const SQL_TYPES = {
  boolean: 'BOOLEAN',
  int64: 'BIGINT',
  float64: 'DOUBLE',
  timestamp: 'TIMESTAMP',
  binary: 'BLOB',
  text: 'VARCHAR',
};

export function sqlTypeOf(type: FieldType): string {
  if (type.kind === 'decimal') return `DECIMAL(${MAX_PRECISION},${type.scale})`;
  if (type.kind === 'list') return `${sqlTypeOf(type.element)}[]`;
  if (type.kind !== 'struct') return SQL_TYPES[type.kind];
  return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${sqlTypeOf(field.type)}`).join(', ')})`;
}

export const columnOf = ({ name, type }: Field): Column => ({ name, type: sqlTypeOf(type) });

/** SQL has no empty name. */
export const columnNameOf = (spelling: string): string => spelling || '(empty)';

/** Whether a stored name can stand in a path, where neither the server nor the driver gives it another meaning. */
export const isPathName = (spelling: string): boolean => /^[^$.][^.]*$/.test(spelling) && spelling !== '_bsontype';

export function fieldNamed(fields: readonly Field[], name: string): Field | undefined {
  return fields.find((field) => field.name.toLowerCase() === name.toLowerCase());
}
