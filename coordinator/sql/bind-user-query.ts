import { SpringbokError } from '../../kernel/index.ts';
import { QueryBinder } from '../catalog/bind-query.ts';
import type { Catalog } from '../catalog/resolve-table.ts';
import type { BoundQuery } from '../planner/plan-query.ts';
import type { Dialect } from '../settings.ts';
import { tokenize } from './lexer.ts';
import { needsRewrite } from './needs-rewrite.ts';
import { nextPivotValues } from './pivot-values.ts';
import { withEdits } from './placed-error.ts';
import { kernelSpellings } from './spellings.ts';

export interface QueryEnvironment {
  readonly catalog: Omit<Catalog, 'mentionedNames'>;
  /** Runs a query of the standard dialect. */
  firstColumnOf(sql: string): Promise<Array<string | null>>;
}

export interface KernelQuery {
  readonly kernelSql: string;
  readonly bound: BoundQuery;
}

/** Binds SQL with the kernel's meaning. */
function kernelBinder(
  binder: QueryBinder,
  firstColumnOf: QueryEnvironment['firstColumnOf'],
): (sql: string) => Promise<KernelQuery> {
  const valuesByQuery = new Map<string, Array<string | null>>();
  const valuesOf = async (query: string): Promise<Array<string | null>> => {
    const values = valuesByQuery.get(query) ?? (await firstColumnOf(query));
    valuesByQuery.set(query, values);
    return values;
  };
  const bind = async (sql: string): Promise<KernelQuery> => {
    const values = await nextPivotValues(sql, valuesOf);
    return values ? withEdits(sql, [values], bind) : { kernelSql: sql, bound: await binder.bind(sql) };
  };
  return (sql) => withEdits(sql, kernelSpellings(sql), bind);
}

/** In the standard dialect the kernel goes first: what it accepts keeps its meaning, and costs nothing more. */
async function translate(text: string, dialect: Dialect, environment: QueryEnvironment): Promise<KernelQuery> {
  const tokens = tokenize(text, dialect);
  const bind = kernelBinder(new QueryBinder(tokens, environment.catalog), environment.firstColumnOf);
  const asWritten = dialect === 'standard' ? bind(text) : undefined;
  const isSettled = await asWritten?.then(
    ({ bound }) => !needsRewrite(bound),
    (error: unknown) => !(error instanceof SpringbokError && ['INVALID_QUERY', 'NOT_FOUND'].includes(error.code)),
  );
  if (asWritten && isSettled) return asWritten;
  const { bindRewritten } = await import('./dialect/index.ts');
  return bindRewritten({ text, tokens, dialect, session: environment.catalog, bind, asWritten });
}

/**
 * The same query in the kernel's own SQL, with its tables still named as the user named them. It keeps its meaning and
 * its columns' names inside a query of either dialect, so a view can stand in the place of its name. It must bind.
 */
export async function toKernelSql(text: string, dialect: Dialect, environment: QueryEnvironment): Promise<string> {
  return (await translate(text, dialect, environment)).kernelSql;
}

/** Binds a query as the user wrote it. An error points into `text`. */
export async function bindUserQuery(
  text: string,
  dialect: Dialect,
  environment: QueryEnvironment,
): Promise<BoundQuery> {
  return (await translate(text, dialect, environment)).bound;
}
