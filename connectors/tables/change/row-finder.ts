import { type Column, getOrCreate, SpringbokError, sumBy } from '../../../base/index.ts';
import type { ResolveRequest, ScanRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { NO_REQUEST, tableOfSnapshot } from '../scan/plan-scan.ts';
import type { DataFile, TableSnapshot } from '../table-snapshot.ts';
import { FILE_COLUMN, POSITION_COLUMN, type TableChange } from '../table-write.ts';

const GUESSED_ROW_BYTES = 50;

/** Deleted rows count too. Undefined unless the file's format knows without reading it. */
function storedRowsOf(file: DataFile): number | undefined {
  const pieces = file.format.split(file, file.schema, NO_REQUEST);
  return pieces.some(({ rows }) => rows === undefined) ? undefined : sumBy(pieces, ({ rows = 0 }) => rows);
}

/** The snapshot with `FILE_COLUMN` and `POSITION_COLUMN` after its own columns. */
function withRowIds(snapshot: TableSnapshot, numberOf: (file: DataFile) => number): TableSnapshot {
  const isId = (name: string): boolean => name === FILE_COLUMN.name || name === POSITION_COLUMN.name;
  return {
    ...snapshot,
    columns: [...snapshot.columns, FILE_COLUMN, POSITION_COLUMN],
    isStoredAsIs: (column) => !isId(column) && snapshot.isStoredAsIs(column),
    columnSql(column, own, file, inputs) {
      if (!isId(column.name)) return snapshot.columnSql(column, own, file, inputs);
      return column.name === FILE_COLUMN.name ? inputs.fromPath(column) : inputs.position();
    },
    pathValue: (file, column) =>
      column === FILE_COLUMN.name ? String(numberOf(file)) : snapshot.pathValue(file, column),
  };
}

/** Gives a table's rows ids by which a second query finds them again, and notes what the statement has looked at. */
export class RowFinder {
  readonly scans: ScanRequest[] = [];
  readonly #change: TableChange;
  readonly #files: DataFile[] = [];
  readonly #numbers = new Map<string, number>();

  constructor(change: TableChange) {
    const { columns, name } = change.snapshot;
    const taken = columns.find((own) => [FILE_COLUMN.name, POSITION_COLUMN.name].includes(own.name.toLowerCase()));
    if (taken) throw new SpringbokError('UNSUPPORTED', `Cannot change ${name}: the name ${taken.name} is reserved`);
    this.#change = change;
  }

  get snapshot(): TableSnapshot {
    return this.#change.snapshot;
  }

  readonly storedRowsOf = storedRowsOf;

  /** The whole table, with ids. */
  table({ mentionedNames }: ResolveRequest): Table {
    const { snapshot, virtualColumns = [] } = this.#change;
    const isWanted = ({ name }: Column): boolean => mentionedNames.has(name);
    const watched: TableSnapshot = {
      ...snapshot,
      columns: [...snapshot.columns, ...virtualColumns.filter(isWanted)],
      filesOf: (partitions, request, context) => {
        this.scans.push(request);
        return snapshot.filesOf(partitions, request, context);
      },
    };
    return tableOfSnapshot(withRowIds(watched, (file) => this.#numberOf(file)));
  }

  /** For a statement that also reads the table in some other way. */
  noteWholeScan(): void {
    this.scans.push(NO_REQUEST);
  }

  async allFiles(context: PlanContext): Promise<readonly DataFile[]> {
    const { snapshot } = this.#change;
    const partitions = Array.from({ length: snapshot.partitionCount }, (_, index) => index);
    return (await snapshot.filesOf(partitions, NO_REQUEST, context)).files;
  }

  /** The file that has this value in `FILE_COLUMN`. */
  fileAt(number: number): DataFile {
    const file = this.#files[number];
    if (file) return file;
    throw new SpringbokError('INTERNAL', `A changed row is in the unknown file ${number}`);
  }

  /** All rows of some files that are to be rewritten, with ids. Each file comes with its value of `FILE_COLUMN`. */
  tableOf(numbered: ReadonlyMap<DataFile, number>): Table {
    const { snapshot, forRewriting } = this.#change;
    const numbers = new Map([...numbered].map(([file, number]) => [forRewriting?.(file) ?? file, number]));
    const files = [...numbers.keys()];
    const narrowed: TableSnapshot = {
      ...snapshot,
      estimatedRows: sumBy(files, (one) => storedRowsOf(one) ?? Math.ceil(one.file.size / GUESSED_ROW_BYTES)),
      locations: files.map(({ file }) => file.location),
      partitionCount: 1,
      pathColumns: [],
      inspectedFiles: undefined,
      filesOf: async () => ({ files, notes: [`files: ${files.length}`] }),
    };
    return tableOfSnapshot(withRowIds(narrowed, (file) => numbers.get(file) as number));
  }

  /** Each scan gives new objects for the same files. */
  #numberOf(file: DataFile): number {
    const key = JSON.stringify([file.file.location, this.#change.partitionOf(file)]);
    return getOrCreate(this.#numbers, key, () => this.#files.push(file) - 1);
  }
}

export const openRowFinder = async (change: TableChange): Promise<RowFinder> => new RowFinder(change);
