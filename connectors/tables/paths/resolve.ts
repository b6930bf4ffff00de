import { type Column, mapBounded, SpringbokError } from '../../../base/index.ts';
import type { Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Format, FormatOptions, InspectedFile } from '../../formats/format.ts';
import { formatNamed } from '../../formats/index.ts';
import { formatOptions } from '../../formats/options.ts';
import { atOneMoment } from '../../storage/commit/moment.ts';
import { checkPermission, displayLocation, isLocal } from '../../storage/index.ts';
import { type ListedFile, listTableFiles } from '../listing/listing.ts';
import type { PathColumn } from '../partition-values.ts';
import { isOnHdfs } from '../scan/locality.ts';
import { type FileTable, planScan } from '../scan/plan-scan.ts';
import { profilesOf } from '../scan/profiles.ts';
import { detectFormat } from './detect-format.ts';
import { fileNameColumns, partitionColumns } from './path-columns.ts';

export interface FilesRequest {
  /** Files, folders or globs, as the user typed them. */
  readonly locations: readonly string[];
  /** Set when a `read_*` function named it. */
  readonly format?: string | undefined;
  readonly options: FormatOptions;
  readonly mentionedNames: ReadonlySet<string>;
}

const LOCATIONS_IN_NAME = 3;

async function listOnce(locations: readonly string[], context: PlanContext): Promise<ListedFile[]> {
  const { snapshot, workingDirectory } = context;
  const list = (): Promise<ListedFile[]> =>
    atOneMoment(context, async (moment) =>
      (await mapBounded(locations, 8, (location) => listTableFiles(location, moment))).flat(),
    );
  if (!snapshot) return list();
  const listed = await snapshot.once(JSON.stringify([workingDirectory, locations]), list);
  return listed.map((one) => ({ ...one, file: snapshot.locate(one.file) }));
}

export async function resolveFiles(request: FilesRequest, context: PlanContext): Promise<Table> {
  const { locations } = request;
  if (locations.length === 0) throw new SpringbokError('INVALID_QUERY', 'The list of files is empty');
  const more = locations.length > LOCATIONS_IN_NAME ? ` and ${locations.length - LOCATIONS_IN_NAME} more` : '';
  const name = locations.slice(0, LOCATIONS_IN_NAME).map(displayLocation).join(', ') + more;
  const noColumns = (): SpringbokError => new SpringbokError('BAD_DATA', `'${name}' is empty, so it has no columns`);

  const listed = await listOnce(locations, context);
  if (listed.length === 0) throw noColumns();
  await mapBounded(listed, 16, ({ file }) => checkPermission(file, context));
  const formatName = await detectFormat(listed, request.format, context);
  const format = await formatNamed(formatName);
  const options = formatOptions(request.options, formatName, format.optionNames);
  const inspections = listed.map(({ file }) => ({ format: formatName, file, options }));
  const profiles = await profilesOf(inspections, format.inspectsWholeFile, context);
  const files = listed.map((file, index) => ({ ...file, profile: profiles[index] }));
  const schema = format.merge(files, options);
  if (schema.columns.length === 0) throw noColumns();
  if (schema.notice) context.notify?.(schema.notice);

  const partitions = partitionColumns(listed, request.options);
  const unstored = partitions.filter((partition) => !namesake(schema.columns, partition));
  const fileNames = fileNameColumns(listed, request.options, request.mentionedNames, [...schema.columns, ...unstored]);
  const pathColumns = [...unstored, ...fileNames];
  const stored = partitions.filter((partition) => !unstored.includes(partition));
  const fillers = stored.length > 0 ? fillersOf(stored, schema.columns, files, format, options) : [];
  const table: FileTable = { formatName, format, schema, files, pathColumns, fillers };
  return {
    name,
    columns: [...schema.columns, ...pathColumns.map(({ name, type }) => ({ name, type }))],
    estimatedRows: schema.estimatedRows,
    readsInPlace: partitions.length === 0 && listed.every(({ file }) => isLocal(file.location)),
    isOnHdfs: listed.some(({ file }) => isOnHdfs(file.location)),
    mayPruneBy: (path) =>
      [...pathColumns, ...fillers].some(({ name }) => name === path[0]) || Boolean(format.isClusteredBy?.(files, path)),
    guessDistinct(column) {
      const fromPath = pathColumns.find(({ name }) => name === column);
      return fromPath ? new Set(fromPath.values).size : format.guessDistinct?.(files, column);
    },
    positionOf: (column, value) => format.positionOf?.(files, column, value),
    planScan: (scan, scanContext) => planScan(table, scan, scanContext),
  };
}

function namesake(columns: readonly Column[], { name }: Column): Column | undefined {
  return columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
}

/** A file's own values win over its folder's name, which stands in only where the file lacks the column. */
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
