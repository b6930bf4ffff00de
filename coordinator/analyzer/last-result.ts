import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Column, quoteName, quoteText, SpringbokError } from '../../base/index.ts';
import type { PlanContext } from '../../connectors/contracts/context.ts';
import type { RowBuffer } from '../../kernel/index.ts';
import type { LastResult, TemporarySpace } from '../catalog/temporary-space.ts';
import { resultTypesOf } from '../planner/result-types.ts';
import type { OutputForm, ResultItem } from '../request.ts';

const MAX_MIB = 256;

async function replaceLastResult(space: TemporarySpace, result: LastResult): Promise<void> {
  const previous = space.lastResult;
  space.lastResult = result;
  if (previous && 'path' in previous) await rm(previous.path, { force: true });
}

/** Passes a query's items on, and keeps its rows. They are kept as text, which is how the shell asks for them. */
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

/** Before 1973 a zone's offset may have seconds, which the kernel does not print. */
const CUT_OFFSET = String.raw`(\b(0\d{3}|1[0-8]\d\d|19[0-6]\d|197[0-2])-\d\d-\d\d|\(BC\)) [\d:.]+([+-]\d\d:|-00)`;

/** The value that a text stands for, or an error where the text does not say all of it. */
function typedValue(text: string, { name, type }: Column): string {
  if (type === '"NULL"') return 'NULL';
  const value = `CAST(${text} AS ${type})`;
  const refusal = `error(${quoteText(`The table _ cannot hold the column ${name} exactly. Use its own query`)})`;
  if (/\b(UNION\(|VARIANT\b)/.test(type)) return `CASE WHEN ${text} IS NOT NULL THEN ${refusal} END`;
  if (!/TIMESTAMP(TZ| WITH)/.test(type)) return value;
  const byClock = `CAST(regexp_replace(${text}, '[+-][0-9:]+$', '') AS ${type})`;
  const mended =
    type === 'TIMESTAMP WITH TIME ZONE' ? `WHEN abs(epoch(${byClock}) - epoch(${value})) < 60 THEN ${byClock}` : '';
  return `CASE WHEN regexp_matches(${text}, '${CUT_OFFSET}') IS NOT TRUE THEN ${value} ${mended} ELSE ${refusal} END`;
}

export function lastResultQuery(result: LastResult): string {
  if ('problem' in result)
    throw new SpringbokError('NOT_FOUND', `There is no table _: the last result ${result.problem}`);
  const items = result.columns.map(
    (column, at) => `${typedValue(`kept.c${at}`, column)} AS ${quoteName(column.name || `column${at}`)}`,
  );
  return `SELECT ${items.join(', ')} FROM read_parquet(${quoteText(result.path)}, hive_partitioning => false) AS kept`;
}
