import type { Source } from './source.ts';

/** The lexer lets a string or a bracket run to the end of the text, and would read Impala's `'it''s'` as two strings. */
export function checkTokens(source: Source): void {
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
