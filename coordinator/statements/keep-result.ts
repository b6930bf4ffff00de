import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Column, quoteText } from '../../base/index.ts';
import type { PlanContext } from '../../connectors/index.ts';
import type { RowBuffer } from '../../kernel/index.ts';
import type { LastResult, TemporarySpace } from '../catalog/temporary-space.ts';
import { resultTypesOf } from '../planner/result-types.ts';
import type { OutputForm, ResultItem } from '../request.ts';
import type { StatementContext } from './context.ts';

const MAX_MIB = 256;

async function replaceLastResult(space: TemporarySpace, result: LastResult): Promise<void> {
  const previous = space.lastResult;
  space.lastResult = result;
  if (previous && 'path' in previous) await rm(previous.path, { force: true });
}

/** Passes a query's items on, and keeps its rows. They are kept as text, which is how the shell asks for them. */
async function* keepRows(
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

/** Makes a query's rows the session's table `_`. */
export async function* keepResult(
  items: AsyncGenerator<ResultItem>,
  { tables, executor, request: { state, output } }: StatementContext,
): AsyncGenerator<ResultItem> {
  await tables.keepTemporary();
  if (state.id === undefined) yield { message: { kind: 'state', state: tables.noteIn(state) } };
  const scope = executor.openScope();
  try {
    yield* keepRows(items, output, tables.temporary, scope.planContext);
  } finally {
    await scope.close();
  }
}
