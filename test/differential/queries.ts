import type { Dice } from './dice.ts';
import { type Kind, type Relation, VALUES } from './tables.ts';

type Item = [sql: string, kind: Kind];

const MAX_JOINED_ROWS = 40_000;
const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM'];

/** Writes random queries that have exactly one right multiset of rows. */
export class QueryWriter {
  #names = 0;

  constructor(
    readonly dice: Dice,
    public tables: Relation[],
  ) {}

  query(): { sql: string; ordered: boolean } {
    const { dice } = this;
    const relation = this.relation(1 + dice.below(3));
    if (dice.chance(10)) return { sql: this.aggregate(relation, true).sql, ordered: false };
    if (dice.chance(70)) return { sql: relation.sql, ordered: false };
    return { sql: `FROM (${relation.sql}) ORDER BY ${this.totalOrder(relation)}`, ordered: true };
  }

  relation(depth: number): Relation {
    if (depth === 0) return this.dice.chance(35) ? this.filter(this.table()) : this.table();
    const input = () => this.relation(depth - 1);
    const other = () => this.relation(this.dice.below(depth));
    return this.dice.pick([
      () => this.join(input(), other()),
      () => this.join(input(), other()),
      () => this.join(other(), input()),
      () => this.subquery(input(), other()),
      () => this.subquery(input(), other()),
      () => this.asOfJoin(input(), other()),
      () => this.aggregate(input(), false),
      () => this.aggregate(input(), false),
      () => this.window(input()),
      () => this.overAllRows(input()),
      () => this.setOperation(input(), other()),
      () => this.distinct(input()),
      () => this.topN(input(), this.dice.below(30)),
      () => this.filter(input()),
      () => this.unnest(input()),
      () => this.shared(input(), depth - 1),
    ])();
  }

  select(items: Item[], rest: string, rows: number, head = 'SELECT'): Relation {
    const columns = items.map(([, kind]) => ({ name: `x${this.#names++}`, kind }));
    return {
      sql: `${head} ${items.map(([sql], i) => `${sql} AS ${columns[i].name}`).join(', ')} ${rest}`,
      columns,
      rows,
    };
  }

  items = ({ columns }: Pick<Relation, 'columns'>): Item[] => columns.map(({ name, kind }) => [name, kind]);

  /** Every relation keeps an integer column, so that any two can be joined. */
  someItems(...relations: Relation[]): Item[] {
    const all = relations.flatMap(this.items);
    return [this.dice.pick(all.filter(([, kind]) => kind === 'integer')), ...this.dice.some(all, 4)];
  }

  column(relation: Relation, ...kinds: Kind[]): Item {
    const matching = this.items(relation).filter(([, kind]) => kinds.length === 0 || kinds.includes(kind));
    return matching.length > 0 ? this.dice.pick(matching) : this.column(relation, 'integer');
  }

  totalOrder(relation: Relation) {
    const names = new Set([this.column(relation)[0], ...relation.columns.map(({ name }) => name)]);
    return [...names]
      .map((name) => name + this.dice.pick(['', ' DESC', ' NULLS FIRST', ' DESC NULLS FIRST']))
      .join(', ');
  }

  table() {
    const table = this.dice.pick(this.tables);
    return this.select(this.items(table), `FROM (${table.sql})`, table.rows);
  }

  predicate(relation: Relation): string {
    const { dice } = this;
    const [name, kind] = this.column(relation, 'integer', 'decimal', 'text', 'date', 'boolean');
    const value = () => dice.pick(VALUES[kind === 'integer' && dice.chance(15) ? 'decimal' : kind]);
    return dice.pick([
      () => `${name} ${dice.pick(COMPARISONS)} ${value()}`,
      () => `${name} ${dice.pick(COMPARISONS)} ${value()}`,
      () => `${name} IS ${dice.pick(['', 'NOT '])}NULL`,
      () => `${name} ${dice.pick(['', 'NOT '])}IN (${value()}, ${value()}, ${dice.chance(20) ? 'NULL' : value()})`,
      () => `${name} ${dice.pick(['', 'NOT '])}BETWEEN ${value()} AND ${value()}`,
      () => `(${this.predicate(relation)} ${dice.pick(['AND', 'OR', 'OR'])} ${this.predicate(relation)})`,
      () => `NOT (${this.predicate(relation)})`,
    ])();
  }

  filter(input: Relation) {
    return { ...input, sql: `FROM (${input.sql}) WHERE ${this.predicate(input)}` };
  }

