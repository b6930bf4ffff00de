/**
 * A constant that is never NULL. `text` is how the kernel prints it: `1.50`, `2024-03-01`, `true`, `nan`, `infinity`,
 * `2024-03-01 12:30:00+01`. `type` is the column's type or one that the column widens to without loss, so an INTEGER
 * column may meet the DECIMAL 2.5 or a BIGINT beyond its range, and a DATE column a TIMESTAMP.
 */
export interface Literal {
  readonly type: string;
  readonly text: string;
}

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

/** A column's name as the table declares it, then the names of struct fields within it. */
export type ColumnPath = readonly [string, ...string[]];

/** A condition as deterministic kernel SQL over column names. */
export interface Predicate {
  readonly sql: string;
  readonly columns: readonly string[];
  /** Set if the condition only asks that its one column holds this text, as `LIKE '%ERROR%'` does. */
  readonly substring?: string | undefined;
}

/**
 * A condition with SQL's meaning: a NULL satisfies nothing but `isNull`, text compares by its UTF-8 bytes, and NaN
 * equals itself and exceeds every other number. There is no NOT: the planner has pushed it into the leaves.
 */
export type Filter =
  | { readonly kind: 'compare'; readonly column: ColumnPath; readonly op: Comparison; readonly value: Literal }
  /** With no values, nothing matches. */
  | { readonly kind: 'in' | 'notIn'; readonly column: ColumnPath; readonly values: readonly Literal[] }
  | { readonly kind: 'isNull' | 'isNotNull'; readonly column: ColumnPath }
  | { readonly kind: 'and' | 'or'; readonly filters: readonly Filter[] };

export function conjuncts(filters: readonly Filter[]): Filter[] {
  return filters.flatMap((filter) => (filter.kind === 'and' ? conjuncts(filter.filters) : [filter]));
}

export function columnsIn(filter: Filter): string[] {
  return 'filters' in filter ? filter.filters.flatMap(columnsIn) : [filter.column[0]];
}
