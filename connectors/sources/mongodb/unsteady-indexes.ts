import { conjuncts, type Filter } from '../../contracts/filter.ts';
import { unlessUnauthorized } from './catalog.ts';
import { type StoredField, storedField, type Target } from './pushdown/stored-field.ts';
import type { Namespace, Server } from './server.ts';

// An update moves a document within the indexes of the fields that it changes. Without a snapshot, a scan along one of them
// may then meet the document twice, or not at all.

/** The names of the indexes that may serve conditions on `fields`, except where the filters read a single key. */
export function unsteadyIndexesOf(
  target: Target,
  fields: readonly StoredField[],
  filters: readonly Filter[],
): string[] {
  const used = fields.flatMap(({ paths }) => paths);
  const fixed = conjuncts(filters).flatMap((filter) => {
    const isOneValue =
      filter.kind === 'in' ? filter.values.length === 1 : filter.kind === 'compare' && filter.op === '=';
    return (isOneValue && 'column' in filter && storedField(target, filter.column)?.paths) || [];
  });
  return (target.collection.indexes ?? [])
    .filter(({ paths: [first = ''] }) => used.includes(first) || (used.length > 0 && first.endsWith('$**')))
    .filter(({ paths }) => !paths.every((path) => path === '_id' || fixed.includes(path)))
    .map(({ name }) => name);
}

/** Stays the same while no entry leaves these indexes. Undefined if the server does not tell. */
export async function countRemovals(
  server: Server,
  at: Namespace,
  indexes: readonly string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const pipeline = [{ $collStats: { storageStats: {} } }, { $project: { details: '$storageStats.indexDetails' } }];
  const shards = await server.documents(at, pipeline, signal, { promoteValues: true }).catch(unlessUnauthorized);
  const counts = shards.flatMap(({ details }) => indexes.map((name) => details?.[name]?.cursor?.['remove calls']));
  return counts.length > 0 && !counts.includes(undefined) ? counts.join() : undefined;
}
