import { type Column, foldName, getOrCreate, groupAdjacent } from '../../../base/index.ts';
import type { MergedSchema } from '../../formats/format.ts';
import type { DataFile, FileInputs, TableSnapshot } from '../table-snapshot.ts';
import { type FileReader, POSITION_INPUT } from './connector.ts';

/** Neighbours that are read alike make one branch of a query, and the kernel plans many branches slowly. */
const MAX_DELETE_RUNS = 32;

/** Files that store the requested columns alike share a reader. `numberOf` adds one to `readers` when a file needs it. */
export function readersFor<File extends DataFile>(
  snapshot: TableSnapshot<File>,
  requested: readonly Column[],
  files: readonly File[],
): { readers: readonly FileReader[]; numberOf(file: File): number } {
  const readers: FileReader[] = [];
  const byKey = new Map<string, number>();
  const bySchema = [new Map<MergedSchema<unknown>, number>(), new Map<MergedSchema<unknown>, number>()] as const;
  const joinsAll = groupAdjacent(files, ({ deletes }) => String(deletes === undefined)).length > MAX_DELETE_RUNS;
  function numberOf(file: File): number {
    const { formatName, format, schema, storedPath } = file;
    const hasDeletes = file.deletes !== undefined || (joinsAll && format.givesPositions === true);
    return getOrCreate(bySchema[hasDeletes ? 1 : 0], schema, () => {
      const byName = new Map(schema.columns.map((column) => [foldName(column.name), column]));
      const own = requested.map(({ name }) => byName.get(foldName(name)));
      const make = (): FileReader => readerOf(snapshot, file, requested, own, hasDeletes);
      const key = JSON.stringify(storedPath ? make() : [formatName, schema.layout, schema.writerZone, own, hasDeletes]);
      return getOrCreate(byKey, key, () => readers.push(make()) - 1);
    });
  }
  return { readers, numberOf };
}

function readerOf<File extends DataFile>(
  snapshot: TableSnapshot<File>,
  file: File,
  requested: readonly Column[],
  own: ReadonlyArray<Column | undefined>,
  hasDeletes: boolean,
): FileReader {
  const inputs: Array<FileReader['inputs'][number]> = [];
  const positions = new Map<string, number>();
  const add = ({ name, type }: Column, fromPath: boolean): string => {
    const key = `${fromPath} ${type} ${name}`;
    return `c${getOrCreate(positions, key, () => inputs.push({ name, type, fromPath }) - 1)}`;
  };
  let hasPositions = hasDeletes;
  const adders: FileInputs = {
    stored: (column) => add(column, false),
    fromPath: (column) => add(column, true),
    position() {
      hasPositions = true;
      return POSITION_INPUT;
    },
  };
  const list = requested.map((column, position) => snapshot.columnSql(column, own[position], file, adders));
  const isPlain =
    !hasPositions && list.length === inputs.length && list.every((sql, position) => sql === `c${position}`);
  // With no column requested, formats give any one, and the readers' SELECTs could not be joined.
  const selectList = list.length === 0 ? ['NULL'] : isPlain ? undefined : list;
  return { format: file.formatName, layout: file.schema.layout, inputs, hasPositions, hasDeletes, selectList };
}
