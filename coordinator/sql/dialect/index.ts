import { cancelled } from '../../../base/index.ts';
import type { KernelQuery } from '../bound-query.ts';
import { PlacedError } from '../placed-error.ts';
import { withAdvice } from './advice.ts';
import { checkTokens } from './check-tokens.ts';
import { rewriteNode } from './rewrite/rewrite-expression.ts';
import { rewriteQuery } from './rewrite/rewrite-query.ts';
import { topScope } from './rewrite/scope.ts';
import { Source, type WrittenQuery } from './source.ts';
import { render, type Sql } from './sql.ts';
import { TypeFinder } from './type-finder.ts';
import { inUserTerms } from './user-terms.ts';

/**
 * Turns Impala's, Hive's and Drill's spellings into the kernel's, and binds the query. Errors point into the user's text.
 * `bind` binds the kernel's own SQL. `asWritten` is what came of binding the text unchanged, in the standard dialect.
 */
export async function bindRewritten(
  written: WrittenQuery,
  bind: (sql: string) => Promise<KernelQuery>,
  tableFunctions: readonly string[],
  asWritten: Promise<KernelQuery> | undefined,
): Promise<KernelQuery> {
  const source = new Source(written);
  checkTokens(source);
  let hasFailed = false;
  const bindPieces = (query: Sql): Promise<KernelQuery> => {
    const rendered = render(query);
    return bind(rendered.text).catch((error: unknown) => {
      throw error instanceof PlacedError ? inUserTerms(error, rendered, source) : error;
    });
  };
  const columnAdvice = new Set<string>();
  const types = new TypeFinder(async (query) => {
    // Other parts of the query are still being rewritten when one fails.
    if (hasFailed) throw cancelled();
    const { columns, places } = (await bindPieces(query)).bound;
    for (const { table } of places) if (table.unknownColumnAdvice) columnAdvice.add(table.unknownColumnAdvice);
    return columns;
  });
  try {
    const scope = topScope(source, types, { node: rewriteNode, query: rewriteQuery });
    const query = await rewriteQuery({ start: 0, end: source.tokens.length }, scope);
    return await (asWritten && !query.isRewritten ? asWritten : bindPieces(query));
  } catch (error) {
    hasFailed = true;
    // What the kernel accepts never fails for the sake of a rewrite.
    const accepted = await asWritten?.catch(() => undefined);
    if (accepted) return accepted;
    if (!(error instanceof PlacedError)) throw error;
    const { complaint } = error;
    // The binder adds this advice to its own errors.
    const lacksAdvice =
      columnAdvice.size > 0 && !complaint.advice?.length && /Column .* does not exist/.test(complaint.problem);
    throw lacksAdvice
      ? new PlacedError(written.text, { ...complaint, advice: [...columnAdvice] })
      : withAdvice(error, source, tableFunctions);
  }
}
