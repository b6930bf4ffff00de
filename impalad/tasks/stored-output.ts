import type { Column } from '../../base/index.ts';
import type { Kernel, StatementOptions } from '../../kernel/index.ts';
import type { StoredInput, StoredOutput } from '../protocol.ts';

const SAMPLE_ROWS = 1024;
const FIXED_WIDTHS: ReadonlyArray<readonly [RegExp, number]> = [
  [/^(BOOLEAN|U?(TINYINT|SMALLINT|INTEGER)|FLOAT|DATE)$/, 4],
  [/^(U?BIGINT|DOUBLE|TIME[A-Z_ ]*)$/, 8],
  [/^(U?HUGEINT|DECIMAL\(\d+,\d+\)|UUID|INTERVAL)$/, 16],
];

export function outputTable(queryId: string, { fragment, partition, attempt = 0 }: Omit<StoredInput, 'kind'>): string {
  return `output_${queryId}_${fragment}_${partition}_${attempt}`;
}

async function bytesPerRow(kernel: Kernel, table: string, columns: readonly Column[]): Promise<number> {
  const widths = columns.map(({ type }) => FIXED_WIDTHS.find(([pattern]) => pattern.test(type))?.[1]);
  if (widths.every((width) => width !== undefined)) return widths.reduce((sum, width) => sum + width, 0);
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
  const mayDiffer = doubt === 'anything' || (doubt === 'floats' && /FLOAT|DOUBLE|AGGREGATE_STATE/.test(types.join()));
  const sums = `SELECT CAST(sum(h) AS VARCHAR) AS "rows", CAST(sum(hash(h, position)) AS VARCHAR) AS "order"
    FROM (SELECT hash(*COLUMNS(*)) AS h, rowid AS position FROM ${table})`;
  const [[checksum], rowBytes] = await Promise.all([
    rows > 0 && mayDiffer ? kernel.rows<StoredOutput['checksum']>(sums, options) : [],
    rows > SAMPLE_ROWS ? bytesPerRow(kernel, table, columns) : 0,
  ]);
  return { rows, bytes: Math.round(rows * rowBytes), types, checksum };
}
