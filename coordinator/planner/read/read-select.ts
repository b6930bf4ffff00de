import { getOrCreate, unique } from '../../../base/index.ts';
import type { ExpressionSyntax, QuerySyntax, SampleSyntax } from '../../sql/syntax-tree.ts';
import { type ColumnId, column, columnsOf, conjunctsOf, type Expression, labelOf } from '../expression.ts';
import type { Branch, PlanNode, Sample, WindowCall } from '../plan.ts';
import { extend, filtered } from '../plan-tree.ts';
import { AggregateReader } from './read-aggregate.ts';
import { ComputedColumns, type ReadContext, scopeOf } from './read-context.ts';
import { type ExpressionScope, functionNameOf, readExpression } from './read-expression.ts';
import { readFrom, readValues } from './read-from.ts';
import { readModifiers } from './read-modifiers.ts';
import { readWindowCall } from './read-window.ts';
import { required, UnknownShape } from './unknown-shape.ts';

function sampleOf(input: PlanNode, sample: SampleSyntax): Sample {
  const { sample_size: size, is_percentage: isPercentage, method, seed } = sample;
  if (!Number.isSafeInteger(seed)) throw new UnknownShape('a large sample seed');
  const clause = `USING SAMPLE ${method}(${size.value} ${isPercentage ? 'PERCENT' : 'ROWS'})`;
  if (seed >= 0) return { kind: 'sample', input, clause: `${clause} REPEATABLE (${seed})` };
  // A reservoir promises an exact count, which shares of each task would round away.
  const draws = method === 'Reservoir' ? !isPercentage && { rows: size.value } : isPercentage && 'share';
  return { kind: 'sample', input, clause, draws: draws || undefined };
}

/** Takes a SELECT's window calls out into one node for each way of partitioning. */
class WindowReader {
  readonly #partitionKeys: ComputedColumns;
  readonly #windows = new Map<string, { partitionBy: ColumnId[]; calls: WindowCall[] }>();
  readonly #scope: ExpressionScope;
  readonly #context: ReadContext;

  constructor(scope: ExpressionScope, context: ReadContext) {
    this.#partitionKeys = new ComputedColumns(context.ids);
    this.#scope = scope;
    this.#context = context;
  }

  take(syntax: ExpressionSyntax): Expression {
    const partitions = (syntax.partitions ?? []).map((key) => readExpression(key, this.#scope));
    const partitionBy = unique(partitions.map((key) => this.#partitionKeys.columnFor(key, 'partition')));
    const id = this.#context.ids.create(functionNameOf(syntax));
    const signature = JSON.stringify(partitionBy.toSorted());
    const window = getOrCreate(this.#windows, signature, () => ({ partitionBy, calls: [] }));
    window.calls.push(readWindowCall(id, syntax, partitionBy, this.#scope));
    return column(id);
  }

  planOver(source: PlanNode): PlanNode {
    // Rows partitioned by few keys are also partitioned by more. A window over all rows comes first, while they are in
    // their order.
    return [...this.#windows.values()]
      .sort((a, b) => a.partitionBy.length - b.partitionBy.length)
      .reduce<PlanNode>(
        (input, window) => ({ kind: 'window', input, ...window }),
        extend(source, this.#partitionKeys.assignments),
      );
  }
}

function labelFor(syntax: ExpressionSyntax, expression: Expression): string {
  if (syntax.alias && /^[\p{L}_][\p{L}\d_]*$/u.test(syntax.alias) && !/^c\d+$/.test(syntax.alias)) return syntax.alias;
  const [only, another] = unique(columnsOf(expression));
  return expression.kind === 'cast' && only && !another ? labelOf(only) : 'expr';
}

export function readSelect(select: QuerySyntax, context: ReadContext): Branch {
  const from = required(select.from_table, 'a SELECT');
  const items = select.select_list ?? [];
  if (select.qualify) throw new UnknownShape('QUALIFY');
  if (from.type === 'EXPRESSION_LIST' && items[0]?.class === 'STAR' && !select.where_clause && !select.modifiers) {
    return readValues(from, context);
  }

  const source = readFrom(from, context);
  let plan = source.plan;
  if (select.sample) plan = sampleOf(plan, select.sample);
  if (select.where_clause) {
    plan = filtered(plan, conjunctsOf(readExpression(select.where_clause, scopeOf(source.columns, context))));
  }

  const aggregates = new AggregateReader(select, source, context);
  const windows = new WindowReader(scopeOf(source.columns, context), context);
  const scope: ExpressionScope = { ...aggregates.scope, takeWindow: (syntax) => windows.take(syntax) };
  const computed = new ComputedColumns(context.ids);
  const columnFor = (expression: Expression, label: string): ColumnId =>
    computed.columnFor(aggregates.overGroups(expression), label);
  const columns = items.map((syntax) => {
    const expression = readExpression(syntax, scope);
    return columnFor(expression, labelFor(syntax, expression));
  });
  const having = select.having
    ? conjunctsOf(aggregates.overGroups(readExpression(select.having, aggregates.scope)))
    : [];
  const applyModifiers = readModifiers(select.modifiers, columns, scope, columnFor);

  const aggregated = aggregates.planOver(plan);
  const windowed = windows.planOver(filtered(aggregated, having));
  if (aggregated !== plan && windowed.kind === 'window') throw new UnknownShape('a window beside an aggregate');
  return { plan: applyModifiers(extend(windowed, computed.assignments)), columns };
}
