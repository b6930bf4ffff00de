import * as v from 'valibot';
import { invalid, wordSet } from '../../base/index.ts';
import type { Edit } from './edited-sql.ts';
import { closingBracket, isName, isWord, type Token, unquote } from './lexer.ts';
import { isReserved } from './spellings.ts';
import type { NamedTarget } from './table-references.ts';

// The kernel's parser knows neither FOR SYSTEM_TIME nor DESCRIBE HISTORY. Each becomes a call of a table function of ours,
// before any other rewrite, so that its expressions mean what they do elsewhere in the dialect.

export const AS_OF_FUNCTION = 'springbok_as_of';
export const HISTORY_FUNCTION = 'springbok_history';

export const isVersionFunction = (name: string): boolean => name === AS_OF_FUNCTION || name === HISTORY_FUNCTION;

const TIME_WORDS = ['SYSTEM_TIME', 'TIMESTAMP'];
const VERSION_WORDS = ['SYSTEM_VERSION', 'VERSION'];
const OPERATORS = wordSet('+ - * / % | :');
const UNIT = /^(YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|(MILLI|MICRO|NANO)?SECOND)S?$/i;

const Target = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    kind: v.literal('name'),
    path: v.pipe(v.array(v.string()), v.nonEmpty()),
    isQuoted: v.boolean(),
    isString: v.boolean(),
  }),
);

/** The first argument of those functions. In hexadecimal, a string is the same in every dialect. */
export const targetArgument = (target: NamedTarget): string =>
  `'${Buffer.from(JSON.stringify(target)).toString('hex')}'`;

export function targetOfArgument(sql = ''): NamedTarget {
  const read = v.safeParse(Target, Buffer.from(sql.replaceAll("'", ''), 'hex').toString());
  return read.success
    ? read.output
    : invalid('Write FOR SYSTEM_VERSION AS OF, FOR SYSTEM_TIME AS OF or DESCRIBE HISTORY');
}

const isTablePart = (token: Token | undefined): token is Token =>
  isName(token) || (token as Token | undefined)?.kind === 'string';

function argumentOf(tokens: readonly Token[]): string {
  const { kind } = tokens.at(-1) as Token;
  return targetArgument({
    kind: 'name',
    path: tokens.filter(isTablePart).map(unquote),
    isQuoted: kind !== 'word',
    isString: kind === 'string',
  });
}

/** The position after the operand at `start`: a constant, a call, an interval or anything in brackets. */
function endOfOperand(tokens: readonly Token[], start: number): number {
  const [token, next] = [tokens[start], tokens[start + 1]];
  if (!token || (token.kind === 'symbol' && !'(-+'.includes(token.text)) || (isReserved(token) && next?.text !== '('))
    return invalid("Syntax error. AS OF needs a value, such as an id, '2026-01-31 12:00:00' or now() - INTERVAL 1 DAY");
  if (token.text === '(') return closingBracket(tokens, start) + 1;
  if (token.kind === 'symbol') return endOfOperand(tokens, start + 1);
  if (isWord(token, 'INTERVAL')) {
    const end = endOfOperand(tokens, start + 1);
    return end + Number(UNIT.test(tokens[end]?.text ?? ''));
  }
  if (token.kind !== 'word') return start + 1;
  if (isWord(token, 'TIMESTAMP') && isWord(next, 'WITH', 'WITHOUT')) return start + 5;
  return next?.text === '(' ? closingBracket(tokens, start + 1) + 1 : start + 1 + Number(next?.kind === 'string');
}

/** No word ends the expression, since an alias may follow it. */
function endOfExpression(tokens: readonly Token[], start: number): number {
  let end = endOfOperand(tokens, start);
  for (;;) {
    let next = end + (isWord(tokens[end], 'AT') && isWord(tokens[end + 2], 'ZONE') ? 3 : 0);
    while (tokens[next]?.kind === 'symbol' && OPERATORS.has(tokens[next]?.text ?? '')) next++;
    if (next === end) return end;
    end = endOfOperand(tokens, next);
  }
}

function asOfEdits(tokens: readonly Token[], at: number): Edit[] {
  const isTime = isWord(tokens[at], ...TIME_WORDS);
  if (
    !isWord(tokens[at + 1], 'AS') ||
    !isWord(tokens[at + 2], 'OF') ||
    !(isTime || isWord(tokens[at], ...VERSION_WORDS))
  )
    return [];
  const last = at - (isWord(tokens[at - 1], 'FOR') ? 2 : 1);
  let first = last;
  while (tokens[first - 1]?.text === '.' && isName(tokens[first - 2])) first -= 2;
  const before = tokens[first - 1];
  const isTable =
    isTablePart(tokens[last]) &&
    (/^[,(]$/.test(before?.text ?? '') || isWord(before, 'FROM', 'JOIN', 'TABLE', 'DESCRIBE', 'DESC', 'SUMMARIZE'));
  // Spark leaves out FOR, and `SELECT version AS of` names a column.
  if (!isTable)
    return last === at - 2
      ? invalid("Syntax error. FOR ... AS OF follows a table's name or path, before its alias")
      : [];
  const end = (tokens[endOfExpression(tokens, at + 3) - 1] ?? (tokens.at(-1) as Token)).end;
  const call = `${AS_OF_FUNCTION}(${argumentOf(tokens.slice(first, last + 1))}, ${isTime ? 'moment' : 'version'} => (`;
  return [
    { start: (tokens[first] as Token).start, end: (tokens[at + 2] as Token).end, replacement: call },
    { start: end, end, replacement: '))' },
  ];
}

export const describesHistory = ([first, second, third]: readonly Token[]): boolean =>
  isWord(first, 'DESCRIBE', 'DESC') && isWord(second, 'HISTORY') && isTablePart(third) && !isWord(third, 'FOR');

/** As in Impala, `FROM time` or `BETWEEN time AND time` may follow. */
function historyEdits(tokens: readonly Token[]): Edit[] {
  let last = 2;
  while (tokens[last + 1]?.text === '.' && isName(tokens[last + 2])) last += 2;
  const [end, next] = [(tokens[last] as Token).end, tokens[last + 1]];
  const query = `SELECT * FROM ${HISTORY_FUNCTION}(${argumentOf(tokens.slice(2, last + 1))})`;
  if (!next || next.text === ';') return [{ start: 0, end, replacement: query }];
  if (!isWord(next, 'FROM', 'BETWEEN'))
    invalid('Syntax error. The form is: DESCRIBE HISTORY table [FROM time | BETWEEN time AND time]');
  return [
    { start: 0, end: next.end, replacement: `${query} WHERE creation_time ${isWord(next, 'FROM') ? '>=' : 'BETWEEN'}` },
  ];
}

export function timeTravelEdits(tokens: readonly Token[]): Edit[] {
  if (describesHistory(tokens)) return historyEdits(tokens);
  const edits: Edit[] = [];
  for (let at = 1; at < tokens.length - 2; at++)
    if (tokens[at + 2]?.text.length === 2) edits.push(...asOfEdits(tokens, at));
  return edits.sort((a, b) => a.start - b.start);
}
