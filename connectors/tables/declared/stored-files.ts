import { type Column, foldName, mapBounded, mapScalars, parseType, printType } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Format, FormatOptions, InspectedFile, MergedSchema } from '../../formats/format.ts';
import { formatNamed } from '../../formats/index.ts';
import type { ParquetProfile } from '../../formats/parquet/profile.ts';
import { checkPermission } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { profilesOf } from '../scan/profiles.ts';
import { avroOptions } from './avro-format.ts';
import { isLineFormat, type StoredFormat } from './declared-table.ts';

/** A file of a declared table, with the columns that it can give. */
export interface StoredFile extends InspectedFile<unknown> {
  readonly formatName: string;
  readonly format: Format;
  readonly schema: MergedSchema<unknown>;
  readonly isText: boolean;
}

/** The JSON reader checks these itself. It gives any other value as text, which is converted as a text file's is. */
const JSON_SCALAR = /^(BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|DECIMAL\(.*\)|JSON)$/;

/** What tells a text format the columns. Parquet and Avro files have their own. */
function textOptions(stored: StoredFormat, columns: readonly Column[]): FormatOptions | undefined {
  if (isLineFormat(stored.name)) return { syntax: stored, columns };
  if (stored.name !== 'json') return undefined;
  const readAs = (name: string, isKey: boolean): string => (!isKey && JSON_SCALAR.test(name) ? name : 'VARCHAR');
  const read = columns.map(({ name, type }) => ({ name, type: printType(mapScalars(parseType(type), readAs)) }));
  return { columns: read, records: 'true' };
}

/** INT96 has nanoseconds and any year, so it is read as whichever kind of timestamp is declared. */
function withDeclaredPrecision(file: StoredFile, columns: readonly Column[]): StoredFile {
  const precise = columns.filter(({ type }) => type === 'TIMESTAMP_NS').map(({ name }) => foldName(name));
  if (file.formatName !== 'parquet' || precise.length === 0) return file;
  const { int96Columns } = file.profile as ParquetProfile;
  const own = file.schema.columns.map((column, position) =>
    int96Columns[position]?.type === 'TIMESTAMP' && precise.includes(foldName(column.name))
      ? { ...column, type: 'TIMESTAMP_NS' }
      : column,
  );
  return { ...file, schema: { ...file.schema, columns: own } };
}

export async function inspectStored(
  files: readonly FileInfo[],
  stored: StoredFormat,
  columns: readonly Column[],
  context: PlanContext,
): Promise<StoredFile[]> {
  const formatName = stored.name === 'text' || stored.name === 'csv' ? 'delimited' : stored.name;
  const format = await formatNamed(formatName);
  await mapBounded(files, 16, (file) => checkPermission(file, context));
  const inspections = files.map((file) => ({ format: formatName, file, options: {} }));
  const profiles = await profilesOf(inspections, format.inspectsWholeFile, context);
  const inspected = files.map((file, index) => ({ file, profile: profiles[index] }));
  const options = textOptions(stored, columns);
  const shared = options && format.merge(inspected, options);
  const ownOptions = stored.name === 'avro' && files[0] ? await avroOptions(stored, files[0], context) : {};
  return inspected.map((file) => {
    const schema = shared ?? format.merge([file], ownOptions);
    return withDeclaredPrecision({ ...file, formatName, format, schema, isText: shared !== undefined }, columns);
  });
}
