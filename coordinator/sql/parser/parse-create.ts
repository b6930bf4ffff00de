import { invalid } from '../../../base/index.ts';
import type { PartitionTerm, StoredFormat } from '../../../connectors/index.ts';
import { readColumn, readFolder, readQualifiedDatabase } from './clauses.ts';
import { acceptTableFormat, acceptTransform, readSpec } from './iceberg-clauses.ts';
import type { ColumnSyntax, Statement, TableClauses, ViewClauses } from './statement.ts';
import { readCacheClause, readFileFormat, readProperties, readRowFormat } from './storage-clauses.ts';
import type { TokenReader } from './token-reader.ts';
import { readType } from './type-names.ts';

function readPartitionColumn(reader: TokenReader): ColumnSyntax | PartitionTerm | string {
  const term = acceptTransform(reader);
  if (term) return term;
  const name = reader.name("a column's name");
  if (reader.sees(',', ')')) return name;
  return { name, type: readType(reader), comment: reader.accept('COMMENT') && reader.text() };
}

const CLAUSES = [
  ...['PARTITIONED BY SPEC', 'STORED BY ICEBERG'],
  ...['PARTITIONED BY', 'PARTITION BY', 'COMMENT', 'ROW FORMAT', 'STORED AS', 'USING', 'LOCATION'],
  ...['TBLPROPERTIES', 'WITH SERDEPROPERTIES', 'CACHED', 'UNCACHED'],
] as const;
const UNSUPPORTED_CLAUSES = ['CLUSTERED BY', 'SORT BY', 'SORTED BY', 'SKEWED BY', 'STORED BY'];

/** What follows the table's name. Hive, Impala and Spark each have their own order of clauses, so any will do. */
function readTableClauses(reader: TokenReader): TableClauses {
  const clauses: TableClauses = { properties: {} };
  if (reader.accept('LIKE PARQUET')) clauses.like = { parquet: reader.text("a file's path in quotes") };
  else if (reader.accept('LIKE')) clauses.like = { table: reader.path() };
  else if (reader.sees('(')) clauses.columns = reader.list(() => readColumn(reader));

  const seen = new Set<string>();
  let rowFormat: StoredFormat['name'] | undefined;
  for (let clause = reader.accept(...CLAUSES); clause; clause = reader.accept(...CLAUSES)) {
    if (seen.has(clause)) invalid(`${clause} is given twice`);
    seen.add(clause);
    if (clause === 'PARTITIONED BY SPEC') clauses.partitionedBy = readSpec(reader);
    else if (clause === 'STORED BY ICEBERG') clauses.format = 'iceberg';
    else if (clause.startsWith('PARTITION')) clauses.partitionedBy = reader.list(() => readPartitionColumn(reader));
    else if (clause === 'COMMENT') clauses.comment = reader.text();
    else if (clause === 'CACHED') clauses.cached = readCacheClause(reader);
    else if (clause === 'LOCATION') clauses.location = readFolder(reader);
    else if (clause === 'STORED AS' || clause === 'USING')
      clauses.format = acceptTableFormat(reader) ?? readFileFormat(reader);
    else if (clause.endsWith('PROPERTIES')) clauses.properties = { ...clauses.properties, ...readProperties(reader) };
    else if (clause === 'ROW FORMAT') {
      const { format, properties } = readRowFormat(reader);
      rowFormat = format;
      clauses.properties = { ...clauses.properties, ...properties };
    }
  }
  // For Hive, STORED AS then names the format of the data files.
  if (seen.has('STORED BY ICEBERG') && clauses.format === 'parquet') clauses.format = 'iceberg';
  // TEXTFILE says only that a row is a line. Impala passes over the delimiters of any other format.
  if (rowFormat && (clauses.format ?? 'text') === 'text') clauses.format = rowFormat;
  else if (rowFormat && rowFormat !== 'text' && rowFormat !== clauses.format)
    invalid('The SERDE and STORED AS name different formats');
  if (reader.sees(...UNSUPPORTED_CLAUSES))
    reader.unsupported('Buckets, sort orders and storage handlers are not supported');
  if (reader.accept('AS')) Object.assign(clauses, reader.query());
  if (reader.next) reader.expected('PARTITIONED BY, ROW FORMAT, STORED AS, LOCATION, TBLPROPERTIES, AS or the end');
  if (clauses.query && (clauses.columns || clauses.like)) {
    invalid('CREATE TABLE ... AS takes its columns from the query. Name and cast them there');
  }
  return clauses;
}

/** What follows a view's name. */
export function readViewClauses(reader: TokenReader): ViewClauses {
  const readComment = (): string | undefined => reader.accept('COMMENT') && reader.text();
  const columns = reader.sees('(')
    ? reader.list(() => ({ name: reader.name("a column's name"), comment: readComment() }))
    : [];
  const comment = readComment();
  const properties = reader.accept('TBLPROPERTIES') ? readProperties(reader) : {};
  reader.expect('AS');
  return { columns, comment, properties, ...reader.query() };
}

function parseCreateDatabase(reader: TokenReader): Statement {
  const ifTaken = reader.accept('IF NOT EXISTS') ? 'leave' : 'refuse';
  const named = readQualifiedDatabase(reader);
  const comment = reader.accept('COMMENT') && reader.text();
  const location = reader.accept('LOCATION') && readFolder(reader);
  if (reader.accept('WITH DBPROPERTIES')) readProperties(reader);
  return { kind: 'createDatabase', ...named, ifTaken, comment, location };
}

export function parseCreate(reader: TokenReader): Statement {
  if (reader.accept('DATABASE', 'SCHEMA')) return parseCreateDatabase(reader);
  const [replaces, isTemporary] = [reader.has('OR REPLACE'), reader.has('TEMPORARY', 'TEMP')];
  const word =
    reader.accept('TABLE', 'EXTERNAL TABLE', 'VIEW') ??
    reader.unsupported('Only a DATABASE, a TABLE or a VIEW can be created');
  const leaves = reader.has('IF NOT EXISTS');
  if (leaves && replaces) invalid('OR REPLACE and IF NOT EXISTS contradict each other');
  const ifTaken = replaces ? 'replace' : leaves ? 'leave' : 'refuse';
  const created = { path: reader.path(), isTemporary, ifTaken } as const;
  if (word === 'VIEW') return { kind: 'createView', ...created, ...readViewClauses(reader) };
  return { kind: 'createTable', ...created, isExternal: word !== 'TABLE', ...readTableClauses(reader) };
}
