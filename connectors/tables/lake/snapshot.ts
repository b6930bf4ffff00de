import { isDeepStrictEqual } from 'node:util';
import { type Column, fieldSql, isNested, mapBounded, printType, sizedCache } from '../../../base/index.ts';
import type { ResolveRequest, ScanRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { ColumnPath } from '../../contracts/filter.ts';
import { FILE_COLUMN, respellTypes } from '../declared/snapshot.ts';
import { withOpenedFolders } from '../scan/opened-folders.ts';
import { tableOfSnapshot } from '../scan/plan-scan.ts';
import type { FileInputs, TableSnapshot } from '../table-snapshot.ts';
import { constantKey, type FieldSite, findStored, type LakeField, projectSql } from './fields.ts';
import { inspectEntries, type LakeFile } from './inspect-entries.ts';
import type { Lake, LakeEntry } from './lake.ts';

/** No column of a table has a NUL in its name. */
const HIDDEN = '\0';
const MAX_FILES_FOR_STATISTICS = 1000;

const spelledTypes = sizedCache<readonly Column[]>(4 << 20);
/** The files of a version, once a scan has inspected them all. Their footers then guide the planner. */
const inspectedVersions = new WeakMap<object, readonly LakeFile[]>();

/** With the types spelled as the kernel prints them. */
export async function columnsOfFields(fields: readonly LakeField[], context: PlanContext): Promise<readonly Column[]> {
  const columns = fields.map(({ name, type }) => ({ name, type: printType(type) }));
  if (!fields.some(({ type }) => isNested(type))) return columns;
  const key = JSON.stringify(columns);
  const spelled = spelledTypes.get(key) ?? (await respellTypes(columns, context));
  spelledTypes.set(key, spelled, { size: key.length });
  return spelled;
}

function fieldSqlOf(field: LakeField, file: LakeFile, inputs: FileInputs): string {
  const site: FieldSite = {
    column: field.name,
    fileSql: () => inputs.fromPath(FILE_COLUMN),
    missingSql(missing) {
      const [key, type] = [constantKey(missing), printType(missing.type)];
      if (file.entry.constants.has(key) && (missing.id !== undefined || missing === field))
        return inputs.fromPath({ name: HIDDEN + key, type });
      return `CAST(${missing.defaultSql ?? 'NULL'} AS ${type})`;
    },
  };
  const at = findStored(field, file.fields);
  const [stored, column] = [file.fields[at], file.schema.columns[at]];
  return stored && column ? projectSql(inputs.stored(column), stored.type, field.type, site) : site.missingSql(field);
}

/** SQL for the last of the fields, each of which is within the one before it. */
function nestedSqlOf(path: readonly LakeField[], file: LakeFile, inputs: FileInputs): string {
  const narrowed = path.reduceRight((inner, outer) => ({
    ...outer,
    type: { kind: 'struct', fields: [inner] },
    defaultSql: undefined,
  }));
  return path.slice(1).reduce((sql) => fieldSql(sql, 0), fieldSqlOf(narrowed, file, inputs));
}

/** Under a limit, only the first files that hold enough rows. */
function enoughOf<Entry extends LakeEntry>(
  entries: readonly Entry[],
  { limit, filters }: ScanRequest,
): readonly Entry[] {
  if (limit?.orderBy.length !== 0 || filters.length > 0) return entries;
  let missing = limit.rows;
  const last = entries.findIndex(({ leastRows }) => {
    missing -= leastRows;
    return missing <= 0;
  });
  return last < 0 ? entries : entries.slice(0, last + 1);
}

export async function snapshotOfLake<Entry extends LakeEntry>(
  lake: Lake<Entry>,
  given: PlanContext,
): Promise<TableSnapshot<LakeFile<Entry>>> {
  const { name, estimatedRows, isPartitioned, openedFolders } = lake;
  const paths = new Map<string, readonly LakeField[]>(lake.columns.map((field) => [field.name, [field]]));
  const hiddenColumn = (path: readonly LakeField[]): Column => {
    const leaf = path.at(-1) as LakeField;
    paths.set(HIDDEN + constantKey(leaf), path);
    return { name: HIDDEN + constantKey(leaf), type: printType(leaf.type) };
  };
  return {
    ...{ name, estimatedRows, isPartitioned, openedFolders },
    columns: await columnsOfFields(lake.columns, given),
    locations: [lake.location],
    // The metadata prunes by more than the values of columns, so `filesOf` does it all.
    ...{ partitionCount: 1, pathColumns: [], inspectedFiles: undefined },
    async filesOf(_partitions, request, scanContext) {
      const context = withOpenedFolders(scanContext, openedFolders);
      const { entries, isWhole, notes } = await lake.plan(request, context);
      const files = await inspectEntries(enoughOf(entries, request), lake, context);
      if (isWhole && files.length === entries.length && files.length <= MAX_FILES_FOR_STATISTICS)
        inspectedVersions.set(lake.version, files);
      return { files, notes };
    },
    keyDeletesOf: (files, context) =>
      mapBounded(lake.keyDeletesOf?.(files.map(({ entry }) => entry)) ?? [], 1, async ({ columns, entries }) => ({
        columns: columns.map(hiddenColumn),
        files: await inspectEntries(entries, lake, context),
      })),
    isStoredAsIs: (column) => paths.has(column),
    columnSql(column, _own, file, inputs) {
      const path = paths.get(column.name);
      return path ? nestedSqlOf(path, file, inputs) : inputs.fromPath(column);
    },
    pathValue: (file, column) =>
      column.startsWith(HIDDEN) ? (file.entry.constants.get(column.slice(1)) ?? null) : file.shown,
  };
}

/** The inspected files that hold a column under the name that the newest gives it, and that name. */
function holdersOf(
  version: object,
  path: ColumnPath,
): { files: LakeFile[]; path: ColumnPath; newest: LakeFile } | undefined {
  const all = inspectedVersions.get(version) ?? [];
  const newest = all.at(-1);
  const stored = newest?.storedPath?.(path);
  if (!newest || !stored) return undefined;
  const shapes = [...new Map(all.map((file) => [file.schema, file])).values()];
  const alike = new Set(
    shapes
      .filter((file) => file.format === newest.format && isDeepStrictEqual(file.storedPath?.(path), stored))
      .map(({ schema }) => schema),
  );
  return { files: all.filter(({ schema }) => alike.has(schema)), path: stored, newest };
}

export async function tableOfLake<Entry extends LakeEntry>(
  lake: Lake<Entry>,
  request: ResolveRequest,
  context: PlanContext,
): Promise<Table> {
  const snapshot = await snapshotOfLake(lake, context);
  const isTaken = snapshot.columns.some(({ name }) => name.toLowerCase() === FILE_COLUMN.name);
  const showsFile = request.mentionedNames.has(FILE_COLUMN.name) && !isTaken;
  return {
    ...tableOfSnapshot({ ...snapshot, columns: [...snapshot.columns, ...(showsFile ? [FILE_COLUMN] : [])] }),
    history: () => lake.history(withOpenedFolders(context, lake.openedFolders)),
    mayPruneBy(path) {
      const found = lake.isPartitioned ? undefined : holdersOf(lake.version, path);
      return found?.newest.format.isClusteredBy?.(found.files, found.path) ?? true;
    },
    guessDistinct(column) {
      const found = holdersOf(lake.version, [column]);
      return found?.newest.format.guessDistinct?.(found.files, found.path[0]);
    },
    positionOf(column, value) {
      const found = holdersOf(lake.version, [column]);
      return found?.newest.format.positionOf?.(found.files, found.path[0], value);
    },
  };
}
