import { foldName } from '../../../base/index.ts';
import type { Bounds } from '../../contracts/connector.ts';
import type { Filter } from '../../contracts/filter.ts';
import { filterTest, type LeafFilter, needsValue, rangeTest } from '../value-range.ts';
import type { ChunkStatistics, GroupStatistics, LeafSchema } from './profile.ts';

type GroupTest = (group: GroupStatistics) => boolean;

/** A test that is false only for a row group in which no row can satisfy the filter. */
export function mayMatch(filter: Filter, schema: LeafSchema): GroupTest {
  return filterTest(filter, (leaf) => leafTest(leaf, schema));
}

/** Gives the function that finds a row group's bounds of the named columns that the file stores as whole numbers. */
export function wholeNumberBounds(
  names: readonly string[],
  schema: LeafSchema,
): (chunks: readonly ChunkStatistics[]) => Bounds {
  const leaves = names.flatMap((name) => {
    const index = plainLeafAt([foldName(name)], schema);
    const domain = schema.leaves[index]?.domain;
    return domain?.kind === 'exact' && domain.scale === 0 ? [{ name, index }] : [];
  });
  return (chunks) =>
    Object.fromEntries(
      leaves.flatMap(({ name, index }) => {
        const { min, max, nulls } = chunks[index] as ChunkStatistics;
        const isKnown = nulls === 0 && min !== undefined && max !== undefined;
        return isKnown ? [[name, { min: BigInt(min), max: BigInt(max) }]] : [];
      }),
    );
}

export function plainLeafAt(path: readonly string[], { leaves }: LeafSchema): number {
  return leaves.findIndex(
    (leaf) => leaf.isPlain && leaf.path.length === path.length && leaf.path.every((name, at) => name === path[at]),
  );
}

function leafTest(filter: LeafFilter, schema: LeafSchema): GroupTest {
  const path = filter.column.map(foldName);
  if (!schema.columns.some(({ name }) => foldName(name) === path[0])) return () => !needsValue(filter);
  const index = plainLeafAt(path, schema);
  const leaf = schema.leaves[index];
  if (!leaf) return () => true;
  const test = rangeTest(filter, leaf.domain);
  return ({ rows, chunks }) => test(chunks[index] as ChunkStatistics, rows);
}
