import { SpringbokError } from '../../../base/index.ts';
import {
  bool,
  type Handler,
  i32,
  i64,
  map,
  optional,
  required,
  string,
  struct,
} from '../../../connectors/thrift/index.ts';
import type { Session } from '../../client/session.ts';
import type { Settings } from '../../settings.ts';
import type { Client } from '../kit/client.ts';
import { columnsOf, listing } from '../kit/listing.ts';
import type { Operation, OperationState, Work } from '../kit/operation.ts';
import { SQL_STATES } from '../kit/sql-states.ts';
import { statementWork, tryToParse } from '../kit/statement-work.ts';
import { clientTypeOf } from './column-types.ts';
import { call, ON_OPERATION, ON_SESSION, OPERATION_TYPE, STARTED } from './protocol.ts';
import { isIgnoredOption, optionRows, settingsIn } from './query-options.ts';

/** `TOperationState`. Only Hive's driver knows the last state, and only that driver sets a time limit. */
const STATES: Readonly<Record<OperationState, number>> = {
  running: 1,
  finished: 2,
  cancelled: 3,
  failed: 5,
  timedOut: 8,
};

/** Hive's driver asks for the state without a pause, and cannot cancel while it waits for the answer. */
const LONG_POLL_MS = 200;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const DmlResult = struct({ rowsByPartition: required(1, map(string, i64)) });

/** Impala's clients expect its own answers to SET and EXPLAIN. */
function workOf(session: Session, sql: string, overrides: Partial<Settings>): Work {
  const settings = { ...session.settings, ...overrides };
  const statement = tryToParse(sql, settings.dialect);
  if (statement?.kind === 'showSettings') {
    const rows = optionRows(settings).filter(({ level }) => level !== 'REMOVED' || statement.isAll);
    return listing({ option: 'VARCHAR', value: 'VARCHAR', level: 'VARCHAR' }, async () => rows);
  }
  if (statement?.kind === 'set' && isIgnoredOption(statement.name)) {
    return {
      async *run() {
        yield { kind: 'info', text: `${statement.name} has no effect in Springbok` };
      },
    };
  }
  const work = statementWork(session, sql, { statement, overrides, output: (type) => clientTypeOf(type).cast });
  return statement?.kind === 'explain' ? { ...work, columns: columnsOf({ 'Explain String': 'VARCHAR' }) } : work;
}

/** JDBC's limit ends with the wait for the first rows. */
async function limitTime(operation: Operation, seconds: number): Promise<void> {
  if (await operation.untilReady(Math.min(1000 * seconds, LONGEST_TIMER_MS))) return;
  operation.stop('timedOut', new SpringbokError('CANCELLED', `The query ran past its time limit of ${seconds} s`));
}

function executeCall(client: Client): Handler {
  const request = {
    ...ON_SESSION,
    sql: required(2, string),
    options: optional(3, map(string, string)),
    isAsync: optional(4, bool),
    timeout: optional(5, i64),
  };
  return call('ExecuteStatement', request, STARTED, async ({ session, sql, options, isAsync, timeout = 0n }) => {
    const owner = client.findSession(session);
    const work = workOf(owner.session, sql, settingsIn(options));
    const { id, operation } = await owner.start(work, (started) => {
      if (timeout > 0n) void limitTime(started, Number(timeout));
      return isAsync ? started.untilDescribed() : started.untilReady();
    });
    return { operation: { id, type: OPERATION_TYPE.statement, hasResultSet: operation.hasResultSet } };
  });
}

function statusCall(client: Client): Handler {
  const reply = {
    state: optional(2, i32),
    sqlState: optional(3, string),
    message: optional(5, string),
    hasResultSet: optional(9, bool),
    rowsWritten: optional(11, i64),
  };
  return call('GetOperationStatus', ON_OPERATION, reply, async (request) => {
    const operation = client.findOperation(request.operation);
    await operation.untilReady(LONG_POLL_MS);
    const { state, failure, hasResultSet, rowsWritten = hasResultSet ? -1 : 0 } = operation;
    const sqlState = failure && SQL_STATES[failure.code];
    return {
      state: STATES[state],
      sqlState,
      message: failure?.message,
      hasResultSet,
      rowsWritten: BigInt(rowsWritten),
    };
  });
}

export function statementCalls(client: Client): Handler[] {
  return [
    executeCall(client),
    statusCall(client),
    call('CancelOperation', ON_OPERATION, {}, ({ operation }) => {
      client.findOperation(operation).stop();
      return {};
    }),
    call('CloseOperation', ON_OPERATION, {}, ({ operation }) => {
      client.closeOperation(operation);
      return {};
    }),
    call('CloseImpalaOperation', ON_OPERATION, { written: optional(2, DmlResult) }, ({ operation }) => {
      const { rowsWritten } = client.closeOperation(operation);
      return rowsWritten === undefined ? {} : { written: { rowsByPartition: new Map([['', BigInt(rowsWritten)]]) } };
    }),
  ];
}
