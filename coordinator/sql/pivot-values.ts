import { quoteText } from '../../base/index.ts';
import type { Edit } from './edited-sql.ts';
import { closingBracket, isWord, splitAtCommas, type Token, textOf, tokenize } from './lexer.ts';
import { startsQuery } from './spellings.ts';

/** An ENUM of the binder's with no values, since an IN list cannot be empty. */
export const NO_PIVOT_VALUES = 'springbok_no_values';

const AFTER_PIVOT_COLUMNS = ['USING', 'GROUP', 'ORDER', 'LIMIT', 'OFFSET', 'UNION', 'EXCEPT', 'INTERSECT'];

/** The text from `start` to `end` becomes `subject IN (the query's values)`. */
interface OpenColumn {
  readonly start: number;
  readonly end: number;
  readonly subject: string;
  readonly query: string;
}

/** The tokens from `start` to the end of the brackets that it is in. */
function restOfLevel(tokens: readonly Token[], start: number): Token[] {
  const depth = tokens[start]?.depth ?? 0;
  const end = tokens.findIndex((token, index) => index > start && token.depth < depth);
  return tokens.slice(start, end < 0 ? undefined : end);
}

/** Wraps a query in every WITH clause that the token at `position` can see. */
function withVisibleCtes(query: string, sql: string, tokens: readonly Token[], position: number): string {
  let wrapped = query;
  for (let start = position; start >= 0; start--) {
    const isClause = isWord(tokens[start], 'WITH') && (start === 0 || tokens[start - 1]?.text === '(');
    if (!isClause || start + restOfLevel(tokens, start).length <= position) continue;
    let end: number | undefined;
    for (let index = start; index < position; index++) {
      if (tokens[index]?.text !== '(') continue;
      const isBody = isWord(tokens[index - 1], 'AS', 'MATERIALIZED');
      index = closingBracket(tokens, index);
      if (!isBody || index > position) continue;
      end = index;
      if (tokens[index + 1]?.text !== ',') break;
    }
    if (end !== undefined) wrapped = `${textOf(sql, tokens.slice(start, end + 1))} SELECT * FROM (${wrapped})`;
  }
  return wrapped;
}

/** The position of a PIVOT statement's own ON, where the last one is not that of a join. */
export function pivotColumnsAt(tokens: readonly Token[]): number | undefined {
  const isOwn = (token: Token, ...words: string[]): boolean =>
    token.depth === tokens[0]?.depth && isWord(token, ...words);
  const count = (...words: string[]): number => tokens.filter((token) => isOwn(token, ...words)).length;
  const joinsByUsing = tokens.filter((token, index) => isOwn(token, 'USING') && tokens[index + 1]?.text === '(').length;
  const joinsByOn = count('JOIN') - count('CROSS', 'NATURAL', 'POSITIONAL') - joinsByUsing;
  return count('ON') > Math.max(joinsByOn, 0) ? tokens.findLastIndex((token) => isOwn(token, 'ON')) : undefined;
}

/** The first column of the PIVOT statement at `position` whose values are not listed. */
function findOpenColumn(sql: string, tokens: readonly Token[], position: number): OpenColumn | undefined {
  const [pivot, ...rest] = restOfLevel(tokens, position);
  const isOwn = (token: Token, ...words: string[]): boolean => token.depth === pivot?.depth && isWord(token, ...words);
  const on = pivotColumnsAt(rest);
  if (on === undefined) return undefined;
  const after = rest.findIndex((token, index) => index > on && isOwn(token, ...AFTER_PIVOT_COLUMNS));
  for (const column of splitAtCommas(rest.slice(on + 1, after < 0 ? undefined : after))) {
    const end = column.at(-1)?.end ?? 0;
    // After an operator, as in `a % 2 IN (0, 1)`, the kernel's parser takes IN as part of the expression.
    const isOperator = (token: Token): boolean =>
      token.depth === pivot?.depth && /^[^\p{L}\d_.()[\]'"]/u.test(token.text);
    const listAt = column.findIndex((token) => isOwn(token, 'IN', 'CASE', 'NOT') || isOperator(token));
    const list = column.slice(listAt + 1);
    if (!isWord(column[listAt], 'IN')) {
      const [value, source] = [textOf(sql, column), textOf(sql, rest.slice(0, on))];
      const query = `SELECT DISTINCT CAST(${value} AS VARCHAR) FROM ${source} WHERE (${value}) IS NOT NULL ORDER BY 1`;
      return { start: column[0]?.start ?? end, end, subject: `(${value})`, query };
    }
    if (list[1]?.text !== '(' && startsQuery(list[1])) {
      return { start: column[listAt]?.start ?? end, end, subject: '', query: textOf(sql, list.slice(1, -1)) };
    }
  }
  return undefined;
}

/** Lists the values of the first PIVOT column that lacks them, since a query's columns must be known before it is planned. */
export async function nextPivotValues(
  statement: string,
  firstColumnOf: (query: string) => Promise<ReadonlyArray<string | null>>,
): Promise<Edit | undefined> {
  const tokens = tokenize(statement);
  for (const [position, token] of tokens.entries()) {
    const isName = tokens[position - 1]?.text === '.' || isWord(tokens[position - 1], 'AS');
    const open =
      isWord(token, 'PIVOT', 'PIVOT_WIDER') && !isName ? findOpenColumn(statement, tokens, position) : undefined;
    if (!open) continue;
    // In the standard form, `t PIVOT (sum(x) FOR ...)`, the values are always listed.
    const isStandard = restOfLevel(tokens, position + 2).some((t) => t.depth === token.depth + 1 && isWord(t, 'FOR'));
    if (tokens[position + 1]?.text === '(' && isStandard) continue;
    const values = await firstColumnOf(withVisibleCtes(open.query, statement, tokens, position));
    const list = [...new Set(values)].flatMap((value) => (value === null ? [] : [quoteText(value)]));
    const replacement = list.length > 0 ? ` IN (${list.join(', ')})` : ` IN ${NO_PIVOT_VALUES}`;
    return { start: open.start, end: open.end, replacement: open.subject + replacement };
  }
  return undefined;
}
