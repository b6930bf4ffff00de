import { emptySelect, mapBounded, quoteName } from '../../base/index.ts';
import { connectorNamed, countBytes, type ReadContext, unionAll } from '../../connectors/index.ts';
import { partitionSql } from '../output-partition.ts';
import type { InputSplit, ScanInput } from '../protocol.ts';

export interface OpenContext {
  readonly context: ReadContext;
  cleanUp(): Promise<void>;
}

/** Neighbouring splits whose rows the hot tier holds. */
export interface HotRun {
  readonly splits: readonly InputSplit[];
  readonly rows: number;
  /** Of the scan's columns, by position. */
  readonly select: string;
}

/** A split that the connector reads, or a run of them that is hot. */
export type ScanItem = InputSplit | HotRun;

export const isHot = (item: ScanItem): item is HotRun => 'select' in item;

const PARALLEL_RUNS = 4;

function named(rows: string, { columns }: ScanInput, where: string | undefined): string {
  const names = columns.map(({ name }) => quoteName(name)).join(', ');
  const tail = where ? ` WHERE ${where}` : '';
  return names ? `SELECT ${names} FROM (${rows}) AS scan(${names})${tail}` : `SELECT true FROM (${rows})${tail}`;
}

async function selectCold(input: ScanInput, splits: readonly InputSplit[], context: ReadContext): Promise<string> {
  const connector = await connectorNamed(input.connector);
  const parts = splits.map(({ part }) => part);
  const rows = await connector.open(input.scan, parts, context);
  if (!input.bucket) return rows;
  const { column, bucket, buckets } = input.bucket;
  return named(
    rows,
    input,
    partitionSql({ kind: 'hash', key: input.columns.slice(column, column + 1), bucket, buckets }),
  );
}

/** A SELECT of the items' rows that pass the scan's condition, in their order. */
export async function selectSplits(
  input: ScanInput,
  items: readonly ScanItem[],
  context: ReadContext,
): Promise<string> {
  const runs: Array<HotRun | InputSplit[]> = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (!isHot(item) && Array.isArray(last)) last.push(item);
    else runs.push(isHot(item) ? item : [item]);
  }
  const selects = await mapBounded(runs, PARALLEL_RUNS, async (run) => {
    if (Array.isArray(run)) return selectCold(input, run, context);
    context.metrics.rowsScanned += run.rows;
    context.metrics.rowsHot += run.rows;
    for (const { identity, bytes } of run.splits)
      if (identity) countBytes(context.metrics, identity.storage, 'cached', bytes);
    return run.select;
  });
  // Without columns, each run gives any one, and those may differ in type.
  const alike = input.columns.length > 0 || runs.length < 2 ? selects : selects.map((rows) => named(rows, input, ''));
  return named(runs.length > 0 ? unionAll(alike) : emptySelect(input.columns), input, input.where);
}
