import { type Column, emptySelect, KernelError, quoteName } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { withOwnCleanUps } from '../../contracts/read-context.ts';
import { formatNamed } from '../../formats/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FileInfo } from '../../storage/storage.ts';

/**
 * Runs `work` on a SELECT of a file that describes a table, such as a checkpoint. The SELECT has those of the named
 * columns that the file has. A failure of the kernel names the file.
 */
export function withFileRows<T>(
  file: FileInfo,
  formatName: string,
  names: readonly string[],
  parent: ReadContext,
  work: (select: string, columns: readonly Column[]) => Promise<T>,
): Promise<T> {
  return withOwnCleanUps(parent, async (context) => {
    const format = await formatNamed(formatName);
    const inspected = { file, profile: await format.inspect(file, {}, context) };
    const schema = format.merge([inspected], {});
    const columns = schema.columns.filter(({ name }) => names.includes(name));
    if (columns.length === 0)
      throw cannotRead('BAD_DATA', file.location, `it has none of the columns ${names.join(', ')}`);
    const pieces = format.split(inspected, schema, { columns, filters: [], predicates: [] });
    const read = { layout: schema.layout, columns, pieces: pieces.map(({ piece }) => ({ file, piece })) };
    const rows = pieces.length > 0 ? await format.open(read, context) : emptySelect(columns);
    const select = `FROM (${rows}) AS stored(${columns.map(({ name }) => quoteName(name)).join(', ')})`;
    return work(select, columns).catch((error: unknown) => {
      if (!(error instanceof KernelError) || context.signal.aborted || error.code === 'LIMIT_EXCEEDED') throw error;
      throw cannotRead('BAD_DATA', file.location, `it is damaged (${error.problem.split('\n', 1)[0]})`);
    });
  });
}
