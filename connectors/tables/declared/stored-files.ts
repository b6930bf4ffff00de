import { type Column, groupBy, mapBounded, sumBy, throwIfCancelled } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Format } from '../../formats/format.ts';
import { formatNamed, storedAs } from '../../formats/index.ts';
import { originalLocation } from '../../storage/commit/retired.ts';
import { checkPermission } from '../../storage/index.ts';
import { displayLocation } from '../../storage/locations.ts';
import type { PathValue } from '../partition-values.ts';
import { withProfiles } from '../scan/profiles.ts';
import type { DataFile } from '../table-snapshot.ts';
import type { DeclaredTable, StoredFormat } from './declared-table.ts';
import type { Partition } from './partitions.ts';

export interface StoredFile extends DataFile {
  /** The values of the file's partition. */
  readonly values: readonly PathValue[];
  /** The file spells its values, as opposed to storing them with types. */
  readonly isText: boolean;
}

const GUESSED_VALUE_BYTES = 12;

/** All files of one format are inspected together, whatever their partitions, and keep their order. */
export async function inspectPartitions(
  partitions: readonly Partition[],
  columns: readonly Column[],
  context: PlanContext,
): Promise<StoredFile[]> {
  const all = partitions.flatMap(({ files, format, values }) => {
    const key = JSON.stringify(format);
    return files.map((file) => ({ file, key, values }));
  });
  const numbered = all.map((one, index) => ({ ...one, index }));
  const storedFiles = new Array<StoredFile>(all.length);
  for (const [key, own] of groupBy(numbered, (one) => one.key)) {
    const stored = JSON.parse(key) as StoredFormat;
    const { format: descriptor, isText = false, mergeOptions } = storedAs(stored.name);
    const format = await formatNamed(descriptor.name);
    const files = own.map(({ file }) => file);
    await mapBounded(files, 16, (file) => checkPermission(file, context));
    const inspected = await withProfiles(files, descriptor.name, {}, context);
    const options = (await mergeOptions?.(stored, columns, own[0].file, context)) ?? {};
    const shared = isText ? format.merge(inspected, options) : undefined;
    for (const [at, { file, index, values }] of own.entries()) {
      const profile = inspected[at]?.profile;
      const schema = shared ?? format.merge([{ file, profile }], options);
      const shown = displayLocation(originalLocation(file.location));
      storedFiles[index] = { file, profile, shown, formatName: descriptor.name, format, schema, values, isText };
    }
  }
  return storedFiles;
}

/** Undefined after a failure, which the scan reports if it needs that file. */
export function tryInspecting(
  partitions: readonly Partition[],
  columns: readonly Column[],
  context: PlanContext,
): Promise<StoredFile[] | undefined> {
  return inspectPartitions(partitions, columns, context).catch(() => void throwIfCancelled(context.signal));
}

export const readerOfStored = ({ name }: StoredFormat): Promise<Format> => formatNamed(storedAs(name).format.name);

/** Scales the rows of the largest file to the bytes of all. No other is opened, as the query may prune it. */
export async function estimateRows(
  partitions: readonly Partition[],
  { columns, rowsPerByte }: Pick<DeclaredTable, 'columns' | 'rowsPerByte'>,
  context: PlanContext,
): Promise<number> {
  const files = partitions.flatMap((partition) => partition.files.map((file) => ({ file, partition })));
  if (files.length === 0) return 0;
  const bytes = sumBy(files, ({ file }) => file.size);
  if (rowsPerByte) return Math.ceil(rowsPerByte * bytes);
  const { file, partition } = files.reduce((largest, other) => (other.file.size > largest.file.size ? other : largest));
  const { inspectsWholeFile } = await readerOfStored(partition.format);
  const [sample] =
    (inspectsWholeFile ? [] : await tryInspecting([{ ...partition, files: [file] }], columns, context)) ?? [];
  if (sample) return Math.ceil(((sample.schema.estimatedRows || 1) * bytes) / file.size);
  return Math.ceil(bytes / (GUESSED_VALUE_BYTES * Math.max(1, columns.length)));
}
