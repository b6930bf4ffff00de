import { quoteName, wordSet } from '../../base/index.ts';
import type { Edit } from './edited-sql.ts';
import { closingBracket, isWord, type Token, tokenize, unquote } from './lexer.ts';

const QUERY_WORDS = ['SELECT', 'WITH', 'FROM', 'VALUES', 'PIVOT', 'UNPIVOT', 'PIVOT_WIDER', 'PIVOT_LONGER'];
const SET_WORDS = ['UNION', 'EXCEPT', 'INTERSECT', 'ALL', 'DISTINCT'];
const DESCRIBING_WORDS = ['DESCRIBE', 'DESC', 'SUMMARIZE'];

export function startsQuery(token: Token | undefined): boolean {
  return token?.text === '(' || isWord(token, ...QUERY_WORDS, ...DESCRIBING_WORDS, 'TABLE');
}

/** The position of a statement's first word after its WITH clause, if it has one. */
export function afterWithClause(tokens: readonly Token[]): number {
  if (!isWord(tokens[0], 'WITH')) return 0;
  const body = tokens.findIndex(
    ({ text, depth }, index) =>
      depth === 0 &&
      text === '(' &&
      isWord(tokens[index - 1], 'AS', 'MATERIALIZED') &&
      tokens[closingBracket(tokens, index) + 1]?.text !== ',',
  );
  return body < 0 ? 0 : closingBracket(tokens, body) + 1;
}

/** The kernel refuses these words as a name, or as the first part of one. */
const RESERVED = wordSet(
  `ALL ANALYSE ANALYZE AND ANTI ANY ARRAY AS ASC ASOF ASYMMETRIC AT AUTHORIZATION BINARY BOTH BY CASE CAST CHECK COLLATE
   COLLATION COLUMN CONCURRENTLY CONSTRAINT CREATE CROSS DEFAULT DEFERRABLE DESC DESCRIBE DISTINCT DO ELSE END EXCEPT FALSE
   FETCH FOR FOREIGN FREEZE FROM FULL GLOB GROUP HAVING ILIKE IN INITIALLY INNER INTERSECT INTO IS ISNULL JOIN LAMBDA
   LATERAL LEADING LEFT LIKE LIMIT NATURAL NOT NOTNULL NULL OFFSET ON ONLY OR ORDER OUTER OVERLAPS PIVOT PIVOT_LONGER
   PIVOT_WIDER PLACING POSITIONAL PRIMARY QUALIFY REFERENCES RETURNING RIGHT SELECT SEMI SHOW SIMILAR SOME SUMMARIZE
   SYMMETRIC TABLE TABLESAMPLE THEN TO TRAILING TRUE UNION UNIQUE UNPACK UNPIVOT USING VARIADIC VERBOSE WHEN WHERE WINDOW
   WITH`,
);

export const isReserved = ({ kind, text }: Token): boolean => kind === 'word' && RESERVED.has(text.toUpperCase());

/** Whether a word is the name before a dot, as in Hive's `default.orders`. A field may also be taken of a value. */
export function isQualifier(tokens: readonly Token[], index: number): boolean {
  const [token, next] = [tokens[index], tokens[index + 1]];
  return next?.text === '.' && next.start === token?.end && !isWord(token, 'END', 'NULL', 'TRUE', 'FALSE');
}

/** A table without an alias goes by the last part of its name, so a subquery's table may take that name from it. */
export const hiddenTableProblem = (path: readonly string[]): string =>
  `${path.join('.')} cannot be told from the subquery's ${path.at(-1)}. Give each table an alias of its own`;

function editsAt(tokens: readonly Token[], index: number): Edit[] {
  const [previous, token, next] = [tokens[index - 1], tokens[index] as Token, tokens[index + 1]];
  const replace = (replacement: string): Edit[] => [{ start: token.start, end: token.end, replacement }];
  const opensQuery = previous === undefined || previous.text === '(';

  if (token.kind === 'name' && /^`.*`$/s.test(token.text)) return replace(quoteName(unquote(token)));
  const isDotted = isQualifier(tokens, index) || (previous?.text === '.' && next?.text !== '(');
  if (isDotted && isReserved(token)) return replace(quoteName(token.text));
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