  pair(left: Relation, right: Relation): [string, string] {
    const [name, kind] = this.column(
      left,
      ...(this.dice.chance(60) ? (['integer'] as const) : (['decimal', 'text', 'date'] as const)),
    );
    const [partner, partnerKind] = this.column(
      right,
      ...(kind === 'decimal' ? (['decimal', 'integer'] as const) : [kind]),
    );
    if (partnerKind !== kind && kind !== 'decimal') return [this.column(left, 'integer')[0], partner];
    return [kind === 'integer' && this.dice.chance(10) ? `${name} % 3` : name, partner];
  }

  condition(left: Relation, right: Relation) {
    const { dice } = this;
    const compare = (ops: string[]) => this.pair(left, right).join(` ${dice.pick(ops)} `);
    const terms = [compare(dice.chance(88) ? ['=', '=', '=', 'IS NOT DISTINCT FROM'] : ['<', '>=', '<>'])];
    if (dice.chance(30))
      terms.push(dice.chance(70) ? compare(['=', '=', '<', '<>']) : this.predicate(dice.pick([left, right])));
    return terms.join(dice.chance(95) ? ' AND ' : ' OR ');
  }

  join(left: Relation, wide: Relation) {
    const right =
      left.rows * wide.rows > MAX_JOINED_ROWS ? this.topN(wide, Math.ceil(MAX_JOINED_ROWS / left.rows)) : wide;
    const type = this.dice.pick(['INNER', 'INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI']);
    const items = type === 'SEMI' || type === 'ANTI' ? this.someItems(left) : this.someItems(left, right);
    const from = `FROM (${left.sql}) ${type} JOIN (${right.sql}) ON ${this.condition(left, right)}`;
    return this.select(items, from, (left.rows + 1) * (right.rows + 1));
  }

  asOfJoin(left: Relation, times: Relation) {
    const integers = [this.column(times, 'integer'), this.column(times, 'integer')];
    const right = this.select(integers, `FROM (${times.sql})`, times.rows, 'SELECT DISTINCT');
    const [key, time] = right.columns.map(({ name }) => name);
    const keyed = this.dice.chance(60);
    const on = `${this.column(left, 'integer')[0]} ${this.dice.pick(['>=', '<'])} ${time}`;
    const from = `FROM (${left.sql}) ASOF ${this.dice.pick(['', 'LEFT'])} JOIN (${right.sql}) ON ${on}`;
    return this.select(
      [...this.someItems(left), [time, 'integer']],
      keyed ? `${from} AND ${this.column(left, 'integer')[0]} = ${key}` : from,
      left.rows,
    );
  }

  subquery(outer: Relation, inner: Relation) {
    const { dice } = this;
    const [name, partner] = this.pair(outer, inner);
    const rows = `FROM (${inner.sql})${dice.chance(50) ? ` WHERE ${this.condition(outer, inner)}` : ''}`;
    const test = dice.pick([
      () => `${name} ${dice.pick(['', 'NOT '])}IN (SELECT ${partner} ${rows})`,
      () => `${dice.pick(['', 'NOT '])}EXISTS (SELECT 1 ${rows})`,
      () => `${name} ${dice.pick(['>', '<=', '<>'])} ${dice.pick(['ANY', 'ALL'])} (SELECT ${partner} ${rows})`,
      () => `${name} ${dice.pick(['=', '<'])} (SELECT ${dice.pick(['min', 'max'])}(${partner}) ${rows})`,
      () => `(SELECT count(*) ${rows}) ${dice.pick(['= 0', '> 2'])}`,
    ])();
    if (dice.chance(50))
      return this.select([...this.someItems(outer), [test, 'boolean']], `FROM (${outer.sql})`, outer.rows);
    return this.select(this.someItems(outer), `FROM (${outer.sql}) WHERE ${test}`, outer.rows);
  }

