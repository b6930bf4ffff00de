import { type DataType, isZonedTimestamp, printType, scalarOf, unique } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { Domain } from '../../formats/comparable.ts';
import type { PathValue } from '../partition-values.ts';
import { prunePartitions } from '../scan/prune-partitions.ts';
import { constantKey, type LakeField } from './fields.ts';

export const NANOSECONDS_IN_DAY = 86_400e9;
/** A byte that UTF-8 never holds, so that it sorts after whatever may follow a prefix. */
export const AFTER_ANY_TEXT = '\xff';

/** The values that all rows of a file have, by `constantKey`. The files of a partition share one object. */
export type Constants = ReadonlyMap<string, PathValue>;

/** How the bounds of a type are spelled: times in the type's own unit. Undefined if they are not used. */
export function domainOfType(type: DataType): Domain | undefined {
  if (type.kind !== 'scalar') return undefined;
  if (type.family === 'integer' || type.family === 'decimal')
    return { kind: 'exact', scale: scalarOf(type, 'decimal')?.scale ?? 0 };
  if (type.family === 'float' || type.family === 'boolean') return { kind: type.family };
  if (type.family === 'varchar') return { kind: 'text' };
  if (type.family === 'date') return { kind: 'time', unit: NANOSECONDS_IN_DAY };
  const digits = scalarOf(type, 'timestamp')?.fractionDigits;
  return digits === undefined
    ? undefined
    : { kind: isZonedTimestamp(type) ? 'instant' : 'time', unit: 10 ** (9 - digits) };
}

/** Leaves out the items whose constants fail the request's conditions, whatever expressions those are. */
export async function keptByConstants<Item extends { readonly constants: Constants }>(
  items: readonly Item[],
  columns: readonly LakeField[],
  request: ScanRequest,
  context: ReadContext,
): Promise<readonly Item[]> {
  if (request.predicates.length + request.filters.length === 0) return items;
  const partitions = unique(items.map(({ constants }) => constants));
  const pathColumns = columns.flatMap((field) => {
    const key = constantKey(field);
    if (!partitions.every((constants) => constants.has(key))) return [];
    return [
      {
        name: field.name,
        type: printType(field.type),
        values: partitions.map((constants) => constants.get(key) ?? null),
      },
    ];
  });
  const indexes = await prunePartitions(partitions.length, pathColumns, request, context);
  const kept = new Set(indexes.map((index) => partitions[index]));
  return kept.size === partitions.length ? items : items.filter(({ constants }) => kept.has(constants));
}
