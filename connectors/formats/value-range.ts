import { getOrCreate } from '../../base/index.ts';
import type { Comparison, Filter, Literal } from '../contracts/filter.ts';
import { type Comparable, comparable, type Domain, type Key } from './comparable.ts';

/** What statistics say of a column in some rows. Whatever is absent is unknown. */
export interface ValueRange {
  readonly nulls?: number | undefined;
  /** Bounds of all values but NaN, in the column's domain. */
  readonly min?: string | undefined;
  readonly max?: string | undefined;
  readonly mayHaveNan?: boolean | undefined;
}

export type LeafFilter = Exclude<Filter, { kind: 'and' | 'or' }>;

const MAX_TEXT_BOUND = 64;
/** A byte that UTF-8 never holds, so that it sorts after whatever may follow a prefix. */
const AFTER_ANY_TEXT = '\xff';

/** Bounds in the domain of text, cut short. A maximum that is not exact is the start of the greatest value. */
export function textBounds(min: Uint8Array, max: Uint8Array, isMaxExact: boolean | undefined): ValueRange {
  const prefix = (bytes: Uint8Array): string => Buffer.from(bytes.subarray(0, MAX_TEXT_BOUND)).toString('latin1');
  const isWhole = isMaxExact && max.length <= MAX_TEXT_BOUND;
  return { min: prefix(min), max: isWhole ? prefix(max) : prefix(max) + AFTER_ANY_TEXT };
}

/** A join's list of keys can be long, and is the same for every file. */
const comparablesByList = new WeakMap<readonly Literal[], Map<string, Array<Comparable | undefined>>>();

/** A test that is false only for a unit, such as a row group or a file, in which no row can satisfy the filter. */
export function filterTest<Unit>(
  filter: Filter,
  leafTest: (leaf: LeafFilter) => (unit: Unit) => boolean,
): (unit: Unit) => boolean {
  if (!('filters' in filter)) return leafTest(filter);
  const tests = filter.filters.map((child) => filterTest(child, leafTest));
  return filter.kind === 'and'
    ? (unit) => tests.every((test) => test(unit))
    : (unit) => tests.some((test) => test(unit));
}

/** A test that is false only if none of so many rows, with values in the range, can satisfy the filter. */
export function rangeTest(
  filter: LeafFilter,
  domain: Domain | undefined,
): (range: ValueRange, rows: number | undefined) => boolean {
  const boundsAllow = domain ? boundsTest(filter, domain) : () => true;
  return (range, rows) => {
    if (filter.kind === 'isNull') return range.nulls !== 0;
    if (rows !== undefined && range.nulls === rows) return !needsValue(filter);
    return range.min === undefined || range.max === undefined || boundsAllow(range.min, range.max, range);
  };
}

export function needsValue(filter: LeafFilter): boolean {
  return filter.kind !== 'isNull' && !(filter.kind === 'notIn' && filter.values.length === 0);
}

function boundsTest(filter: LeafFilter, domain: Domain): (min: string, max: string, range: ValueRange) => boolean {
  const test = (
    op: Comparison,
    constant: Comparable | undefined,
    min: string,
    max: string,
    range: ValueRange,
  ): boolean => {
    // NaN is outside the bounds, and greater than every number.
    if (!constant || (range.mayHaveNan && (op === '>' || op === '>=' || op === '<>'))) return true;
    return rangeAllows(op, constant.keyOf(min), constant.keyOf(max), constant.value);
  };
  if (filter.kind === 'compare') {
    const constant = comparable(domain, filter.value);
    return (min, max, range) => test(filter.op, constant, min, max, range);
  }
  if (!('values' in filter)) return () => true;
  const constants = comparablesOf(filter.values, domain);
  if (filter.kind === 'notIn') {
    return (min, max, range) => constants.every((constant) => test('<>', constant, min, max, range));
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
