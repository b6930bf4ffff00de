import { type Column, holdsAny, isOf, scalarOf, sum } from '../../base/index.ts';
import type { Kernel, StatementOptions } from '../../kernel/index.ts';
import type { StoredInput, StoredOutput } from '../protocol.ts';

const SAMPLE_ROWS = 1024;

/** About what a value takes on the wire, unless that varies. */
function widthOf(type: string): number | undefined {
  const bits = scalarOf(type, 'integer', 'float')?.bits;
  if (bits) return Math.max(4, bits / 8);
  if (isOf(type, 'boolean', 'date')) return 4;
  return isOf(type, 'time', 'timestamp') ? 8 : isOf(type, 'decimal', 'uuid', 'interval') ? 16 : undefined;
}

export function outputTable(queryId: string, { fragment, partition, attempt = 0 }: Omit<StoredInput, 'kind'>): string {
  return `output_${queryId}_${fragment}_${partition}_${attempt}`;
}

async function bytesPerRow(kernel: Kernel, table: string, columns: readonly Column[]): Promise<number> {
  const widths = columns.map(({ type }) => widthOf(type));
  if (widths.every((width) => width !== undefined)) return sum(widths);
  let bytes = 0;
  for await (const batch of kernel.stream(`FROM ${table} LIMIT ${SAMPLE_ROWS}`, { batchRows: SAMPLE_ROWS })) {
    bytes += batch.data.byteLength;
  }
  return bytes / SAMPLE_ROWS;
}

/** `doubt` says what a rerun of the task might give differently. */
export async function measureOutput(
  kernel: Kernel,
  table: string,
  rows: number,
  doubt: 'nothing' | 'floats' | 'anything',
  options: StatementOptions,
): Promise<StoredOutput> {
  const columns = await kernel.describe(`FROM ${table}`);
  const types = columns.map(({ type }) => type);
  // An aggregate's state is of no known family.
  const mayRound = types.some((type) => holdsAny(type, 'float', 'union', 'other'));
  const mayDiffer = doubt === 'anything' || (doubt === 'floats' && mayRound);
  const sums = `SELECT CAST(sum(h) AS VARCHAR) AS "rows", CAST(sum(hash(h, position)) AS VARCHAR) AS "order"
    FROM (SELECT hash(*COLUMNS(*)) AS h, rowid AS position FROM ${table})`;
  const [[checksum], rowBytes] = await Promise.all([
    rows > 0 && mayDiffer ? kernel.rows<StoredOutput['checksum']>(sums, options) : [],
    rows > SAMPLE_ROWS ? bytesPerRow(kernel, table, columns) : 0,
  ]);
  return { rows, bytes: Math.round(rows * rowBytes), types, checksum };
}