  aggregateCall(input: Relation, mayBeInexact: boolean): Item {
    const { dice } = this;
    const [value, kind] = this.column(input);
    const [number, numberKind] = this.column(input, 'integer', 'decimal');
    const distinct = dice.chance(25) ? 'DISTINCT ' : '';
    const fraction = () => (dice.below(41) - 20) / 20;
    const exact: Item[] = [
      [`count(${distinct}${value})`, 'integer'],
      [`sum(${distinct}${number})`, numberKind],
      [`${dice.pick(['min', 'max'])}(${value})`, kind],
      [`CAST(avg(${distinct}${number}) {filter} AS VARCHAR)`, 'text'],
      [`quantile_disc(${number}, ${fraction()})`, numberKind],
      [`quantile_disc(${value}, ${fraction()})`, kind],
      [`CAST(quantile_cont(${number}, [${dice.below(101) / 100}, 0.5]) {filter} AS VARCHAR)`, 'text'],
      [`CAST(median(${value}) {filter} AS VARCHAR)`, 'text'],
      [`string_agg(CAST(${value} AS VARCHAR), '|' ORDER BY ${value})`, 'text'],
      [`arg_max(${value}, ${value})`, kind],
      [`first(${value} ORDER BY ${this.totalOrder(input)})`, kind],
      [`bool_or(${this.predicate(input)})`, 'boolean'],
      [`count_if(${this.predicate(input)})`, 'integer'],
      [`approx_count_distinct(${value})`, 'integer'],
    ];
    const small = `${this.column(input, 'integer')[0]} % 50`;
    const inexact: Item[] = [`stddev(${small})`, `covar_pop(${small}, ${number} % 7)`, `median(${small})`].map(
      (sql) => [sql, 'float'],
    );
    const [sql, resultKind] = dice.pick(mayBeInexact ? inexact : exact);
    const filter = dice.chance(15) ? ` FILTER (WHERE ${this.predicate(input)})` : '';
    return [sql.includes('{filter}') ? sql.replace(' {filter}', () => filter) : sql + filter, resultKind];
  }

  aggregate(input: Relation, mayBeInexact: boolean) {
    const { dice } = this;
    const groups = dice.chance(20) ? [] : dice.some(this.items(input), 3);
    const names = groups.map(([name]) => name).join(', ');
    const sets = [
      `ROLLUP (${names})`,
      `CUBE (${names})`,
      `GROUPING SETS ((${names}), (${groups[0]?.[0]}), (${groups[0]?.[0]}))`,
    ];
    const hasSets = groups.length > 0 && dice.chance(30);
    const calls = Array.from({ length: dice.below(4) }, () => this.aggregateCall(input, mayBeInexact));
    const items: Item[] = [...groups, ['count(*)', 'integer'], ...calls];
    if (hasSets && dice.chance(50)) items.push([`GROUPING(${names})`, 'integer']);
    const grouping = groups.length > 0 ? ` GROUP BY ${hasSets ? dice.pick(sets) : names}` : '';
    return this.select(
      items,
      `FROM (${input.sql})${grouping}${dice.chance(15) ? ' HAVING count(*) > 1' : ''}`,
      input.rows * (hasSets ? 8 : 1) + 1,
    );
  }

  window(input: Relation) {
    const { dice } = this;
    const partition = () =>
      dice.chance(65) ? `PARTITION BY ${dice.some(this.items(input), 2).map(([name]) => name)}` : '';
    const [value, kind] = this.column(input);
    const [number] = this.column(input, 'integer');
    // Only one call may tell equal rows apart, or the pairing of two calls' values would be open.
    const byRow: Item[] = [
      [`row_number() OVER (${partition()} ORDER BY ${this.totalOrder(input)})`, 'integer'],
      [`lag(${value}) OVER (${partition()} ORDER BY ${this.totalOrder(input)})`, kind],
      [
        `sum(${number}) OVER (${partition()} ORDER BY ${this.totalOrder(input)} ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)`,
        'integer',
      ],
    ];
    const byPeers: Item[] = [
      [
        `${dice.pick(['rank', 'dense_rank'])}() OVER (${partition()} ORDER BY ${value} ${dice.pick(['', 'DESC'])})`,
        'integer',
      ],
      [`count(DISTINCT ${value}) OVER (${partition()})`, 'integer'],
      [`sum(${number}) OVER (${partition()})`, 'integer'],
      [`max(${value}) OVER (${partition()})`, kind],
      [
        `count(*) OVER (${partition()} ORDER BY ${value} GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES)`,
        'integer',
      ],
    ];
    const calls = [dice.pick([...byRow, ...byPeers]), ...(dice.chance(40) ? [dice.pick(byPeers)] : [])];
    const result = this.select([...this.someItems(input), ...calls], `FROM (${input.sql})`, input.rows);
    const last = result.columns.at(-1);
    return dice.chance(25) && last?.kind === 'integer'
      ? { ...result, sql: `FROM (${result.sql}) WHERE ${last.name} <= 2` }
      : result;
  }

