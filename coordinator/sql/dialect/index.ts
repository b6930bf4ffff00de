import type { Dialect } from '../../settings.ts';
import type { KernelQuery } from '../bind-user-query.ts';
import type { Token } from '../lexer.ts';
import { PlacedError } from '../placed-error.ts';
import type { SessionFacts } from './functions/session.ts';
import { rewriteQuery } from './rewrite-query.ts';
import { topScope } from './scope.ts';
import { Source } from './source.ts';
import { render, type Sql } from './sql.ts';
import { TypeFinder } from './type-finder.ts';
import { inUserTerms, withNearFunction } from './user-terms.ts';

export interface Rewriting {
  readonly text: string;
  readonly tokens: readonly Token[];
  readonly dialect: Dialect;
  readonly session: SessionFacts;
  /** Binds the kernel's own SQL. */
  bind(sql: string): Promise<KernelQuery>;
  /** What came of binding the text unchanged, in the standard dialect. */
  readonly asWritten: Promise<KernelQuery> | undefined;
}

/** The lexer lets a string run to the end of the text, and would read `'it''s'` as two. */
function checkImpalaStrings(source: Source): void {
  for (const [index, { kind, text, end }] of source.tokens.entries()) {
    if (kind !== 'string') continue;
    const isClosed = text.length > 1 && text.replace(/\\./gs, '_').endsWith(text.charAt(0));
    if (!isClosed) source.fail(index, 'unterminated string. A backslash escapes the character after it', 'Parser');
    const quote = text.charAt(0);
    if (source.text[end] === quote)
      source.fail(index + 1, `in the impala dialect, write \\${quote} for a quote in a string`, 'Parser');
  }
}

/** Turns the spellings of Impala, Hive and Drill into the kernel's, and binds the query. Errors point into the user's text. */
export async function bindRewritten({ bind, asWritten, ...written }: Rewriting): Promise<KernelQuery> {
  const source = new Source(written);
  if (source.isImpala) checkImpalaStrings(source);
  const bindPieces = (query: Sql): Promise<KernelQuery> => {
    const rendered = render(query);
    return bind(rendered.text).catch((error: unknown) => {
      throw error instanceof PlacedError ? inUserTerms(error, rendered, source) : error;
    });
  };
  const types = new TypeFinder(async (query) => (await bindPieces(query)).bound.columns);
  try {
    const query = await rewriteQuery({ start: 0, end: source.tokens.length }, topScope(source, types));
    return await (asWritten && !query.isRewritten ? asWritten : bindPieces(query));
  } catch (error) {
    // What the kernel accepts never fails for the sake of a rewrite.
    const accepted = await asWritten?.catch(() => undefined);
    if (accepted) return accepted;
    throw error instanceof PlacedError ? withNearFunction(error, source) : error;
  }
}
