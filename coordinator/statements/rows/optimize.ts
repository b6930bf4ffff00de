import { groupBy, quoteName } from '../../../base/index.ts';
import {
  type DataFile,
  FILE_BYTES,
  POSITION_COLUMN,
  type RowFinder,
  type TableChange,
  type TableWrite,
} from '../../../connectors/index.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { specOverTables } from '../subqueries.ts';

/** Runs of neighbours that fill one file. */
function packed(files: readonly DataFile[]): DataFile[][] {
  const groups: DataFile[][] = [];
  let room = 0;
  for (const one of files) {
    if (one.file.size > room || groups.length === 0) {
      groups.push([]);
      room = FILE_BYTES;
    }
    groups.at(-1)?.push(one);
    room -= one.file.size;
  }
  return groups;
}

export interface Compaction {
  readonly replaced: readonly DataFile[];
  /** The table's columns, and then the number of the row's group of files. */
  readonly spec: QuerySpec;
}

export async function planCompaction(
  { thresholdMiB = Infinity }: Statement<'optimize'>,
  table: TableChange,
  finder: RowFinder,
  ddl: DdlContext,
): Promise<Compaction> {
  const isOutdated = (file: DataFile): boolean => table.isOutdated?.(file) ?? false;
  const maxBytes = Math.min(thresholdMiB * 2 ** 20, FILE_BYTES);
  const chosen = (await finder.allFiles(ddl.context)).filter((one) => one.file.size < maxBytes || isOutdated(one));
  const groups = [...groupBy(chosen, (file) => table.partitionOf(file)).values()]
    .flatMap(packed)
    .filter((group) => group.length > 1 || group.some(isOutdated));
  const numbered = new Map(groups.flatMap((group, number) => group.map((file) => [file, number] as const)));
  const sql = `SELECT * EXCLUDE (${quoteName(POSITION_COLUMN.name)}) FROM old`;
  return { replaced: [...numbered.keys()], spec: specOverTables(sql, { old: finder.tableOf(numbered) }, ddl) };
}

/** The write for rows that end with their group. One task gets all of a group, or each would leave a file of its own. */
export function byGroups(write: TableWrite): TableWrite {
  return {
    ...write,
    async destinationOf(columns) {
      const destination = await write.destinationOf(columns.slice(0, -1));
      const select: typeof destination.select = (selected) => destination.select(selected.slice(0, -1));
      return { ...destination, select, groupsBy: columns.length - 1 };
    },
  };
}
