import { closingBracket, isName, isWord, type Token, textOf, unquote } from '../../sql/lexer.ts';
import { CLAUSE_WORDS } from './keywords.ts';

export interface TableUse {
  /** What the statement calls the table. */
  readonly alias: string;
  /** A query that has the table's columns. */
  readonly query: string;
}

const AFTER_FROM_CLAUSE = 'SELECT WHERE GROUP HAVING QUALIFY WINDOW ORDER LIMIT UNION EXCEPT INTERSECT'.split(' ');

/** Whether the token at `index` is followed by a table. */
export function leadsToTable(tokens: readonly Token[], index: number): boolean {
  const token = tokens[index];
  if (token?.text !== ',')
    return isWord(token, 'FROM', 'JOIN', 'INTO', 'TABLE') && !isWord(tokens[index - 1], 'DISTINCT');
  const isClause = (other: Token): boolean =>
    other.depth < token.depth || (other.depth === token.depth && isWord(other, 'FROM', ...AFTER_FROM_CLAUSE));
  return isWord(tokens.slice(0, index).findLast(isClause), 'FROM');
}

/** After a path, a dotted name, a call or a subquery. */
function endOfTable(tokens: readonly Token[], start: number): number {
  let end = start;
  if (tokens[start]?.kind === 'string') return start + 1;
  if (isName(tokens[start])) for (end++; tokens[end]?.text === '.' && isName(tokens[end + 1]); ) end += 2;
  return tokens[end]?.text === '(' ? closingBracket(tokens, end) + 1 : end;
}

/** The statement's common table expressions that end before `position`, as a WITH clause, and their names. */
export function withClauseBefore(
  sql: string,
  tokens: readonly Token[],
  position: number,
): { text: string; names: string[] } {
  const start = tokens.findIndex((token) => token.depth === 0 && isWord(token, 'WITH'));
  const names: string[] = [];
  let end = start;
  const first = start + (isWord(tokens[start + 1], 'RECURSIVE') ? 2 : 1);
  for (let at = first; start >= 0 && isName(tokens[at]); at = end + 1) {
    const as = tokens.findIndex((token, index) => index > at && token.depth === 0 && isWord(token, 'AS'));
    const open = tokens.findIndex(({ text }, index) => index > as && text === '(');
    const close = closingBracket(tokens, open);
    if (as < 0 || close <= as || (tokens[close]?.end ?? Infinity) > position) break;
    names.push(unquote(tokens[at] as Token));
    end = close + 1;
    if (tokens[end]?.text !== ',') break;
  }
  return { text: names.length > 0 ? `${textOf(sql, tokens.slice(start, end))} ` : '', names };
}

/** Reads a statement that may be half written. */
export function tablesInStatement(sql: string, tokens: readonly Token[]): TableUse[] {
  return tokens.flatMap((_, index) => {
    const table = leadsToTable(tokens, index) ? tokens.slice(index + 1, endOfTable(tokens, index + 1)) : [];
    const [first, last] = [table[0], table.at(-1)];
    if (!first || !last) return [];
    const [next, afterNext] = tokens.slice(index + 1 + table.length, index + 3 + table.length);
    const alias = isWord(next, 'AS') ? afterNext : CLAUSE_WORDS.has(next?.text.toUpperCase() ?? '') ? undefined : next;
    const ownName =
      last.kind === 'string' ? (/([^/.]+)[^/]*\/?$/.exec(unquote(last))?.[1] ?? '') : isName(last) ? unquote(last) : '';
    const query = `${withClauseBefore(sql, tokens, first.start).text}SELECT * FROM ${textOf(sql, table)}`;
    return [{ alias: isName(alias) ? unquote(alias) : ownName, query }];
  });
}
