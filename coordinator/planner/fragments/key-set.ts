import { getOrCreate } from '../../../base/index.ts';
import type { ColumnPath, Filter, Table } from '../../../connectors/index.ts';
import { isHashable } from '../../../impalad/index.ts';
import { fragmentName } from '../../query-trace.ts';
import { isLiteralType } from '../connector-filters.ts';
import {
  type ColumnId,
  cast,
  column,
  constant,
  type Expression,
  labelOf,
  NULL_SAFE_EQUAL,
  operator,
} from '../expression.ts';
import type { Aggregate, PlanNode } from '../plan.ts';
import { crossJoin, extend, filtered, narrow, outputsOf } from '../plan-tree.ts';
import { storedColumn } from '../render-inputs.ts';
import { broadcast, isFew, shuffleByRanges } from './exchanges.ts';
import {
  type FragmentBuilder,
  onTop,
  type Relation,
  type Runner,
  type StoredRelation,
  takesShortcuts,
} from './relation.ts';
import { replicate } from './replicate.ts';
import { store, summarize } from './stored-rows.ts';

const MAX_LISTED_KEYS = 5000;
/** A source is asked for up to this many keys that the query itself holds, as in a long IN list. */
const MAX_WRITTEN_KEYS = 65_000;
/** With more rows than this, the keys are unlikely to be few enough to list. */
const MAX_ROWS_TO_LIST = 50_000;
/** For files that the kernel reads in place, a long list costs more than the row groups that it would prune. */
const MAX_ROWS_TO_LIST_IN_PLACE = 200;
/** Up to this many keys are copied to the daemons as they are. The kernel tests those within its scan, which is faster. */
const MAX_JOINED_ROWS = 500_000;
const FEW_SCANNED_ROWS = 2_000_000;
const MAX_BLOOM_ROWS = 8_000_000;
/** One hash function and 16 bits a key let about 6% of the other keys through. */
const BLOOM_BITS_PER_KEY = 16;
const MIN_BLOOM_BITS = 65_536;

interface KeySummary {
  readonly low: string | null;
  readonly high: string | null;
  readonly hasNull: boolean;
  readonly listed: string[] | null;
}

/** The keys of a join's side that has already run, or is replicable. */
export class KeySet {
  readonly #side: Relation;
  readonly #key: ColumnId;
  readonly nullSafe: boolean;
  /** Whether the side reads no table. */
  readonly #isWritten: boolean;
  #stored: Promise<StoredRelation> | undefined;
  #fragment = 0;
  /** By whether the summaries list the keys. */
  readonly #summaries = new Map<boolean, Promise<KeySummary[]>>();
  #bloom: Promise<StoredRelation> | undefined;

  constructor(side: Relation, key: ColumnId, nullSafe: boolean, isWritten: boolean) {
    this.#isWritten = isWritten;
    this.#side = side;
    this.#key = key;
    this.nullSafe = nullSafe;
  }

