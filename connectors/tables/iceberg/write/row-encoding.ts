import { fieldSql, isOf, quoteText, type Selected } from '../../../../base/index.ts';
import { refusing } from '../../../casts/refuse-values.ts';
import { type Encoding, selectList } from '../../../formats/encoding.ts';
import { PARQUET } from '../../../formats/parquet/encoding.ts';
import { currentSchema, type FieldJson, type Metadata, type TypeJson } from '../metadata.ts';
import { primitiveOf } from '../schema.ts';
import type { IcebergTable } from '../table.ts';
import { unwritable } from './commit.ts';
import type { MeasuredField } from './data-files.ts';

const CODECS = ['zstd', 'gzip', 'brotli', 'uncompressed'];
const BOUND_LENGTH = 16;
/** The kernel cuts its own bounds at 256 bytes, and so many characters end before that. */
const MAX_BOUND_LENGTH = 60;

/** What a nested type holds, under the names that Parquet gives the parts. */
export function membersOf(type: TypeJson): readonly FieldJson[] {
  if (typeof type === 'string') return [];
  if (type.type === 'struct') return type.fields;
  if (type.type === 'list')
    return [{ name: 'element', id: type['element-id'], type: type.element, required: type['element-required'] }];
  return [
    { name: 'key', id: type['key-id'], type: type.key, required: false },
    { name: 'value', id: type['value-id'], type: type.value, required: type['value-required'] },
  ];
}

function idsSql(fields: readonly FieldJson[], table: IcebergTable, own?: number): string {
  const items = fields.map(({ name, id, type }) => {
    if (typeof type === 'string' && type.startsWith('fixed')) throw unwritable(table, `a column of the type ${type}`);
    return `${quoteText(name)}: ${typeof type === 'string' ? id : idsSql(membersOf(type), table, id)}`;
  });
  return `{${[...(own === undefined ? [] : [`__duckdb_field_id: ${own}`]), ...items].join(', ')}}`;
}

/** The condition that the value is or holds a NULL where the schema requires a value, if it requires any. */
function lacksRequired(value: string, { type, required }: FieldJson, depth = 0): string | undefined {
  const item = `springbok_required_${depth}`;
  const kind = typeof type === 'string' ? undefined : type.type;
  const inner = membersOf(type).flatMap((member, at) => {
    const condition = lacksRequired(kind === 'struct' ? fieldSql(value, at) : item, member, depth + 1);
    if (!condition || kind === 'struct') return condition ?? [];
    const list = kind === 'list' ? value : `map_${member.name}s(${value})`;
    return `len(list_filter(${list}, lambda ${item}: ${condition})) > 0`;
  });
  if (inner.length === 0) return required ? `${value} IS NULL` : undefined;
  return `CASE WHEN ${value} IS NULL THEN ${required} ELSE ${inner.join(' OR ')} END`;
}

function checkedSql(column: Selected, field: FieldJson): string {
  const isInfinite = (value: string, type: string): string | undefined =>
    isOf(type, 'date', 'timestamp') ? `NOT isfinite(${value})` : undefined;
  const sql = refusing(column, isInfinite, 'Iceberg has no infinite dates or times');
  const condition = lacksRequired(column.sql, field);
  const problem = quoteText(`Cannot write NULL to column '${column.name}': the table requires a value there`);
  return condition ? `CASE WHEN ${condition} THEN error(${problem}) ELSE ${sql} END` : sql;
}

/** Parquet with the table's field ids, for the table's columns in their order. */
export function encodingOf(table: IcebergTable): Encoding {
  const { fields } = currentSchema(table.metadata);
  const codec = CODECS.find(
    (name) => name === table.metadata.properties['write.parquet.compression-codec']?.toLowerCase(),
  );
  return {
    ...PARQUET,
    options: { ...PARQUET.options, FIELD_IDS: idsSql(fields, table), ...(codec && { COMPRESSION: codec }) },
    select: (columns) => selectList(columns, (one) => checkedSql(one, fields[columns.indexOf(one)] as FieldJson)),
  };
}

/** For a mode of `write.metadata.metrics`. */
function boundLengthOf(mode: string): number {
  if (mode === 'none' || mode === 'counts') return 0;
  const length = mode === 'full' ? Infinity : Number(/^truncate\((\d+)\)$/.exec(mode)?.[1] ?? BOUND_LENGTH);
  return Math.min(length, MAX_BOUND_LENGTH);
}

export function measuredFields(
  metadata: Metadata,
  fields = currentSchema(metadata).fields,
  prefix = '',
): MeasuredField[] {
  const { properties } = metadata;
  return fields.flatMap(({ id, name, type: json }) => {
    if (typeof json !== 'string')
      return json.type === 'struct' ? measuredFields(metadata, [...json.fields], `${prefix}${name}.`) : [];
    const given =
      properties[`write.metadata.metrics.column.${prefix}${name}`] ?? properties['write.metadata.metrics.default'];
    const mode = given?.toLowerCase() ?? '';
    // Java orders UUIDs by signed halves, and would skip files that it needs.
    const boundLength = json === 'uuid' ? 0 : boundLengthOf(mode);
    return { id, type: primitiveOf(json)?.name ?? '', hasCounts: prefix === '' && mode !== 'none', boundLength };
  });
}
