import { getOrCreate, hasCode, unlessInvalid } from '../../base/index.ts';
import type { Dialect } from '../settings.ts';
import type { BoundQuery, KernelQuery, PlacedQuery } from '../sql/bound-query.ts';
import { type Token, tokenize } from '../sql/lexer.ts';
import { hasLongList } from '../sql/long-lists.ts';
import { needsRewrite } from '../sql/needs-rewrite.ts';
import { nextPivotValues } from '../sql/pivot-values.ts';
import { withEdits } from '../sql/placed-error.ts';
import { kernelSpellings } from '../sql/spellings.ts';
import { timeTravelEdits } from '../sql/time-travel.ts';
import { QueryBinder } from './bind-query.ts';
import type { QueryEnvironment } from './environment.ts';
import { tableFunctions } from './table-functions.ts';
import { nextTableByName } from './tables-by-name.ts';

type OnPlaced = (query: PlacedQuery) => void;

/** Binds SQL with the kernel's meaning. */
function kernelBinder(
  tokens: readonly Token[],
  environment: QueryEnvironment,
  onPlaced?: OnPlaced,
): (sql: string) => Promise<KernelQuery> {
  const binder = new QueryBinder(tokens, environment, onPlaced);
  const valuesByQuery = new Map<string, Promise<Array<string | null>>>();
  const valuesOf = (query: string): Promise<Array<string | null>> =>
    getOrCreate(valuesByQuery, query, () => environment.firstColumnOf(query, environment));
  const bind = async (sql: string): Promise<KernelQuery> => {
    const values = await nextPivotValues(sql, valuesOf);
    if (values) return withEdits(sql, [values], bind);
    const table = await nextTableByName(sql, environment);
    return table ? withEdits(sql, [table], bindSpelt) : { kernelSql: sql, bound: await binder.bind(sql) };
  };
  const bindSpelt = (sql: string): Promise<KernelQuery> => withEdits(sql, kernelSpellings(sql), bind);
  return bindSpelt;
}

/** In the standard dialect the kernel goes first: what it accepts keeps its meaning, and costs nothing more. */
async function translate(
  text: string,
  dialect: Dialect,
  environment: QueryEnvironment,
  onPlaced?: OnPlaced,
): Promise<KernelQuery> {
  const tokens = tokenize(text, dialect);
  const versions = timeTravelEdits(tokens);
  if (versions.length > 0) return withEdits(text, versions, (edited) => translate(edited, dialect, environment));
  const bind = kernelBinder(tokens, environment, dialect === 'standard' && !hasLongList(tokens) ? onPlaced : undefined);
  const rewritten = async (packsLists: boolean, asWritten?: Promise<KernelQuery>): Promise<KernelQuery> => {
    const { bindRewritten } = await import('../sql/dialect/index.ts');
    const written = { text, tokens, dialect, session: environment, packsLists };
    return bindRewritten(written, bind, tableFunctions(), asWritten);
  };
  // Some places take no subquery, such as a lambda. The list then stays as it is written.
  const packed = hasLongList(tokens) ? await unlessInvalid(rewritten(true)) : undefined;
  if (packed) return packed;
  const asWritten = dialect === 'standard' ? bind(text) : undefined;
  const isSettled = await asWritten?.then(
    ({ bound }) => !needsRewrite(bound),
    (error: unknown) => !hasCode(error, 'INVALID_QUERY', 'NOT_FOUND'),
  );
  return asWritten && isSettled ? asWritten : rewritten(false, asWritten);
}

/**
 * The same query in the kernel's own SQL, with its tables still named as the user named them. The query keeps its meaning and
 * its columns' names inside a query of either dialect, so a view can stand in the place of its name. `text` must bind.
 */
export async function toKernelSql(text: string, dialect: Dialect, environment: QueryEnvironment): Promise<string> {
  return (await translate(text, dialect, environment)).kernelSql;
}

/** Binds a query as the user wrote it. An error points into `text`. `onPlaced` is told early what will most likely be bound. */
export async function bindUserQuery(
  text: string,
  dialect: Dialect,
  environment: QueryEnvironment,
  onPlaced?: OnPlaced,
): Promise<BoundQuery> {
  return (await translate(text, dialect, environment, onPlaced)).bound;
}
