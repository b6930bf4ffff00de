import type { Daemon } from '../daemon.ts';
import type { QueryHeader, Task } from '../protocol.ts';
import { writeRowsFile } from '../tasks/rows-file.ts';
import type { Work, WrittenRows } from './protocol.ts';

function readingOutputOf(task: Task): Task {
  const { fragment, partition, attempt } = task;
  return { ...task, sql: ['SELECT * FROM ', { kind: 'stored', fragment, partition, attempt }], readsOutput: true };
}

/** The files' locations start with `prefix`, which no other run of this work may share. */
export async function runWork(
  daemon: Daemon,
  query: QueryHeader,
  { tables, outputs, form }: Work,
  prefix: string,
  signal: AbortSignal,
): Promise<WrittenRows[]> {
  for (const table of tables) await daemon.store(query, table, signal);
  const written: WrittenRows[] = [];
  for (const [index, task] of outputs.entries()) {
    const stored = form === 'stored' ? await daemon.store(query, task, signal) : undefined;
    const batches = daemon.stream(query, stored ? readingOutputOf(task) : task, form !== 'result', signal);
    const file = await writeRowsFile(`${prefix}-${index}.rows`, batches, daemon.scratchDirectory, signal);
    written.push({ file, stored });
  }
  return written;
}
