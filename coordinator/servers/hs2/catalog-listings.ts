import { quoteText } from '../../../base/index.ts';
import { batchToRows, type Row } from '../../../kernel/index.ts';
import type { Session } from '../../client/session.ts';
import { hiveTypeOf } from '../../statements/show/hive-types.ts';
import { type Layout, type ListedRow, listing } from '../kit/listing.ts';
import { NamePattern } from '../kit/name-pattern.ts';
import type { Work } from '../kit/operation.ts';
import { COLUMNS, FUNCTIONS, SCHEMAS, TABLES, TYPE_INFO } from './catalog-layouts.ts';
import { CLIENT_TYPES, clientTypeOf } from './column-types.ts';
import { type Patterns, SourceListings } from './source-listings.ts';

// Constants of java.sql.
const JDBC_STRUCT = 2002;
const JDBC_ARRAY = 2003;
const NULLABLE = 1;
const SEARCHABLE = { withLike: 3, withoutLike: 2 };
const FUNCTION_RESULT_UNKNOWN = 0;

const NUMBERS = ['TINYINT', 'SMALLINT', 'INT', 'BIGINT', 'FLOAT', 'DOUBLE', 'DECIMAL'];
const radixOf = (typeName: string): number | null => (NUMBERS.includes(typeName) ? 10 : null);

function matches(column: string, pattern: string | undefined): string {
  return `${column} ILIKE ${quoteText(new NamePattern(pattern).like)} ESCAPE '\\'`;
}

async function rowsOf(session: Session, sql: string, signal: AbortSignal): Promise<Row[]> {
  const batches: Row[][] = [];
  for await (const event of session.execute(sql, { signal, overrides: { dialect: 'standard' } })) {
    if (event.kind === 'batch') batches.push(batchToRows(event.batch));
  }
  return batches.flat();
}

/** The catalog's own rows and those of the sources, by type, schema and table, as JDBC wants them. */
function withSources<Of extends Layout>(
  layout: Of,
  session: Session,
  { sql, patterns, kind }: { sql: string; patterns: Patterns; kind: 'schemas' | 'tables' | 'columns' },
  finish: (rows: Row[]) => ReadonlyArray<ListedRow<Of>>,
): Work {
  const keyOf = (row: Row): string => [row.TABLE_TYPE, row.TABLE_SCHEM, row.TABLE_NAME].join('\0');
  const inOrder = (one: Row, other: Row): number =>
    Number(keyOf(one) > keyOf(other)) - Number(keyOf(one) < keyOf(other));
  return listing(layout, async (signal, note) => {
    const ask = (sql: string): Promise<Row[]> => rowsOf(session, sql, signal);
    const sources = new SourceListings({ ask, note, signal }, patterns);
    return finish([...(await ask(sql)), ...(await sources[kind]())].sort(inOrder));
  });
}

export function listSchemas(session: Session, patterns: Patterns): Work {
  const sql = `SELECT schema_name AS TABLE_SCHEM FROM information_schema.schemata
    WHERE ${matches('schema_name', patterns.schema)}`;
  return withSources(SCHEMAS, session, { sql, patterns, kind: 'schemas' }, (rows) => rows);
}

export function listTables(session: Session, patterns: Patterns, types: readonly string[] = []): Work {
  const { schema, name } = patterns;
  const sql = `SELECT table_schema AS TABLE_SCHEM, table_name AS TABLE_NAME, comment AS REMARKS,
      if(table_type LIKE '%VIEW', 'VIEW', 'TABLE') AS TABLE_TYPE
    FROM information_schema.tables WHERE ${matches('table_schema', schema)} AND ${matches('table_name', name)}`;
  const isWanted = (row: Row): boolean =>
    types.length === 0 || types.some((type) => type.toUpperCase() === row.TABLE_TYPE);
  return withSources(TABLES, session, { sql, patterns, kind: 'tables' }, (rows) => rows.filter(isWanted));
}

/** The type that a query gives the column. As in Impala, a nested one is named though it comes as text. */
function describeType(kernelType: string): ListedRow<typeof COLUMNS> {
  const { name, cast, precision, scale } = clientTypeOf(kernelType);
  if (cast === 'JSON') {
    const TYPE_NAME = hiveTypeOf(kernelType);
    return { TYPE_NAME, DATA_TYPE: /^(ARRAY|MAP)/.test(TYPE_NAME) ? JDBC_ARRAY : JDBC_STRUCT };
  }
  return {
    DATA_TYPE: CLIENT_TYPES[name].jdbc,
    TYPE_NAME: name,
    COLUMN_SIZE: precision ?? CLIENT_TYPES[name].size,
    DECIMAL_DIGITS: scale ?? (name === 'TIMESTAMP' ? 9 : name.endsWith('INT') ? 0 : null),
    NUM_PREC_RADIX: radixOf(name),
  };
}

function describeColumn({ kernel_type, ...row }: Row): ListedRow<typeof COLUMNS> {
  const ofEveryColumn = { NULLABLE, IS_NULLABLE: 'YES', IS_AUTOINCREMENT: 'NO', IS_GENERATEDCOLUMN: 'NO' };
  return { ...row, ...ofEveryColumn, ...describeType(String(kernel_type)) };
}

export function listColumns(session: Session, patterns: Patterns): Work {
  const { schema, name, column } = patterns;
  const sql = `SELECT table_schema AS TABLE_SCHEM, table_name AS TABLE_NAME, ordinal_position::INTEGER AS ORDINAL_POSITION,
      column_name AS COLUMN_NAME, comment AS REMARKS, data_type AS kernel_type
    FROM information_schema.columns
    WHERE ${matches('table_schema', schema)} AND ${matches('table_name', name)} AND ${matches('column_name', column)}
    ORDER BY 1, 2, 3`;
  return withSources(COLUMNS, session, { sql, patterns, kind: 'columns' }, (rows) => rows.map(describeColumn));
}

export function listFunctions(session: Session, { name }: Patterns): Work {
  return listing(FUNCTIONS, async (signal) => {
    const names = (await rowsOf(session, 'SHOW FUNCTIONS', signal)).map((row) => quoteText(String(row.name)));
    const sql = `SELECT DISTINCT name AS FUNCTION_NAME, name AS SPECIFIC_NAME, ${FUNCTION_RESULT_UNKNOWN} AS FUNCTION_TYPE
      FROM unnest([${names}]) AS functions(name) WHERE ${matches('name', name)} ORDER BY 1`;
    return rowsOf(session, sql, signal);
  });
}

export function listTypes(): Work {
  const rows = Object.entries(CLIENT_TYPES).map(([name, { jdbc, size }]) => ({
    TYPE_NAME: name,
    DATA_TYPE: jdbc,
    PRECISION: size,
    ...(name === 'STRING' && { LITERAL_PREFIX: "'", LITERAL_SUFFIX: "'" }),
    CREATE_PARAMS: name === 'DECIMAL' ? 'precision,scale' : null,
    NULLABLE,
    CASE_SENSITIVE: name === 'STRING',
    SEARCHABLE: name === 'STRING' ? SEARCHABLE.withLike : SEARCHABLE.withoutLike,
    UNSIGNED_ATTRIBUTE: false,
    FIXED_PREC_SCALE: false,
    AUTO_INCREMENT: false,
    MINIMUM_SCALE: 0,
    MAXIMUM_SCALE: name === 'DECIMAL' ? size : 0,
    NUM_PREC_RADIX: radixOf(name),
  }));
  return listing(TYPE_INFO, () => rows.toSorted((one, other) => one.DATA_TYPE - other.DATA_TYPE));
}
