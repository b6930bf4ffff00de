import { getOrCreate, type ScalarType } from '../../../base/index.ts';
import type { Filter, Literal } from '../../contracts/filter.ts';
import { comparable } from '../../formats/comparable.ts';
import { filterTest, type LeafFilter, rangeTest, type ValueRange } from '../../formats/value-range.ts';
import { fieldsAt, type LakeField } from '../lake/fields.ts';
import { domainOfType } from '../lake/pruning.ts';
import { type ManifestEntry, type ManifestFile, valueById, wholeFileOf } from './manifests.ts';
import type { Partition, TypedField, TypedSpec } from './partitioning.ts';
import { bucketOf, sourceBounds } from './transforms.ts';
import { boundOf, compareValues, type Value, valueOfBytes } from './values.ts';

// Each test here is false only if no row of a manifest, a partition or a file can satisfy the filters.

/** The values that one partition field has in some files. Without bounds, they are all NULL or NaN. */
interface Span {
  readonly low: Value | undefined;
  readonly high: Value | undefined;
  readonly hasNull: boolean;
  readonly mayHaveNan: boolean;
}

/** By a field's position in its spec. Undefined if nothing is known. */
type Spans = (position: number) => Span | undefined;

interface Source {
  readonly id: number;
  readonly type: ScalarType;
}

interface Branch {
  readonly spans: readonly Span[];
  /** Smaller branches, or the position of one partition. */
  readonly below: readonly Branch[] | number;
}

const FAN_OUT = 8;

const trees = new WeakMap<readonly Partition[], readonly Branch[]>();
const rangesOfFiles = new WeakMap<ManifestEntry, Map<string, ValueRange>>();

function sourceOf({ column }: LeafFilter, columns: readonly LakeField[]): Source | undefined {
  const { id, type } = fieldsAt(column, columns)?.at(-1) ?? {};
  return id !== undefined && type?.kind === 'scalar' ? { id, type } : undefined;
}

/** The column's value that equals a constant. Undefined if that is not certain. */
function exactValue(literal: Literal, type: ScalarType): bigint | Buffer | undefined {
  if (type.family === 'uuid')
    return literal.type === 'UUID' ? Buffer.from(literal.text.replaceAll('-', ''), 'hex') : undefined;
  const domain = domainOfType(type);
  const { value, keyOf } = (domain && comparable(domain, literal)) ?? {};
  if (typeof value === 'string') return Buffer.from(value, 'latin1');
  const unit = keyOf?.('1');
  return typeof value === 'bigint' && typeof unit === 'bigint' ? value / unit : undefined;
}

function bucketTest(filter: LeafFilter, type: ScalarType, count: number): (span: Span) => boolean {
  const literals =
    filter.kind === 'in' ? filter.values : filter.kind === 'compare' && filter.op === '=' ? [filter.value] : undefined;
  const buckets = new Set(
    literals?.map((literal) => {
      const value = exactValue(literal, type);
      return value === undefined ? undefined : bucketOf(value, type, count);
    }),
  );
  if (!literals || buckets.has(undefined)) return () => true;
  return ({ low, high }) =>
    low === high && low !== undefined
      ? buckets.has(Number(low))
      : [...buckets].some((bucket) => !(Number(bucket) < Number(low) || Number(bucket) > Number(high)));
}

function spanTest(filter: LeafFilter, { parsed: transform }: TypedField, { type }: Source): (span: Span) => boolean {
  if (!transform || transform.name === 'void') return () => true;
  const test = rangeTest(filter, domainOfType(type));
  const mayBeInBucket = transform.name === 'bucket' ? bucketTest(filter, type, transform.size) : () => true;
  return (span) => {
    const { low, high, hasNull, mayHaveNan } = span;
    // The span counts as two rows, of which none, one or both are NULL.
    if (low === undefined || high === undefined) return test({ nulls: hasNull ? (mayHaveNan ? 1 : 2) : 0 }, 2);
    return (
      test({ ...sourceBounds(transform, low, high, type), nulls: Number(hasNull), mayHaveNan }, 2) &&
      mayBeInBucket(span)
    );
  };
}

function spansTest(filter: Filter, spec: TypedSpec, columns: readonly LakeField[]): (spans: Spans) => boolean {
  return filterTest<Spans>(filter, (leaf) => {
    const source = sourceOf(leaf, columns);
    const tests = spec.fields.flatMap((field, at) =>
      source && field['source-id'] === source.id ? [{ at, test: spanTest(leaf, field, source) }] : [],
    );
    return (spans) =>
      tests.every(({ at, test }) => {
        const span = spans(at);
        return !span || test(span);
      });
  });
}

