import type { RecordBatch } from 'apache-arrow';
import { quoteName, SpringbokError } from '../../base/index.ts';
import type { Pull, SqlPart } from '../../impalad/index.ts';
import { batchToRows, decodeBatch, encodeBatch } from '../../kernel/index.ts';
import type { DeliveredRows } from './delivered-rows.ts';
import { TaskAttempt } from './dispatcher.ts';
import type { QueryScope } from './query-scope.ts';

/** No fragment of a plan has this id. */
const RESUMING_FRAGMENT = 0;
let nextPartition = 0;

function withoutFirstRows(batch: RecordBatch, count: number): RecordBatch | undefined {
  // The Arrow library writes slices of some nested types wrongly.
  if (batch.schema.fields.some(({ type }) => type.children?.length)) return undefined;
  return decodeBatch(Uint8Array.from(Buffer.concat(encodeBatch(batch.slice(count)))));
}

/** Streams on if the rerun starts with the delivered rows, as a scan or a sort does. If not, it gives nothing and false. */
async function* resumeByPosition(
  { dispatcher, signal }: QueryScope,
  pulls: readonly Pull[],
  delivered: DeliveredRows,
  start: number,
  attempt: TaskAttempt,
): AsyncGenerator<RecordBatch, boolean> {
  const end = delivered.count;
  let position = start;
  for (const pull of pulls) {
    for await (const batch of dispatcher.stream(pull, attempt, signal)) {
      if (position >= end) {
        yield batch;
        continue;
      }
      if (!(await delivered.isRepeatedBy(batch, position))) return false;
      if (position + batch.numRows > end) {
        const rest = withoutFirstRows(batch, end - position);
        if (!rest) return false;
        yield rest;
      }
      position += batch.numRows;
    }
  }
  return position >= end;
}

/** Takes in the whole rerun, and leaves out one row for each hash that was delivered. */
async function* resumeByHash(
  scope: QueryScope,
  pulls: readonly Pull[],
  delivered: DeliveredRows,
  start: number,
): AsyncGenerator<RecordBatch> {
  const { dispatcher, options, planContext, signal } = scope;
  const where = { fragment: RESUMING_FRAGMENT, partition: nextPartition++ };
  const from = options.coordinator.address;
  const onCoordinator = (...sql: SqlPart[]): Pull => ({ from, task: { ...where, sql } });
  const columns = delivered.names.map((_, index) => `c${index}`);
  const whole = onCoordinator({ kind: 'exchange', columns: [...columns, 'hash'], pulls, ordered: true });
  await dispatcher.store(whole, signal);

  const rerun: SqlPart = { kind: 'stored', ...where };
  const given = await delivered.select(start, planContext);
  const missing = onCoordinator(`SELECT count(*) AS count FROM (${given} EXCEPT ALL SELECT hash FROM `, rerun, ')');
  for await (const batch of dispatcher.stream(missing, new TaskAttempt(), signal)) {
    if (!batchToRows(batch)[0]?.count) continue;
    throw new SpringbokError(
      'UNAVAILABLE',
      'A daemon was lost or a table was rewritten after rows had been sent, and running the query again gave other rows, ' +
        'as random(), a LIMIT without ORDER BY or a changed table does. Discard the rows so far, and run the query again',
    );
  }

  const items = delivered.names.map((name, index) => `${columns[index]} AS ${quoteName(name)}`);
  const rest = onCoordinator(
    `SELECT ${items.join(', ')}, hash FROM `,
    rerun,
    ' WHERE rowid NOT IN (SELECT position FROM (SELECT rowid AS position, hash,',
    ' row_number() OVER (PARTITION BY hash ORDER BY rowid) AS occurrence FROM ',
    rerun,
    `) JOIN (SELECT hash, count(*) AS times FROM (${given}) GROUP BY hash) USING (hash) WHERE occurrence <= times)`,
    ' ORDER BY rowid',
  );
  yield* dispatcher.stream(rest, new TaskAttempt(), signal);
}

/**
 * Runs tasks of the last fragment again after the client has had some of their rows, from position `start` on, and gives
 * the other rows with their hashes. The caller must add each batch to `delivered` before it takes the next.
 */
export async function* resumeResult(
  scope: QueryScope,
  pulls: readonly Pull[],
  delivered: DeliveredRows,
  start: number,
): AsyncGenerator<RecordBatch> {
  for (const attempt = new TaskAttempt(); ; ) {
    try {
      if (yield* resumeByPosition(scope, pulls, delivered, start, attempt)) return;
      break;
    } catch (error) {
      await scope.dispatcher.recover(error, attempt, scope.signal);
    }
  }
  yield* resumeByHash(scope, pulls, delivered, start);
}
