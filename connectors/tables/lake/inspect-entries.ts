import { type Column, getOrCreate, groupBy, mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { FormatOptions } from '../../formats/format.ts';
import { findFormat, formatNamed } from '../../formats/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { displayLocation } from '../../storage/locations.ts';
import { withProfiles } from '../scan/profiles.ts';
import type { DataFile } from '../table-snapshot.ts';
import { type StoredField, storedFieldsOf, storedPathOf } from './fields.ts';
import type { Lake, LakeEntry } from './lake.ts';
import { findNamedFile } from './named-files.ts';

const PARALLEL_FILES = 32;
/** The table knows which columns are text, so no format need guess. */
const OPTIONS: Readonly<Record<string, FormatOptions>> = { parquet: { binary_as_string: false } };

/** What files share that hold the same columns and have the same kinds of constants. */
interface Shape extends Required<Pick<DataFile, 'schema' | 'storedPath'>> {
  readonly fields: readonly StoredField[];
}

export interface LakeFile<Entry extends LakeEntry = LakeEntry> extends DataFile, Pick<Shape, 'fields'> {
  readonly entry: Entry;
}

/** Opens the footers of these files, and of no others. */
export async function inspectEntries<Entry extends LakeEntry>(
  entries: readonly Entry[],
  lake: Lake<Entry>,
  context: PlanContext,
): Promise<LakeFile<Entry>[]> {
  const found = await mapBounded(entries, PARALLEL_FILES, async (entry, index) => {
    if (!findFormat(entry.format))
      throw cannotRead('UNSUPPORTED', entry.location, `data files in ${entry.format} are not supported`);
    const file = await findNamedFile(entry.location, lake.name, context);
    return { entry, index, file, deletes: await entry.findDeletes?.(context) };
  });
  const files = new Array<LakeFile<Entry>>(entries.length);
  for (const [formatName, own] of groupBy(found, ({ entry }) => entry.format)) {
    const format = await formatNamed(formatName);
    const inspected = await withProfiles(
      own.map(({ file }) => file),
      formatName,
      OPTIONS[formatName] ?? {},
      context,
    );
    const shapes = new Map<string, Shape>();
    const texts = new Map<readonly Column[], string>();
    for (const [at, { entry, index, file, deletes }] of own.entries()) {
      const profile = inspected[at]?.profile;
      const [schema, ids] = [format.merge([{ file, profile }], {}), format.fieldIds?.(profile) ?? []];
      const columns = getOrCreate(texts, schema.columns, () => JSON.stringify([schema.columns, schema.layout]));
      const shape = getOrCreate(shapes, `${columns} ${ids} ${[...entry.constants.keys()]}`, () => {
        const fields = storedFieldsOf(schema.columns, ids);
        if (lake.needsIds && fields.length > 0 && fields.every(({ id }) => id === null))
          throw cannotRead(
            'BAD_DATA',
            file.location,
            `it has no field ids, and the table ${lake.name} maps no names to them`,
          );
        return { schema, fields, storedPath: (path) => storedPathOf(path, lake.columns, fields) };
      });
      if (deletes && !format.givesPositions)
        throw cannotRead(
          'UNSUPPORTED',
          file.location,
          `rows that are deleted by position are not supported in ${formatName}`,
        );
      files[index] = {
        file,
        profile,
        shown: displayLocation(file.location),
        formatName,
        format,
        ...shape,
        deletes,
        entry,
      };
    }
  }
  return files;
}
