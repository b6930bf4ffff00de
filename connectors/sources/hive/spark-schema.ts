import { type DataType, printType } from '../../../base/index.ts';
import type { DeclaredColumn } from '../../tables/declared/declared-table.ts';
import type { HiveProperties } from './api.ts';
import { Unreadable, unsupported } from './refusal.ts';
import { columnOf as hiveColumnOf, lengthsOf, MAX_TYPE_DEPTH, padding, scalarType } from './types.ts';

interface SparkField {
  readonly name: string;
  readonly type: SparkType;
  readonly metadata?: Readonly<Record<string, unknown>>;
}

type SparkType =
  | string
  | { readonly type: 'array'; readonly elementType: SparkType }
  | { readonly type: 'map'; readonly keyType: SparkType; readonly valueType: SparkType }
  | { readonly type: 'struct'; readonly fields: readonly SparkField[] }
  | { readonly type: 'udt'; readonly sqlType: SparkType };

export interface Schema {
  readonly columns: readonly DeclaredColumn[];
  readonly partitionColumns: readonly DeclaredColumn[];
}

const SCHEMA = 'spark.sql.sources.schema';

/** Spark cuts long values into numbered properties. */
export function numbered(parameters: HiveProperties, countKey: string, prefix: string, group = SCHEMA): string[] {
  const length = Math.min(Number(parameters.get(`${group}.${countKey}`) ?? 0), parameters.size);
  return Array.from({ length }, (_, index) => parameters.get(`${group}.${prefix}.${index}`) ?? '');
}

/** The schema that Spark keeps in a table's properties, if there is one. Hive's own columns may be only a placeholder. */
export function sparkSchema(parameters: HiveProperties): Schema | undefined {
  const json = parameters.get(SCHEMA) ?? numbered(parameters, 'numParts', 'part').join('');
  if (json === '') return undefined;
  const damaged = (): never => {
    throw new Unreadable(`its property ${SCHEMA} is damaged`);
  };
  let all: DeclaredColumn[];
  try {
    all = (JSON.parse(json) as { fields: SparkField[] }).fields.map(columnOf);
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    return damaged();
  }
  const partitionColumns = numbered(parameters, 'numPartCols', 'partCol').map(
    (key) => all.find(({ name }) => name.toLowerCase() === key.toLowerCase()) ?? damaged(),
  );
  return { columns: all.filter((column) => !partitionColumns.includes(column)), partitionColumns };
}

function columnOf({ name, type, metadata = {} }: SparkField): DeclaredColumn {
  const refuse = (): never => unsupported(`column ${name} has the type ${JSON.stringify(type).slice(0, 200)}`);
  const scalars: string[] = [];
  const treeOf = (type: SparkType, depth: number): DataType => {
    if (typeof type === 'string') {
      scalars.push(type);
      return scalarType(type) ?? refuse();
    }
    const inner = (part: SparkType): DataType => (depth < MAX_TYPE_DEPTH ? treeOf(part, depth + 1) : refuse());
    if (type.type === 'array') return { kind: 'list', element: inner(type.elementType) };
    if (type.type === 'map') return { kind: 'map', key: inner(type.keyType), value: inner(type.valueType) };
    if (type.type === 'udt') return inner(type.sqlType);
    const fields = type.fields.map((field) => ({ name: field.name, type: inner(field.type) }));
    return fields.length > 0 ? { kind: 'struct', fields } : refuse();
  };
  const tree = treeOf(type, 0);
  // Spark may record a CHAR as a string, with the declared type beside it in Hive's spelling.
  const declared = String(metadata.__CHAR_VARCHAR_TYPE_STRING);
  const { paddedScalars = [], maxLengths } = /char\(/.test(declared)
    ? hiveColumnOf({ name, type: declared })
    : { ...padding(scalars.map((scalar) => /^char\(/.test(scalar))), ...lengthsOf(scalars) };
  const fallback = metadata.EXISTS_DEFAULT;
  const hasDefault = typeof fallback === 'string' && !/^(CAST\()?NULL\b/i.test(fallback);
  return { name, type: printType(tree), ...padding(paddedScalars), maxLengths, hasDefault };
}
