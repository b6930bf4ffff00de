import { closingBracket, isWord, type Token, textOf, tokenize, unquote } from '../../../../sql/lexer.ts';
import type { SessionView } from '../../../api.ts';
import { KEYWORDS } from './keywords.ts';

export interface NamedTable {
  readonly sql: string;
  /** Its alias, or else the last part of its name, in lower case. */
  readonly label: string;
}

export const isName = (token: Token | undefined): token is Token =>
  token?.kind === 'name' || (token?.kind === 'word' && !KEYWORDS.has(token.text.toUpperCase()));

/** The tokens of the statement in which a position lies, without its semicolon. */
export function statementAt(script: string, position: number, dialect: SessionView['dialect']): Token[] {
  const tokens = tokenize(script, dialect);
  const start = tokens.findLastIndex(({ text, end }) => text === ';' && end <= position) + 1;
  const end = tokens.findIndex(({ text }, index) => text === ';' && index >= start);
  return tokens.slice(start, end < 0 ? undefined : end);
}

/** Whether a table's name belongs after the token at this position. */
export function precedesTable(tokens: readonly Token[], index: number): boolean {
  const token = tokens[index];
  if (token?.text !== ',') return isWord(token, 'FROM', 'JOIN', 'INTO', 'TABLE', 'DESCRIBE', 'SUMMARIZE');
  const startsClause = (other: Token): boolean =>
    other.depth <= token.depth && isWord(other, 'SELECT', 'FROM', 'BY', 'WHERE');
  const clause = tokens.slice(0, index).findLast(startsClause);
  return isWord(clause, 'FROM') && clause?.depth === token.depth;
}

function tableAt(script: string, tokens: readonly Token[], start: number): NamedTable[] {
  const first = tokens[start];
  let end = start;
  if (first?.kind !== 'string' && !isName(first)) return [];
  while (tokens[end + 1]?.text === '.' && tokens[end + 2]) end += 2;
  if (tokens[end + 1]?.text === '(') end = closingBracket(tokens, end + 1);
  const last = tokens[end];
  if (!last) return [];
  const alias = tokens[isWord(tokens[end + 1], 'AS') ? end + 2 : end + 1];
  return [{ sql: textOf(script, [first, last]), label: unquote(isName(alias) ? alias : last).toLowerCase() }];
}

export function tablesIn(script: string, tokens: readonly Token[]): NamedTable[] {
  return tokens.flatMap((_, index) => (precedesTable(tokens, index) ? tableAt(script, tokens, index + 1) : []));
}
