import type { Column } from '../../kernel/index.ts';
import type { PlanContext } from '../context.ts';
import { mapBounded } from '../files/map-bounded.ts';
import { profilesOf } from '../files/profiles.ts';
import type { Format, InspectedFile, MergedSchema } from '../formats/format.ts';
import { formatNamed } from '../formats/index.ts';
import { checkPermission } from '../storage/index.ts';
import type { FileInfo } from '../storage/storage.ts';
import type { StoredFormat } from './declared-table.ts';

/** A file of a declared table, with the columns that it can give. */
export interface StoredFile extends InspectedFile<unknown> {
  readonly formatName: string;
  readonly format: Format;
  readonly schema: MergedSchema<unknown>;
  readonly isText: boolean;
}

export async function inspectStored(
  files: readonly FileInfo[],
  stored: StoredFormat,
  _columns: readonly Column[],
  context: PlanContext,
): Promise<StoredFile[]> {
  const formatName = stored.name;
  const format = await formatNamed(formatName);
  await mapBounded(files, 16, (file) => checkPermission(file, context));
  const inspections = files.map((file) => ({ format: formatName, file, options: {} }));
  const profiles = await profilesOf(inspections, format.inspectsWholeFile, context);
  return files.map((file, index) => {
    const inspected = { file, profile: profiles[index] };
    return { ...inspected, formatName, format, schema: format.merge([inspected], {}), isText: false };
  });
}
