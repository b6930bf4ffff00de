import { type Column, type DataType, parseType, printType, quoteText } from '../../../base/index.ts';
import { castByParts } from '../../casts/exact-cast.ts';
import type { FormatOptions } from '../format.ts';
import { choiceOption } from '../text/options.ts';
import { type Footer, leafNodes } from './footer.ts';
import type { FileSchema, Int96Column } from './profile.ts';

// INT96 holds nanoseconds in any year. TIMESTAMP lacks the nanoseconds, and TIMESTAMP_NS the years after 2262.
// So the kernel reads each as a struct of a date and a time, which is checked and put together here.

export interface Int96Schema {
  readonly schema: FileSchema;
  /** The columns to read in parts, by their index. */
  readonly columns: Readonly<Record<number, Int96Column>>;
}

export async function int96Schema(
  footer: Footer,
  schema: FileSchema,
  options: FormatOptions,
  schemaInParts: () => Promise<FileSchema>,
): Promise<Int96Schema> {
  const wanted = choiceOption(options, 'int96_as', ['timestamp', 'timestamp_ns']);
  const hasInt96 = leafNodes(footer).some(({ physical }) => physical === 'INT96');
  // Spark keeps only microseconds.
  const hasNoNanoseconds = [...footer.metadata.keys()].some((key) => key.startsWith('org.apache.spark.'));
  if (!hasInt96 || wanted === 'timestamp' || (hasNoNanoseconds && !wanted)) return { schema, columns: {} };
  const inParts = (await schemaInParts()).columns;
  const columns: Record<number, Int96Column> = {};
  const typed = schema.columns.map((column, index) => {
    const partsType = inParts[index]?.type ?? column.type;
    if (partsType === column.type) return column;
    const type = wanted ? printType(withNanoseconds(parseType(column.type), parseType(partsType))) : column.type;
    columns[index] = { type, partsType };
    return { ...column, type };
  });
  return { schema: wanted ? { ...schema, columns: typed } : schema, columns };
}

function withNanoseconds(type: DataType, parts: DataType): DataType {
  if (type.kind === 'list' && parts.kind === 'list') {
    return { ...type, element: withNanoseconds(type.element, parts.element) };
  }
  if (type.kind === 'map' && parts.kind === 'map') {
    return { ...type, key: withNanoseconds(type.key, parts.key), value: withNanoseconds(type.value, parts.value) };
  }
  if (type.kind === 'struct' && parts.kind === 'struct') {
    const fields = type.fields.map(({ name, type: own }, at) => ({
      name,
      type: withNanoseconds(own, parts.fields[at]?.type ?? own),
    }));
    return { ...type, fields };
  }
  return parts.kind === 'struct' ? parseType('TIMESTAMP_NS') : type;
}

/** A column's value from its parts, as the table's type. */
export function int96Sql(stored: string, own: Int96Column, column: Column, locationSql: string): string {
  const type = parseType(own.type);
  if (type.kind === 'scalar') return timestampSql(stored, column.name, column.type, locationSql);
  const joined = castByParts(stored, parseType(own.partsType), type, {
    castLeaf: (parts, _, leaf) => timestampSql(parts, column.name, printType(leaf), locationSql),
    matchFields: (fields) => [...fields.keys()],
  });
  return `CAST(${joined} AS ${column.type})`;
}

/** The timestamp from its parts, or an error if the type would change it. */
function timestampSql(parts: string, column: string, type: string, locationSql: string): string {
  const [date, time] = [`(${parts})."date"`, `(${parts})."time"`];
  const refusal = (problem: string): string =>
    `error('Cannot read ''' || ${locationSql} || ${quoteText(`': column "${column}" ${problem}`)})`;
  if (type === 'TIMESTAMP_NS') {
    const outOfRange = refusal('has a year outside 1678 to 2261, which TIMESTAMP_NS cannot hold');
    const value = `make_timestamp_ns(epoch_ns(${date}) + epoch_ns(${time}))`;
    return `CASE WHEN year(${date}) NOT BETWEEN 1678 AND 2261 THEN ${outOfRange} ELSE ${value} END`;
  }
  const remedy = "Use read_parquet(..., int96_as => 'timestamp_ns') to keep them, or 'timestamp' to drop them";
  const value = `CAST(make_timestamp(epoch_us(${date}) + epoch_ns(${time}) // 1000) AS ${type})`;
  return `CASE WHEN epoch_ns(${time}) % 1000 <> 0 THEN ${refusal(`has nanoseconds. ${remedy}`)} ELSE ${value} END`;
}
