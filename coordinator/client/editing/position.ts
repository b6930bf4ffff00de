import { wordSet } from '../../../base/collections.ts';
import type { Dialect } from '../../settings.ts';
import { isName, isWord, type Token, tokenize, unquote } from '../../sql/lexer.ts';
import { statementAt } from '../../sql/split-statements.ts';
import { CONSTANT_WORDS, KEYWORDS } from './keywords.ts';
import { leadsToTable } from './tables-in-statement.ts';

/** What can stand at the cursor. Within quotes, a `path` is certain to be one, and a `string` may be anything. */
export type Expected =
  | 'nothing'
  | 'path'
  | 'string'
  | 'statement'
  | 'setting'
  | 'database'
  | 'table'
  | 'type'
  | 'keyword'
  | 'column'
  | 'expression';

export interface Position {
  readonly expected: Expected;
  /** Where the word or the string that is being typed starts. */
  readonly start: number;
  /** After the cursor, and after a closing quote that stands there. */
  readonly end: number;
  /** The text up to the cursor, without its quotes. */
  readonly typed: string;
  readonly quote: string;
  /** For the name of a sheet, its workbook's path as it is written. */
  readonly workbook: string | undefined;
  /** The dotted names before the word. */
  readonly qualifier: readonly string[];
  /** The script with a gap for the word, and the tokens of the statement around that gap. */
  readonly sql: string;
  readonly tokens: readonly Token[];
}

const BEFORE_TABLE = wordSet(
  'DESCRIBE SUMMARIZE VIEW OVERWRITE REFRESH STATS PARTITIONS TRUNCATE METADATA FORMATTED PIVOT UNPIVOT COPY UPDATE OPTIMIZE',
);
const BEFORE_KEYWORD = wordSet(
  'SHOW CREATE DROP ALTER INSERT DELETE MERGE GROUP ORDER LEFT RIGHT FULL INNER CROSS IS END ASC DESC',
);

function expectedAfter(tokens: readonly Token[]): Expected {
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (!last || (isWord(first, 'EXPLAIN') && isWord(last, 'EXPLAIN', 'ANALYZE'))) return 'statement';
  if (last === first && isWord(last, 'SET', 'UNSET', 'RESET')) return 'setting';
  if (isWord(last, 'USE', 'DATABASE') || (isWord(tokens.at(-2), 'TABLES', 'VIEWS') && isWord(last, 'IN', 'FROM')))
    return 'database';
  const isIfExists = isWord(last, 'EXISTS') && isWord(tokens.at(-2), 'IF');
  const describes = last === first && isWord(last, 'DESC');
  if (leadsToTable(tokens, tokens.length - 1) || isWord(last, ...BEFORE_TABLE) || isIfExists || describes)
    return 'table';
  const open = tokens.findLastIndex(({ depth }) => depth < last.depth);
  if (last.text === ':' || (isWord(last, 'AS') && isWord(tokens[open - 1], 'CAST', 'TRY_CAST'))) return 'type';
  const listStart = last.text === '(' ? tokens.length - 1 : last.text === ',' ? open : 0;
  if (isWord(tokens[listStart - 1], 'USING', 'EXCLUDE')) return 'column';
  const word = last.text.toUpperCase();
  const endsValue = last.kind === 'symbol' ? ')]'.includes(last.text) : !KEYWORDS.has(word) || CONSTANT_WORDS.has(word);
  const isStar =
    last.text === '*' && (isWord(tokens.at(-2), 'SELECT') || ['.', ','].includes(tokens.at(-2)?.text ?? ''));
  return endsValue || isStar || isWord(last, ...BEFORE_KEYWORD) ? 'keyword' : 'expression';
}

function expectedInString(tokens: readonly Token[]): Expected {
  const opener = tokens.at(-2);
  const isPath =
    expectedAfter(tokens) === 'table' || isWord(opener, 'FILES') || /^(read|excel)_/i.test(opener?.text ?? '');
  return isPath ? 'path' : 'string';
}

function workbookBefore(tokens: readonly Token[]): string | undefined {
  const option = tokens.findLastIndex(({ text }) => !/^[:=>]$/.test(text));
  const open = tokens.findLastIndex(({ depth }) => depth < (tokens[option]?.depth ?? 0));
  return isWord(tokens[option], 'SHEET') && tokens[open + 1]?.kind === 'string' ? tokens[open + 1]?.text : undefined;
}

export function positionAt(text: string, cursor: number, dialect: Dialect): Position {
  // With one more letter, the last token is whatever the cursor is within.
  const all = tokenize(`${text.slice(0, cursor)}x`, dialect);
  const current = all.at(-1)?.end === cursor + 1 ? all.pop() : undefined;
  const start = current?.start ?? cursor;
  const before = all.slice(all.findLastIndex((token) => token.text === ';') + 1);
  const qualifier: string[] = [];
  while (before.at(-1)?.text === '.' && isName(before.at(-2)))
    qualifier.unshift(unquote(before.splice(-2)[0] as Token));

  const quote = /^['"`]?/.exec(current?.text ?? '')?.[0] ?? '';
  const end = cursor + (quote && text[cursor] === quote ? 1 : 0);
  const sql = `${text.slice(0, start)} ${text.slice(end)}`;
  const isString = current?.kind === 'string' && quote !== '';
  return {
    expected: isString ? expectedInString(before) : isName(current) ? expectedAfter(before) : 'nothing',
    start,
    end,
    typed: text.slice(start + quote.length, cursor).replaceAll(quote + quote, quote),
    quote,
    workbook: isString ? workbookBefore(before) : undefined,
    qualifier,
    sql,
    tokens: statementAt(sql, start, dialect),
  };
}
