import { getOrCreate } from '../../../base/index.ts';
import type { ColumnPath, Filter, Table } from '../../../connectors/index.ts';
import { isHashable } from '../../../impalad/index.ts';
import { fragmentName } from '../../query-trace.ts';
import { isLiteralType } from '../connector-filters.ts';
import { isWorthPruning, MAX_LISTED_KEYS, maxRowsToList } from '../cost/cost-model.ts';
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
  costsOf,
  type FragmentBuilder,
  onTop,
  type Relation,
  type Runner,
  type StoredRelation,
  sizeOf,
  takesShortcuts,
} from './relation.ts';
import { replicate } from './replicate.ts';
import { store, summarize } from './stored-rows.ts';

/** A source is asked for up to this many keys that the query itself holds, as in a long IN list. */
const MAX_WRITTEN_KEYS = 65_000;
/** One hash function and 16 bits a key let about 6% of the other keys through. */
const BLOOM_BITS_PER_KEY = 16;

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
      table.readsInPlace && (this.#isWholeTable || (takesShortcuts(runner) && !isWorthPruning(table.estimatedRows)));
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
    const lists = side.rows <= (table.readsInPlace ? maxRowsToList(true) : Math.max(maxRowsToList(false), maxKeys));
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
    const [bySemiJoin, byBloom] = this.#costsOf(runner, relation, keepsOrder);
    const isUsable = !stored || isHashable(storedColumn(stored, this.#key).type);
    // Where filters below the keys do not explain why they are few, about half of the rows are taken to match.
    const dropped = Math.max(1 - rows / unfilteredRows, 1 / 2);
    const isGain = Math.min(bySemiJoin, byBloom) < dropped * costsOf(runner).dropping(sizeOf(relation));
    return isUsable && isGain && rows < relation.rows && !isFew(runner, relation.rows);
  }

  /** Drops most of the rows whose `probe` is none of the keys. */
  async apply(builder: FragmentBuilder, relation: Relation, probe: Expression, keepsOrder: boolean): Promise<Relation> {
    const { rows, unfilteredRows } = this.#side;
    const [bySemiJoin, byBloom] = this.#costsOf(builder.runner, relation, keepsOrder);
    const plan =
      bySemiJoin <= byBloom
        ? this.#semiJoin(builder, relation, probe)
        : await this.#bloomFilter(builder, relation, probe);
    return onTop(relation, plan, {
      rows: relation.rows * Math.min(1, rows / unfilteredRows),
      filteredBy: [...(relation.filteredBy ?? []), this],
    });
  }

  /** A whole large table is probably what the other side's keys refer to. */
  get #isWholeTable(): boolean {
    return this.#side.rows > maxRowsToList(false) && this.#side.rows === this.#side.unfilteredRows;
  }

  /** A semi join loses the rows' order, and is a broadcast. Only stored keys can make a Bloom filter. */
  #costsOf(runner: Runner, { rows }: Relation, keepsOrder: boolean): [bySemiJoin: number, byBloom: number] {
    const costs = costsOf(runner);
    const mayJoin = !keepsOrder && runner.settings.joinDistribution !== 'shuffle';
    return [
      mayJoin ? costs.semiJoinFilter(this.#side.rows, rows) : Infinity,
      this.#side.stored ? costs.bloomFilter(this.#side.rows, this.#bloomBits / 8, rows) : Infinity,
    ];
  }

  get #bloomBits(): number {
    return 2 ** Math.ceil(Math.log2(Math.max(1, this.#side.rows) * BLOOM_BITS_PER_KEY));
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
    const size = this.#bloomBits;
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
