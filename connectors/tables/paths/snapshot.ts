import { type Column, invalid, mapBounded, SpringbokError, sameLetters } from '../../../base/index.ts';
import type { Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Format, FormatOptions, InspectedFile } from '../../formats/format.ts';
import { formatNamed } from '../../formats/index.ts';
import { formatOptions } from '../../formats/options.ts';
import { withCommittedView } from '../../storage/commit/with-view.ts';
import { checkPermission, displayLocation } from '../../storage/index.ts';
import { type ListedFile, listTableFiles } from '../listing/listing.ts';
import type { PathColumn } from '../partition-values.ts';
import { tableOfSnapshot } from '../scan/plan-scan.ts';
import { withProfiles } from '../scan/profiles.ts';
import type { DataFile } from '../table-snapshot.ts';
import { detectFormat } from './detect-format.ts';
import { fileNameColumns, partitionColumns } from './path-columns.ts';

export interface FilesRequest {
  /** Files, folders or globs, as the user typed them. */
  readonly locations: readonly string[];
  /** Set when a `read_*` function named the format. */
  readonly format?: string | undefined;
  readonly options: FormatOptions;
  readonly mentionedNames: ReadonlySet<string>;
}

type PathFile = DataFile & { readonly index: number };

const LOCATIONS_IN_NAME = 3;

async function listOnce(locations: readonly string[], context: PlanContext): Promise<ListedFile[]> {
  const { snapshot, workingDirectory } = context;
  const list = (): Promise<ListedFile[]> =>
    withCommittedView(context, async (viewing) =>
      (await mapBounded(locations, 8, (location) => listTableFiles(location, viewing))).flat(),
    );
  if (!snapshot) return list();
  const listed = await snapshot.once(JSON.stringify([workingDirectory, locations]), list);
  return listed.map((one) => ({ ...one, file: snapshot.locate(one.file) }));
}

/** The columns are inferred from all files, so all are inspected. Each file is a partition, of the number `index`. */
export async function resolveFiles(request: FilesRequest, context: PlanContext): Promise<Table> {
  const { locations } = request;
  if (locations.length === 0) invalid('The list of files is empty');
  const more = locations.length > LOCATIONS_IN_NAME ? ` and ${locations.length - LOCATIONS_IN_NAME} more` : '';
  const name = locations.slice(0, LOCATIONS_IN_NAME).map(displayLocation).join(', ') + more;
  const noColumns = (): SpringbokError => new SpringbokError('BAD_DATA', `'${name}' is empty, so it has no columns`);

  const listed = await listOnce(locations, context);
  if (listed.length === 0) throw noColumns();
  await mapBounded(listed, 16, ({ file }) => checkPermission(file, context));
  const formatName = await detectFormat(listed, request.format, context);
  const format = await formatNamed(formatName);
  const options = formatOptions(request.options, formatName, format.optionNames);
  const listedFiles = listed.map(({ file }) => file);
  const inspected = await withProfiles(listedFiles, formatName, options, context);
  const schema = format.merge(inspected, options);
  if (schema.columns.length === 0) throw noColumns();
  if (schema.notice) context.notify?.(schema.notice);

  const partitions = partitionColumns(listed, request.options);
  const unstored = partitions.filter((partition) => !namesake(schema.columns, partition));
  const fileNames = fileNameColumns(listed, request.options, request.mentionedNames, [...schema.columns, ...unstored]);
  const pathColumns = [...unstored, ...fileNames];
  const stored = partitions.filter((partition) => !unstored.includes(partition));
  const fillers = stored.length > 0 ? fillersOf(stored, schema.columns, inspected, format, options) : [];
  const fromPath = new Map([...pathColumns, ...fillers].map((column) => [column.name, column]));
  const files = inspected.map(({ file, profile }, index): PathFile => {
    return { file, profile, shown: (listed[index] as ListedFile).shown, index, formatName, format, schema };
  });
  return tableOfSnapshot<PathFile>({
    name,
    columns: [...schema.columns, ...pathColumns.map(({ name, type }) => ({ name, type }))],
    estimatedRows: schema.estimatedRows,
    locations: listed.map(({ file }) => file.location),
    isPartitioned: partitions.length > 0,
    partitionCount: files.length,
    pathColumns,
    inspectedFiles: files,
    async filesOf(kept) {
      const count = kept.length < files.length ? `${kept.length} of ${files.length}, pruned by path` : files.length;
      const notes = [`format: ${formatName}`, `files: ${count}`];
      return { files: kept.map((index) => files[index] as PathFile), notes };
    },
    isStoredAsIs: (column) => !fromPath.has(column),
    columnSql(column, own, _file, inputs) {
      if (!fromPath.has(column.name)) return inputs.stored(column);
      return own ? `coalesce(${inputs.stored(column)}, ${inputs.fromPath(column)})` : inputs.fromPath(column);
    },
    pathValue: ({ index }, column) => fromPath.get(column)?.values[index] ?? null,
  });
}

function namesake(columns: readonly Column[], { name }: Column): Column | undefined {
  return columns.find((column) => sameLetters(column.name, name));
}

/** Stored columns, with a partition's value for each file that lacks them. A file's own values win. */
function fillersOf(
  partitions: readonly PathColumn[],
  columns: readonly Column[],
  files: ReadonlyArray<InspectedFile<unknown>>,
  format: Format,
  options: FormatOptions,
): PathColumn[] {
  const ownColumns = files.map((file) => {
    try {
      return format.merge([file], options).columns;
    } catch {
      // Alone, a file may be ambiguous in a way that the others settle.
      return columns;
    }
  });
  return partitions.flatMap((partition) => {
    const lacks = (own: readonly Column[] = []): boolean => own.length > 0 && !namesake(own, partition);
    const values = partition.values.map((value, index) => (lacks(ownColumns[index]) ? value : null));
    return values.some((value) => value !== null) ? [{ ...(namesake(columns, partition) as Column), values }] : [];
  });
}
