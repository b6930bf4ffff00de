import type { Split, Table } from '../../contracts/connector.ts';
import { uniqueNames } from '../../formats/text/names.ts';
import { cannotRead } from '../../storage/failures.ts';
import { displayLocation, mayDifferElsewhere } from '../../storage/index.ts';
import type { Declaration } from './create-table.ts';
import type { TableProfile } from './inspect.ts';
import type { SqliteScan } from './scan.ts';

const SPLIT_ROWS = 250_000;

/** Runs of the root's children. A daemon fetches the whole file for any of them, so they count nothing of its cache. */
function splitsOf({ file }: SqliteScan['database'], { rows, bytes, branchEnds }: TableProfile): Split[] {
  const common = { cacheBytes: 0, localFile: mayDifferElsewhere(file) ? file : undefined };
  const splits: Split[] = [];
  let [start, firstRow] = [0, 0];
  for (const [index, end] of branchEnds.entries()) {
    if (end - firstRow < SPLIT_ROWS && index < branchEnds.length - 1) continue;
    const share = Math.ceil((bytes * (end - firstRow)) / Math.max(1, rows));
    splits.push({
      ...common,
      part: { branches: [start, index + 1], rows: end - firstRow },
      label: `rows ${firstRow}-${end}`,
      bytes: share,
    });
    [start, firstRow] = [index + 1, end];
  }
  return splits.length > 0 ? splits : [{ ...common, part: { rows }, label: 'all rows', bytes }];
}

export function tableOf(
  name: string,
  source: Omit<SqliteScan, 'columns'>,
  declared: Declaration,
  profile: TableProfile,
): Table {
  const { file, wal } = source.database;
  const names = uniqueNames(declared.columns.map((column) => column.name));
  const columns = declared.columns.map((column, at) => ({
    ...column,
    name: names[at] as string,
    type: profile.types[at] as string,
  }));
  return {
    name,
    columns: columns.map(({ name, type }) => ({ name, type })),
    estimatedRows: profile.rows,
    mayPruneBy: () => false,
    async planScan(request) {
      const wanted = request.columns.flatMap(({ name }) => columns.filter((column) => column.name === name));
      const computed = wanted.find(({ place }) => place === 'computed')?.name;
      if (computed !== undefined) {
        const problem = `SQLite computes the column "${computed}" of ${name}, and the file does not hold it`;
        throw cannotRead(
          'UNSUPPORTED',
          file.location,
          `${problem}. Leave it out, as with SELECT * EXCLUDE ("${computed}")`,
        );
      }
      return {
        connector: 'sqlite',
        scan: { ...source, columns: wanted } satisfies SqliteScan,
        splits: splitsOf(source.database, profile),
        notes: [
          `file: ${displayLocation(file.location)}${wal ? `, with ${wal.offsets.length} pages from its log` : ''}`,
        ],
        // Only this process has the copy of the log.
        staysOnCoordinator: wal !== undefined,
      };
    },
  };
}
