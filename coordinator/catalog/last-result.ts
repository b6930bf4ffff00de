import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { PlanContext } from '../../connectors/context.ts';
import { type Column, quoteName, quoteText, type RowBuffer, SpringbokError } from '../../kernel/index.ts';
import type { OutputForm, ResultItem } from '../request.ts';
import { resultTypesOf } from '../result-types.ts';
import type { LastResult, TemporarySpace } from './temporary-space.ts';

const MAX_MIB = 256;

async function replaceLastResult(space: TemporarySpace, result: LastResult): Promise<void> {
  const previous = space.lastResult;
  space.lastResult = result;
  if (previous && 'path' in previous) await rm(previous.path, { force: true });
}

/** Passes a query's items on, and keeps its rows. As text, every type fits a Parquet file unchanged. */
export async function* keepResult(
  items: AsyncGenerator<ResultItem>,
  output: OutputForm,
  space: TemporarySpace,
  context: PlanContext,
): AsyncGenerator<ResultItem> {
  let columns: readonly Column[] | undefined;
  let buffer: RowBuffer | undefined;
  let bytes = 0;
  let result: LastResult = { problem: 'was not read to its end' };
  try {
    for await (const item of items) {
      if ('batch' in item) {
        bytes += item.batch.data.byteLength;
        if (bytes <= MAX_MIB << 20) await buffer?.append(item.batch);
      } else if (item.message.kind === 'columns') {
        columns = item.message.columns;
        const sent = resultTypesOf(columns, output);
        buffer = context.createRowBuffer(columns.map(({ type }, at) => ({ name: `c${at}`, type: sent[at] ?? type })));
      }
      yield item;
    }
    if (bytes > MAX_MIB << 20) {
      result = { problem: `was larger than ${MAX_MIB} MiB. Use CREATE TEMPORARY TABLE ... AS for it` };
    } else if (buffer && columns) {
      await mkdir(space.folder, { recursive: true, mode: 0o700 });
      const path = join(space.folder, `result-${randomUUID()}.parquet`);
      const texts = `SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${await buffer.seal()})`;
      await context.kernel.run(`COPY (${texts}) TO ${quoteText(path)} (FORMAT parquet)`, context.statement);
      result = { path, columns };
    }
  } finally {
    // A query that failed before its first row leaves the one before it.
    if (columns) await replaceLastResult(space, result);
  }
}

function typedValue(text: string, type: string): string {
  if (type === '"NULL"') return 'NULL';
  const value = `CAST(${text} AS ${type})`;
  if (type !== 'TIMESTAMP WITH TIME ZONE') return value;
  // An old instant is printed with an offset that has lost its seconds.
  const byClock = `TRY_CAST(regexp_replace(${text}, '[+-][0-9:]+$', '') AS ${type})`;
  return `CASE WHEN abs(epoch(${byClock}) - epoch(${value})) < 60 THEN ${byClock} ELSE ${value} END`;
}

export function lastResultQuery(result: LastResult): string {
  if ('problem' in result)
    throw new SpringbokError('NOT_FOUND', `There is no table _: the last result ${result.problem}`);
  const items = result.columns.map(
    ({ name, type }, at) => `${typedValue(`kept.c${at}`, type)} AS ${quoteName(name || `column${at}`)}`,
  );
  return `SELECT ${items.join(', ')} FROM read_parquet(${quoteText(result.path)}, hive_partitioning => false) AS kept`;
}
