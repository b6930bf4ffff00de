import { isOf } from '../../../base/index.ts';
import { type Fields, type Handler, list, optional, type StructOf, string } from '../../../connectors/thrift/index.ts';
import { hiveTypeOf } from '../../statements/show/hive-types.ts';
import { CatalogSearch, type FoundColumn, type Patterns } from '../kit/catalog-search.ts';
import type { Client } from '../kit/client.ts';
import { type Layout, type ListedRow, listing } from '../kit/listing.ts';
import * as LAYOUTS from './catalog-layouts.ts';
import { CLIENT_TYPES, clientTypeOf } from './column-types.ts';
import { call, ON_SESSION, OPERATION_TYPE, STARTED } from './protocol.ts';

// The second field names a catalog. As in Impala and Hive, there are none, and a database is a schema.
const PATTERNS = { schema: optional(3, string), name: optional(4, string) };
const TABLE_PATTERNS = { ...PATTERNS, types: optional(5, list(string)) };
const COLUMN_PATTERNS = { ...PATTERNS, column: optional(5, string) };

// Constants of java.sql.
const JDBC_STRUCT = 2002;
const JDBC_ARRAY = 2003;
const NULLABLE = 1;
const SEARCHABLE = { withLike: 3, withoutLike: 2 };
const FUNCTION_RESULT_UNKNOWN = 0;

const INTEGERS = ['TINYINT', 'SMALLINT', 'INT', 'BIGINT'];
const radixOf = (name: string): number | null =>
  [...INTEGERS, 'FLOAT', 'DOUBLE', 'DECIMAL'].includes(name) ? 10 : null;

/** The type that a query gives the column. As in Impala, a nested type is named though its values come as text. */
function describeType(kernelType: string): ListedRow<typeof LAYOUTS.COLUMNS> {
  const { name, cast, precision, scale } = clientTypeOf(kernelType);
  if (cast === 'JSON') {
    return { TYPE_NAME: hiveTypeOf(kernelType), DATA_TYPE: isOf(kernelType, 'list', 'map') ? JDBC_ARRAY : JDBC_STRUCT };
  }
  return {
    DATA_TYPE: CLIENT_TYPES[name].jdbc,
    TYPE_NAME: name,
    COLUMN_SIZE: precision ?? CLIENT_TYPES[name].size,
    DECIMAL_DIGITS: scale ?? (name === 'TIMESTAMP' ? 9 : INTEGERS.includes(name) ? 0 : null),
    NUM_PREC_RADIX: radixOf(name),
  };
}

function describeColumn(column: FoundColumn): ListedRow<typeof LAYOUTS.COLUMNS> {
  const { schema: TABLE_SCHEM, table: TABLE_NAME, name: COLUMN_NAME, position, comment, type } = column;
  const own = { TABLE_SCHEM, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION: position, REMARKS: comment };
  const ofEveryColumn = { NULLABLE, IS_NULLABLE: 'YES', IS_AUTOINCREMENT: 'NO', IS_GENERATEDCOLUMN: 'NO' };
  return { ...own, ...ofEveryColumn, ...describeType(type) };
}

const TYPE_ROWS = Object.entries(CLIENT_TYPES)
  .map(([name, { jdbc, size }]) => ({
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
  }))
  .sort((one, other) => one.DATA_TYPE - other.DATA_TYPE);

export function catalogCalls(client: Client): Handler[] {
  function listCall<Request extends Fields, Of extends Layout>(
    name: string,
    type: number,
    fields: Request,
    layout: Of,
    rowsOf: (search: CatalogSearch, request: StructOf<Request>) => Promise<Array<ListedRow<Of>>> = async () => [],
  ): Handler {
    return call(name, { ...(fields as object), ...ON_SESSION }, STARTED, async (request) => {
      const owner = client.findSession(request.session);
      const work = listing(layout, (signal, note) =>
        rowsOf(new CatalogSearch(owner.session, request as Patterns, signal, note), request as StructOf<Request>),
      );
      const { id } = await owner.start(work, (operation) => operation.untilReady());
      return { operation: { id, type, hasResultSet: true } };
    });
  }
  return [
    listCall('GetCatalogs', OPERATION_TYPE.catalogs, {}, LAYOUTS.CATALOGS),
    listCall('GetSchemas', OPERATION_TYPE.schemas, PATTERNS, LAYOUTS.SCHEMAS, async (search) =>
      (await search.schemas()).map((TABLE_SCHEM) => ({ TABLE_SCHEM })),
    ),
    listCall('GetTables', OPERATION_TYPE.tables, TABLE_PATTERNS, LAYOUTS.TABLES, async (search, { types = [] }) =>
      (await search.tables())
        .filter(({ kind }) => types.length === 0 || types.some((type) => type.toUpperCase() === kind))
        .map((one) => ({ TABLE_SCHEM: one.schema, TABLE_NAME: one.table, TABLE_TYPE: one.kind, REMARKS: one.comment })),
    ),
    listCall('GetColumns', OPERATION_TYPE.columns, COLUMN_PATTERNS, LAYOUTS.COLUMNS, async (search) =>
      (await search.columns()).map(describeColumn),
    ),
    listCall('GetFunctions', OPERATION_TYPE.functions, PATTERNS, LAYOUTS.FUNCTIONS, async (search) =>
      (await search.functions()).map((name) => ({
        FUNCTION_NAME: name,
        SPECIFIC_NAME: name,
        FUNCTION_TYPE: FUNCTION_RESULT_UNKNOWN,
      })),
    ),
    listCall('GetTableTypes', OPERATION_TYPE.tableTypes, {}, LAYOUTS.TABLE_TYPES, async () =>
      ['TABLE', 'VIEW'].map((TABLE_TYPE) => ({ TABLE_TYPE })),
    ),
    listCall('GetTypeInfo', OPERATION_TYPE.typeInfo, {}, LAYOUTS.TYPE_INFO, async () => TYPE_ROWS),
    listCall('GetPrimaryKeys', OPERATION_TYPE.other, {}, LAYOUTS.PRIMARY_KEYS),
    listCall('GetCrossReference', OPERATION_TYPE.other, {}, LAYOUTS.FOREIGN_KEYS),
  ];
}
