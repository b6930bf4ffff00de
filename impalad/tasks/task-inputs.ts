import type { RecordBatch } from 'apache-arrow';
import { runAll } from '../../base/concurrency.ts';
import { type ReadContext, type ScanMetrics, writeToSink } from '../../connectors/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';
import { partitionSql } from '../output-partition.ts';
import type { InputWork, QueryHeader, QueryReport, ScanInput, Task } from '../protocol.ts';
import { RemoteWorker } from '../remote-worker.ts';
import { openExchange, type PullRows } from './exchange-input.ts';
import { readRowsFile } from './rows-file.ts';
import { openScan, type Wave } from './scan-input.ts';
import type { OpenContext, ScanItem } from './select-splits.ts';
import { outputTable } from './stored-output.ts';
import { Gauge, type TaskRecord } from './work-record.ts';

/** The daemon that runs a task. */
export interface TaskHost {
  readonly name: string;
  /** The scan's splits, with runs of those that are hot in their places. They stay hot until the context's clean-ups run. */
  lendHot(query: QueryHeader, input: ScanInput, context: ReadContext): readonly ScanItem[];
  openContext(query: QueryHeader, signal: AbortSignal, dataNode?: string, metrics?: ScanMetrics): OpenContext;
  stream(query: QueryHeader, task: Task, lossless: boolean, signal: AbortSignal): AsyncIterable<RecordBatch>;
}

export interface RunningTask {
  readonly host: TaskHost;
  readonly query: QueryHeader;
  readonly task: Task;
  readonly costs: QueryReport;
  readonly record: TaskRecord;
  /** Cleaning this context up frees the task's inputs. */
  readonly open: OpenContext;
}

export function watchedBy(gauge: Gauge, query: QueryHeader, statement: StatementOptions): StatementOptions {
  return query.tracksProgress ? { ...statement, watch: gauge.watch } : statement;
}

function readScan(input: ScanInput, position: number, signal: AbortSignal, running: RunningTask): Promise<string> {
  const { host, query, record, open } = running;
  const scanned = record.addScan(position, input.splits.length);
  const whole = host.openContext(query, signal, input.dataNode, scanned.metrics);
  open.context.onCleanUp(whole.cleanUp);
  const items = host.lendHot(query, input, whole.context);
  return openScan(input, items, scanned.observe(whole.context), (splits): Wave => {
    const gauge = new Gauge();
    const part = record.addScan(position, splits, gauge);
    const { context, cleanUp } = host.openContext(query, signal, input.dataNode, part.metrics);
    scanned.splits -= splits;
    return {
      context: part.observe(context),
      statement: watchedBy(gauge, query, context.statement),
      cleanUp: () => cleanUp().finally(() => gauge.finish()),
    };
  });
}

function pullRows({ host, query, costs }: RunningTask, received: InputWork): PullRows {
  async function* counted(batches: AsyncIterable<RecordBatch>): AsyncGenerator<RecordBatch> {
    for await (const batch of batches) {
      const { length: rows, byteLength: bytes } = batch.data;
      costs.rowsReceived += rows;
      costs.bytesReceived += bytes;
      received.rows += rows;
      received.bytes += bytes;
      yield batch;
    }
  }
  return ({ from, task, file }, signal) => {
    if (file) return counted(readRowsFile(file, signal));
    return from.name === host.name
      ? host.stream(query, task, true, signal)
      : counted(new RemoteWorker(from).stream(query, task, true, signal));
  };
}

/** Readies all of a task's inputs at once, and gives its SELECT. */
export async function selectOf(running: RunningTask): Promise<string> {
  const { host, query, task, record, open } = running;
  const parts = await runAll(task.sql, open.context.signal, async (part, signal, position) => {
    if (typeof part === 'string') return part;
    if (part.kind === 'stored') {
      const table = outputTable(query.id, part);
      return part.share ? `(FROM ${table} WHERE ${partitionSql(part.share)})` : table;
    }
    if (part.kind === 'scan') return readScan(part, position, signal, running);
    const { context, cleanUp } = host.openContext(query, signal);
    open.context.onCleanUp(cleanUp);
    return openExchange(part, context, pullRows(running, record.receivedAt(position)));
  });
  return task.sink ? writeToSink(parts.join(''), task.sink, open.context) : parts.join('');
}
