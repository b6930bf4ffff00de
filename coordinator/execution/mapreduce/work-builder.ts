import { getOrCreate, SpringbokError, sumBy } from '../../../base/index.ts';
import type { FileInfo } from '../../../connectors/index.ts';
import type { DaemonAddress, FileForm, Pull, SqlPart, StoredInput, Task, Work } from '../../../impalad/index.ts';

/** A stored task's rows: in a file, or still to be computed by whoever reads them. */
export type StoredSource = { readonly file: FileInfo; readonly columns: readonly string[] } | { readonly task: Task };

export interface Sources {
  /** The daemon that will do the work. */
  readonly self: DaemonAddress;
  stored(input: StoredInput): StoredSource;
  /** Set if the pulled task has run. */
  fileOf(task: Task): FileInfo | undefined;
  /** Tells apart the tables that the coordinator's daemon makes for different work. */
  nextAttempt(): number;
}

export interface BuiltWork extends Work {
  /** Of all the splits and files that it reads. */
  readonly inputBytes: number;
  readonly scans: boolean;
}

/** No fragment has this number, so the profile leaves such tasks out. */
const NO_FRAGMENT = 0;

/** Rewrites tasks to need no other daemon. With `onlyTypes` they give no rows, and read next to nothing. */
export function buildWork(tasks: readonly Task[], form: FileForm, sources: Sources, onlyTypes = false): BuiltWork {
  const tables = new Map<string, Task>();
  let inputBytes = 0;
  let scans = false;
  const firstBatchOnly = onlyTypes ? { ordered: true, limit: 0 } : {};

  const fromFile = (task: Task, file: FileInfo): Pull => {
    inputBytes += file.size;
    return { from: sources.self, task: { ...task, sql: [] }, file };
  };
  const standingAlone = (task: Task): Task => {
    const sql = task.sql.map(rewrite);
    const attempt = sources.nextAttempt();
    return onlyTypes
      ? { ...task, attempt, fragment: NO_FRAGMENT, sql: ['SELECT * FROM (', ...sql, ') LIMIT 0'] }
      : { ...task, attempt, sql };
  };
  const tableFrom = (source: StoredSource): Task => {
    if ('task' in source) return standingAlone(source.task);
    const task = { fragment: NO_FRAGMENT, partition: 0, attempt: sources.nextAttempt(), sql: [] };
    const pulls = [fromFile(task, source.file)];
    return { ...task, sql: [{ kind: 'exchange', columns: source.columns, pulls, ordered: true, ...firstBatchOnly }] };
  };
  const pulled = ({ task }: Pull): Pull => {
    const file = sources.fileOf(task);
    if (file) return fromFile(task, file);
    if (!task.readsOutput) throw new SpringbokError('INTERNAL', `Fragment ${task.fragment} has not run`);
    return { from: sources.self, task: standingAlone(task) };
  };
  function rewrite(part: SqlPart): SqlPart {
    if (typeof part === 'string') return part;
    if (part.kind === 'exchange') return { ...part, pulls: part.pulls.map(pulled), ...firstBatchOnly };
    if (part.kind === 'scan') {
      scans ||= part.splits.length > 0;
      inputBytes += sumBy(part.splits, ({ cacheBytes }) => cacheBytes);
      return onlyTypes ? { ...part, splits: [] } : part;
    }
    const table = getOrCreate(tables, `${part.fragment} ${part.partition}`, () => tableFrom(sources.stored(part)));
    return { ...part, fragment: table.fragment, partition: table.partition, attempt: table.attempt };
  }

  const outputs = tasks.map(standingAlone);
  return { tables: [...tables.values()], outputs, form, inputBytes, scans };
}