function spansOfManifest({ partitions }: ManifestFile, spec: TypedSpec): Spans {
  return (position) => {
    const [summary, type] = [partitions?.[position], spec.fields[position]?.type];
    if (!summary || !type) return undefined;
    const [low, high] = [valueOfBytes(summary.lower_bound, type), valueOfBytes(summary.upper_bound, type)];
    if ((summary.lower_bound || summary.upper_bound) && (low === undefined || high === undefined)) return undefined;
    return {
      low,
      high,
      hasNull: summary.contains_null,
      mayHaveNan: type.family === 'float' && summary.contains_nan !== false,
    };
  };
}

function spanOfValue(value: Value | null): Span {
  const mayHaveNan = Number.isNaN(value);
  const bound = mayHaveNan ? undefined : (value ?? undefined);
  return { low: bound, high: bound, hasNull: value === null, mayHaveNan };
}

function spanOver(spans: readonly Span[]): Span {
  const bounds = spans.flatMap(({ low, high }) => (low === undefined || high === undefined ? [] : [low, high]));
  return {
    low: bounds.sort(compareValues)[0],
    high: bounds.at(-1),
    hasNull: spans.some(({ hasNull }) => hasNull),
    mayHaveNan: spans.some(({ mayHaveNan }) => mayHaveNan),
  };
}

function compareBranches(a: Branch, b: Branch): number {
  for (const [at, { low }] of a.spans.entries()) {
    const other = b.spans[at]?.low;
    const order =
      low === undefined || other === undefined
        ? Number(low !== undefined) - Number(other !== undefined)
        : compareValues(low, other);
    if (order !== 0) return order;
  }
  return 0;
}

/** A manifest's partitions in order, under branches that span them. One of thousands is then found by few tests. */
function treeOf(partitions: readonly Partition[]): readonly Branch[] {
  let level = partitions.map(({ values }, position): Branch => ({ spans: values.map(spanOfValue), below: position }));
  level.sort(compareBranches);
  while (level.length > FAN_OUT) {
    const lower = level;
    level = Array.from({ length: Math.ceil(lower.length / FAN_OUT) }, (_, at) => {
      const below = lower.slice(at * FAN_OUT, (at + 1) * FAN_OUT);
      const spans = (below[0] as Branch).spans.map((_, field) =>
        spanOver(below.map((one) => one.spans[field] as Span)),
      );
      return { spans, below };
    });
  }
  return level;
}

function rangeOfFile(entry: ManifestEntry, { id, type }: Source, isNested: boolean): ValueRange {
  return getOrCreate(
    getOrCreate(rangesOfFiles, entry, () => new Map()),
    `${id} ${type.name}`,
    () => {
      const file = wholeFileOf(entry);
      const [min, max] = [file.lower_bounds, file.upper_bounds].map((bounds) => {
        const value = valueOfBytes(valueById(bounds, id), type);
        return value === undefined ? undefined : boundOf(value);
      });
      // Writers differ in whether a field of a NULL struct counts as NULL.
      const nulls = isNested ? undefined : valueById(file.null_value_counts, id);
      const mayHaveNan = type.family === 'float' && Number(valueById(file.nan_value_counts, id)) !== 0;
      return { min, max, nulls: nulls === undefined ? undefined : Number(nulls), mayHaveNan };
    },
  );
}

/** What a scan's filters leave of a table with these columns. */
export class Pruner {
  readonly #filter: Filter;
  readonly #hasFilters: boolean;
  readonly #columns: readonly LakeField[];
  readonly #testsBySpec = new Map<number, (spans: Spans) => boolean>();
  readonly keepsFile: (entry: ManifestEntry) => boolean;

  constructor(filters: readonly Filter[], columns: readonly LakeField[]) {
    this.#filter = { kind: 'and', filters };
    this.#hasFilters = filters.length > 0;
    this.#columns = columns;
    this.keepsFile = filterTest<ManifestEntry>(this.#filter, (leaf) => {
      const source = sourceOf(leaf, columns);
      if (!source) return () => true;
      const test = rangeTest(leaf, domainOfType(source.type));
      return (entry) => test(rangeOfFile(entry, source, leaf.column.length > 1), entry.file.record_count);
    });
  }

  keepsManifest(manifest: ManifestFile, spec: TypedSpec): boolean {
    return this.#testOf(spec)(spansOfManifest(manifest, spec));
  }

  /** `partitions` are those of one manifest, which stay the same object while it is cached. */
  keptPartitions<One extends Partition>(partitions: readonly One[]): readonly One[] {
    const [first] = partitions;
    if (!first || !this.#hasFilters) return partitions;
    const test = this.#testOf(first.spec);
    const keptOf = ({ spans, below }: Branch): number[] => {
      if (!test((position) => spans[position])) return [];
      return typeof below === 'number' ? [below] : below.flatMap(keptOf);
    };
    const positions = getOrCreate(trees, partitions, () => treeOf(partitions)).flatMap(keptOf);
    return positions.sort((a, b) => a - b).map((position) => partitions[position] as One);
  }

  #testOf(spec: TypedSpec): (spans: Spans) => boolean {
    return getOrCreate(this.#testsBySpec, spec.id, () => spansTest(this.#filter, spec, this.#columns));
  }
}
