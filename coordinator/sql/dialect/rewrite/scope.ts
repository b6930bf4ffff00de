import type { Source, Span } from '../source.ts';
import { type Operand, type Sql, separated, sequence } from '../sql.ts';
import type { ExpressionNode } from '../syntax/expression-syntax.ts';
import type { TypeFinder } from '../type-finder.ts';

/** Queries hold expressions and expressions hold queries, so each rewrite reaches its parts through this. */
export interface Rewriter {
  node(node: ExpressionNode, scope: Scope): Promise<Sql>;
  query(span: Span, scope: Scope): Promise<Sql>;
}

/** What the names of an expression can refer to. */
export interface Scope {
  readonly source: Source;
  readonly types: TypeFinder;
  readonly rewriter: Rewriter;
  /** Puts a query among the CTEs and outer tables that are in sight here, so that it binds alone. */
  enclose(query: Sql): Sql;
  readonly from?: Sql | undefined;
  typeOfColumn(name: Sql): Promise<string>;
  /** The tables in sight, here and in outer queries: each one's alias, or else the parts of its name. */
  readonly tables: readonly (readonly string[])[];
  /** Those of `tables` that go by the same last name as a table of a query further in. */
  readonly hiddenTables: Scope['tables'];
  /** A lambda's parameter or an alias that goes before a column of that name. */
  overridingType?(name: string): Promise<string> | undefined;
  /** The scope of an aggregate's arguments, where that is another. */
  readonly rowScope?: Scope;
  /** An item of the select list, which a name refers to if no column has it. */
  aliasedType?(name: string): Promise<string> | undefined;
  /** In a query's ORDER BY, whose keys are in this many brackets: its columns, by name or by position from 1. */
  readonly selected?: {
    readonly depth: number;
    readonly isGroupedByAll?: boolean;
    find(key: string | number): Promise<Sql | undefined>;
  };
  /** Set where a sort key is also an aggregate's argument. */
  readonly keepsSortKeys?: boolean;
}

type Surroundings = Pick<Scope, 'source' | 'types' | 'rewriter' | 'enclose' | 'tables' | 'hiddenTables'>;

export function topScope(source: Source, types: TypeFinder, rewriter: Rewriter): Scope {
  return scopeOver(undefined, [], { source, types, rewriter, enclose: (query) => query, tables: [], hiddenTables: [] });
}

/** The scope of a SELECT with this FROM clause. */
export function scopeOver(from: Sql | undefined, tables: Scope['tables'], outer: Surroundings): Scope {
  const { source, types, rewriter, enclose } = outer;
  const select = (items: readonly Sql[]): Sql => {
    const list = separated(items.map((item, index) => sequence([item, ` AS _column${index}`])));
    return enclose(sequence(['SELECT ', list, ...(from ? [' FROM ', from] : [])]));
  };
  const typeOfColumn = types.batched(async (names) => select(names));
  const hidden = outer.tables.filter((name) => tables.some((own) => own !== name && own.at(-1) === name.at(-1)));
  const inSight = {
    tables: [...outer.tables, ...tables],
    hiddenTables: [...new Set([...outer.hiddenTables, ...hidden])],
  };
  return { source, types, rewriter, enclose, from, typeOfColumn, ...inSight };
}

/** The scope of a query inside an expression or a FROM clause of `outer`, whose columns it may use. */
export function innerScope(outer: Scope): Scope {
  const { from } = outer;
  const enclose = (query: Sql): Sql =>
    outer.enclose(from ? sequence(['SELECT _inner.* FROM ', from, ', LATERAL (', query, ') AS _inner']) : query);
  return scopeOver(undefined, [], { ...outer, enclose });
}

/** `clause` is a WITH clause. */
export function scopeAfter(clause: Sql, outer: Scope): Scope {
  const enclose = (query: Sql): Sql => outer.enclose(sequence([clause, ' SELECT * FROM (', query, ')']));
  return scopeOver(undefined, [], { ...outer, enclose });
}

/** `name` is in lower case, and set if the reference has one part. */
export async function typeOfName(reference: Sql, name: string | undefined, scope: Scope): Promise<string> {
  const overriding = name === undefined ? undefined : scope.overridingType?.(name);
  if (overriding) return overriding;
  const aliased = name === undefined ? undefined : scope.aliasedType?.(name);
  if (!aliased) return scope.typeOfColumn(reference);
  const asColumn = scopeOver(scope.from, [], scope).typeOfColumn(reference);
  const [column] = await Promise.allSettled([asColumn, aliased]);
  return column.status === 'fulfilled' ? column.value : aliased;
}

export async function operandOf(value: Sql, { types }: Scope): Promise<Operand> {
  return { ...value, type: await types.typeOf(value) };
}

export const operandsOf = (values: readonly Sql[], scope: Scope): Promise<Operand[]> =>
  Promise.all(values.map((value) => operandOf(value, scope)));
