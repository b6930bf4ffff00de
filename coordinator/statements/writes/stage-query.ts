import { type Column, quoteName } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { stagingOf } from '../../../connectors/storage/commit/log.ts';
import { isLocal, storageFor } from '../../../connectors/storage/index.ts';
import { checkPartitionCount, type FolderSink, type WrittenFile } from '../../../impalad/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { Selected } from '../../planner/plan-query.ts';
import type { Destination } from '../../planner/plan-write.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { StatementContext } from '../context.ts';
import { counted } from './assign-columns.ts';
import { type Encoding, kernelOptions } from './encodings.ts';
import { isFreeText, keyOf, keyText } from './partition-keys.ts';

/** The usual size of an HDFS block for Parquet. */
const FILE_BYTES = 256 << 20;

export interface Written {
  readonly profile: QueryProfile;
  readonly files: readonly WrittenFile[];
}

/** What a query's columns become. It throws if they do not fit. */
export type Layout = (columns: readonly Selected[]) => {
  readonly stored: readonly Selected[];
  /** For each partition column, its value in each row or the one that all rows have. */
  readonly keys: ReadonlyArray<Selected | { readonly value: string | null }>;
};

export interface Staging extends Pick<FolderSink, 'write' | 'root' | 'otherRoots' | 'keepsEmptyFile'> {
  readonly encoding: Encoding;
  readonly layout: Layout;
}

export const unplanned = (columns: readonly Column[]): Selected[] =>
  columns.map((column) => ({ ...column, sql: 'NULL' }));

/** Runs a query of the session's dialect into a destination. */
export function writeQuery(
  sql: string,
  statement: StatementContext,
  destinationOf: (columns: readonly Column[]) => Promise<Destination>,
): Promise<Written> {
  const { executor, settings, queryEnvironment } = statement;
  return executor.write((context) => bindUserQuery(sql, settings.dialect, queryEnvironment(context)), destinationOf);
}

async function writersOf({ root, otherRoots, write }: Staging, context: PlanContext): Promise<Destination['writers']> {
  if (Object.values(otherRoots).some(isLocal)) return 'coordinator';
  if (!isLocal(root)) return 'any';
  return (await (await storageFor(root)).stat(stagingOf(root, write), context)) ?? 'coordinator';
}

export async function stageQuery(
  sql: string,
  staging: Staging,
  statement: StatementContext,
  context: PlanContext,
): Promise<Written> {
  const { encoding, layout, write, root, otherRoots } = staging;
  const keyColumn = (index: number): string => `springbok key ${index}`;
  const select: Destination['select'] = (columns) => {
    const { stored, keys } = layout(columns);
    const texts = keys.flatMap((key, index) =>
      'sql' in key ? [`${keyText(key)} AS ${quoteName(keyColumn(index))}`] : [],
    );
    return [...encoding.select(stored), ...texts];
  };
  const { profile, files } = await writeQuery(sql, statement, async (columns) => {
    // Columns that do not fit are refused before any fragment runs.
    select(unplanned(columns));
    const partitionBy = layout(unplanned(columns)).keys.map((key, index) =>
      'sql' in key ? { column: keyColumn(index), isFreeText: isFreeText(key) } : key,
    );
    // The kernel keeps the order of the rows only within one file, and never when it deals them to partitions.
    const isUncut =
      partitionBy.every((key) => 'value' in key) ||
      encoding.options.some((option) => option.startsWith('FILE_SIZE_BYTES'));
    const own = kernelOptions(encoding, layout(unplanned(columns)).stored);
    const options = isUncut ? own : [...own, `FILE_SIZE_BYTES ${FILE_BYTES}`];
    const sink = {
      kind: 'folder',
      encoding: options,
      extension: encoding.extension,
      write,
      root,
      otherRoots,
      partitionBy,
    } as const;
    return {
      select,
      writers: await writersOf(staging, context),
      sinkOf: (position) => ({ ...sink, position, keepsEmptyFile: staging.keepsEmptyFile && position === 0 }),
    };
  });
  checkPartitionCount(new Set(files.map(({ partition }) => keyOf(partition))).size);
  return { profile, files };
}

/** Tells how many rows `write` has written. */
export async function reported(
  target: string,
  { executor }: StatementContext,
  write: () => Promise<{ readonly profile: QueryProfile }>,
): Promise<QueryProfile> {
  const { profile } = await write();
  executor.tell(`Wrote ${counted(profile.rows, 'row')} to ${target}`);
  return profile;
}
