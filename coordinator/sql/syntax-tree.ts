// The parts of `json_serialize_sql`'s output that are read. Nulls and empty strings and lists are left out of it.

export interface QualifiedName {
  readonly path?: readonly string[];
}

export interface OrderSyntax {
  readonly type: 'ASCENDING' | 'DESCENDING' | 'ORDER_DEFAULT';
  readonly null_order: string;
  readonly expression: ExpressionSyntax;
}

export interface ExpressionSyntax {
  readonly class: string;
  readonly type: string;
  readonly alias?: string;
  readonly column_names?: readonly string[];
  /** The table before a star. */
  readonly relation_name?: string;
  readonly literal?: { readonly kind: string; readonly text?: string };
  readonly qualified_name?: QualifiedName;
  readonly function_name?: string;
  readonly arguments?: readonly { readonly name?: string; readonly expression: ExpressionSyntax }[];
  readonly children?: readonly ExpressionSyntax[];
  readonly child?: ExpressionSyntax;
  readonly left?: ExpressionSyntax;
  readonly right?: ExpressionSyntax;
  readonly input?: ExpressionSyntax;
  readonly lower?: ExpressionSyntax;
  readonly upper?: ExpressionSyntax;
  readonly type_expr?: ExpressionSyntax;
  readonly type_name?: string;
  readonly try_cast?: boolean;
  readonly collation?: string;
  readonly case_checks?: readonly { readonly when_expr: ExpressionSyntax; readonly then_expr: ExpressionSyntax }[];
  readonly else_expr?: ExpressionSyntax;
  readonly lhs?: ExpressionSyntax;
  readonly expr?: ExpressionSyntax;
  readonly distinct?: boolean;
  readonly export_state?: boolean;
  readonly filter?: ExpressionSyntax;
  readonly order_bys?: { readonly orders?: readonly OrderSyntax[] };
  readonly partitions?: readonly ExpressionSyntax[];
  readonly orders?: readonly OrderSyntax[];
  readonly arg_orders?: readonly OrderSyntax[];
  readonly filter_expr?: ExpressionSyntax;
  readonly ignore_nulls?: boolean;
  readonly start?: string;
  readonly end?: string;
  readonly start_expr?: ExpressionSyntax;
  readonly end_expr?: ExpressionSyntax;
  readonly exclude_clause?: string;
}

export interface SampleSyntax {
  readonly sample_size: { readonly value: number };
  readonly is_percentage: boolean;
  readonly method: string;
  readonly seed: number;
}

export interface TableSyntax {
  readonly type: string;
  readonly alias?: string;
  readonly query_location?: number;
  readonly sample?: SampleSyntax;
  readonly column_name_alias?: readonly string[];
  readonly qualified_name?: QualifiedName;
  readonly function?: ExpressionSyntax;
  readonly with_ordinality?: string;
  readonly subquery?: { readonly node: QuerySyntax };
  readonly values?: readonly (readonly ExpressionSyntax[])[];
  readonly left?: TableSyntax;
  readonly right?: TableSyntax;
  readonly condition?: ExpressionSyntax;
  readonly join_type?: string;
  readonly ref_type?: string;
  readonly using_columns?: readonly string[];
}

export interface ModifierSyntax {
  readonly type: string;
  readonly orders?: readonly OrderSyntax[];
  readonly distinct_on_targets?: readonly ExpressionSyntax[];
  readonly limit?: ExpressionSyntax;
  readonly offset?: ExpressionSyntax;
  readonly limit_type?: string;
}

export interface CteSyntax {
  readonly key: string;
  readonly value: { readonly aliases?: readonly string[]; readonly query_node: QuerySyntax };
}

export interface QuerySyntax {
  readonly type: string;
  readonly modifiers?: readonly ModifierSyntax[];
  readonly cte_map?: { readonly map?: readonly CteSyntax[] };
  readonly select_list?: readonly ExpressionSyntax[];
  readonly from_table?: TableSyntax;
  readonly where_clause?: ExpressionSyntax;
  readonly group_expressions?: readonly ExpressionSyntax[];
  readonly group_sets?: readonly (readonly number[])[];
  readonly having?: ExpressionSyntax;
  readonly qualify?: ExpressionSyntax;
  readonly sample?: SampleSyntax;
  readonly setop_type?: string;
  readonly setop_all?: boolean;
  readonly children?: readonly QuerySyntax[];
  readonly cte_name?: string;
  readonly union_all?: boolean;
  readonly key_targets?: readonly ExpressionSyntax[];
  readonly left?: QuerySyntax;
  readonly right?: QuerySyntax;
}

/** Visits every object in a tree, parents first. */
export function visitSyntax(root: unknown, visit: (node: Readonly<Record<string, unknown>>) => void): void {
  const pending = [root];
  while (pending.length > 0) {
    const node = pending.pop();
    if (typeof node !== 'object' || node === null) continue;
    if (!Array.isArray(node)) visit(node as Record<string, unknown>);
    for (const child of Object.values(node)) pending.push(child);
  }
}

/** How deeply the deepest expression nests, within its own query. */
export function expressionDepthOf(root: QuerySyntax): number {
  let deepest = 0;
  const pending: Array<[unknown, number]> = [[root, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, outer] = next;
    if (typeof node !== 'object' || node === null) continue;
    const depth = 'class' in node ? outer + 1 : 'cte_map' in node ? 0 : outer;
    deepest = Math.max(deepest, depth);
    for (const child of Object.values(node)) pending.push([child, depth]);
  }
  return deepest;
}
