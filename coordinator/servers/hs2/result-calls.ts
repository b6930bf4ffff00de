import { type Column, SpringbokError } from '../../../base/index.ts';
import {
  bool,
  type Handler,
  i16,
  i32,
  i64,
  list,
  map,
  optional,
  required,
  string,
  struct,
  type ValueOf,
} from '../../../connectors/thrift/index.ts';
import type { Client } from '../kit/client.ts';
import { batchOf, columnsOf } from '../kit/listing.ts';
import type { Operation } from '../kit/operation.ts';
import { CLIENT_TYPES, clientTypeOf } from './column-types.ts';
import { call, ON_OPERATION } from './protocol.ts';
import { RowSet, rowSetOf } from './row-set.ts';

const Qualifiers = struct({ byName: required(1, map(string, struct({ number: required(1, i32) }))) });
const TypeEntry = struct({
  primitive: required(1, struct({ id: required(1, i32), qualifiers: optional(2, Qualifiers) })),
});
const ColumnDescription = struct({
  name: required(1, string),
  type: required(2, struct({ entries: required(1, list(TypeEntry)) })),
  position: required(3, i32),
});
const Schema = struct({ columns: required(1, list(ColumnDescription)) });

const ORIENTATION = { next: 0, first: 4 };
const FETCH_LOG = 1;
/** For a client that asks for no rows, as in Impala. */
const DEFAULT_PAGE_ROWS = 1024;
const LOG_LAYOUT = { line: 'VARCHAR' } as const;

function describe({ name, type }: Column, index: number): ValueOf<typeof ColumnDescription> {
  const { name: typeName, precision, scale = 0 } = clientTypeOf(type);
  const numbers = precision === undefined ? undefined : Object.entries({ precision, scale });
  const qualifiers = numbers && { byName: new Map(numbers.map(([key, number]) => [key, { number }])) };
  const entries = [{ primitive: { id: CLIENT_TYPES[typeName].id, qualifiers } }];
  return { name, type: { entries }, position: index + 1 };
}

function fetchLog(operation: Operation, fromStart: boolean, maxRows: number): ValueOf<typeof RowSet> {
  const start = fromStart ? 0 : operation.logPosition;
  const rows = operation.log.slice(start, start + maxRows).map(({ text }) => ({ line: text }));
  operation.logPosition = start + rows.length;
  return rowSetOf(columnsOf(LOG_LAYOUT), [{ batch: batchOf(LOG_LAYOUT, rows), start: 0, end: rows.length }], start);
}

function fetchCall(client: Client): Handler {
  const request = { ...ON_OPERATION, orientation: optional(2, i32), size: required(3, i64), kind: optional(4, i16) };
  const reply = { hasMoreRows: optional(2, bool), rows: optional(3, RowSet) };
  return call('FetchResults', request, reply, async ({ operation: handle, orientation = 0, size, kind }) => {
    const operation = client.findOperation(handle);
    const maxRows = size > 0n ? Math.min(Number(size), 2 ** 31) : DEFAULT_PAGE_ROWS;
    const fromStart = orientation === ORIENTATION.first;
    if (kind === FETCH_LOG) return { hasMoreRows: false, rows: fetchLog(operation, fromStart, maxRows) };
    const { rowsTaken } = operation.queue;
    if (orientation !== ORIENTATION.next && !(fromStart && rowsTaken === 0)) {
      throw new SpringbokError('UNSUPPORTED', 'A result can be read only once, and only forwards');
    }
    const page = await operation.fetch(maxRows);
    return { hasMoreRows: operation.hasMoreRows, rows: rowSetOf(operation.columns ?? [], page, rowsTaken) };
  });
}

/** impala-shell reads a failure here, and prints the log under "WARNINGS", so routine notes are left out. */
function logOf({ log, failure }: Operation): { log: string } {
  const warnings = log.filter(({ topic }) => !topic).map(({ text }) => text);
  return { log: [...(failure ? [failure.message] : []), ...warnings].join('\n') };
}

export function resultCalls(client: Client): Handler[] {
  return [
    call('GetResultSetMetadata', ON_OPERATION, { schema: optional(2, Schema) }, ({ operation }) => ({
      schema: { columns: client.findOperation(operation).columns?.map(describe) ?? [] },
    })),
    fetchCall(client),
    call(
      'GetLog',
      ON_OPERATION,
      { log: required(2, string) },
      ({ operation }) => logOf(client.findOperation(operation)),
      { log: '' },
    ),
  ];
}
