import type { Kernel, StatementOptions } from '../kernel/index.ts';
import type { StoredInput, StoredOutput } from './protocol.ts';

const SAMPLE_ROWS = 1024;

export function outputTable(queryId: string, { fragment, partition, attempt = 0 }: Omit<StoredInput, 'kind'>): string {
  return `output_${queryId}_${fragment}_${partition}_${attempt}`;
}

async function bytesPerRow(kernel: Kernel, table: string): Promise<number> {
  let bytes = 0;
  for await (const batch of kernel.stream(`FROM ${table} LIMIT ${SAMPLE_ROWS}`, { batchRows: SAMPLE_ROWS })) {
    bytes += batch.data.byteLength;
  }
  return bytes / SAMPLE_ROWS;
}

export async function measureOutput(
  kernel: Kernel,
  table: string,
  rows: number,
  mayRunAgain: boolean,
  options: StatementOptions,
): Promise<StoredOutput> {
  const sums = `SELECT CAST(sum(h) AS VARCHAR) AS "rows", CAST(sum(hash(h, position)) AS VARCHAR) AS "order"
    FROM (SELECT hash(*COLUMNS(*)) AS h, rowid AS position FROM ${table})`;
  const [columns, [checksum = { rows: '', order: '' }], rowBytes] = await Promise.all([
    kernel.describe(`FROM ${table}`),
    rows > 0 && mayRunAgain ? kernel.rows<StoredOutput['checksum']>(sums, options) : [],
    rows > SAMPLE_ROWS ? bytesPerRow(kernel, table) : 0,
  ]);
  return { rows, bytes: Math.round(rows * rowBytes), types: columns.map(({ type }) => type), checksum };
}
