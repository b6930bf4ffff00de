import type { PlanContext, ResolveRequest, Table } from '../../connectors/index.ts';
import type { NameScope } from '../catalog/locate.ts';
import type { SourcePool } from '../catalog/sources.ts';
import type { Dialect } from '../settings.ts';
import type { Binder } from '../sql/binder.ts';

/** What the names of a query are resolved in. */
export interface QueryEnvironment extends NameScope, Pick<ResolveRequest, 'query'> {
  readonly binder: Binder;
  readonly pool: SourcePool;
  readonly context: PlanContext;
  /** Tables that a statement lends to a query of its own, by name. They hide any others of these names. */
  readonly given?: ReadonlyMap<string, (request: ResolveRequest) => { table: Table } | { query: string }> | undefined;
  /** Set while the text of a view of Hive's or Spark's is translated. */
  readonly viewWriter?: 'hive' | 'spark' | undefined;
  /** The views that are being expanded. */
  readonly outerViews?: readonly string[];
  /** By id. Translating a view binds the views below it, which would otherwise be translated again at each level. */
  readonly expandedViews: Map<string, string>;
  /** Translates a view's query, which in turn resolves names. */
  toKernelSql(text: string, dialect: Dialect, environment: QueryEnvironment): Promise<string>;
  /** Runs a query of the standard dialect. */
  firstColumnOf(sql: string, environment: QueryEnvironment): Promise<Array<string | null>>;
}

/** Enough to evaluate a constant. */
export type Evaluator = Pick<QueryEnvironment, 'binder' | 'context'>;

/** The environment of one query, whose names are known. */
export type Resolving = QueryEnvironment & ResolveRequest;

/** A table, or a query that stands in its place, and the name that it goes by if it has no alias. */
export type Resolved = { readonly name: string } & ({ readonly table: Table } | { readonly query: string });
