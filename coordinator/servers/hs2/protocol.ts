// What TCLIService's calls have in common. Each call is described beside its handler.

import { toSpringbokError } from '../../../base/index.ts';
import {
  binary,
  bool,
  type Fields,
  type Handler,
  handler,
  i32,
  method,
  optional,
  required,
  type StructOf,
  string,
  struct,
} from '../../../connectors/thrift/index.ts';
import { SQL_STATES } from '../kit/sql-states.ts';

const Identifier = struct({ guid: required(1, binary), secret: required(2, binary) });

export const SessionHandle = struct({ id: required(1, Identifier) });
export const OperationHandle = struct({
  id: required(1, Identifier),
  type: required(2, i32),
  hasResultSet: required(3, bool),
});

/** The first field of most requests. */
export const ON_SESSION = { session: required(1, SessionHandle) };
export const ON_OPERATION = { operation: required(1, OperationHandle) };
/** The reply of a call that starts an operation. */
export const STARTED = { operation: optional(2, OperationHandle) };

export const OPERATION_TYPE = {
  statement: 0,
  typeInfo: 1,
  catalogs: 2,
  schemas: 3,
  tables: 4,
  tableTypes: 5,
  columns: 6,
  functions: 7,
  other: 8,
} as const;

const Status = struct({ code: required(1, i32), sqlState: optional(3, string), message: optional(5, string) });
const SUCCESS = 0;
const ERROR = 3;

/**
 * A call takes one struct and gives another, whose first field is its status. What `handle` throws goes there, beside
 * `onFailure`: the fields without which a client cannot read the reply.
 */
export function call<Request extends Fields, Reply extends Fields>(
  name: string,
  request: Request,
  reply: Reply,
  handle: (request: StructOf<Request>) => NoInfer<StructOf<Reply> | Promise<StructOf<Reply>>>,
  onFailure?: NoInfer<StructOf<Reply>>,
): Handler {
  const returns = struct<Fields>({ status: required(1, Status), ...reply });
  return handler(method(name, { request: required(1, struct(request)) }, returns), async (args) => {
    try {
      return { ...(await handle(args.request as StructOf<Request>)), status: { code: SUCCESS } };
    } catch (error) {
      const { code, message } = toSpringbokError(error);
      return { ...onFailure, status: { code: ERROR, sqlState: SQL_STATES[code], message } };
    }
  });
}
