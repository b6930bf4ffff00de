import { unique } from '../../../base/index.ts';
import { NULL_KEYED_AGGREGATES } from '../../sql/kernel-functions.ts';
import type { ExpressionSyntax, QuerySyntax } from '../../sql/syntax-tree.ts';
import { type ColumnId, call, column, constant, type Expression, labelOf, rewrite, toSql } from '../expression.ts';
import type { AggregateCall, PlanNode } from '../plan.ts';
import { extend } from '../plan-tree.ts';
import { ComputedColumns, type ReadContext, type Source, scopeOf } from './read-context.ts';
import {
  type ExpressionScope,
  functionNameOf,
  readArguments,
  readExpression,
  readSortKeys,
} from './read-expression.ts';
import { required, UnknownShape } from './unknown-shape.ts';

/** The optimiser calls an aggregate of `NULL_KEYED_AGGREGATES` for a filter on `row_number() = 1`. */
function withoutNullKeys(name: string, args: readonly Expression[]): Pick<AggregateCall, 'name' | 'args'> {
  const [order, [value, key, count]] = [NULL_KEYED_AGGREGATES.get(name), args];
  if (!order || !value || !key || count) return { name, args };
  return { name: 'arg_min_null', args: [value, call('create_sort_key', key, constant(order))] };
}

/** Reads the expressions above a SELECT's GROUP BY, and takes their aggregate calls out into one node. */
export class AggregateReader {
  readonly scope: ExpressionScope;
  readonly #context: ReadContext;
  readonly #inner: ExpressionScope;
  readonly #computed: ComputedColumns;
  readonly #groups: readonly ColumnId[];
  readonly #sets: readonly (readonly ColumnId[])[] | undefined;
  readonly #groupBySql = new Map<string, ColumnId>();
  readonly #groupings: Array<{ id: ColumnId; of: ColumnId[] }> = [];
  readonly #calls: AggregateCall[] = [];
  readonly #isGrouped: boolean;

  constructor(select: QuerySyntax, source: Source, context: ReadContext) {
    const { group_expressions: expressions = [], group_sets: sets = [] } = select;
    const hasSets = sets.length > 1 || (sets[0]?.length ?? 0) < expressions.length;
    const columns = new Map(source.columns);
    this.#context = context;
    this.#inner = scopeOf(source.columns, context);
    this.#computed = new ComputedColumns(context.ids);
    this.#isGrouped = sets.length > 0;
    this.#groups = expressions.map((syntax) => {
      const expression = readExpression(syntax, this.#inner);
      const label = expression.kind === 'column' ? labelOf(expression.id) : 'group';
      // A grouping set turns a column to NULL, which makes it another value.
      const id = hasSets ? this.#computed.copyOf(expression, label) : this.#computed.columnFor(expression, label);
      if (syntax.column_names) columns.set(syntax.column_names.join('.'), id);
      else this.#groupBySql.set(toSql(expression), id);
      return id;
    });
    this.#sets = hasSets ? sets.map((set) => set.map((index) => this.#groups[index] as ColumnId)) : undefined;
    this.scope = { ...scopeOf(columns, context), takeAggregate: (syntax) => column(this.#take(syntax)) };
  }

  /** Replaces the parts of an expression that are grouping expressions by their columns. */
  overGroups(expression: Expression): Expression {
    if (this.#groupBySql.size === 0) return expression;
    return rewrite(expression, (part) => {
      const id = this.#groupBySql.get(toSql(part));
      return id === undefined ? undefined : column(id);
    });
  }

  /** To be called after every expression has been read. A SELECT that does not aggregate gets its input back. */
  planOver(input: PlanNode): PlanNode {
    if (!this.#isGrouped && this.#calls.length === 0) return input;
    return {
      kind: 'aggregate',
      input: extend(input, this.#computed.assignments),
      groups: unique(this.#groups),
      sets: this.#sets,
      groupings: this.#groupings,
      calls: this.#calls,
    };
  }

  #take(syntax: ExpressionSyntax): ColumnId {
    if (syntax.type === 'GROUPING_FUNCTION') {
      const of = (syntax.children ?? []).map((child) => {
        const expression = this.overGroups(readExpression(child, this.scope));
        return required(expression.kind === 'column' ? expression.id : undefined, 'GROUPING of an expression');
      });
      const id = this.#context.ids.create('grouping');
      this.#groupings.push({ id, of });
      return id;
    }
    if (syntax.arguments?.some(({ name }) => name)) throw new UnknownShape('a named argument of an aggregate');
    // A state loses its type in an exchange, and only the planner's own are given it back.
    if (syntax.export_state) throw new UnknownShape('an aggregate state');
    const name = functionNameOf(syntax);
    const id = this.#context.ids.create(name.replace('_star', ''));
    this.#calls.push({
      id,
      ...withoutNullKeys(name, readArguments(syntax, this.#inner)),
      distinct: syntax.distinct,
      filter: syntax.filter && readExpression(syntax.filter, this.#inner),
      orderBy: readSortKeys(syntax.order_bys?.orders, this.#inner),
    });
    return id;
  }
}
