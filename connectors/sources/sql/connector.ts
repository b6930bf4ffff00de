import { type Column, SpringbokError, toSpringbokError, untilAborted } from '../../../base/index.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { countFetchedRows } from '../../storage/scan-metrics.ts';
import type { Cell, Dialect, Session } from './dialect.ts';
import { type KeyRange, mergeNeighbours } from './key-ranges.ts';
import { type LiveReads, RowDigest } from './live-reads.ts';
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

export function scanStatement(scan: SqlScan, { atLeast, below }: KeyRange, dialect: Dialect): Statement {
  const conditions = [...scan.conditions, atLeast, below].filter((condition) => condition !== undefined);
  return toStatement(sql`${scan.selectFrom}${whereClause(conditions)}${scan.ending}`, dialect.placeholder);
}

/** With this many batches waiting for the kernel, the socket is paused, which makes the server wait. */
const MAX_WAITING_BATCHES = 2;

export class SqlConnector implements Connector<SqlScan, KeyRange> {
  readonly #pool: SessionPool;

  constructor(pool: SessionPool) {
    this.#pool = pool;
  }

  async open(scan: SqlScan, ranges: readonly KeyRange[], context: ReadContext): Promise<string> {
    const buffer = context.createRowBuffer(scan.columns);
    const { isFailedSort, findReplacedTable } = this.#pool.dialect;
    await inSnapshot(this.#pool, scan, context.signal, async (session, liveReads) => {
      for (const range of mergeNeighbours(ranges)) {
        await this.#copy(scan, range, session, liveReads, buffer, context).catch((error: unknown) => {
          if (scan.ending === '' || !isFailedSort?.(error)) throw error;
          // A sort fails before its first row. The engine sorts and cuts the rows again in any case.
          return this.#copy({ ...scan, ending: '' }, range, session, liveReads, buffer, context);
        });
      }
      const replaced = await findReplacedTable?.(this.#pool.askIn(session));
      if (replaced === undefined) return;
      const message = `Table ${replaced} of source '${scan.server.name}' was truncated or rewritten while the query ran`;
      throw new SpringbokError('UNAVAILABLE', `${message}. Run it again`);
    });
    return buffer.seal();
  }

  async close(): Promise<void> {
    this.#pool.closeIdle();
  }

  async #copy(
    scan: SqlScan,
    range: KeyRange,
    session: Session,
    liveReads: LiveReads | undefined,
    buffer: RowBuffer,
    context: ReadContext,
  ): Promise<void> {
    const { dialect } = this.#pool;
    const batcher = new RowBatcher(scan, dialect);
    const statement = scanStatement(scan, range, dialect);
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
    const changed = digest && (await liveReads?.add({ tables: scan.liveTables, statement, digest }, session));
    if (changed === undefined) return;
    const advice = 'Run it again, or copy the table first with CREATE TEMPORARY TABLE ... AS';
    throw new SpringbokError(
      'UNAVAILABLE',
      `${changed} has no snapshots, and changed between two of the query's reads. ${advice}`,
    );
  }
}
