import { throwIfCancelled } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { DeclaredTable } from './declared-table.ts';
import type { Partition } from './partitions.ts';
import { inspectStored } from './stored-files.ts';

const GUESSED_VALUE_BYTES = 12;

/** Scales the rows of the largest file to the bytes of all. No other is opened, as the query may prune it. */
export async function estimateRows(
  partitions: readonly Partition[],
  { columns, rowsPerByte }: Pick<DeclaredTable, 'columns' | 'rowsPerByte'>,
  context: PlanContext,
): Promise<number> {
  const files = partitions.flatMap(({ files, format }) => files.map((file) => ({ file, format })));
  if (files.length === 0) return 0;
  const bytes = files.reduce((sum, { file }) => sum + file.size, 0);
  if (rowsPerByte) return Math.ceil(rowsPerByte * bytes);
  const { file, format } = files.reduce((largest, other) => (other.file.size > largest.file.size ? other : largest));
  const guess = Math.ceil(bytes / (GUESSED_VALUE_BYTES * Math.max(1, columns.length)));
  // JSON is inspected by reading all of it.
  if (format.name === 'json') return guess;
  try {
    const [sample] = await inspectStored([file], format, columns, context);
    return Math.ceil(((sample?.schema.estimatedRows || 1) * bytes) / file.size);
  } catch {
    // The scan reports what is wrong with the file, if it needs it.
    throwIfCancelled(context.signal);
    return guess;
  }
}
