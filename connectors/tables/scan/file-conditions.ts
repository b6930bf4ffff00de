import { getOrCreate } from '../../../base/index.ts';
import type { Bounds, ScanRequest } from '../../contracts/connector.ts';
import { columnsIn, conjuncts, type Filter } from '../../contracts/filter.ts';
import type { DataFile } from '../table-snapshot.ts';

type Conditions = Omit<ScanRequest, 'columns'>;
type StoredPath = NonNullable<DataFile['storedPath']>;

interface FileConditions {
  /** In the file's names. */
  readonly conditions: Conditions;
  /** From the file's names to the table's. */
  renameBounds(bounds: Bounds): Bounds;
}

/** What a format may see of a request: the conditions on the columns that `isOwn` accepts. */
function conditionsOn(request: ScanRequest, isOwn: (column: string) => boolean): Conditions {
  return {
    filters: conjuncts(request.filters).filter((filter) => columnsIn(filter).every(isOwn)),
    predicates: request.predicates.filter(({ columns }) => columns.every(isOwn)),
    bounded: request.bounded?.filter(isOwn),
  };
}

/** A filter that holds wherever this one does, or none if it rests on what the file lacks. */
function renameFilter(filter: Filter, storedPath: StoredPath): Filter[] {
  if (!('filters' in filter)) {
    const column = storedPath(filter.column);
    return column ? [{ ...filter, column }] : [];
  }
  const filters = filter.filters.flatMap((child) => renameFilter(child, storedPath));
  return filter.kind === 'or' && filters.length < filter.filters.length ? [] : [{ ...filter, filters }];
}

function renamed({ filters, bounded = [] }: Conditions, storedPath: StoredPath): FileConditions {
  const pairs = bounded.flatMap((name) => storedPath([name])?.map((own) => [name, own] as const) ?? []);
  return {
    conditions: {
      filters: filters.flatMap((filter) => renameFilter(filter, storedPath)),
      predicates: [],
      bounded: pairs.map(([, own]) => own),
    },
    renameBounds: (bounds) =>
      Object.fromEntries(pairs.flatMap(([name, own]) => (bounds[own] ? [[name, bounds[own]]] : []))),
  };
}

/** Gives the function that finds what a file's format is told of a request. */
export function fileConditions(
  request: ScanRequest,
  isOwn: (column: string) => boolean,
): (file: DataFile) => FileConditions {
  const plain: FileConditions = { conditions: conditionsOn(request, isOwn), renameBounds: (bounds) => bounds };
  const known = new Map<StoredPath, FileConditions>();
  return ({ storedPath }) =>
    storedPath ? getOrCreate(known, storedPath, () => renamed(plain.conditions, storedPath)) : plain;
}
