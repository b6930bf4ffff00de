import type { Table } from '../../../connectors/index.ts';
import type { QuerySyntax } from '../../sql/syntax-tree.ts';
import { type ColumnId, type ColumnIds, type Expression, isDeterministic, toSql } from '../expression.ts';
import type { Assignment, Branch, PlanNode } from '../plan.ts';
import type { ExpressionScope } from './read-expression.ts';

export interface ReadContext {
  readonly ids: ColumnIds;
  /** By placeholder id. */
  readonly tables: ReadonlyMap<number, Table>;
  /** What each CTE in scope gives when it is read once more. */
  readonly ctes: ReadonlyMap<string, () => Branch>;
  onCollation(): void;
  /** Reads a query inside a FROM clause. */
  subquery(query: QuerySyntax, context: ReadContext): Branch;
}

/** A FROM item, and the columns that it brings into scope. */
export interface Source {
  readonly plan: PlanNode;
  readonly columns: ReadonlyMap<string, ColumnId>;
}

export function scopeOf(columns: ReadonlyMap<string, ColumnId>, context: ReadContext): ExpressionScope {
  return { columns, onCollation: context.onCollation };
}

/** Collects expressions that a projection must compute, so that a node above it can work on plain columns. */
export class ComputedColumns {
  readonly assignments: Assignment[] = [];
  readonly #ids: ColumnIds;
  readonly #idBySql = new Map<string, ColumnId>();

  constructor(ids: ColumnIds) {
    this.#ids = ids;
  }

  columnFor(expression: Expression, label: string): ColumnId {
    if (expression.kind === 'column') return expression.id;
    const sql = toSql(expression);
    const id = (isDeterministic(expression) && this.#idBySql.get(sql)) || this.copyOf(expression, label);
    this.#idBySql.set(sql, id);
    return id;
  }

  /** A new column, even for a plain column's value. */
  copyOf(expression: Expression, label: string): ColumnId {
    const id = this.#ids.create(label);
    this.assignments.push({ id, expression });
    return id;
  }
}
