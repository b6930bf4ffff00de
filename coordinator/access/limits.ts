import { SpringbokError } from '../../base/index.ts';
import type { Dialect } from '../settings.ts';
import { isWord, type Token, tokenize } from '../sql/lexer.ts';

/** A server's one thread reads every client's SQL. */
export const MAX_SERVED_SQL_MIB = 1;
export const MAX_OWN_SQL_MIB = 16;

// The kernel has a limit on depth too, but on some shapes it works for minutes, deaf to a cancel, before it applies it.
const MAX_DEPTH = 200;
/** Subqueries in FROM do not slow the kernel so, and query builders do nest them. */
const MAX_SUBQUERY_DEPTH = 1000;
const MAX_CHAIN = 1000;
const MAX_FROMS_AND_SELECTS = 5000;

const OPERATOR_WORDS = ['IS', 'ISNULL', 'NOTNULL', 'NOT', 'COLLATE', 'AT', 'ARRAY', 'LAMBDA', 'DESCRIBE', 'SUMMARIZE'];
const CHAIN_ENDS = ['AND', 'OR', 'WHEN', 'THEN', 'ELSE', 'SELECT', 'JOIN', 'WHERE'];

function refuse(problem: string): never {
  throw new SpringbokError('LIMIT_EXCEEDED', `The statement ${problem}`);
}

const isSign = (token: Token | undefined): boolean => token?.kind === 'symbol' && !'(){}].,'.includes(token.text);

/** `||` and `::` are two tokens each. */
function startsOperator(token: Token, previous: Token | undefined): boolean {
  return isSign(token) ? !isSign(previous) || previous?.end !== token.start : isWord(token, ...OPERATOR_WORDS);
}

function checkNesting(tokens: readonly Token[]): void {
  /** For each open bracket and CASE: the operators so far in its present expression, and how deep it is. */
  const levels = [{ chain: 0, depth: 0 }];
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    const isKeyword = previous?.text !== '.' && !isWord(previous, 'AS');
    const level = levels.at(-1) as (typeof levels)[number];
    if (token.text === ',' || isWord(token, ...CHAIN_ENDS)) level.chain = 0;
    else if (startsOperator(token, previous)) level.chain++;
    if (level.chain > MAX_CHAIN) refuse(`has more than ${MAX_CHAIN} operators in a row`);
    if (/^[([{]$/.test(token.text) || (isKeyword && isWord(token, 'CASE'))) {
      const isDerivedTable = isWord(previous, 'FROM') && isWord(tokens[index + 1], 'SELECT', 'FROM');
      levels.push({ chain: 0, depth: level.depth + (isDerivedTable ? 0 : 1) });
    } else if (levels.length > 1 && (/^[)\]}]$/.test(token.text) || (isKeyword && isWord(token, 'END')))) {
      levels.pop();
    }
    if (level.depth > MAX_DEPTH) refuse(`nests brackets or CASE more than ${MAX_DEPTH} deep`);
    if (token.depth > MAX_SUBQUERY_DEPTH) refuse(`nests subqueries more than ${MAX_SUBQUERY_DEPTH} deep`);
  }
}

export function checkSqlSize(sql: string, maxMiB: number): void {
  if (Buffer.byteLength(sql) > maxMiB * 2 ** 20) refuse(`is larger than ${maxMiB} MiB`);
}

export function checkSqlLimits(sql: string, maxMiB: number, dialect: Dialect = 'standard'): void {
  checkSqlSize(sql, maxMiB);
  const tokens = tokenize(sql, dialect);
  checkNesting(tokens);
  if (tokens.filter((token) => isWord(token, 'SELECT', 'FROM', 'JOIN')).length > MAX_FROMS_AND_SELECTS) {
    refuse(`has more than ${MAX_FROMS_AND_SELECTS} SELECTs, FROMs and JOINs`);
  }
}
