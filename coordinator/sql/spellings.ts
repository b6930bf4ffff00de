import { quoteName } from '../../kernel/index.ts';
import type { Edit } from './edited-sql.ts';
import { isWord, type Token, tokenize, unquote } from './lexer.ts';

const QUERY_WORDS = ['SELECT', 'WITH', 'FROM', 'VALUES', 'PIVOT', 'UNPIVOT', 'PIVOT_WIDER', 'PIVOT_LONGER'];
const SET_WORDS = ['UNION', 'EXCEPT', 'INTERSECT', 'ALL', 'DISTINCT'];
const DESCRIBING_WORDS = ['DESCRIBE', 'DESC', 'SUMMARIZE'];

export function startsQuery(token: Token | undefined): boolean {
  return token?.text === '(' || isWord(token, ...QUERY_WORDS, ...DESCRIBING_WORDS, 'TABLE');
}

function editsAt(tokens: readonly Token[], index: number): Edit[] {
  const [previous, token, next] = [tokens[index - 1], tokens[index] as Token, tokens[index + 1]];
  const replace = (replacement: string): Edit[] => [{ start: token.start, end: token.end, replacement }];
  const opensQuery = previous === undefined || previous.text === '(';

  if (token.kind === 'name' && /^`.*`$/s.test(token.text)) return replace(quoteName(unquote(token)));
  // The parser gives no position for a table that follows these words directly.
  if (opensQuery && next && isWord(token, ...DESCRIBING_WORDS) && !startsQuery(next)) {
    return replace(`${token.text} FROM`);
  }
  if ((opensQuery || isWord(previous, ...DESCRIBING_WORDS, ...SET_WORDS)) && isWord(token, 'TABLE'))
    return replace('FROM');
  return [];
}

/** Edits that turn what the kernel's parser does not know, such as Hive's and Drill's backticks, into what it does. */
export function kernelSpellings(sql: string): Edit[] {
  const tokens = tokenize(sql);
  // The parser would take out no-break and other wide spaces itself, and its positions would then no longer be ours.
  const spaces = tokens.flatMap(({ start: end }, index): Edit[] => {
    const start = tokens[index - 1]?.end ?? 0;
    const gap = sql.slice(start, end);
    return /[^\p{ASCII}]/u.test(gap) ? [{ start, end, replacement: gap.replace(/[^\p{ASCII}]/gu, ' ') }] : [];
  });
  return [...spaces, ...tokens.flatMap((_, index) => editsAt(tokens, index))];
}
