import type { Properties } from '../../../connectors/tables/declared/hive-properties.ts';
import type { StoredFormat } from '../../../connectors/tables/declared/index.ts';
import type { ColumnDefinition } from '../../catalog/definitions.ts';
import { readColumn } from '../../statements/ddl/columns.ts';
import { invalid } from '../../statements/ddl/context.ts';
import { readFileFormat, readProperties, readRowFormat } from './storage-clauses.ts';
import type { TokenReader } from './token-reader.ts';

export interface TableClauses {
  columns?: ColumnDefinition[];
  like?: { readonly table: readonly string[] } | { readonly parquet: string };
  /** One without a type is among the other columns. */
  partitionedBy?: Array<ColumnDefinition | string>;
  comment?: string;
  format?: StoredFormat['name'];
  location?: string;
  properties: Properties;
  query?: string;
}

function readPartitionColumn(reader: TokenReader): ColumnDefinition | string {
  const name = reader.name("a column's name");
  if (reader.sees(',', ')')) return name;
  return { name, type: reader.type(), comment: reader.accept('COMMENT') && reader.text() };
}

const CLAUSES = [
  ...['PARTITIONED BY', 'PARTITION BY', 'COMMENT', 'ROW FORMAT', 'STORED AS', 'USING', 'LOCATION'],
  ...['TBLPROPERTIES', 'WITH SERDEPROPERTIES', 'UNCACHED'],
] as const;
const UNSUPPORTED_CLAUSES = ['CLUSTERED BY', 'SORT BY', 'SORTED BY', 'SKEWED BY', 'CACHED IN', 'STORED BY'];

/** What follows the table's name. Hive, Impala and Spark each have their own order of clauses, so any will do. */
export function readTableClauses(reader: TokenReader): TableClauses {
  const clauses: TableClauses = { properties: {} };
  if (reader.accept('LIKE PARQUET')) clauses.like = { parquet: reader.text("a file's path in quotes") };
  else if (reader.accept('LIKE')) clauses.like = { table: reader.path() };
  else if (reader.sees('(')) clauses.columns = reader.list(() => readColumn(reader));

  const seen = new Set<string>();
  let rowFormat: StoredFormat['name'] | undefined;
  for (let clause = reader.accept(...CLAUSES); clause; clause = reader.accept(...CLAUSES)) {
    if (seen.has(clause)) invalid(`${clause} is given twice`);
    seen.add(clause);
    if (clause.startsWith('PARTITION')) clauses.partitionedBy = reader.list(() => readPartitionColumn(reader));
    else if (clause === 'COMMENT') clauses.comment = reader.text();
    else if (clause === 'LOCATION') clauses.location = reader.text("a folder's path in quotes");
    else if (clause === 'STORED AS' || clause === 'USING') clauses.format = readFileFormat(reader);
    else if (clause.endsWith('PROPERTIES')) clauses.properties = { ...clauses.properties, ...readProperties(reader) };
    else if (clause === 'ROW FORMAT') {
      const { format, properties } = readRowFormat(reader);
      rowFormat = format;
      clauses.properties = { ...clauses.properties, ...properties };
    }
  }
  // TEXTFILE says only that a row is a line. Impala passes over the delimiters of any other format.
  if (rowFormat && (clauses.format ?? 'text') === 'text') clauses.format = rowFormat;
  else if (rowFormat && rowFormat !== 'text' && rowFormat !== clauses.format)
    invalid('The SERDE and STORED AS name different formats');
  if (reader.sees(...UNSUPPORTED_CLAUSES))
    reader.unsupported('Buckets, sort orders, caching and storage handlers are not supported');
  if (reader.accept('AS')) clauses.query = reader.query().inPlace;
  if (reader.next) reader.expected('PARTITIONED BY, ROW FORMAT, STORED AS, LOCATION, TBLPROPERTIES, AS or the end');
  if (clauses.query && (clauses.columns || clauses.like)) {
    invalid('CREATE TABLE ... AS takes its columns from the query. Name and cast them there');
  }
  return clauses;
}
