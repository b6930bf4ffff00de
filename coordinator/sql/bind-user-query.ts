import { bindQuery } from '../catalog/bind-query.ts';
import type { Catalog } from '../catalog/resolve-table.ts';
import type { BoundQuery } from '../planner/plan-query.ts';
import type { Dialect } from '../settings.ts';
import { withPivotValues } from './pivot-values.ts';
import { withKernelSpellings } from './spellings.ts';

export interface QueryEnvironment {
  readonly catalog: Omit<Catalog, 'mentionedNames'>;
  /** Runs a query of the standard dialect. */
  firstColumnOf(sql: string): Promise<Array<string | null>>;
}

/**
 * The same query in the kernel's own SQL, with its tables still named as the user named them. It keeps its meaning and
 * its columns' names inside a query of either dialect, so a view can stand in the place of its name.
 */
export function toKernelSql(text: string, _dialect: Dialect, environment: QueryEnvironment): Promise<string> {
  return withPivotValues(withKernelSpellings(text), environment.firstColumnOf);
}

/** Binds a query as the user wrote it. An error points into `text`. */
export async function bindUserQuery(
  text: string,
  dialect: Dialect,
  environment: QueryEnvironment,
): Promise<BoundQuery> {
  return bindQuery(await toKernelSql(text, dialect, environment), environment.catalog);
}
