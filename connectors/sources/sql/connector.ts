import { type Column, SpringbokError, toSpringbokError, untilAborted } from '../../../base/index.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { countFetchedRows } from '../../storage/scan-metrics.ts';
import type { Cell, Dialect, Session } from './dialect.ts';
import { type KeyRange, mergeNeighbours } from './key-ranges.ts';
import { RowDigest } from './live-reads.ts';
import { RowBatcher } from './row-batcher.ts';
import type { Server } from './server.ts';
import type { SessionPool } from './session-pool.ts';
import { inSnapshot, type SnapshotId } from './snapshot.ts';
import { type Sql, type Statement, sql, toStatement, whereClause } from './statement.ts';

/** What the splits of a scan share. */
export interface SqlScan {
  readonly server: Server;
  readonly snapshot: SnapshotId;
  readonly table: string;
  readonly liveTables: readonly string[];
  readonly columns: readonly Column[];
  readonly selectFrom: Sql;
  readonly conditions: readonly Sql[];
  /** ORDER BY and LIMIT. */
  readonly ending: string;
}

export function scanStatement(scan: SqlScan, { atLeast, below }: Partial<KeyRange>, dialect: Dialect): Statement {
  const conditions = [...scan.conditions, atLeast, below].filter((condition) => condition !== undefined);
  return toStatement(sql`${scan.selectFrom}${whereClause(conditions)}${scan.ending}`, dialect.placeholder);
}

/** With this many batches waiting for the kernel, the socket is paused, which makes the server wait. */
const MAX_WAITING_BATCHES = 2;

/** As `Connector.open`. */
export async function openScan(
  pool: SessionPool,
  scan: SqlScan,
  ranges: readonly KeyRange[],
  context: ReadContext,
): Promise<string> {
  const { dialect } = pool;
  const buffer = context.createRowBuffer(scan.columns);
  await inSnapshot(pool, scan.snapshot, context.signal, async (session, liveReads) => {
    const copy = async (statement: Statement): Promise<void> => {
      const digest = await copyRows(statement, scan, dialect, session, buffer, context);
      const changed = digest && (await liveReads?.add({ tables: scan.liveTables, statement, digest }, session));
      if (changed === undefined) return;
      const problem = `${changed} has no snapshots, and changed between two of the query's reads`;
      const advice = 'Run it again, or copy the table first with CREATE TEMPORARY TABLE ... AS';
      throw new SpringbokError('UNAVAILABLE', `${problem}. ${advice}`);
    };
    for (const range of mergeNeighbours(ranges)) {
      await copy(scanStatement(scan, range, dialect)).catch((error: unknown) => {
        if (scan.ending === '' || !dialect.isFailedSort?.(error)) throw error;
        // A sort fails before its first row. The engine sorts and cuts the rows again in any case.
        return copy(scanStatement({ ...scan, ending: '' }, range, dialect));
      });
    }
    const replaced = await dialect.findReplacedTable?.(pool.askIn(session));
    if (replaced === undefined) return;
    const message = `Table ${replaced} of source '${scan.server.name}' was truncated or rewritten while the query ran`;
    throw new SpringbokError('UNAVAILABLE', `${message}. Run it again`);
  });
  return buffer.seal();
}

/** Adds a statement's rows to the buffer. Gives their digest if the scan reads a table that has no snapshots. */
async function copyRows(
  statement: Statement,
  scan: SqlScan,
  dialect: Dialect,
  session: Session,
  buffer: RowBuffer,
  context: ReadContext,
): Promise<RowDigest | undefined> {
  const batcher = new RowBatcher(scan, dialect);
  const digest = scan.liveTables.length > 0 ? new RowDigest() : undefined;
  const failure = new AbortController();
  const fail = (error: unknown): void => failure.abort(toSpringbokError(error));
  let waiting = 0;

  const flush = async (): Promise<void> => {
    const batch = batcher.take();
    countFetchedRows(context.metrics, scan.server.name, batch.numRows);
    if (++waiting >= MAX_WAITING_BATCHES) session.socket.pause();
    await buffer.append(batch);
    if (--waiting < MAX_WAITING_BATCHES) session.socket.resume();
  };
  const stopped = AbortSignal.any([failure.signal, context.signal]);
  const onRow = (row: Cell[]): void => {
    if (stopped.aborted) return;
    try {
      digest?.add(row);
      batcher.add(row);
      if (batcher.isFull) flush().catch(fail);
    } catch (error) {
      fail(error);
    }
  };
  try {
    await untilAborted(session.stream(statement, onRow), stopped);
  } finally {
    // The rest of an abandoned result must drain, as the query's next scan may need this connection.
    if (stopped.aborted) session.socket.resume();
  }
  await flush().catch(fail);
  failure.signal.throwIfAborted();
  return digest;
}
