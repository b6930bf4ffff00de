import { foldName, getOrCreate } from '../../../base/index.ts';
import type { Bounds } from '../../contracts/connector.ts';
import type { Comparison, Filter, Literal } from '../../contracts/filter.ts';
import { type Comparable, comparable, type Key } from './comparable.ts';
import type { Chunk, Domain, FileSchema, RowGroup } from './profile.ts';

type GroupTest = (group: RowGroup) => boolean;
type LeafFilter = Exclude<Filter, { kind: 'and' | 'or' }>;

/** A join's list of keys can be long, and is the same for every file. */
const comparablesByList = new WeakMap<readonly Literal[], Map<string, Array<Comparable | undefined>>>();

/** A test that is false only for a row group in which no row can satisfy the filter. */
export function mayMatch(filter: Filter, schema: FileSchema): GroupTest {
  if (!('filters' in filter)) return leafTest(filter, schema);
  const tests = filter.filters.map((child) => mayMatch(child, schema));
  return filter.kind === 'and'
    ? (group) => tests.every((test) => test(group))
    : (group) => tests.some((test) => test(group));
}

/** Gives the function that finds a row group's bounds of the named columns that the file stores as whole numbers. */
export function wholeNumberBounds(names: readonly string[], schema: FileSchema): (chunks: readonly Chunk[]) => Bounds {
  const leaves = names.flatMap((name) => {
    const index = plainLeafAt([foldName(name)], schema);
    const domain = schema.leaves[index]?.domain;
    return domain?.kind === 'exact' && domain.scale === 0 ? [{ name, index }] : [];
  });
  return (chunks) =>
    Object.fromEntries(
      leaves.flatMap(({ name, index }) => {
        const { min, max, nulls } = chunks[index] as Chunk;
        const isKnown = nulls === 0 && min !== undefined && max !== undefined;
        return isKnown ? [[name, { min: BigInt(min), max: BigInt(max) }]] : [];
      }),
    );
}

export function plainLeafAt(path: readonly string[], { leaves }: FileSchema): number {
  return leaves.findIndex(
    (leaf) => leaf.isPlain && leaf.path.length === path.length && leaf.path.every((name, at) => name === path[at]),
  );
}

function leafTest(filter: LeafFilter, schema: FileSchema): GroupTest {
  const path = filter.column.map(foldName);
  if (!schema.columns.some(({ name }) => foldName(name) === path[0])) return () => !needsValue(filter);
  const index = plainLeafAt(path, schema);
  const leaf = schema.leaves[index];
  if (!leaf) return () => true;
  const boundsAllow = leaf.domain ? boundsTest(filter, leaf.domain) : () => true;
  return ({ rows, chunks }) => {
    const chunk = chunks[index] as Chunk;
    if (filter.kind === 'isNull') return chunk.nulls !== 0;
    if (chunk.nulls === rows) return !needsValue(filter);
    return chunk.min === undefined || chunk.max === undefined || boundsAllow(chunk.min, chunk.max, chunk);
  };
}

function needsValue(filter: LeafFilter): boolean {
  return filter.kind !== 'isNull' && !(filter.kind === 'notIn' && filter.values.length === 0);
}

function boundsTest(filter: LeafFilter, domain: Domain): (min: string, max: string, chunk: Chunk) => boolean {
  const test = (op: Comparison, constant: Comparable | undefined, min: string, max: string, chunk: Chunk): boolean => {
    // NaN is outside the bounds, and greater than every number.
    if (!constant || (chunk.mayHaveNan && (op === '>' || op === '>=' || op === '<>'))) return true;
    return rangeAllows(op, constant.keyOf(min), constant.keyOf(max), constant.value);
  };
  if (filter.kind === 'compare') {
    const constant = comparable(domain, filter.value);
    return (min, max, chunk) => test(filter.op, constant, min, max, chunk);
  }
  if (!('values' in filter)) return () => true;
  const constants = comparablesOf(filter.values, domain);
  if (filter.kind === 'notIn') {
    return (min, max, chunk) => constants.every((constant) => test('<>', constant, min, max, chunk));
  }
  return (min, max) => {
    // Nearly always all constants of a list share one way of reading bounds.
    let keys: { keyOf: Comparable['keyOf']; min: Key; max: Key } | undefined;
    return constants.some((constant) => {
      if (!constant) return true;
      const { keyOf, value } = constant;
      if (keys?.keyOf !== keyOf) keys = { keyOf, min: keyOf(min), max: keyOf(max) };
      return rangeAllows('=', keys.min, keys.max, value);
    });
  };
}

function comparablesOf(values: readonly Literal[], domain: Domain): Array<Comparable | undefined> {
  const byDomain = getOrCreate(comparablesByList, values, () => new Map());
  return getOrCreate(byDomain, JSON.stringify(domain), () => values.map((value) => comparable(domain, value)));
}

function rangeAllows(op: Comparison, min: Key, max: Key, value: Key): boolean {
  switch (op) {
    case '=':
      return min <= value && value <= max;
    case '<>':
      return min !== value || max !== value;
    case '<':
      return min < value;
    case '<=':
      return min <= value;
    case '>':
      return max > value;
    case '>=':
      return max >= value;
  }
}
