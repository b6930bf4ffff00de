import { type Column, quoteName } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Encoding } from '../../formats/encoding.ts';
import { stagingOf } from '../../storage/commit/log.ts';
import { storageFor } from '../../storage/index.ts';
import { isLocal } from '../../storage/locations.ts';
import type { FolderSink } from '../sinks.ts';
import { type Destination, FILE_BYTES, type RowLayout } from '../table-write.ts';
import { isFreeText, keyText } from './partition-keys.ts';

/** How a query's rows become files. */
export interface RowEncoding {
  readonly encoding: Encoding;
  readonly layout: RowLayout;
}

type Staging = Pick<FolderSink, 'write' | 'root' | 'otherRoots' | 'keepsEmptyFile'>;

const keyColumn = (index: number): string => `springbok key ${index}`;

/** What any sink needs for a query of these columns. Columns that do not fit are refused here, before a fragment runs. */
export function planRows(
  { encoding, layout }: RowEncoding,
  columns: readonly Column[],
): Pick<Destination, 'select'> & Pick<FolderSink, 'encoding' | 'partitionBy'> {
  const select: Destination['select'] = (selected) => {
    const { stored, keys } = layout(selected);
    const texts = keys.flatMap((key, index) =>
      'sql' in key ? [`${keyText(key)} AS ${quoteName(keyColumn(index))}`] : [],
    );
    return [...encoding.select(stored), ...texts];
  };
  const unplanned = columns.map((column) => ({ ...column, sql: 'NULL' }));
  select(unplanned);
  const { stored, keys } = layout(unplanned);
  return {
    select,
    encoding: { ...encoding.options, ...encoding.optionsFor?.(stored) },
    partitionBy: keys.map((key, index) =>
      'sql' in key ? { column: keyColumn(index), isFreeText: isFreeText(key) } : key,
    ),
  };
}

/** One scratch file of the coordinator's. */
export function fileDestination(rows: RowEncoding, columns: readonly Column[], path: string): Destination {
  const { select, encoding } = planRows(rows, columns);
  return { select, writers: 'coordinator', sinkOf: () => ({ kind: 'file', path, encoding }) };
}

async function writersOf({ root, otherRoots, write }: Staging, context: PlanContext): Promise<Destination['writers']> {
  if (Object.values(otherRoots).some(isLocal)) return 'coordinator';
  if (!isLocal(root)) return 'any';
  return (await (await storageFor(root)).stat(stagingOf(root, write), context)) ?? 'coordinator';
}

/** The staging folders of a write. */
export async function folderDestination(
  rows: RowEncoding,
  columns: readonly Column[],
  staging: Staging,
  context: PlanContext,
): Promise<Destination> {
  const { select, encoding: own, partitionBy } = planRows(rows, columns);
  // The kernel keeps the order of the rows only within one file, and never when it deals them to partitions.
  const encoding = partitionBy.every((key) => 'value' in key) ? own : { FILE_SIZE_BYTES: FILE_BYTES, ...own };
  const sink = { ...staging, kind: 'folder', encoding, extension: rows.encoding.extension, partitionBy } as const;
  return {
    select,
    writers: await writersOf(staging, context),
    sinkOf: (position) => ({ ...sink, position, keepsEmptyFile: staging.keepsEmptyFile && position === 0 }),
  };
}
