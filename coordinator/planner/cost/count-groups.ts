import { groupBy, sumBy, unique } from '../../../base/index.ts';
import { type ColumnId, columnsOf, type Expression, isDeterministic } from '../expression.ts';
import type { PlanNode } from '../plan.ts';
import { inputsOf, multipliesRows } from '../plan-tree.ts';

/** About how many values some columns have at most. One table's columns have no more combinations than it has rows. */
interface Variety {
  readonly values: number;
  readonly origin: { readonly rows: number };
  /** The count is from a column's own statistics, and so is likely to be near the truth. */
  readonly isMeasured?: boolean;
}

const UNKNOWN: Variety = { values: Infinity, origin: { rows: Infinity } };

const product = (factors: readonly number[]): number => factors.reduce((all, factor) => all * factor, 1);

function combinations(varieties: readonly Variety[]): number {
  const byOrigin = [...groupBy(varieties, ({ origin }) => origin)];
  return product(byOrigin.map(([{ rows }, own]) => Math.min(rows, product(own.map(({ values }) => values)))));
}

/** Guesses from tables' statistics how many groups a plan's columns make. */
export class GroupCounter {
  readonly #varieties = new Map<ColumnId, () => Variety>();
  readonly #visited = new Set<PlanNode>();

  constructor(plan: PlanNode | undefined) {
    if (plan) this.#visit(plan);
  }

  /** Infinity if nothing is known. */
  count(columns: readonly ColumnId[]): number {
    return combinations(unique(columns).map((id) => this.#of(id)));
  }

  /** As `count`, but of only the columns that have statistics. 1 if none has. */
  countMeasured(columns: readonly ColumnId[]): number {
    return this.count(columns.filter((id) => this.#of(id).isMeasured));
  }

  #of(id: ColumnId): Variety {
    return this.#varieties.get(id)?.() ?? UNKNOWN;
  }

  #define(id: ColumnId, find: () => Variety): void {
    let variety: Variety | undefined;
    this.#varieties.set(id, () => (variety ??= find()));
  }

  #computed(expression: Expression): Variety {
    if (expression.kind === 'column') return this.#of(expression.id);
    if (!isDeterministic(expression) || multipliesRows(expression)) return UNKNOWN;
    const varieties = unique(columnsOf(expression)).map((id) => this.#of(id));
    const [origin, another] = unique(varieties.map((variety) => variety.origin));
    return { values: combinations(varieties), origin: origin && !another ? origin : UNKNOWN.origin };
  }

  #visit(node: PlanNode): void {
    if (this.#visited.has(node)) return;
    this.#visited.add(node);
    for (const child of inputsOf(node)) this.#visit(child);
    if (node.kind === 'scan') {
      const { table } = node;
      const origin = { rows: Math.max(1, table.estimatedRows) };
      for (const { id, source } of node.columns) {
        this.#define(id, () => {
          const values = table.distinctCounts?.get(source.name) ?? table.guessDistinct?.(source.name);
          return { values: Math.max(1, values ?? origin.rows), origin, isMeasured: values !== undefined };
        });
      }
    } else if (node.kind === 'project') {
      for (const { id, expression } of node.computed) this.#define(id, () => this.#computed(expression));
    } else if (node.kind === 'shared' || node.kind === 'setOperation') {
      const branches = node.kind === 'shared' ? [node.definition] : node.branches;
      for (const [position, id] of node.outputs.entries()) {
        const parts = (): Variety[] => branches.map(({ columns }) => this.#of(columns[position] as ColumnId));
        this.#define(id, () => ({ ...UNKNOWN, values: sumBy(parts(), ({ values }) => values) }));
      }
    }
  }
}