  /** Whether `filterOn` is worth asking for a table's column. */
  mayPrune(runner: Runner, table: Table, path: ColumnPath): boolean {
    const { stored, rows } = this.#side;
    if (stored && rows === 0) return true;
    // The kernel prunes such files by a join's keys too. Knowing them first only shares the rest out better.
    const gainsLittle =
      table.readsInPlace && (this.#isWholeTable || (takesShortcuts(runner) && table.estimatedRows < FEW_SCANNED_ROWS));
    return !gainsLittle && (table.mayPruneBy?.(path) ?? true);
  }

  /** Valid once `filterOn` has been called. */
  get description(): string {
    return `${labelOf(this.#key)} of ${fragmentName(this.#fragment)}`;
  }

  /** For a connector: the list of keys if it is short, else their range on each daemon. */
  async filterOn(runner: Runner, table: Table, path: ColumnPath): Promise<Filter | undefined> {
    this.#stored ??= store(runner, this.#onlyKeys());
    const side = await this.#stored;
    this.#fragment = side.stored.fragment;
    const { sql, type } = storedColumn(side.stored, this.#key);
    if (!isLiteralType(type)) return undefined;
    if (side.rows === 0) return { kind: 'in', column: path, values: [] };
    const maxKeys = this.#isWritten ? MAX_WRITTEN_KEYS : MAX_LISTED_KEYS;
    const list = `CAST(list_distinct(list(${sql}))[:${maxKeys + 1}] AS VARCHAR[])`;
    const lists = side.rows <= (table.readsInPlace ? MAX_ROWS_TO_LIST_IN_PLACE : Math.max(MAX_ROWS_TO_LIST, maxKeys));
    const items = [
      `CAST(min(${sql}) AS VARCHAR) AS low`,
      `CAST(max(${sql}) AS VARCHAR) AS high`,
      `count(${sql}) < count(*) AS "hasNull"`,
      `${lists ? list : 'NULL'} AS listed`,
    ];
    const summaries = await getOrCreate(this.#summaries, lists, () => summarize<KeySummary>(runner, side, items));
    const present = summaries.filter(({ low }) => low !== null);
    const texts = new Set(present.flatMap(({ listed }) => listed ?? []));
    const bound = (op: '>=' | '<=', text: string | null): Filter => ({
      kind: 'compare',
      column: path,
      op,
      value: { type, text: text ?? '' },
    });
    const filters: Filter[] =
      texts.size <= maxKeys && present.every(({ listed }) => listed)
        ? [{ kind: 'in', column: path, values: [...texts].sort().map((text) => ({ type, text })) }]
        : present.map(({ low, high }) => ({ kind: 'and', filters: [bound('>=', low), bound('<=', high)] }));
    if (this.nullSafe && summaries.some(({ hasNull }) => hasNull)) filters.push({ kind: 'isNull', column: path });
    return filters.length === 1 ? filters[0] : { kind: 'or', filters };
  }

  /** Whether these keys are likely to drop enough of a relation's rows. */
  isWorthApplying(runner: Runner, relation: Relation, keepsOrder: boolean): boolean {
    const { rows, unfilteredRows, stored } = this.#side;
    if (this.#isWholeTable || (!stored && rows === unfilteredRows)) return false;
    const isUsable = stored ? isHashable(storedColumn(stored, this.#key).type) : this.#joins(runner, keepsOrder);
    return isUsable && rows <= MAX_BLOOM_ROWS && 2 * rows < relation.rows && !isFew(runner, relation.rows);
  }

  /** Drops most of the rows whose `probe` is none of the keys. */
  async apply(builder: FragmentBuilder, relation: Relation, probe: Expression, keepsOrder: boolean): Promise<Relation> {
    const { rows, unfilteredRows } = this.#side;
    const plan = this.#joins(builder.runner, keepsOrder)
      ? this.#semiJoin(builder, relation, probe)
      : await this.#bloomFilter(builder, relation, probe);
    return onTop(relation, plan, {
      rows: relation.rows * Math.min(1, rows / unfilteredRows),
      filteredBy: [...(relation.filteredBy ?? []), this],
    });
  }

  /** A whole large table is probably what the other side's keys refer to. */
  get #isWholeTable(): boolean {
    return this.#side.rows > MAX_ROWS_TO_LIST && this.#side.rows === this.#side.unfilteredRows;
  }

  #joins({ settings }: Runner, keepsOrder: boolean): boolean {
    return this.#side.rows <= MAX_JOINED_ROWS && !keepsOrder && settings.joinDistribution !== 'shuffle';
  }

  #onlyKeys(): Relation {
    return { ...this.#side, plan: narrow(this.#side.plan, [this.#key]) };
  }

  #copiesFor(runner: Runner, { sites, partitioning }: Relation, probe: Expression): Relation {
    const keys = this.#onlyKeys();
    if (!keys.stored) return replicate(keys, sites);
    const ranges = probe.kind === 'column' && partitioning?.keys[0]?.includes(probe.id) && partitioning.ranges;
    return ranges
      ? shuffleByRanges(runner, keys as StoredRelation, this.#key, ranges)
      : broadcast(keys as StoredRelation, sites);
  }

  #semiJoin({ ids, runner }: FragmentBuilder, relation: Relation, probe: Expression): PlanNode {
    const copies = this.#copiesFor(runner, relation, probe);
    // The join that these keys come from may be in the same fragment, with the same column.
    const id = ids.like(this.#key);
    const right = narrow(extend(copies.plan, [{ id, expression: column(this.#key) }]), [id]);
    const op = this.nullSafe ? NULL_SAFE_EQUAL : '=';
    const conditions = [operator(op, probe, ` ${op} `, column(id))];
    return { kind: 'join', type: 'semi', method: 'regular', left: relation.plan, right, conditions, keys: [] };
  }

  async #bloomFilter({ runner, ids }: FragmentBuilder, relation: Relation, probe: Expression): Promise<PlanNode> {
    const size = 2 ** Math.ceil(Math.log2(Math.max(MIN_BLOOM_BITS, this.#side.rows * BLOOM_BITS_PER_KEY)));
    const bitOf = (value: Expression): Expression =>
      cast(operator('BIT', 'hash(', value, `) & ${size - 1}`), 'INTEGER');
    const [part, bits] = [ids.create('bloom'), ids.create('bloom')];
    const args = [bitOf(column(this.#key)), constant(0), constant(size - 1)];
    const setBits = { id: part, name: 'bitstring_agg', args };
    const build: Aggregate = { kind: 'aggregate', input: this.#side.plan, groups: [], calls: [setBits] };
    this.#bloom ??= store(runner, onTop(this.#side, build, { rows: this.#side.sites.length }));
    const { plan: parts } = broadcast(await this.#bloom, relation.sites);
    const calls = [{ id: bits, name: 'bit_or', args: outputsOf(parts).map(column) }];
    const right: Aggregate = { kind: 'aggregate', input: parts, groups: [], calls };
    const passes = operator('BLOOM', 'get_bit(', column(bits), ', ', bitOf(probe), ') = 1');
    return narrow(filtered(crossJoin(relation.plan, right), [passes]), outputsOf(relation.plan));
  }
}
