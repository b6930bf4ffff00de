import { cancelled } from '../../../base/index.ts';
import type { KernelQuery } from '../bound-query.ts';
import { PlacedError } from '../placed-error.ts';
import { inUserTerms, withAdvice } from './advice.ts';
import { rewriteNode } from './rewrite/rewrite-expression.ts';
import { rewriteQuery } from './rewrite/rewrite-query.ts';
import { topScope } from './rewrite/scope.ts';
import { Source, type WrittenQuery } from './source.ts';
import { render, type Sql } from './sql.ts';
import { TypeFinder } from './type-finder.ts';

/** The lexer lets a string or a bracket run to the end of the text, and would read Impala's `'it''s'` as two strings. */
function checkTokens(source: Source): void {
  for (const [index, { value, text, end }] of source.tokens.entries()) {
    if (value === undefined) continue;
    const quote = text.charAt(0);
    const isClosed = text.length > 1 && text.replace(/\\./gs, '_').endsWith(quote);
    if (!isClosed) source.fail(index, 'unterminated string. A backslash escapes the character after it', 'Parser');
    if (source.text[end] === quote)
      source.fail(index + 1, `in the impala dialect, write \\${quote} for a quote in a string`, 'Parser');
  }
  const last = source.tokens.length - 1;
  const isInString = source.tokens[last]?.kind === 'string' && !source.isImpala;
  if ((source.tokens[last]?.depth ?? 0) <= 0 || isInString) return;
  const open = source.tokens.findLastIndex(({ depth }) => depth < (source.tokens[last]?.depth ?? 0));
  source.fail(open, 'this bracket is never closed', 'Parser');
}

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
    const lacksAdvice = columnAdvice.size > 0 && !complaint.advice?.length && complaint.reason === 'unknownColumn';
    throw lacksAdvice
      ? new PlacedError(written.text, { ...complaint, advice: [...columnAdvice] })
      : withAdvice(error, source, tableFunctions);
  }
}