  /** Quantiles with no groups, or several windows in one order with no partition. */
  overAllRows(input: Relation) {
    const { dice } = this;
    const [value, kind] = this.column(input);
    const [number, numberKind] = this.column(input, 'integer', 'decimal');
    const filter = dice.chance(25) ? ` FILTER (WHERE ${this.predicate(input)})` : '';
    if (dice.chance(25)) {
      const quantile = `${dice.pick(['quantile_cont', 'quantile_disc'])}(${number}, ${(dice.below(201) - 100) / 100})`;
      const calls = [quantile + filter, `median(${value})`].map((sql): Item => [`CAST(${sql} AS VARCHAR)`, 'text']);
      return this.select([['count(*)', 'integer'], ...calls], `FROM (${input.sql})`, 1);
    }
    const isTotal = dice.chance(50);
    const order = `ORDER BY ${isTotal ? this.totalOrder(input) : this.column(input)[0] + dice.pick(['', ' DESC'])}`;
    const ends = ['UNBOUNDED PRECEDING AND CURRENT ROW', 'CURRENT ROW AND UNBOUNDED FOLLOWING'];
    const over = `OVER (${order} ${isTotal ? 'ROWS' : 'RANGE'} BETWEEN ${dice.pick(ends)})`;
    const near = `OVER (${order} ROWS BETWEEN ${dice.below(9)} PRECEDING AND ${dice.below(9)} FOLLOWING)`;
    const byPeers: Item[] = [
      [`sum(${number})${filter} ${over}`, numberKind],
      [`count(${value})${filter} ${over}`, 'integer'],
      [`${dice.pick(['min', 'max'])}(${value})${filter} ${over}`, kind],
      [`dense_rank() OVER (${order})`, 'integer'],
      [`CAST(${dice.pick(['percent_rank', 'cume_dist'])}() OVER (${order}) AS VARCHAR)`, 'text'],
    ];
    const byRow: Item[] = [
      [`ntile(${1 + dice.below(40)}) OVER (${order})`, 'integer'],
      [`${dice.pick(['lag', 'lead'])}(${value}, ${dice.below(20)}) OVER (${order})`, kind],
      [`${dice.pick(['first_value', 'last_value'])}(${value}) ${dice.pick([over, near])}`, kind],
      [`sum(${number})${filter} ${near}`, numberKind],
    ];
    const calls = dice.some(isTotal ? [...byPeers, ...byRow] : byPeers, 3);
    return this.select([...this.someItems(input), ...calls], `FROM (${input.sql})`, input.rows);
  }

  setOperation(left: Relation, right: Relation) {
    const items = this.someItems(left).slice(0, 1 + this.dice.below(3));
    const partners = items.map(([, kind]) => {
      const [name, partnerKind] = this.column(right, kind);
      return partnerKind === kind ? name : 'NULL';
    });
    const op = `${this.dice.pick(['UNION', 'UNION', 'EXCEPT', 'INTERSECT'])} ${this.dice.pick(['', 'ALL'])}`;
    return this.select(
      items,
      `FROM (${left.sql}) ${op} SELECT ${partners} FROM (${right.sql})`,
      left.rows + right.rows,
    );
  }

  distinct(input: Relation) {
    if (this.dice.chance(50))
      return this.select(this.someItems(input), `FROM (${input.sql})`, input.rows, 'SELECT DISTINCT');
    return {
      ...input,
      sql: `SELECT DISTINCT ON (${this.column(input)[0]}) * FROM (${input.sql}) ORDER BY ${this.totalOrder(input)}`,
    };
  }

  topN(input: Relation, rows: number) {
    const offset = this.dice.pick(['', '', ' OFFSET 3']);
    return {
      ...input,
      sql: `FROM (${input.sql}) ORDER BY ${this.totalOrder(input)} LIMIT ${rows}${offset}`,
      rows: Math.max(1, Math.min(rows, input.rows)),
    };
  }

  unnest(input: Relation) {
    const [name, kind] = this.column(input, 'list');
    const list = kind === 'list' ? name : `[${name}, 1]`;
    const [item, from] = this.dice.pick([
      [`unnest(${list})`, ''],
      ['element', `, unnest(${list}) AS u(element)`],
      ['place', `, unnest(${list}) WITH ORDINALITY AS u(element, place)`],
    ]);
    return this.select([...this.someItems(input), [item, 'integer']], `FROM (${input.sql})${from}`, input.rows * 3);
  }

  shared(definition: Relation, depth: number) {
    const name = `shared${this.#names++}`;
    const { tables } = this;
    this.tables = [{ ...definition, sql: `FROM ${name}` }];
    const [left, right] = [this.relation(depth), this.table()];
    this.tables = tables;
    const body = this.dice.chance(70) ? this.join(left, right) : this.setOperation(left, right);
    return { ...body, sql: `WITH ${name} AS ${this.dice.pick(['', 'MATERIALIZED'])} (${definition.sql}) ${body.sql}` };
  }
}
