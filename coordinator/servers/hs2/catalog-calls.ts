import { type Fields, type Handler, list, optional, type StructOf, string } from '../../../connectors/thrift/index.ts';
import type { Session } from '../../client/session.ts';
import type { Client } from '../kit/client-session.ts';
import { type Layout, listing } from '../kit/listing.ts';
import type { Work } from '../kit/operation.ts';
import { CATALOGS, FOREIGN_KEYS, PRIMARY_KEYS, TABLE_TYPES } from './catalog-layouts.ts';
import { listColumns, listFunctions, listSchemas, listTables, listTypes } from './catalog-listings.ts';
import { call, ON_SESSION, OPERATION_TYPE, STARTED } from './protocol.ts';

// The second field names a catalog. As in Impala and Hive, there are none, and a database is a schema.
const PATTERNS = { schema: optional(3, string), name: optional(4, string) };

export function catalogCalls({ registry, user }: Client): Handler[] {
  function listCall<Request extends Fields>(
    name: string,
    type: number,
    fields: Request,
    workOf: (session: Session, request: StructOf<Request>) => Work,
  ): Handler {
    return call(name, { ...(fields as object), ...ON_SESSION }, STARTED, async (request) => {
      const owner = registry.sessions.find(request.session.id, user);
      const { id, operation } = owner.start(workOf(owner.session, request as unknown as StructOf<Request>));
      await operation.untilReady();
      owner.closeIfFailed(operation);
      return { operation: { id, type, hasResultSet: true } };
    });
  }
  const noRows = (layout: Layout) => (): Work => listing(layout, () => []);
  const tableTypes = (): Work => listing(TABLE_TYPES, () => [{ TABLE_TYPE: 'TABLE' }, { TABLE_TYPE: 'VIEW' }]);
  return [
    listCall('GetCatalogs', OPERATION_TYPE.catalogs, {}, noRows(CATALOGS)),
    listCall('GetSchemas', OPERATION_TYPE.schemas, PATTERNS, listSchemas),
    listCall(
      'GetTables',
      OPERATION_TYPE.tables,
      { ...PATTERNS, types: optional(5, list(string)) },
      (session, request) => listTables(session, request, request.types),
    ),
    listCall('GetColumns', OPERATION_TYPE.columns, { ...PATTERNS, column: optional(5, string) }, listColumns),
    listCall('GetFunctions', OPERATION_TYPE.functions, PATTERNS, listFunctions),
    listCall('GetTableTypes', OPERATION_TYPE.tableTypes, {}, tableTypes),
    listCall('GetTypeInfo', OPERATION_TYPE.typeInfo, {}, listTypes),
    listCall('GetPrimaryKeys', OPERATION_TYPE.other, {}, noRows(PRIMARY_KEYS)),
    listCall('GetCrossReference', OPERATION_TYPE.other, {}, noRows(FOREIGN_KEYS)),
  ];
}
